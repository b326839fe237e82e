"""Compiled kernels on disk, filed under all that went into them.

Numba's own cache watches only a kernel's file. After an edit or an upgrade that changes a shared
function or a constant elsewhere, it would go on running the old code.
"""

from collections.abc import Iterator
from hashlib import blake2b
from types import FunctionType, ModuleType
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


class KernelCache(FunctionCache):  # type: ignore[misc]
    def name(self) -> str:
        """How the files of the kernel, as it now stands, start."""
        parts = list(_ingredients(self._py_func, set()))
        return f"{self._py_func.__name__}-{_digest(parts)}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # A file for each signature, so that processes that compile at once cannot mix theirs up.
        name = f"{self.name()}-{_digest(sig)}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, source_stamp=None)
        # Numba would first load its whole compiler, which is a third of a command's start.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _digest(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=8).hexdigest()


def _ingredients(value: Any, seen: set[object]) -> Iterator[object]:
    """A function's code, and that of the functions, constants and named tuples that it uses."""
    if isinstance(value, int | float | tuple):
        yield value
    elif (isinstance(value, FunctionType) or hasattr(value, "_fields")) and value not in seen:
        seen.add(value)
        yield value.__module__, value.__name__, list(value.__annotations__)
        used = list(value.__annotations__.values())
        if isinstance(value, FunctionType):
            code, names = value.__code__, value.__globals__
            yield code.co_code, code.co_consts, code.co_names
            named = [names.get(name) for name in code.co_names]
            modules = [vars(each) for each in named if isinstance(each, ModuleType)]
            used += named + [module.get(name) for module in modules for name in code.co_names]
        for each in used:
            yield from _ingredients(each, seen)
