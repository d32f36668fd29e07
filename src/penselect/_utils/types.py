"""The types that the packages share."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Float64Array = NDArray[np.float64]
Float32Array = NDArray[np.float32]
Int64Array = NDArray[np.int64]
Int32Array = NDArray[np.int32]
Numbers = NDArray[Any]
"""Whole or real numbers, in the type that holds them exactly."""
BoolArray = NDArray[np.bool_]
Codes = NDArray[np.uint8]
"""Positions among a column's levels."""
Rows = NDArray[np.int32]
"""Numbers of rows, in increasing order."""
BitsetArray = NDArray[np.uint64]
"""Bits, 64 to a word."""
Labels = NDArray[Any]
"""Users' own values, of any type."""


class Frame(Protocol):
    """A table of another library, such as polars or Arrow."""

    @property
    def columns(self) -> Sequence[object]: ...


class SparseMatrix(Protocol):
    """One of SciPy's."""

    def toarray(self) -> ArrayLike: ...


TableLike: TypeAlias = pd.DataFrame | Frame | Mapping[Any, ArrayLike] | SparseMatrix | ArrayLike
"""Rows of observations, one column for each variable."""
