"""The Gaussian form: a continuous site, whose normal score is a regression on its neighbors' scores."""

import math
from collections.abc import Sequence

import numpy as np

from penselect._utils.types import Float64Array, Int64Array, Numbers
from penselect.data.dataset import EncodedDataset
from penselect.errors import InputError
from penselect.graph.node_models.base import ConditionalDistribution
from penselect.graph.node_models.regression import RegressionModel
from penselect.graph.nodewise.equation import Equation
from penselect.models.normal import NormalResponse
from penselect.models.response import Fit


class GaussianModel(RegressionModel):
    """Only the ranks of the site's values count, so no increasing change of its units alters the fit."""

    name = "gaussian"
    caveat = "a linear regression on ranks instead, found stepwise (not exact)"

    @staticmethod
    def takes(field: EncodedDataset, site: int, given: list[int]) -> bool:
        return field.sites[site].values is not None

    @staticmethod
    def suits(field: EncodedDataset) -> bool:
        return field.needs_scores

    @staticmethod
    def response(
        field: EncodedDataset, site: int, members: Sequence[int], rows: Int64Array | None
    ) -> NormalResponse:
        line = field.scores.lines[field.scores.first[site]]
        return NormalResponse(line if rows is None else line[rows])

    @staticmethod
    def spread(fit: Fit) -> float:
        """That of a new row, which also bears the error of the coefficients."""
        n_rows = fit.means.shape[1]
        variance = math.exp(fit.deviance / n_rows - 1) / (2 * math.pi)
        return math.sqrt(variance * (n_rows + fit.n_parameters) / max(n_rows - fit.n_parameters, 1))

    @staticmethod
    def probabilities(law: ConditionalDistribution, codes: Numbers, smoothing: float) -> Float64Array:
        raise InputError("A continuous column has no levels to give probabilities for. Use predict.")

    @classmethod
    def log_scores(
        cls, law: ConditionalDistribution, codes: Numbers, own: Numbers
    ) -> tuple[Float64Array, Float64Array]:
        """The log density of the normal score, which has no units."""
        equation, means = _predict_means(law, codes)
        scores = equation.scale.at(own)[:, 0]
        constant = math.log(2 * math.pi) / 2
        given = -(((scores - means) / equation.spread) ** 2) / 2 - math.log(equation.spread)
        return given - constant, -(scores**2) / 2 - constant

    @classmethod
    def likeliest(cls, law: ConditionalDistribution, codes: Numbers) -> Numbers:
        """The median."""
        equation, means = _predict_means(law, codes)
        return equation.scale.positions_of(means)

    @classmethod
    def draw(cls, law: ConditionalDistribution, codes: Numbers, rng: np.random.Generator) -> Numbers:
        """Only the draws' ranks are kept. Laws that were fitted apart would otherwise drive each other to extremes."""
        equation, means = _predict_means(law, codes)
        scores = np.empty(len(means))
        scores[np.argsort(rng.normal(means, equation.spread))] = np.sort(rng.normal(size=len(means)))
        return equation.scale.positions_of(scores)

    @staticmethod
    def is_whole(law: ConditionalDistribution) -> bool:
        equation = law.equation
        return equation is not None and equation.scale.kind == "continuous" and equation.is_whole(1, 1)


def _predict_means(law: ConditionalDistribution, codes: Numbers) -> tuple[Equation, Float64Array]:
    equation = law.equation
    assert equation is not None
    return equation, equation.mean_scores(codes)
