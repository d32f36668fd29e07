"""Exact risks of one site's tables, by enumeration."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from penselect._utils.types import Float64Array
from penselect.errors import InputError
from penselect.simulate.fields import GibbsField


class SiteRisks:
    """The bias, variance and risk of every neighborhood of a site, in the paper's L2 norm.

    The norm of f is the sum over x of P(x without the site) f(x)^2, over the number of levels.
    Each method returns one value for
    each of ``neighborhoods``. A sample has one column per site that is not hidden.

    Parameters
    ----------
    field : GibbsField
    site : int
    max_size : int
    hidden : sequence of int
        Sites that act on the field but are not observed.

    Examples
    --------
    >>> from penselect.simulate import paper_ising
    >>> risks = SiteRisks(paper_ising(), 8, max_size=3)
    >>> risks.oracle(paper_ising().sample(2000, random_state=0))
    (0, 1)
    """

    def __init__(self, field: GibbsField, site: int, max_size: int, hidden: Sequence[int] = ()) -> None:
        self.field = field
        self.site = site
        self._observed = [other for other in range(field.n_sites) if other not in hidden]
        if site not in self._observed:
            raise InputError(f"Site {site} is not an observed site of the field.")
        others = [other for other in self._observed if other != site]
        levels = len(field.alphabet)
        self.neighborhoods = [group for size in range(max_size + 1) for group in combinations(others, size)]
        if len(self.neighborhoods) * levels ** len(others) > 10**8:
            raise InputError("There are too many neighborhoods and states to enumerate. Lower max_size.")
        # Every neighborhood's configurations get a run of lines, and each observed state one line in each run.
        widths = np.array([levels ** len(group) for group in self.neighborhoods])
        self._starts = np.cumsum(widths) - widths
        states = dict(
            zip(
                others,
                np.indices((levels,) * len(others)).reshape(len(others), levels ** len(others)),
                strict=True,
            )
        )
        zero = np.zeros(levels ** len(others), dtype=np.int64)
        codes = [
            sum((states[other] * levels**index for index, other in enumerate(group)), zero)
            for group in self.neighborhoods
        ]
        self._lines = self._starts[:, None] + np.array(codes)
        self._joint = self._tables(field.law.sum(axis=tuple(hidden)))
        self._truth = _normalize_conditional(self._joint)
        everything = (field.law * field.specification(site)).sum() / levels
        self.bias: Float64Array = np.maximum(everything - self._norms(self._joint, self._truth), 0.0)

    def variance(self, sample: ArrayLike, *, empirical: bool = False) -> Float64Array:
        """The distance from each fitted table to the true law given the same neighbors.

        If ``empirical``, the norm weighs configurations as the sample does: the paper's minimal penalty.
        """
        frequencies = self.frequencies(sample)
        return self._norms(
            frequencies if empirical else self._joint, _normalize_conditional(frequencies) - self._truth
        )

    def risk(self, sample: ArrayLike) -> Float64Array:
        """The distance from each fitted table to the true law given all sites."""
        return self.bias + self.variance(sample)

    def contrast(self, sample: ArrayLike) -> Float64Array:
        """The L2 contrast."""
        frequencies = self.frequencies(sample)
        return -self._norms(frequencies, _normalize_conditional(frequencies))

    def oracle(self, sample: ArrayLike) -> tuple[int, ...]:
        """The neighborhood of least risk."""
        return self.neighborhoods[int(self.risk(sample).argmin())]

    def extremes(self, sample: ArrayLike) -> tuple[Float64Array, Float64Array]:
        """Each table's largest fitted probability, and the least frequency of a configuration that occurs."""
        frequencies = self.frequencies(sample)
        totals = frequencies.sum(axis=1)
        largest = np.maximum.reduceat(_normalize_conditional(frequencies).max(axis=1), self._starts)
        return largest, np.minimum.reduceat(np.where(totals > 0, totals, 1.0), self._starts)

    def frequencies(self, sample: ArrayLike) -> Float64Array:
        """The sample's frequencies: all neighborhoods' configurations x the site's levels."""
        matches = np.asarray(sample)[..., None] == self.field.alphabet
        if matches.shape[1:-1] != (len(self._observed),) or not matches.any(axis=-1).all():
            raise InputError(
                f"A sample needs {len(self._observed)} columns of values from the field's alphabet."
            )
        shape = (len(self.field.alphabet),) * len(self._observed)
        counts = np.bincount(
            np.ravel_multi_index(tuple(matches.argmax(axis=-1).T), shape), minlength=np.prod(shape)
        )
        return self._tables(counts.reshape(shape) / len(matches))

    def _tables(self, law: Float64Array) -> Float64Array:
        levels = np.moveaxis(law, self._observed.index(self.site), 0).reshape(len(self.field.alphabet), -1)
        return np.column_stack(
            [np.bincount(self._lines.ravel(), np.tile(level, len(self._lines))) for level in levels]
        )

    def _norms(self, joint: Float64Array, values: Float64Array) -> Float64Array:
        return np.add.reduceat(joint.sum(axis=1) * (values**2).mean(axis=1), self._starts)


def _normalize_conditional(joint: Float64Array) -> Float64Array:
    totals = joint.sum(axis=1, keepdims=True)
    return np.divide(joint, totals, out=np.full(joint.shape, 1 / joint.shape[1]), where=totals > 0)
