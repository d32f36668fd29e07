"""Gibbs fields over any finite alphabet, with terms of any order."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from penselect._utils.parallel import split_into_batches
from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import BoolArray, Float64Array, Labels
from penselect._utils.validation import check_choice, check_count
from penselect.errors import InputError
from penselect.simulate.gibbs_kernels import run_gibbs_sweeps

SamplingMethod = Literal["auto", "exact", "gibbs"]

MAX_STATES = 2**22
"""The largest field whose law is enumerated."""


class GibbsField:
    """The law proportional to exp(sum of terms), on sites numbered from 0.

    Parameters
    ----------
    n_sites : int
    terms : mapping
        From a tuple of sites to a coupling, which multiplies the product of their values, or to an array
        with one axis per site that gives the term at each of their levels.
    alphabet : sequence
        The values that a site takes.

    Examples
    --------
    >>> field = GibbsField(3, {(0, 1): 0.5, (0, 1, 2): -0.3})
    >>> field.sample(4, random_state=0).shape, field.neighbors(2)
    ((4, 3), (0, 1))
    """

    def __init__(
        self, n_sites: int, terms: Mapping[Any, ArrayLike], alphabet: Sequence[Hashable] = (-1, 1)
    ) -> None:
        check_count("n_sites", n_sites, 1)
        self.n_sites = n_sites
        self.alphabet = np.asarray(alphabet)
        if len(set(alphabet)) != len(alphabet) or len(alphabet) < 2:
            raise InputError("The alphabet needs two or more distinct values.")
        self.terms: dict[tuple[int, ...], Float64Array] = {}
        for sites, term in terms.items():
            table = np.asarray(term, dtype=np.float64)
            if not sites or len(set(sites)) < len(sites) or not all(0 <= site < n_sites for site in sites):
                raise InputError(f"The term {sites} must name distinct sites from 0 to {n_sites - 1}.")
            if not table.ndim:
                table = table * reduce(np.multiply.outer, [self.alphabet.astype(float)] * len(sites))
            if table.shape != (len(alphabet),) * len(sites) or not np.isfinite(table).all():
                raise InputError(
                    f"The term {sites} needs a finite number, or one for each combination of levels."
                )
            if table.any():
                self.terms[tuple(sites)] = table

    def neighbors(self, site: int) -> tuple[int, ...]:
        """The sites that share a term with this one."""
        return tuple(sorted({other for sites in self.terms if site in sites for other in sites} - {site}))

    @property
    def adjacency(self) -> BoolArray:
        """The true graph."""
        adjacency = np.zeros((self.n_sites, self.n_sites), dtype=bool)
        for sites in self.terms:
            adjacency[np.ix_(sites, sites)] = True
        return adjacency & ~np.eye(self.n_sites, dtype=bool)

    @cached_property
    def law(self) -> Float64Array:
        """The exact probabilities, with one axis per site."""
        if len(self.alphabet) ** self.n_sites > MAX_STATES:
            raise InputError(
                f"An exact law is enumerated up to {MAX_STATES:,} states, and this field has more."
            )
        energy = np.zeros((len(self.alphabet),) * self.n_sites)
        for sites, table in self.terms.items():
            energy += np.expand_dims(
                table.transpose(np.argsort(sites)), tuple(set(range(self.n_sites)) - set(sites))
            )
        weights = np.exp(energy - energy.max())
        return weights / weights.sum()

    def specification(self, site: int, given: Iterable[int] | None = None) -> Float64Array:
        """P(site | given), by default given all the others, as an array that broadcasts against ``law``."""
        hidden = () if given is None else tuple(set(range(self.n_sites)) - {site, *given})
        joint = self.law.sum(axis=hidden, keepdims=True)
        return joint / joint.sum(axis=site, keepdims=True)

    def sample(
        self,
        n_rows: int,
        *,
        hidden: Sequence[int] = (),
        method: SamplingMethod = "auto",
        burn_in: int = 500,
        thin: int = 10,
        random_state: RandomState = None,
    ) -> Labels:
        """Draw rows.

        Parameters
        ----------
        n_rows : int
        hidden : list of sites
            Their columns are left out.
        method : {"auto", "exact", "gibbs"}
            "exact" gives independent rows, and "auto" is exact where the law can be enumerated.
        burn_in, thin : int
            The Gibbs sampler makes so many sweeps, then keeps one in so many. A strongly coupled field needs more.
        random_state : int, Generator or RandomState, optional

        Returns
        -------
        ndarray
            Rows x sites.
        """
        check_choice("method", method, get_args(SamplingMethod))
        for name, value, least in (("n_rows", n_rows, 0), ("burn_in", burn_in, 0), ("thin", thin, 1)):
            check_count(name, value, least)
        rng = make_generator(random_state)
        if method == "exact" or (method == "auto" and len(self.alphabet) ** self.n_sites <= MAX_STATES):
            states = rng.choice(self.law.size, n_rows, p=self.law.ravel())
            codes: NDArray[np.integer] = np.column_stack(np.unravel_index(states, self.law.shape))
        else:
            codes = self._chain(n_rows, burn_in, thin, rng)
        return self.alphabet[np.delete(codes, np.array(hidden, dtype=int), axis=1)]

    def _chain(self, n_rows: int, burn_in: int, thin: int, rng: np.random.Generator) -> NDArray[np.int16]:
        levels = len(self.alphabet)
        tables = [table.ravel() for table in self.terms.values()]
        lines = sorted(
            (site, term, levels**index)
            for term, sites in enumerate(self.terms)
            for index, site in enumerate(sites[::-1])
        )
        owners, terms, strides = np.array(lines, dtype=np.int64).reshape(-1, 3).T
        state = rng.integers(levels, size=self.n_sites)
        cells = np.cumsum([0, *map(len, tables)])
        np.add.at(cells, terms, strides * state[owners])
        first = np.searchsorted(owners, np.arange(self.n_sites + 1))
        potentials = np.concatenate([[], *tables])
        model = (state, cells, first, np.column_stack([terms, strides]), potentials, levels)
        codes = np.empty((n_rows, self.n_sites), dtype=np.int16)
        cost = levels * (30 * self.n_sites + 3 * len(lines))
        for part in split_into_batches(burn_in, cost):
            run_gibbs_sweeps(*model, rng.random((part.stop - part.start, self.n_sites)), codes[:0])
        for part in split_into_batches(n_rows, cost * thin):
            run_gibbs_sweeps(*model, rng.random((thin * (part.stop - part.start), self.n_sites)), codes[part])
        return codes

    def __repr__(self) -> str:
        return f"GibbsField({self.n_sites} sites, {len(self.terms)} terms, alphabet={self.alphabet.tolist()})"


def ising(couplings: ArrayLike, fields: ArrayLike = 0.0) -> GibbsField:
    """exp(sum over pairs of J_ij x_i x_j + sum of h_i x_i) on -1 and +1.

    Parameters
    ----------
    couplings : array-like
        J, symmetric with a zero diagonal.
    fields : float or array-like
        h.

    Returns
    -------
    GibbsField
    """
    n_sites, pairs = _parse_couplings(couplings)
    singles = {(site,): field for site, field in enumerate(np.broadcast_to(fields, n_sites))}
    return GibbsField(n_sites, pairs | singles)


def potts(couplings: ArrayLike, colors: int) -> GibbsField:
    """exp(sum of J_ij over the pairs with equal colors).

    Parameters
    ----------
    couplings : array-like
        J, symmetric with a zero diagonal.
    colors : int

    Returns
    -------
    GibbsField
    """
    n_sites, pairs = _parse_couplings(couplings)
    return GibbsField(
        n_sites, {pair: coupling * np.eye(colors) for pair, coupling in pairs.items()}, range(colors)
    )


def paper_ising() -> GibbsField:
    """Lerasle and Takahashi's first simulation. Their site 9 is site 8 here.

    Returns
    -------
    GibbsField
    """
    positive = dict.fromkeys([(0, 1), (0, 4), (0, 8), (1, 8), (2, 5), (5, 7)], 0.5)
    return GibbsField(9, {**positive, **dict.fromkeys([(1, 4), (3, 6), (3, 7), (6, 7)], -0.5)})


def paper_gibbs() -> GibbsField:
    """Their second simulation. Its three-way couplings enter the joint law with a minus sign.

    Returns
    -------
    GibbsField
    """
    positive = dict.fromkeys([(0, 8), (2, 5), (5, 7), (3, 6, 7)], 0.5)
    return GibbsField(9, {**positive, **dict.fromkeys([(1, 4), (0, 1, 4), (0, 1, 8)], -0.5)})


def validate_couplings(couplings: ArrayLike) -> Float64Array:
    """The couplings of all pairs, as a matrix."""
    matrix = np.asarray(couplings, dtype=np.float64)
    if matrix.ndim != 2 or not np.array_equal(matrix, matrix.T) or matrix.diagonal().any():
        raise InputError("The couplings must be a symmetric matrix with a zero diagonal.")
    return matrix


def _parse_couplings(couplings: ArrayLike) -> tuple[int, dict[tuple[int, ...], float]]:
    matrix = validate_couplings(couplings)
    return len(matrix), {(i, j): matrix[i, j] for i, j in np.argwhere(np.triu(matrix)).tolist()}
