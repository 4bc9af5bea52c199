"""Eight numbers as one value, for the loops that are too short or too tangled for the compiler.

`+`, `-` and `*` work lane by lane, and a plain number beside lanes stands for eight of itself. LLVM
turns them into whatever vector instructions the processor has. They exist in compiled code only.

numba's cache of a kernel does not notice a change here, so delete `__pycache__` after making one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)


class Lanes(types.Type):
    """numba's type for them."""


_lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _is_place(array: Any, at: Any) -> bool:
    """Whether `at` is an index of a contiguous array of floats."""
    axes = len(at) if isinstance(at, types.BaseTuple) else 1
    return array == types.Array(types.float64, axes, "C")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (kind, index, *_), (array, at, *_) = signature.args, arguments
    given = (
        zip(cgutils.unpack_tuple(builder, at), index, strict=True)
        if isinstance(index, types.BaseTuple)
        else [(at, index)]
    )
    indices = [context.cast(builder, value, own, types.intp) for value, own in given]
    view = context.make_array(kind)(context, builder, array)
    first = cgutils.get_item_pointer(context, builder, kind, view, indices)
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """array[at] and the seven numbers after it. The bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8, typ=_VECTOR)

    return (_lanes(array, at), build) if _is_place(array, at) else None


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    """Set array[at] and the seven numbers after it. The bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return (types.void(array, at, _lanes), build) if _is_place(array, at) else None


@intrinsic
def between(_: Any, first: Any, second: Any) -> Any:
    """The last four lanes of `first`, and then the first four of `second`."""
    middle = _INDICES(list(range(LANES // 2, LANES + LANES // 2)))
    return _lanes(_lanes, _lanes), lambda _, b, __, given: b.shuffle_vector(*given, middle)


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the eight, in halves."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for apart in (4, 2, 1):
            swapped = _INDICES([at ^ apart for at in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, swapped))
        return builder.extract_element(sums, _INDICES.element(0))

    return types.float64(_lanes), build


def _repeated(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(None), value, _INDICES.element(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


@intrinsic
def repeated(_: Any, number: Any) -> Any:
    """The number in every lane."""
    return _lanes(types.float64), lambda _, builder, __, given: _repeated(builder, given[0])


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    pairs = ((_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes))
    type_callable(operation)(lambda _: lambda a, b: _lanes if (a, b) in pairs else None)

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        both = [_repeated(builder, value) for value in arguments]
        return getattr(builder, instruction)(*both, flags=["contract"])

    for pair in pairs:
        lower_builtin(operation, *pair)(build)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
