"""How hot loops are compiled: numba without the GIL, cached on disk wherever that is possible."""

import contextlib
import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

_IMPORTED_MODULE = re.compile(rb"^from (chessdask\.[\w.]+) import", re.MULTILINE)
_PACKAGE_PARENT = Path(__file__).parent.parent


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that Python calls. Use it bare, or with numba's options: `@kernel(fastmath=True)`."""
    if function is None:
        return lambda later: kernel(later, **options)
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    # numba names a cache entry after its function, and notices edits to that one file alone. A digest in the name
    # makes it notice the imported steps and constants too, and keeps bounds-checked builds apart.
    name = function.__qualname__
    function.__qualname__ = f"{name}_{_digest(function.__module__):08x}_{numba.config.BOUNDSCHECK or 0}"
    with contextlib.suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled.enable_caching()
    function.__qualname__ = name
    return compiled


def step(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that only kernels call. It has no Python entry point, which halves its compile time."""
    if function is None:
        return lambda later: step(later, **options)
    options.setdefault("forceinline", False)  # or it would inherit its first caller's choice
    return numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)(function)


def hot_step(function: Callable[..., Any]) -> Any:
    """A `step` for inner loops: inlined and free of reference counting, so it may not allocate or return arrays."""
    return step(function, forceinline=True, _nrt=False)


def section(function: Callable[..., Any]) -> Any:
    """A large step with one caller. It is compiled only as part of that caller, not by itself as well."""
    return step(function, inline="always")


@cache
def _digest(module: str) -> int:
    path = _PACKAGE_PARENT.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_bytes() if path.exists() else b""
    imported = [_digest(name.decode()) for name in _IMPORTED_MODULE.findall(source)]
    return zlib.crc32(source + repr(imported).encode())
