"""Parallelism, compilation, validation, progress and numerical primitives."""
