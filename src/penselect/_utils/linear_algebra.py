"""Least squares on lines: orthonormal bases, and tall tables compressed to triangles."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.linalg import lapack

from penselect._utils.tolerances import DEPENDENT
from penselect._utils.types import Float64Array, Int64Array
from penselect.errors import InputError

ROUNDING = 1e-14  # of a column's raw length. What centering leaves below it is no variation.
_LARGEST_VALUE = 1e150
_CHOLESKY_PIVOT = 4e-4  # Cholesky loses about precision / pivot, which must stay below a proof's precision.
_BLOCK_CELLS = 2**16  # of a tall table at a time, to stay in the cache
_CHUNK_CELLS = 2**21
LAPACK_BLOCK = 64


def orthonormalize_vectors(
    vectors: Float64Array, tolerance: float = DEPENDENT
) -> tuple[Float64Array, Int64Array]:
    """An orthonormal basis of some unit vectors' span, and those among them that add to the earlier ones."""
    kept = np.arange(len(vectors))
    while len(kept):
        factored, reflectors, _, _ = lapack.dgeqrf(vectors[kept].T, lwork=LAPACK_BLOCK * len(kept))
        weak = np.flatnonzero(factored.diagonal() ** 2 <= tolerance)
        if not len(weak):
            rank = len(reflectors)
            return lapack.dorgqr(factored[:, :rank], reflectors, lwork=LAPACK_BLOCK * rank)[0].T, kept[:rank]
        if len(weak) > 1 and len(vectors) > LAPACK_BLOCK:
            return _orthonormalize_by_blocks(vectors, tolerance)
        kept = np.delete(kept, weak[0])  # It spoils the later pivots, so only the first weak one is sure.
    return vectors[:0], kept


def _orthonormalize_by_blocks(vectors: Float64Array, tolerance: float) -> tuple[Float64Array, Int64Array]:
    """As ``orthonormal``, where each dependent vector costs only its own block's QR."""
    basis = vectors[:0]
    kept = []
    for start in range(0, len(vectors), LAPACK_BLOCK):
        block = residualize_vectors(vectors[start : start + LAPACK_BLOCK], basis)
        (new,) = np.nonzero(compute_norms(block) ** 2 > tolerance)
        own, indices = orthonormalize_vectors(block[new], tolerance)
        basis = np.vstack([basis, residualize_vectors(own, basis)])
        kept.append(start + new[indices])
    return basis, np.concatenate(kept)


def residualize_vectors(vectors: Float64Array, basis: Float64Array) -> Float64Array:
    """What an orthonormal basis leaves of some vectors."""
    for _ in range(2):  # Once leaves the rounding of what was removed.
        vectors = vectors - (vectors @ basis.T) @ basis
    return vectors


def subtract_projection(vectors: Float64Array, basis: Float64Array) -> None:
    """Subtract from ``vectors``, in place and with no large temporary, their projection on an orthonormal ``basis``."""
    for part in split_by_size(*vectors.shape):
        vectors[part] -= (vectors[part] @ basis.T) @ basis


