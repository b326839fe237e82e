import ast
from pathlib import Path

import walla

LAYERS = [
    {"errors", "arrays", "chance", "garbage", "json_paths", "processes", "progress", "network"},
    {"dialogue"},
    {"config", "store", "tables"},
    {"state", "language"},
    {"users", "bots", "policies", "channels", "importers"},
    {"checks"},
    {"engine"},
    {"analysis", "explore", "experiments"},
    {"report", "rl"},
    {"workflows"},
    {"cli", "demo", "pytest_plugin", "__main__", "__init__"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def test_imports_point_down():
    root, upward = Path(walla.__file__).parent, []
    for file in root.rglob("*.py"):
        own = file.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            module = node.module or "" if isinstance(node, ast.ImportFrom) else ""
            if module.startswith("walla.") and HEIGHT[module.split(".")[1]] > HEIGHT[own]:
                upward.append(f"{file.relative_to(root)} imports {module}")
    assert upward == []


def test_every_public_name_exists():
    assert [name for name in walla.__all__ if not hasattr(walla, name)] == []
