"""The names and defaults of the Gaussian engine's choices. This imports nothing heavy, since ``--help`` needs it."""

from collections.abc import Callable, Iterable
from typing import Literal

SubsetPenalty = Literal[
    "unknown-variance", "phi-inverse", "fpe", "aic", "bic", "amdl", "cp", "birge-massart", "slope"
]
CollectionName = Literal["complete", "ordered", "mixed"]
ModelWeights = Iterable[float] | Callable[[int], float] | Literal["linselect"]

USUAL_CONSTANT = 1.1
"""The K of the slides' simulations. Their theorem needs any K above 1."""

DEVIANCE_PENALTIES = ("unknown-variance", "aic", "bic", "amdl")
"""Those that a binomial or Poisson target can have."""