def split_by_size(vector_count: int, length: int) -> list[slice]:
    """Split the indices of some vectors into slices of about ``_CHUNK_CELLS`` cells."""
    step = max(_CHUNK_CELLS // length, 1)
    return [slice(start, start + step) for start in range(0, vector_count, step)]


def clear_factor(gram: Float64Array) -> Float64Array | None:
    """The lower Cholesky factor, which is as good as a QR's, unless a column is near the span of the earlier ones."""
    factor, failed = lapack.dpotrf(gram, lower=True)
    return (
        factor if not failed and (factor.diagonal() ** 2 > _CHOLESKY_PIVOT * gram.diagonal()).all() else None
    )


def center_columns(
    x: Float64Array,
    y: Float64Array,
    columns: Sequence[int],
    intercept: bool,
    weights: Float64Array | None,
    compress: bool = True,
) -> tuple[Float64Array, Float64Array]:
    """Some columns and the target as weighted lines, centered if there is an intercept, and their raw lengths.

    If ``compress``, the lines keep their inner products but have no more coordinates than there are lines.
    Rows are then taken a block at a time, so that a tall table is never copied.
    """
    chosen: slice | list[int] = slice(None) if list(columns) == list(range(x.shape[1])) else list(columns)
    width = len(columns) + 1
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    means = np.append((shares @ x)[chosen], shares @ y) * intercept
    step = max(_BLOCK_CELLS // width, 4 * width)

    def blocks() -> Iterator[Float64Array]:
        for rows in (slice(start, start + step) for start in range(0, len(y), step)):
            block = np.empty((len(y[rows]), width + 1))
            np.subtract(x[rows, chosen], means[:-1], out=block[:, 1:-1])
            block[:, 0] = intercept
            block[:, -1] = y[rows] - means[-1]
            yield block if weights is None else block * np.sqrt(weights[rows, None])

    # The first column is the intercept's. Eliminating it removes what rounding left of the means.
    n_skipped = int(not intercept)
    n_eliminated = int(intercept)
    with np.errstate(over="ignore", invalid="ignore"):
        if compress and len(y) > width:
            vectors = _compute_triangular_factor(lambda: (block[:, n_skipped:] for block in blocks()))[
                n_eliminated:, n_eliminated:
            ]
        else:
            vectors = np.empty((width, len(y)))
            vectors[-1] = y
            for part in split_by_size(len(columns), len(y)):
                vectors[:-1][part] = x.T[part if isinstance(chosen, slice) else chosen[part]]
            vectors -= means[:, None]
            roots = np.ones(len(y)) if weights is None else np.sqrt(weights)
            if weights is not None:
                vectors *= roots
            if intercept:
                subtract_projection(vectors, roots[None] / np.linalg.norm(roots))
        raw = np.hypot(compute_norms(vectors), means * len(y) ** 0.5)
    if not np.all(raw < _LARGEST_VALUE):
        raise InputError("Some values are too large to square (above 1e150). Rescale them.")
    return vectors, raw


def solve_least_squares(
    x: Float64Array,
    y: Float64Array,
    columns: Sequence[int],
    intercept: bool,
    weights: Float64Array | None,
    tolerance: float = DEPENDENT,
) -> tuple[Float64Array, float]:
    """Coefficients of all columns, 0 outside ``columns`` or where earlier ones make one needless, and the intercept."""
    vectors, raw = center_columns(x, y, columns, intercept, weights)
    lengths = compute_norms(vectors)
    useful = np.flatnonzero(lengths[:-1] > ROUNDING * raw[:-1])
    units = vectors[useful] / lengths[useful, None]
    basis, kept = orthonormalize_vectors(units, tolerance)
    coefficients = np.zeros(x.shape[1])
    solution = np.linalg.solve(basis @ units[kept].T, basis @ vectors[-1])
    coefficients[np.array(columns, dtype=np.int64)[useful[kept]]] = solution / lengths[useful[kept]]
    return coefficients, compute_intercept(x, y, coefficients, weights) if intercept else 0.0


def compute_intercept(
    x: Float64Array, y: Float64Array, coefficients: Float64Array, weights: Float64Array | None
) -> float:
    """The intercept that goes with some coefficients."""
    return float(np.average(y - x @ coefficients, weights=weights))


def compute_norms(vectors: Float64Array) -> Float64Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _compute_triangular_factor(blocks: Callable[[], Iterator[Float64Array]]) -> Float64Array:
    """A lower triangle whose lines have the inner products of the blocks' columns."""
    gram = np.asarray(sum(block.T @ block for block in blocks()))
    if (factor := clear_factor(gram)) is not None:
        return factor
    upper = np.empty((0, len(gram)))
    for block in blocks():
        upper = np.triu(
            lapack.dgeqrf(np.vstack([upper, block]), lwork=LAPACK_BLOCK * len(gram))[0][: len(gram)]
        )
    return upper.T
