"""The machine operations that numba lacks: bit counts, and loads of many bytes at once.

Words are signed 64-bit integers throughout, because numba turns a mix of signed and unsigned into floats. The loads
use LLVM's portable vectors. They go through `_check`, so NUMBA_BOUNDSCHECK=1 covers them like any other indexing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from chessdask.jit import hot_step

intrinsic: Any = extending.intrinsic  # whose own annotations leave out that callers skip the first parameter

VECTOR = 32  # bytes in one wide load
_BYTES_AHEAD = 2048
_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_BYTES = ir.VectorType(_BYTE, VECTOR)


@intrinsic(prefer_literal=True)
def char(_: Any, letter: Any) -> Any:
    """`ord` of a literal, as a constant. numba's own would build a string and decode it at run time."""
    if not isinstance(letter, types.StringLiteral):
        return None
    return types.int64(letter), lambda context, builder, signature, values: _WORD(ord(letter.literal_value))


@intrinsic
def never_inline(_: Any) -> Any:
    """Keep the calling step a function of its own. Inlined in a large one, a tight loop loses its registers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.none(), emit


def _word_operation(emit: Callable[..., Any]) -> Any:
    @intrinsic
    def operation(_: Any, word: Any) -> Any:
        return types.int64(types.int64), lambda context, builder, signature, values: emit(builder, *values)

    return operation


count_bits = _word_operation(lambda builder, word: builder.ctpop(word))
lowest_bit = _word_operation(lambda builder, word: builder.cttz(word, cgutils.false_bit))  # its index; 64 if none
highest_bit = _word_operation(lambda builder, word: builder.sub(_WORD(63), builder.ctlz(word, cgutils.false_bit)))
reversed_bytes = _word_operation(lambda builder, word: builder.bswap(word))
without_lowest = _word_operation(lambda builder, word: builder.and_(word, builder.sub(word, _WORD(1))))


@hot_step
def bits_below(index: int) -> int:
    """The bits under bit `index`, which is 0 to 63."""
    return ~(-1 << index)


@hot_step
def shift_down(word: int, bits: int) -> np.int64:
    """`word >> bits`, filling with zeros whatever the sign."""
    return np.int64(np.uint64(word) >> np.uint64(bits))


@hot_step
def first_blank(word: int) -> int:
    """The index of the first byte that is a space or a control character; 8 if there is none."""
    lanes = np.uint64(word)
    return lowest_bit(np.int64((lanes - np.uint64(0x2121212121212121)) & ~lanes & np.uint64(0x8080808080808080))) >> 3


@hot_step
def slot_of(word: int, bits: int) -> np.int64:
    """A hash of the word with the given number of bits."""
    return np.int64((np.uint64(word) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - bits))


@hot_step
def at(array: np.ndarray, index: int) -> np.int64:
    """`array[index]`, without numba's test for a negative index."""
    return np.int64(array[np.uint64(index)])


@hot_step
def put(array: np.ndarray, index: int, value: int) -> None:
    array[np.uint64(index)] = value


@hot_step
def claim_slot(slots: np.ndarray, slot: int, value: int) -> None:
    """Store in `slot` if it holds 0, else in `slot ^ 1`. The first comer stays, since it is likely to be common."""
    put(slots, slot ^ (at(slots, slot) != 0), value)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any, kind: Any, size: int) -> Any:
    view = context.make_array(array_type)(context, builder, array)
    _check(context, builder, view, index, size)
    return builder.bitcast(builder.gep(view.data, [index]), kind.as_pointer())


def _check(context: Any, builder: Any, view: Any, index: Any, size: int) -> None:
    if context.enable_boundscheck:
        for end in (index, builder.add(index, _WORD(size - 1))):
            cgutils.do_boundscheck(context, builder, end, view.nitems)


