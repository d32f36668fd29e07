"""What a fit may choose from."""

from dataclasses import dataclass

import numpy as np

from penselect._utils.types import BoolArray, Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.dependence.inflation import Inflation


@dataclass(frozen=True, eq=False)
class SearchConstraints:
    """The sites of a field that are to be fitted, and their possible neighbors.

    Attributes
    ----------
    field : Field
    sites : (targets,)
    inflation : Inflation
        The factors by which dependence between rows inflates the tests.
    allowed : (sites, sites) or None
        Which sites each may choose. None allows all the others.
    given : dict
        The sites that a site is always conditioned on. They are not among its neighbors.
    """

    field: EncodedDataset
    sites: Int64Array
    inflation: Inflation
    allowed: BoolArray | None
    given: dict[int, list[int]]

    @classmethod
    def unrestricted(cls, field: EncodedDataset, sites: Int64Array) -> "SearchConstraints":
        """Some sites of independent rows, each free to choose any other."""
        return cls(field, sites, Inflation.from_design_effects(len(field)), None, {})

    def choices(self, site: int) -> BoolArray:
        """Which sites one site may choose."""
        choices = np.ones(len(self.field), dtype=bool) if self.allowed is None else self.allowed[site].copy()
        choices[site] = False
        return choices

    def given_to(self, site: int) -> list[int]:
        """The sites that one site is always conditioned on."""
        return self.given.get(site, [])

    def among(self, kept: Int64Array) -> "SearchConstraints":
        """The scope within the field of some sites, in increasing order. It fits those that are given no other."""
        if len(kept) == len(self.field):
            return self
        new_index_by_old = {site: own for own, site in enumerate(kept.tolist())}
        sites = [
            site for site in self.sites.tolist() if new_index_by_old.keys() >= {site, *self.given_to(site)}
        ]
        allowed = None if self.allowed is None else self.allowed[np.ix_(kept, kept)]
        return SearchConstraints(
            field=self.field.take(kept.tolist()),
            sites=np.array([new_index_by_old[site] for site in sites], dtype=np.int64),
            inflation=self.inflation.among(kept),
            allowed=allowed,
            given={
                new_index_by_old[site]: [new_index_by_old[other] for other in self.given[site]]
                for site in sites
                if site in self.given
            },
        )

    def around(self, site: int, kept: Int64Array) -> "SearchConstraints":
        """The scope that fits one site within the field of some, in increasing order, which has all that it is given."""
        index = int(kept.searchsorted(site))
        given = self.given_to(site)
        return SearchConstraints(
            field=self.field.take(kept.tolist()),
            sites=np.array([index]),
            inflation=self.inflation.narrowed(kept),
            allowed=None if self.allowed is None else self.allowed[np.ix_(kept, kept)],
            given={index: kept.searchsorted(given).tolist()} if given else {},
        )
