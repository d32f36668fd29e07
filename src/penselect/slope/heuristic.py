"""The slope heuristic for any table of fitted models."""

import math
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from penselect._utils.display import Displayed
from penselect._utils.types import Float64Array
from penselect._utils.validation import check_between, check_choice, check_count, reject_unused_options
from penselect.errors import InputError
from penselect.slope.bend import find_bend
from penselect.slope.names import SlopeMethod
from penselect.slope.path import PenaltyPath, penalty_path, validate_model_columns
from penselect.slope.robust import Tails, fit_tails
from penselect.slope.rules import find_jump_constants, find_window_constant, threshold_constant

_MIN_SHAPES = 6
_WINDOW = 0.1
_SAME_SLOPE = 1.5  # Constants within this factor select nearly the same model.
_UNMISTAKABLE_JUMP = 0.6  # as a share of the range of complexities


@dataclass(frozen=True)
class Validation:
    """The slope on to some larger models.

    Attributes
    ----------
    slope : float
    confirmed : bool
        Whether it is the calibrated one, within a factor of 1.5.
    """

    slope: float
    confirmed: bool


@dataclass(frozen=True, eq=False, repr=False)
class SlopeChoice(Displayed):
    """A calibrated penalty and the model that it selects.

    Attributes
    ----------
    selected : int
        The model's position in the input.
    constant : float
        The minimal constant. The penalty is twice this, times the shape.
    path : PenaltyPath
    reliable : bool
        False where ``remarks`` gives a reason to doubt the choice.
    method : str
        The rule that gave the constant.
    rules : DataFrame
        The ``constant`` and ``selected`` model of each ``method`` that was tried and gave one.
    tails : Tails or None
        The robust regressions, if they were made.
    remarks : tuple of str
    contrast, shape, complexity : ndarray
        The input.
    """

    selected: int
    constant: float
    path: PenaltyPath
    reliable: bool
    method: str
    remarks: tuple[str, ...]
    rules: pd.DataFrame
    tails: Tails | None
    contrast: Float64Array
    shape: Float64Array
    complexity: Float64Array

    def validate(self, contrast: ArrayLike, shape: ArrayLike) -> Validation:
        """Check the slope against models larger than any in the table: they should lie on the same line.

        Parameters
        ----------
        contrast, shape : array-like
            Of the larger models.

        Returns
        -------
        Validation
        """
        fit, size, _ = validate_model_columns(contrast, shape, None)
        if size.min() <= self.shape.max():
            raise InputError(
                f"Models for validation must have shapes above the table's largest, {self.shape.max():g}."
            )
        last = self.path.models[0]
        slope = float(np.median((self.contrast[last] - fit) / (size - self.shape[last])))
        return Validation(slope, 0 < self.constant / _SAME_SLOPE <= slope <= self.constant * _SAME_SLOPE)

    def _shown(self) -> pd.DataFrame:
        return self.rules

    def __repr__(self) -> str:
        return (
            f"SlopeChoice(selected={self.selected}, constant={self.constant:.4g}, method={self.method!r}, "
            f"reliable={self.reliable})"
        )