@intrinsic
def load_word(_: Any, text: Any, index: Any) -> Any:
    """The 8 bytes at `index`, the first of them lowest."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, text, values[0], values[1], _WORD, 8), align=1)

    return types.int64(text, types.int64), emit


@intrinsic
def store_word(_: Any, text: Any, index: Any, word: Any) -> Any:
    """The inverse of `load_word`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, text, values[0], values[1], _WORD, 8), align=1)
        return context.get_dummy_value()

    return types.none(text, types.int64, types.int64), emit


@intrinsic
def read_ahead(_: Any, text: Any, index: Any) -> Any:
    """Start fetching the text a game or so past `index`, as bytes that the cache need not keep. It cannot fault."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = context.make_array(text)(context, builder, values[0]).data
        address = builder.gep(start, [builder.add(values[1], _WORD(_BYTES_AHEAD))])
        for_reading, used_once, as_data = map(cgutils.int32_t, (0, 0, 1))
        arguments = [address, for_reading, used_once, as_data]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch"), arguments)
        return context.get_dummy_value()

    return types.none(text, types.int64), emit


def _load_vector(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.load(_pointer(context, builder, array_type, array, index, _BYTES, VECTOR), align=1)


def _as_mask(builder: Any, lanes: Any) -> Any:
    return builder.zext(builder.bitcast(lanes, ir.IntType(VECTOR)), _WORD)


def _comparison(operator: str) -> Any:
    @intrinsic
    def compare(_: Any, text: Any, index: Any, byte: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            first_lane = builder.insert_element(_BYTES(None), builder.trunc(values[2], _BYTE), _WORD(0))
            every_lane = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), VECTOR)(None))
            vector = _load_vector(context, builder, text, *values[:2])
            return _as_mask(builder, builder.icmp_unsigned(operator, vector, every_lane))

        return types.int64(text, types.int64, types.int64), emit

    return compare


# (text, index, byte) -> a mask in which bit i tells how text[index + i] compares with the byte
equal_to = _comparison("==")
at_most = _comparison("<=")


def shape_test(shape: bytes) -> Any:
    """Make a step that tells whether `text[index:]` starts with `shape`, in which each 0 stands for any digit."""
    least = list(shape.ljust(VECTOR, b"\0"))
    leeway = [9 * (byte == ord("0")) for byte in shape] + [255] * (VECTOR - len(shape))

    @intrinsic
    def has_shape(_: Any, text: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            excess = builder.sub(_load_vector(context, builder, text, *values), _BYTES(least))
            return cgutils.is_null(builder, _as_mask(builder, builder.icmp_unsigned(">", excess, _BYTES(leeway))))

        return types.boolean(text, types.int64), emit

    return has_shape


@intrinsic
def differing(_: Any, first: Any, first_index: Any, second: Any, second_index: Any) -> Any:
    """A mask of the places where two stretches of VECTOR bytes differ."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = (
            _load_vector(context, builder, first, *values[:2]),
            _load_vector(context, builder, second, *values[2:]),
        )
        return _as_mask(builder, builder.icmp_unsigned("!=", *vectors))

    return types.int64(first, types.int64, second, types.int64), emit


@intrinsic
def _copy_vector(_: Any, source: Any, source_index: Any, target: Any, target_index: Any) -> Any:
    """Copy VECTOR bytes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _load_vector(context, builder, source, *values[:2])
        builder.store(vector, _pointer(context, builder, target, values[2], values[3], _BYTES, VECTOR), align=1)
        return context.get_dummy_value()

    return types.none(source, types.int64, target, types.int64), emit


@hot_step
def copy_bytes(source: np.ndarray, start: int, stop: int, target: np.ndarray, target_start: int) -> int:
    """Give the end of the copy. Both arrays need VECTOR bytes to spare, and those of the target may be overwritten."""
    done = 0
    while done < stop - start:
        _copy_vector(source, start + done, target, target_start + done)
        done += VECTOR
    return target_start + max(0, stop - start)
