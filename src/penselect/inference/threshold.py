"""How small a p-value must be, given all that was tried."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Threshold:
    """A chance ``alpha`` of any false edge, shared among ``n_sites`` sites with ``n_choices`` neighbors each.

    With ``alpha=None``, every test passes.
    """

    alpha: float | None
    n_sites: int
    n_choices: int

    def log_pvalue(self, group_size: int = 1) -> float:
        """The largest that passes for a group of neighbors. The search tried every group of that size."""
        if self.alpha is None:
            return math.inf
        return math.log(self.alpha) - math.log(self.n_sites * math.comb(self.n_choices, group_size))


NO_THRESHOLD = Threshold(None, 1, 1)
