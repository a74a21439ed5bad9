"""The whole C ABI, through cffi. Maturin generates this module when it builds the wheel."""

from typing import Any

ffi: Any
lib: Any
