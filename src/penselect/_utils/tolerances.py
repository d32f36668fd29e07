"""Numerical tolerances that the kernels and the NumPy code share."""

DEPENDENT = 1e-11
"""A unit column with less squared length than this outside a model's span adds nothing to the model."""

FINE = 1e-18
"""The tolerance for designs so ill-conditioned that a Gram matrix would lose what explains the target."""

TINY = 1e-300
"""Replaces a divisor of 0."""
