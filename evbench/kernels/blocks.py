"""Stack buffers for a block of like tuples, stored field by field so that loops vectorise.

The Python bodies say what the compiled versions do, and run under `NUMBA_DISABLE_JIT`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

BLOCK = 512
CACHE_LINE = 64


def new_block(example: Any) -> Any:
    return [example] * BLOCK


def put(block: Any, index: int, row: Any) -> None:
    block[index] = row


def get(block: Any, index: int, example: Any) -> Any:
    return block[index]


def _members(kind: Any) -> list[Any]:
    return list(kind)


def _fields(kind: Any) -> list[Any]:
    """The scalar types of a value, however its tuples are nested."""
    if isinstance(kind, types.BaseTuple):
        return [field for member in _members(kind) for field in _fields(member)]
    return [kind]


def _scalars(builder: Any, kind: Any, value: Any) -> list[Any]:
    if isinstance(kind, types.BaseTuple):
        members = zip(_members(kind), cgutils.unpack_tuple(builder, value), strict=True)
        return [scalar for member in members for scalar in _scalars(builder, *member)]
    return [value]


def _slots(builder: Any, block: Any, index: Any) -> list[Any]:
    return [builder.gep(column, [index]) for column in cgutils.unpack_tuple(builder, block)]


type_callable(new_block)(lambda _: lambda row: types.Tuple(list(map(types.CPointer, _fields(row)))))
type_callable(put)(lambda _: lambda block, index, row: types.none)
type_callable(get)(lambda _: lambda block, index, example: example)


@lower_builtin(new_block, types.Any)  # type: ignore[untyped-decorator]
def _new_block(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kinds = map(context.get_data_type, _fields(signature.args[0]))
    columns = [cgutils.alloca_once(builder, kind, size=BLOCK) for kind in kinds]
    for column in columns:
        column.align = CACHE_LINE  # or half of all vector stores would straddle two lines
    return context.make_tuple(builder, signature.return_type, columns)


@lower_builtin(put, types.Any, types.Integer, types.Any)  # type: ignore[untyped-decorator]
def _put(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (block, index, row), kind = arguments, signature.args[2]
    columns = _fields(kind), _scalars(builder, kind, row), _slots(builder, block, index)
    for field, scalar, slot in zip(*columns, strict=True):
        context.pack_value(builder, field, scalar, slot)
    return context.get_dummy_value()


@lower_builtin(get, types.Any, types.Integer, types.Any)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    slots = iter(_slots(builder, *arguments[:2]))

    def load(kind: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            return context.make_tuple(builder, kind, [load(member) for member in _members(kind)])
        return context.unpack_value(builder, kind, next(slots))

    return load(signature.return_type)


def prefetch(array: Any, index: int) -> None:
    """Start to bring `array[index]` into the processor's cache."""


type_callable(prefetch)(lambda _: lambda array, index: types.none)


@lower_builtin(prefetch, types.Array, types.Integer)  # type: ignore[untyped-decorator]
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index = (
        signature.args[0],
        context.cast(builder, arguments[1], signature.args[1], types.intp),
    )
    array = context.make_array(kind)(context, builder, arguments[0])
    indices = [index] + [context.get_constant(types.intp, 0)] * (kind.ndim - 1)
    address = cgutils.get_item_pointer(context, builder, kind, array, indices)
    declared = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
    write_soon_data = map(cgutils.int32_t, (1, 3, 1))
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *write_soon_data])
    return context.get_dummy_value()
