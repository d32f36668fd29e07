"""Operations on many 64-bit words at once, spelled out as vectors.

Left to itself, LLVM turns these loops into gathers wherever the processor has them, which is several times slower.
Written like this, they become the widest plain instructions that each processor has.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

N_COUNTED = 8
"""Features that ``count_bits`` counts at once. Arrays of features are padded by as many."""

_WORD = ir.IntType(64)
_SIDE = 64  # of a square of bits


def _emit_vector_address(context: Any, builder: Any, kind: Any, array: Any, start: Any, vector: Any) -> Any:
    """Of a vector that begins at a flat position in a contiguous array."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _emit_shuffle(builder: Any, one: Any, other: Any, indices: Iterable[int]) -> Any:
    order = list(indices)
    return builder.shuffle_vector(one, other, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


@intrinsic
def count_bits(_: Any, words: Any, offsets: Any, masks: Any, n_masks: Any, counts: Any, index: Any) -> Any:
    """Set ``counts[place + k]`` to the bits of ``words.flat[offsets[i] + place + k] & masks[i]``, summed over i."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(_WORD, N_COUNTED)
        zeros = ir.Constant(vector, None)
        popcount = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector]), f"llvm.ctpop.v{N_COUNTED}i64"
        )

        def at(argument: int, start: Any, kind: Any) -> Any:
            return _emit_vector_address(
                context, builder, signature.args[argument], arguments[argument], start, kind
            )

        totals = cgutils.alloca_once_value(builder, zeros)
        with cgutils.for_range(builder, arguments[3]) as loop:
            offset, mask = (builder.load(at(own, loop.index, _WORD), typ=_WORD) for own in (1, 2))
            lanes = builder.load(at(0, builder.add(offset, arguments[5]), vector), typ=vector, align=8)
            alone = builder.insert_element(zeros, mask, ir.Constant(ir.IntType(32), 0))
            found = builder.call(
                popcount, [builder.and_(lanes, _emit_shuffle(builder, alone, zeros, [0] * N_COUNTED))]
            )
            builder.store(builder.add(builder.load(totals), found), totals)
        narrow = ir.VectorType(ir.IntType(32), N_COUNTED)
        builder.store(builder.trunc(builder.load(totals), narrow), at(4, arguments[5], narrow), align=4)

    return types.void(words, offsets, masks, types.int64, counts, types.int64), generate


@intrinsic
def transpose_bits(_: Any, words: Any, start: Any) -> Any:
    """Transpose the square of 64 words from ``start`` on, by swapping its off-diagonal halves at every scale."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(_WORD, _SIDE)
        address = _emit_vector_address(
            context, builder, signature.args[0], arguments[0], arguments[1], vector
        )
        square = builder.load(address, typ=vector, align=8)
        for half in (32, 16, 8, 4, 2, 1):
            # The words, and the bits of each, whose number lacks this power of two.
            lower = [index for index in range(_SIDE) if not index & half]
            upper = [index + half for index in lower]
            shift, mask = (
                ir.Constant(ir.VectorType(_WORD, len(lower)), [value] * len(lower))
                for value in (half, sum(1 << bit for bit in lower))
            )
            low, high = (_emit_shuffle(builder, square, square, indices) for indices in (lower, upper))
            swapped = builder.and_(builder.xor(builder.lshr(low, shift), high), mask)
            low = builder.xor(low, builder.shl(swapped, shift))
            high = builder.xor(high, swapped)
            square = _emit_shuffle(builder, low, high, map([*lower, *upper].index, range(_SIDE)))
        builder.store(square, address, align=8)

    return types.void(words, types.int64), generate
