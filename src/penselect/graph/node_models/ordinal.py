"""The ordinal form: a site with levels, whose log odds are a regression on its neighbors' scores."""

from collections.abc import Sequence

import numpy as np

from penselect._utils.types import Float64Array, Int64Array, Numbers
from penselect.data.dataset import EncodedDataset
from penselect.graph.node_models.base import ConditionalDistribution
from penselect.graph.node_models.regression import RegressionModel
from penselect.models.levels import LevelResponse, compute_level_probabilities

# Rows with equal neighbors are fitted together from this many rows on, if each cell stands for this many.
_MERGE_FROM = 1500
_MERGE_GAIN = 1.5


class OrdinalModel(RegressionModel):
    """An adjacent-category logit. A site with no order gets all its contrasts, which makes it multinomial."""

    name = "ordinal"
    caveat = "an ordinal regression instead, found stepwise (not exact)"

    @staticmethod
    def takes(field: EncodedDataset, site: int, given: list[int]) -> bool:
        return field.sites[site].values is None

    @staticmethod
    def suits(field: EncodedDataset) -> bool:
        return field.needs_scores

    @staticmethod
    def response(
        field: EncodedDataset, site: int, members: Sequence[int], rows: Int64Array | None
    ) -> LevelResponse:
        used = slice(None) if rows is None else rows
        return LevelResponse(
            field.positions[site][used], field.scales[site].basis, _index_configurations(field, members, used)
        )

    @staticmethod
    def probabilities(law: ConditionalDistribution, codes: Numbers, smoothing: float) -> Float64Array:
        equation = law.equation
        assert equation is not None
        effects = equation.scale.basis @ equation.coefficients.T
        return compute_level_probabilities(equation.intercepts, effects, equation.predictors(codes))[0].T

    @staticmethod
    def is_whole(law: ConditionalDistribution) -> bool:
        n_levels = law.counts.shape[1]
        equation = law.equation
        return (
            equation is not None
            and len(equation.scale.points) == n_levels
            and equation.is_whole(n_levels, equation.scale.basis.shape[1])
        )


def _index_configurations(
    field: EncodedDataset, members: Sequence[int], rows: Int64Array | slice
) -> Int64Array | None:
    """Number the rows by their members' levels, if that saves work."""
    cells = np.zeros(field.n_rows, dtype=np.int64)[rows]
    if len(cells) < _MERGE_FROM or field.is_continuous[list(members)].any():
        return None
    n_cells = 1
    for count, member in enumerate(members, 1):
        cells *= field.n_codes[member]
        cells += field.positions[member][rows]
        n_cells *= field.n_codes[member]
        if n_cells > len(cells) or count == len(members):
            numbers = np.cumsum(np.bincount(cells) > 0)
            n_cells = numbers[-1]
            if _MERGE_GAIN * n_cells >= len(cells):
                return None
            cells = (numbers - 1)[cells]
    return cells
