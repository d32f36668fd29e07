"""What a fit asks of the design effect, whether its rows are independent, in time order, in clusters, or both."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from penselect._utils.types import Float64Array, Int64Array
from penselect.dependence.design_effect import DesignEffect


@dataclass(frozen=True, eq=False)
class Inflation:
    """The factors by which the tests among some columns are divided.

    Attributes
    ----------
    columns : (columns,)
        The place of each in the ``effects``.
    effects : tuple of DesignEffect
        The largest counts. Independent rows have none.
    """

    columns: Int64Array
    effects: tuple[DesignEffect, ...] = ()
    # A column is asked about with the same members many times in a row.
    _latest: dict[int, tuple[frozenset[int], Float64Array]] = field(
        default_factory=dict, init=False, repr=False
    )

    @classmethod
    def from_design_effects(cls, n_columns: int, *effects: DesignEffect) -> "Inflation":
        return cls(np.arange(n_columns), effects)

    @cached_property
    def _ones(self) -> Float64Array:
        return np.ones(len(self.columns))

    def at(self, column: int, members: Sequence[int]) -> Float64Array:
        """For each column, the factor of its test against one ``column``, given that one's (other) ``members``.

        The column's own entry is the number of clustered rows that tell as much about it as one independent row.
        """
        if not self.effects:
            return self._ones
        asked = frozenset(members)
        latest = self._latest.get(column)
        if latest is None or latest[0] != asked:
            held = self.columns[sorted(asked)]
            factors = np.max([own.factors(self.columns[column], held) for own in self.effects], axis=0)
            latest = self._latest[column] = (asked, factors[self.columns])
        return latest[1]

    def crowding(self, column: int) -> float:
        """A column's own entry, which does not depend on its members."""
        index = self.columns[column]
        return max((float(own.raw[index, index]) for own in self.effects), default=1.0)

    @property
    def memory(self) -> float:
        """The largest factor among the raw columns. In a time series, that many rows count as one."""
        return max((float(own.largest(self.columns).max(initial=1)) for own in self.effects), default=1.0)

    def among(self, kept: Int64Array) -> "Inflation":
        """That of some of the columns, in the given order."""
        return Inflation(self.columns[kept], self.effects)

    def narrowed(self, kept: Int64Array) -> "Inflation":
        """As ``among``, but it forgets the other columns, so that its work does not grow with them."""
        return Inflation.from_design_effects(
            len(kept), *(own.narrowed(self.columns[kept]) for own in self.effects)
        )
