"""How Walla compiles its loops.

Kernels never allocate: callers pass the output arrays in. That lets numba drop reference
counting, which otherwise costs more than the work in a dialogue turn.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import NDArray

from walla.kernel_cache import KernelCache

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Records: TypeAlias = Any  # A structured array, whose fields kernels read as attributes.
Record: TypeAlias = Any  # One element of it.

F = TypeVar("F", bound=Callable[..., Any])
N = TypeVar("N", int, Ints)

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: F) -> F:
    """Compile a loop that Python calls, and cache it on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder can be written, as in some containers.
        compiled._cache = KernelCache(function)
    return cast(F, compiled)


def shared(function: F) -> F:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def awaits_caching(function: Any) -> bool:
    """Whether a kernel can be kept on disk, and is not there yet."""
    cache = function._cache
    return bool(cache.cache_path) and not any(Path(cache.cache_path).glob(f"{cache.name()}-*.nbc"))


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the wait, the first time that a kernel is not found in the cache."""

    given = False

    def on_start(self, started: Any) -> None:
        compiled = started.data["dispatcher"]
        if not self.given and compiled.py_func.__module__.startswith("walla."):
            self.given = True
            unless = "" if compiled._cache.cache_path else " if NUMBA_CACHE_DIR can be written"
            notice = f"Compiling for this machine. Later runs skip this{unless}."
            print(notice, file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
