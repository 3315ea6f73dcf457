"""Compiling with Numba, and the few machine operations that Numba has no name for.

A `Row` is 64 floats held in vector registers. Numba's own loops keep a running sum in memory.
"""

import zlib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from types import FunctionType
from typing import Any, NewType, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted, models, register_model
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Row = NewType("Row", object)

WIDTH = 64

_SOURCES = sorted((f.name, f) for f in files(__package__).iterdir() if f.name.endswith(".py"))
_VERSION = zlib.crc32(b"".join(source.read_bytes() for _, source in _SOURCES))


def compiled(function: F) -> F:
    """The function may not allocate arrays, which spares it all reference counting."""
    # Numba's cache watches a function's own file, and would miss a change in one that it calls.
    function.__qualname__ += f"_{_VERSION:x}"
    jit: Any = numba.njit
    options = {"nogil": True, "error_model": "numpy", "_nrt": False}
    try:
        return cast(F, jit(function, cache=True, **options))
    except RuntimeError:  # No folder is writable.
        return cast(F, jit(function, **options))


@cache
def interpreted(function: F) -> F:
    """A `compiled` function as plain Python: a hundred times slower, but ready at once."""
    if not is_jitted(function):
        return cast(F, _IN_PYTHON.get(function, function))
    source = cast(Any, function).py_func
    used = source.__globals__.keys() & source.__code__.co_names
    names = {name: interpreted(source.__globals__[name]) for name in used}
    return cast(F, FunctionType(source.__code__, names))


def zero_rows(count: int) -> Floats:
    """Each row starts on a cache line."""
    flat = np.zeros((count + 1) * WIDTH, np.float32)
    start = -flat.ctypes.data % 64 // flat.itemsize
    return flat[start : start + count * WIDTH].reshape(count, WIDTH)


_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ZEROS = ir.Constant(_VECTOR, None)
_FAST = ("fast",)


class _RowType(types.Type):  # type: ignore[misc]
    pass


_ROW = _RowType("Row")
_MATRIX = types.float32[:, ::1]
register_model(_RowType)(lambda manager, row: models.PrimitiveModel(manager, row, _VECTOR))


def _operation(signature: Any, emit: Callable[..., Any]) -> Any:
    """`emit` gets LLVM's builder and the arguments, and gives the result."""
    typed = signature, lambda _context, builder, _signature, values: emit(builder, *values)
    # Numba reads the number of arguments off the function that it is given.
    by_arity = [
        lambda _: typed,
        lambda _, a: typed,
        lambda _, a, b: typed,
        lambda _, a, b, c: typed,
    ]
    return intrinsic(by_arity[len(signature.args)])


def _address(builder: Any, matrix: Any, index: Any) -> Any:
    data = builder.extract_value(matrix, 4)  # An array's fifth field points to its items.
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [index])


def _store(builder: Any, matrix: Any, index: Any, row: Any) -> Any:
    builder.store(row, _address(builder, matrix, index), align=4)
    return row


def _add_scaled(builder: Any, total: Any, row: Any, scale: Any) -> Any:
    first = builder.insert_element(_ZEROS, scale, ir.IntType(32)(0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None)
    scales = builder.shuffle_vector(first, first, everywhere)
    return builder.fadd(total, builder.fmul(row, scales, flags=_FAST), flags=_FAST)


def _dot(builder: Any, left: Any, right: Any) -> Any:
    single = ir.FloatType()
    signature = ir.FunctionType(single, [single, _VECTOR])
    total = cgutils.get_or_insert_function(
        builder.module, signature, f"llvm.vector.reduce.fadd.v{WIDTH}f32"
    )
    return builder.call(total, [single(0), builder.fmul(left, right)], fastmath=_FAST)


def _above_zero(builder: Any, row: Any) -> Any:
    return builder.fcmp_ordered(">", row, _ZEROS)


_INT = types.int64
count_bits: Callable[[int], int] = _operation(_INT(_INT), lambda b, bits: b.ctpop(bits))
lowest_bit: Callable[[int], int] = _operation(
    _INT(_INT), lambda b, bits: b.cttz(bits, cgutils.false_bit)
)
highest_bit: Callable[[int], int] = _operation(
    _INT(_INT), lambda b, bits: b.sub(bits.type(63), b.ctlz(bits, cgutils.false_bit))
)
zeros: Callable[[], Row] = _operation(_ROW(), lambda b: _ZEROS)
load: Callable[[Floats, int], Row] = _operation(
    _ROW(_MATRIX, _INT), lambda b, matrix, index: b.load(_address(b, matrix, index), align=4)
)
store: Callable[[Floats, int, Row], Row] = _operation(_ROW(_MATRIX, _INT, _ROW), _store)
add_scaled: Callable[[Row, Row, float], Row] = _operation(
    _ROW(_ROW, _ROW, types.float32), _add_scaled
)
dot: Callable[[Row, Row], float] = _operation(types.float32(_ROW, _ROW), _dot)
positives: Callable[[Row], int] = _operation(
    _INT(_ROW), lambda b, row: b.bitcast(_above_zero(b, row), ir.IntType(WIDTH))
)
"""A bit for each place at which the row is above zero."""
where_positive: Callable[[Row, Row], Row] = _operation(
    _ROW(_ROW, _ROW), lambda b, gate, row: b.select(_above_zero(b, gate), row, _ZEROS)
)
"""The second row, but zero wherever the first is not above zero."""


def _store_in_python(matrix: Floats, index: int, row: Floats) -> Floats:
    matrix[index] = row
    return row


_IN_PYTHON: dict[object, Callable[..., Any]] = {
    count_bits: lambda bits: bits.bit_count(),
    lowest_bit: lambda bits: (bits & -bits).bit_length() - 1,
    highest_bit: lambda bits: bits.bit_length() - 1,
    zeros: lambda: np.zeros(WIDTH, np.float32),
    load: lambda matrix, index: matrix[index],
    store: _store_in_python,
    add_scaled: lambda total, row, scale: total + row * scale,
    dot: np.dot,
    positives: lambda row: int.from_bytes(np.packbits(row > 0, bitorder="little"), "little"),
    where_positive: lambda gate, row: row * (gate > 0),
}