def slope_heuristic(
    contrast: ArrayLike,
    shape: ArrayLike,
    complexity: ArrayLike | None = None,
    *,
    method: SlopeMethod = "auto",
    limit: float | None = None,
    window: float | None = None,
    n_rows: int | None = None,
) -> SlopeChoice:
    """Calibrate the constant of a penalty from the models themselves, and select one.

    Among models that are too large, the contrast falls linearly with the penalty's shape. Twice that slope
    is the best constant. So the table must go well past the right model.

    Parameters
    ----------
    contrast, shape : array-like
        Each model's lack of fit, such as minus its log-likelihood, and its penalty up to a constant.
    complexity : array-like, optional
        Each model's size. The shape by default.
    method : {"auto", "jump", "threshold", "window", "regression"}
        The largest drop in complexity; the first constant that brings it to ``limit``; the largest drop
        within a ``window``; or a robust line through the largest models. "auto" compares them.
    limit : float, optional
        By default half the largest complexity.
    window : float, optional
        The relative half-width. By default sqrt(log n / n) if ``n_rows`` gives the data's n, else 0.1.
    n_rows : int, optional

    Returns
    -------
    SlopeChoice

    References
    ----------
    Birgé and Massart (2007). Minimal penalties for Gaussian model selection. Probability Theory and Related
    Fields 138. Baudry, Maugis and Michel (2012). Slope heuristics: overview and implementation. Statistics and
    Computing 22.

    Examples
    --------
    >>> sizes = np.arange(1, 31)
    >>> choice = slope_heuristic(np.where(sizes < 5, 40 - 8 * sizes, 0) - 0.5 * sizes, sizes)
    >>> choice.selected, round(choice.constant, 6), choice.reliable
    (4, 0.5, True)
    """
    check_choice("method", method, get_args(SlopeMethod))
    if window is not None:
        reject_unused_options("a window, which it only serves to set", n_rows=n_rows)
    if n_rows is not None:
        check_count("n_rows", n_rows, 2)
    if window is None:
        window = math.sqrt(math.log(n_rows) / n_rows) if n_rows else _WINDOW
    check_between("window", window, 0, 1)
    fit, size, sizes = validate_model_columns(contrast, shape, complexity)
    path = penalty_path(fit, size, sizes)
    if limit is None:
        limit = max(sizes.max() / 2, path.complexities.min())
    if math.isinf(threshold := threshold_constant(path, limit)):
        raise InputError(
            f"limit is {limit:g}, and no selectable model has a complexity below {path.complexities.min():g}."
        )
    jumps = find_jump_constants(path)
    constants = {"jump": jumps[0], "threshold": threshold, "window": find_window_constant(path, window)}
    tails = fit_tails(fit, size, path) if method in ("auto", "regression") else None
    if tails and tails.chosen is not None:
        constants["regression"] = float(tails.slopes[tails.chosen])
    choices = {name: path.select(2 * constant) for name, constant in constants.items()}
    rule, doubts = _choose_rule(method, constants, choices, tails, path, jumps)
    if bend := find_bend(fit, size, path, choices[rule]):
        other = sizes[path.select(2 * bend.near)]
        doubts.append(
            f"The contrast is not linear in the shape: its slope is {bend.near:.3g} just past the selected model, and "
            f"{bend.far:.3g} among the largest. The first would select a complexity of {other:g}. "
            "If the larger models fit only noise, the shape is wrong for them, so stop the table sooner. If they "
            "still fit signal, add larger ones."
        )
    if constants[rule] <= 0:
        doubts = [
            "The contrast does not fall among the larger models, so the table has no slope to calibrate on."
        ]
    if (n_shapes := len(np.unique(size))) < _MIN_SHAPES:
        doubts = [f"Models of only {n_shapes} sizes cannot show a slope. Add larger ones."]
    rules = {
        "method": list(constants),
        "constant": list(constants.values()),
        "selected": list(choices.values()),
    }
    return SlopeChoice(
        selected=choices[rule],
        constant=constants[rule],
        path=path,
        reliable=not doubts,
        method=rule,
        remarks=tuple(doubts),
        rules=pd.DataFrame(rules),
        tails=tails,
        contrast=fit,
        shape=size,
        complexity=sizes,
    )


def _choose_rule(
    method: SlopeMethod,
    constants: dict[str, float],
    choices: dict[str, int],
    tails: Tails | None,
    path: PenaltyPath,
    jumps: list[float],
) -> tuple[str, list[str]]:
    """The rule that gives the constant, and the reasons to doubt it."""
    if method == "auto":
        return _compare_rules(constants, choices, tails.run if tails else 0, path, len(jumps) > 1)
    if method not in constants:
        return "threshold", ["No run of tails agrees on a falling line, so the threshold rule stands in."]
    if method == "jump" and len(jumps) > 1:
        span = f"from constant {jumps[0]:.4g} to {jumps[-1]:.4g}"
        return method, [f"{len(jumps)} jumps are equally large, {span}. The first is taken."]
    return method, []


def _compare_rules(
    constants: dict[str, float], choices: dict[str, int], run: int, path: PenaltyPath, tied: bool
) -> tuple[str, list[str]]:
    """Trust the regression if another rule bears it out, or else a jump that is unmistakable."""
    others = ["threshold", "window"] if tied else ["threshold", "window", "jump"]
    if run > 1 and any(
        choices[name] == choices["regression"]
        or 1 / _SAME_SLOPE <= constants[name] / constants["regression"] <= _SAME_SLOPE
        for name in others
    ):
        return "regression", []
    drop = -np.diff(path.complexities).min(initial=0)
    if (
        not tied
        and choices["jump"] == choices["threshold"]
        and drop > _UNMISTAKABLE_JUMP * np.ptp(path.complexities)
    ):
        return "jump", []
    middle = sorted(set(constants) - {"window"}, key=lambda name: (constants[name], name))[1]
    return middle, ["The rules disagree, so the table has no usable slope. Larger models may bring one out."]
