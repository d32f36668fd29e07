"""Pairwise fields whose sites are of different kinds."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import gammaln

from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import BoolArray, Float64Array
from penselect._utils.validation import check_choice, check_count
from penselect.errors import InputError
from penselect.simulate.fields import validate_couplings

SiteKind = Literal["continuous", "binary", "ordinal", "count", "nominal"]

_COUNT_MEAN = 4.0
_LARGEST_COUNT = 30
# A count acts through tanh(z / this), since two unbounded counts that attract have no joint law.
_COUNT_SCALE = 2.0
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class MixedField:
    """The law proportional to exp(sum over pairs of J_ij t_i t_j), times each site's own law.

    On its own, a continuous site is standard normal, a count is Poisson with mean 4, and the others are uniform.
    Each t is the site's value, scaled to about mean 0 and variance 1, so a small J is about a partial correlation.
    A nominal site orders its levels differently for each neighbor.

    Parameters
    ----------
    kinds : list of {"continuous", "binary", "ordinal", "count", "nominal"}
    couplings : array-like
        J, symmetric with a zero diagonal.
    levels : int
        Of the ordinal and the nominal sites.

    Examples
    --------
    >>> field = MixedField(["continuous", "ordinal", "nominal"], [[0, 0.4, 0], [0.4, 0, 0.3], [0, 0.3, 0]])
    >>> table = field.sample(500, random_state=0)
    >>> sorted(set(table[1])), sorted(set(table[2]))
    ([1, 2, 3, 4, 5], ['a', 'b', 'c', 'd', 'e'])
    """

    def __init__(self, kinds: Sequence[SiteKind], couplings: ArrayLike, *, levels: int = 5) -> None:
        self.kinds = list(kinds)
        self.couplings = validate_couplings(couplings)
        self.levels = levels
        check_count("levels", levels, 2)
        for kind in self.kinds:
            check_choice("kinds", kind, get_args(SiteKind))
        if len(self.kinds) != len(self.couplings) or levels > len(_LETTERS):
            raise InputError(
                f"Give one kind for each line of the couplings, and at most {len(_LETTERS)} levels."
            )
        continuous = np.flatnonzero([kind == "continuous" for kind in self.kinds])
        if np.linalg.eigvalsh(self.couplings[np.ix_(continuous, continuous)]).max(initial=0) >= 1:
            raise InputError(
                "The couplings among the continuous sites are too strong for a law. Scale them down."
            )

    @property
    def adjacency(self) -> BoolArray:
        """The true graph."""
        return self.couplings != 0

    def sample(self, n_rows: int, *, sweeps: int = 60, random_state: RandomState = None) -> pd.DataFrame:
        """Draw independent rows, each by its own Gibbs sampler.

        Parameters
        ----------
        n_rows : int
        sweeps : int
            Rounds of redrawing every site. A strongly coupled field needs more.
        random_state : int, Generator or RandomState, optional

        Returns
        -------
        DataFrame
            Binary sites are 0 and 1, ordinal ones count from 1, and nominal ones are letters.
        """
        check_count("n_rows", n_rows, 1)
        check_count("sweeps", sweeps, 1)
        rng = make_generator(random_state)
        neighbors = [np.flatnonzero(line).tolist() for line in self.couplings]
        statistics = {
            (site, other): self._statistic(site, other) for site, own in enumerate(neighbors) for other in own
        }
        states = [np.zeros(n_rows, dtype=float if kind == "continuous" else int) for kind in self.kinds]

        def pull(site: int, other: int) -> Float64Array:
            is_number = self.kinds[other] == "continuous"
            return self.couplings[site, other] * (
                states[other] if is_number else statistics[other, site][states[other]]
            )

        for sweep in range(sweeps + 1):
            for site, kind in enumerate(self.kinds):
                acting = neighbors[site] if sweep else []  # The first sweep draws each site alone.
                if kind == "continuous":
                    states[site] = rng.normal(size=n_rows) + sum(pull(site, other) for other in acting)
                    continue
                logits = self._log_weights(site)[:, None] + np.zeros(n_rows)
                for other in acting:
                    logits += np.outer(statistics[site, other], pull(site, other))
                cumulative = np.exp(logits - logits.max(axis=0)).cumsum(axis=0)
                states[site] = (rng.random(n_rows) * cumulative[-1] > cumulative[:-1]).sum(axis=0)
        return pd.DataFrame({site: self._labeled(site, own) for site, own in enumerate(states)})

    def _log_weights(self, site: int) -> Float64Array:
        if self.kinds[site] == "count":
            counts = np.arange(_LARGEST_COUNT + 1)
            return counts * np.log(_COUNT_MEAN) - gammaln(counts + 1)
        return np.zeros(2 if self.kinds[site] == "binary" else self.levels)

    def _statistic(self, site: int, other: int) -> Float64Array:
        """A site's t at each of its levels, as one neighbor sees it."""
        codes = np.arange(len(self._log_weights(site)), dtype=np.float64)
        if self.kinds[site] == "count":
            return _COUNT_SCALE * np.tanh((codes - _COUNT_MEAN) / _COUNT_MEAN**0.5 / _COUNT_SCALE)
        if self.kinds[site] == "nominal":
            codes = np.random.default_rng([site, other]).permutation(codes)
        return (codes - codes.mean()) / codes.std()

    def _labeled(self, site: int, states: np.ndarray) -> np.ndarray:
        if self.kinds[site] == "nominal":
            return np.array(list(_LETTERS))[states]
        return states + (self.kinds[site] == "ordinal")

    def __repr__(self) -> str:
        return f"MixedField({len(self.kinds)} sites, {self.adjacency.sum() // 2} edges)"
