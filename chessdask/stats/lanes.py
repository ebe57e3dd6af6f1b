"""Eight floats that a kernel adds and multiplies as one number, so that eight series cost what one does.

A loop over the series would say the same, but LLVM does not keep such short loops in vector registers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from chessdask.columns import pooled

WIDTH = 8

Lanes = Any  # a value of the type below; it exists only inside kernels

_intrinsic: Any = intrinsic  # its own annotations describe the typing function, not the call
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned_zeros(*shape: int) -> np.ndarray:
    """Zeros whose rows of WIDTH each fill one line of the cache. In NumPy's own, most would straddle two."""
    zeros = pooled(math.prod(shape), np.float64)
    zeros.fill(0)
    return zeros.reshape(shape)


@_intrinsic
def repeat(typing: Any, number: Any) -> Any:
    """The same float in every lane."""
    return _LANES(types.float64), lambda context, builder, signature, arguments: _spread(builder, arguments[0])


@_intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """`array[index]` of a C-ordered float array whose last axis has WIDTH entries. `index` is a tuple."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8, typ=_VECTOR)

    return _LANES(array, index), generate


@_intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The inverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.none(array, index, lanes), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    first = [*(context.cast(builder, value, kind, types.intp) for value, kind in index), cgutils.intp_t(0)]
    pointer = cgutils.get_item_pointer(
        context, builder, array_type, array, first, boundscheck=context.enable_boundscheck
    )
    return builder.bitcast(pointer, _VECTOR.as_pointer())


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Make `operation` work between lanes, and between lanes and a float."""

    def result_type(left: Any, right: Any) -> Any:
        return _LANES if left == _LANES and right in (_LANES, types.float64) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        right = right if signature.args[1] == _LANES else _spread(builder, right)
        return getattr(builder, instruction)(left, right, flags=("contract",))

    type_callable(operation)(lambda context: result_type)
    lower_builtin(operation, _LanesType, _LanesType)(generate)
    lower_builtin(operation, _LanesType, types.Float)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
