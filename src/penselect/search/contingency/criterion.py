"""What the search for a site's table minimizes. It imports nothing heavy, since ``--help`` needs it."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from penselect._utils.validation import check_choice, check_count
from penselect.errors import InputError

TablePenalty = Literal["slope", "jump", "theory", "bic"]
LossName = Literal["l2", "kl"]

_ONLY_LOSS: dict[object, LossName] = {"theory": "l2", "bic": "kl"}


@dataclass(frozen=True)
class TableCriterion:
    """A contrast, its penalty, and how far to search."""

    penalty: TablePenalty | float = "slope"
    loss: LossName | None = None
    max_size: int | None = None
    exhaustive: bool = False

    def __post_init__(self) -> None:
        names = get_args(TablePenalty)
        is_constant = isinstance(self.penalty, Real) and 0 <= self.penalty < math.inf
        if not is_constant and self.penalty not in names:
            raise InputError(f"penalty must be one of {names} or a constant from 0 up, not {self.penalty!r}.")
        check_choice("loss", self.loss, (None, *get_args(LossName)))
        if self.loss not in (None, self.contrast):
            raise InputError(f"penalty={self.penalty!r} goes with loss={self.contrast!r}, not {self.loss!r}.")
        if self.max_size is not None:
            check_count("max_size", self.max_size)
        elif self.exhaustive:
            raise InputError("An exhaustive search needs a max_size.")

    @property
    def contrast(self) -> LossName:
        """The loss, as given or as the penalty implies."""
        return _ONLY_LOSS.get(self.penalty, self.loss or "l2")
