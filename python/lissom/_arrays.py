"""NumPy arrays to and from C."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InvalidArgumentError
from ._ffi import check
from .raw import ffi

Floats = NDArray[np.float32]


def numbers(value: ArrayLike, what: str) -> NDArray[np.float64]:
    array = np.asarray(value)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{what} must be real numbers, not {array.dtype.name}")
    if not np.isfinite(array).all():
        raise InvalidArgumentError(f"{what} must be finite", "not_finite")
    return array.astype(np.float64)


def vector(value: ArrayLike, size: int, what: str) -> list[float]:
    array = numbers(value, what)
    if array.shape != (size,):
        raise InvalidArgumentError(f"{what} must have the shape ({size},), not {array.shape}")
    return [float(element) for element in array]


def optional_vector(value: ArrayLike | None, size: int, what: str) -> list[float] | None:
    return None if value is None else vector(value, size, what)


def fill(array: Floats, function: Any, *arguments: Any) -> Floats:
    """Calls a function whose last parameters are a buffer and its capacity, with a contiguous array."""
    element = ffi.typeof(function).args[-2].item
    buffer = ffi.from_buffer(ffi.getctype(element, "[]"), array, require_writable=True)
    check(function(*arguments, buffer, len(buffer)))
    return array


def empty(*shape: int) -> Floats:
    return np.empty(shape, np.float32)


def copy_of(pointer: Any, dtype: type[np.generic], *shape: int) -> NDArray[Any]:
    array = np.empty(shape, dtype)
    if array.size:
        ffi.memmove(array, pointer, array.nbytes)
    return array


def floats_of(struct: Any) -> Floats:
    """The elements of an ls_vec3, ls_quat or ls_mat4."""
    return copy_of(ffi.addressof(struct), np.float32, ffi.sizeof(struct) // 4)


def from_column_major(matrices: Floats) -> Floats:
    """C stores a matrix column by column, and NumPy indexes the row first."""
    return np.ascontiguousarray(matrices.swapaxes(-1, -2))


def matrix_of(struct: Any) -> Floats:
    return from_column_major(floats_of(struct).reshape(4, 4))


def rigid_matrix(transform: Any) -> Any:
    """An ls_root_transform as an ls_mat4. Python's own arithmetic gives the same bits on every platform."""
    at, turn = transform.translation, transform.rotation
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    columns = [
        [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w), 0],
        [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w), 0],
        [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y), 0],
        [at.x, at.y, at.z, 1],
    ]
    return ffi.new("ls_mat4 *", [[element for column in columns for element in column]])
