"""Importing from a configuration's folder, when one process tests several.

Python keeps one module for each name, so a second folder's `my_bot.py` would never be read.
Modules that clash are therefore taken out of `sys.modules` until their own folder is used again.
"""

import os
import site
import sys
from collections import defaultdict
from pathlib import Path
from types import ModuleType

_NEVER_REPLACED = {"__main__", "walla", *sys.stdlib_module_names}

_added: list[Path] = []  # The folder that is on `sys.path` only because Walla put it there.
_set_aside: dict[tuple[Path, str], dict[str, ModuleType]] = {}  # By folder and top-level name.


def import_from(folder: Path) -> None:
    """Make imports find this folder's modules first, and none left by another configuration."""
    folder = folder.resolve()
    left = _added.pop() if _added and _added[0] != folder else None
    if left and str(left) in sys.path:
        sys.path.remove(str(left))
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    elif not any(Path(entry).resolve() == folder for entry in sys.path):
        _added[:] = [folder]
    sys.path.insert(0, str(folder))

    names = {name.removesuffix(".py") for name in _listing(folder) + _listing(left)}
    libraries = {Path(p).resolve() for p in (*site.getsitepackages(), site.getusersitepackages())}
    for top, modules in _imported(names - _NEVER_REPLACED).items():
        for name, module in modules.items():
            home = _home(name, module)
            if home in (None, folder, *libraries):
                continue
            if home and (home == left or _has_module(folder, name)):
                _set_aside[home, top] = {each: sys.modules.pop(each) for each in modules}
                break
    for home, top in list(_set_aside):
        if home == folder and top not in sys.modules:
            sys.modules.update(_set_aside.pop((home, top)))


def _listing(folder: Path | None) -> list[str]:
    return os.listdir(folder) if folder and folder.is_dir() else []  # noqa: PTH208


def _imported(tops: set[str]) -> dict[str, dict[str, ModuleType]]:
    """For each of these top-level names that is imported, its module and submodules."""
    found: defaultdict[str, dict[str, ModuleType]] = defaultdict(dict)
    for name, module in list(sys.modules.items()):
        if (top := name.partition(".")[0]) in tops:
            found[top][name] = module
    return found


def _home(name: str, module: ModuleType) -> Path | None:
    """The folder on the import path in which a module was found."""
    if not (file := getattr(module, "__file__", None)):
        return None
    levels = name.count(".") + 1 + (Path(file).stem == "__init__")
    return Path(*Path(file).parts[:-levels]).resolve()


def _has_module(folder: Path, name: str) -> bool:
    path = folder.joinpath(*name.split("."))
    return path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()
