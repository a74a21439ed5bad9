"""Calling C: statuses, strings, enums, structs, handles and callbacks."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Iterable
from typing import Any, Callable, SupportsIndex, TypeVar, Union

from ._errors import ERROR_CLASSES, Error, InvalidArgumentError, LissomWarning, NotFoundError
from .raw import ffi, lib

PathLike = Union[str, "os.PathLike[str]"]
Paths = Union[PathLike, Iterable[PathLike]]
Self = TypeVar("Self", bound="Handle")


def text(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8") if pointer else ""


def enum_name(enum: str, prefix: str, value: int) -> str:
    name: str = ffi.typeof(f"enum {enum}").elements[value]
    return name.removeprefix(prefix).lower()


def enum_value(enum: str, prefix: str, name: str, what: str) -> int:
    values: dict[str, int] = {
        enum_name(enum, prefix, value): value for value in sorted(ffi.typeof(f"enum {enum}").elements)
    }
    if name not in values:
        raise InvalidArgumentError(f"{what} must be one of {', '.join(values)}, not {name!r}")
    return values[name]


def check(status: int) -> None:
    if status != lib.LS_OK:
        name = enum_name("ls_status", "LS_ERROR_", status)
        raise ERROR_CLASSES.get(name, Error)(text(lib.ls_last_error_message()), name)


def output(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last parameter is its output, and returns that."""
    out = ffi.new(ffi.typeof(function).args[-1])
    check(function(*arguments, out))
    return out[0]


def report(struct: str, function: Any, *arguments: Any) -> Any:
    """As `output`, for a struct that starts with struct_size."""
    out = Struct(struct).pointer
    check(function(*arguments, out))
    return out


def c_string(value: str | bytes | None, what: str) -> Any:
    """None gives NULL."""
    if value is None:
        return ffi.NULL
    if not isinstance(value, (str, bytes)):
        raise TypeError(f"{what} must be a string, not {type(value).__name__}")
    encoded = value.encode() if isinstance(value, str) else value
    if b"\0" in encoded:
        raise InvalidArgumentError(f"{what} contains a NUL character")
    return ffi.new("char[]", encoded)


def c_path(path: PathLike | None, what: str) -> Any:
    return c_string(None if path is None else os.fsencode(path), what)


def required_path(path: PathLike, what: str) -> Any:
    if not isinstance(path, (str, bytes, os.PathLike)):
        raise TypeError(f"{what} must be a string or a path, not {type(path).__name__}")
    return c_path(path, what)


def as_list(values: Any) -> list[Any]:
    """A lone string or path is one item, not a sequence of characters."""
    return [values] if isinstance(values, (str, bytes, os.PathLike)) else list(values)


def checked_index(index: int, count: int, what: str) -> int:
    """A negative index counts from the end."""
    if not isinstance(index, SupportsIndex):
        raise TypeError(f"a {what} is given by its name or an integer index, not by {type(index).__name__}")
    if not -count <= operator.index(index) < count:
        raise NotFoundError(f"there is no {what} {index}: the count is {count}", "bad_index")
    return operator.index(index) % count


class Struct:
    """A C struct as its _init fills it. It keeps alive whatever its fields point to."""

    def __init__(self, name: str, **fields: Any) -> None:
        self.pointer = ffi.new(f"{name} *")
        self._kept: list[Any] = []
        getattr(lib, f"{name}_init")(self.pointer, ffi.sizeof(name))
        self.set(**fields)

    def set(self, **fields: Any) -> None:
        """None leaves a field at its default."""
        for name, value in fields.items():
            if value is None:
                continue
            self._kept.append(value)
            try:
                setattr(self.pointer, name, value.pointer if isinstance(value, Struct) else value)
            except OverflowError:
                raise InvalidArgumentError(f"{name} is out of range: {value}") from None
            except TypeError:
                raise TypeError(f"{name} cannot be {value!r}") from None

    def set_strings(self, name: str, count_name: str, strings: list[Any]) -> None:
        self._kept.append(strings)
        self.set(**{name: ffi.new("char *[]", strings), count_name: len(strings)})


class Handle:
    """Owns a C handle. It is freed by `close`, by the end of a `with` block, or by the garbage collector."""

    def __init__(self, pointer: Any, free: Any) -> None:
        self._pointer = ffi.gc(pointer, free)

    @property
    def handle(self) -> Any:
        """The pointer for `lissom.raw`. The C object lives as long as a reference to this pointer does."""
        pointer = self._pointer
        if pointer is None:
            raise InvalidArgumentError(f"the {type(self).__name__} is closed")
        return pointer

    def close(self) -> None:
        """Frees the C object, once any call that is using it has returned. Closing twice does nothing."""
        self._pointer = None

    def _describe(self) -> str:
        return f"at {id(self):#x}"

    def __repr__(self) -> str:
        return f"<lissom.{type(self).__name__} {'(closed)' if self._pointer is None else self._describe()}>"

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def handle_of(value: object, kind: type[Handle]) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"expected a lissom.{kind.__name__}, not {type(value).__name__}")
    return value.handle


def create(free: Any, function: Any, *arguments: Any) -> Any:
    """As `output`, for a handle that the garbage collector will free."""
    return ffi.gc(output(function, *arguments), free)


class Callbacks:
    """Holds back the warnings and exceptions of C callbacks until the end of a `with` block.

    Nothing may unwind through C, and the warnings filter can turn a warning into an exception. Use it
    directly in a public function, so that warnings name the line of its caller.
    """

    def __init__(self) -> None:
        self._warnings: list[LissomWarning] = []
        self._exceptions: list[BaseException] = []

    def wrap(self, c_type: str, function: Callable[..., object]) -> Any:
        """After an exception, C gets zero."""
        return ffi.callback(c_type, function, onerror=lambda _, value, __: self._exceptions.append(value))

    def on_warning(self) -> Any:
        def record(user: Any, code: int, subject: Any, message: Any) -> None:
            name = enum_name("ls_warning_code", "LS_WARNING_", code)
            self._warnings.append(LissomWarning(text(message), name, text(subject)))

        return self.wrap("ls_warning_callback", record)

    def __enter__(self) -> Callbacks:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            for warning in self._warnings:
                warnings.warn(warning, stacklevel=3)
        finally:
            if self._exceptions:
                raise self._exceptions[0] from None
