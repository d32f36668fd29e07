"""Random numbers from whatever a user gives as ``random_state``."""

import numpy as np

from penselect.errors import InputError

RandomState = int | np.random.Generator | np.random.RandomState | np.random.SeedSequence | None


def make_generator(random_state: RandomState) -> np.random.Generator:
    """A generator that can spawn others. scikit-learn's ``RandomState`` cannot, so it seeds a new one."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**32, size=4, dtype=np.uint32))
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"random_state must be a whole number from 0 up, a Generator or a RandomState, not {random_state!r}."
        ) from error
