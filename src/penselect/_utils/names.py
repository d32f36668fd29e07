"""How options name columns. This imports nothing heavy, since ``--help`` needs it."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal

Names = Hashable | Iterable[Hashable]
"""One column's name, several, or a mask of the columns."""

Pairs = Iterable[Iterable[Hashable]]
Subsets = Iterable[Names]

Kind = Literal["nominal", "ordinal", "continuous"]
Kinds = Mapping[Any, Kind | Sequence[Hashable]]
"""From a column's name to its kind, or to its levels in order."""

FamilyName = Literal["gaussian", "binomial", "poisson"]
