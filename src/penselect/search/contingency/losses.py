"""The two contrasts: how scores scale to them, and what noise alone gains under each."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, get_args

import numpy as np

from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import check_choice
from penselect.data.dataset import EncodedDataset
from penselect.search.contingency.criterion import LossName

Score = TypeVar("Score", float, Float64Array)

# On thin tables the best-fitting model understates the noise, and a cap with no margin overfits.
_CAP_MARGIN = 1.5
_ROUNDING = 1e-13  # of a sum of some hundred terms, relative to the largest possible score


@dataclass(frozen=True, eq=False)
class Loss:
    """A contrast on a field. Kernels return scores, and contrast = -score / (rows x ``scale``)."""

    name: LossName
    field: EncodedDataset

    def __post_init__(self) -> None:
        check_choice("loss", self.name, get_args(LossName))

    @cached_property
    def xlogx(self) -> Float64Array:
        """k log k for each possible count, or nothing for the L2 loss."""
        counts = np.arange(self.field.n_rows + 1.0 if self.name == "kl" else 0.0)
        return counts * np.log(np.maximum(counts, 1.0))

    @property
    def tie(self) -> float:
        """Scores closer than this differ by rounding alone, and are tied."""
        return _ROUNDING * max(self.field.n_rows, self.xlogx[-1] if self.name == "kl" else 0.0)

    def scale(self, site: int) -> int:
        return max(1, int(self.field.levels[site])) if self.name == "l2" else 1

    def contrast(self, site: int, score: Score) -> Score:
        return -score / (max(1, self.field.n_observed[site]) * self.scale(site))

    def score(self, counts: Int64Array) -> float:
        """The score of a table of configurations x levels."""
        totals = counts.sum(axis=1)
        if self.name == "kl":
            return float(self.xlogx[counts].sum() - self.xlogx[totals].sum())
        return float(((counts.astype(float) ** 2).sum(axis=1) / np.maximum(totals, 1)).sum())

    def noise(self, site: int, score: float, configurations: float) -> float:
        """The mean score that one needless configuration gains, judged from a fitted model."""
        if self.name == "kl":
            return (self.field.levels[site] - 1) / 2
        n_rows = self.field.n_observed[site]
        return max(n_rows - score, 0.0) / max(n_rows - configurations, 1)

    def cap(self, site: int, noise: float, luck: float) -> float:
        """The largest minimal constant that noise can explain.

        ``luck`` is the log of the number of sets tried, per configuration. The cap is the Gaussian
        noise x (1 + sqrt(luck / (|A| - 1)))^2, except that the L2 gain has a heavier tail at a rare level:
        a row that a configuration sets apart gains about 2, with a chance of about noise / 2.
        """
        tail = noise / max(self.field.levels[site] - 1, 1)
        if self.name == "l2" and 0 < noise < 1:
            tail = max(tail, (1 - noise / 2) ** 2 / math.log(2 / noise))
        return (math.sqrt(noise) + math.sqrt(tail * luck)) ** 2 * _CAP_MARGIN / self.scale(site)
