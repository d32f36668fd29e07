"""The model that minimizes contrast + constant x shape, for every constant at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from penselect._utils.types import Float64Array
from penselect.errors import InputError

_ROUNDING = 1e-12


@dataclass(frozen=True)
class PenaltyPath:
    """A step function from the penalty's constant to the selected model.

    Attributes
    ----------
    constants : ndarray
        Increasing breakpoints, the first of which is 0.
    models : ndarray
        Position in the input of the model selected from each breakpoint to the next.
    complexities : ndarray
        Complexity of each of those models.
    """

    constants: Float64Array
    models: NDArray[np.intp]
    complexities: Float64Array

    def select(self, constant: float) -> int:
        """Position of the model selected at a constant. A breakpoint gives the smaller model.

        Parameters
        ----------
        constant : float

        Returns
        -------
        int
        """
        step = np.searchsorted(self.constants, constant * (1 + _ROUNDING), side="right") - 1
        return int(self.models[step])


def penalty_path(contrast: ArrayLike, shape: ArrayLike, complexity: ArrayLike | None = None) -> PenaltyPath:
    """Compute the exact path, with no grid of constants.

    The models on it are the lower convex hull of the points (shape, contrast). Ties go to the smaller
    shape, then to the earlier row.

    Parameters
    ----------
    contrast, shape : array-like
        Each model's lack of fit, and its penalty up to a constant.
    complexity : array-like, optional
        Each model's size. The shape by default.

    Returns
    -------
    PenaltyPath

    Examples
    --------
    >>> path = penalty_path([10, 4, 3], [1, 2, 3])
    >>> path.constants.tolist(), path.models.tolist(), path.select(2.0)
    ([0.0, 1.0, 6.0], [2, 1, 0], 1)
    """
    fit, size, complexities = validate_model_columns(contrast, shape, complexity)
    fits = fit.tolist()
    sizes = size.tolist()
    hull: list[int] = []
    slopes: list[float] = []
    for model in np.lexsort((fit, size)).tolist():
        if hull and fits[model] >= fits[hull[-1]]:
            continue
        while hull:
            slope = (fits[hull[-1]] - fits[model]) / (sizes[model] - sizes[hull[-1]])
            if not slopes or slope < slopes[-1] * (1 - _ROUNDING):
                slopes.append(slope)
                break
            hull.pop()
            slopes.pop()
        hull.append(model)
    models = np.array(hull[::-1])
    return PenaltyPath(np.array([0.0, *slopes[::-1]]), models, complexities[models])


def validate_model_columns(
    contrast: ArrayLike, shape: ArrayLike, complexity: ArrayLike | None
) -> tuple[Float64Array, Float64Array, Float64Array]:
    """Check a table of models, and return its three columns as floats."""
    given = {"contrast": contrast, "shape": shape, "complexity": shape if complexity is None else complexity}
    columns: list[Float64Array] = []
    for name, values in given.items():
        try:
            column = np.asarray(values, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"The {name} must be numbers: {error}.") from error
        if column.ndim != 1 or not column.size or (columns and column.size != columns[0].size):
            raise InputError(f"The {name} must hold one number per model, and has shape {column.shape}.")
        if not np.isfinite(column).all():
            row = int(np.argmin(np.isfinite(column)))
            raise InputError(f"The {name} of model {row} (counting from 0) is {column[row]}.")
        columns.append(column)
    return columns[0], columns[1], columns[2]
