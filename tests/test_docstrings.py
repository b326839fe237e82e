"""Each package says what is in it and shows a use, and every example in a docstring holds."""

import doctest
import importlib
from pathlib import Path

import pytest

import walla

SOURCE = Path(walla.__file__).parent
WITH_EXAMPLES = [path for path in sorted(SOURCE.rglob("*.py")) if ">>> " in path.read_text("utf-8")]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: str(path.relative_to(SOURCE)))
def test_examples_hold(path):
    parts = path.relative_to(SOURCE.parent).with_suffix("").parts
    module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
    failed, tried = doctest.testmod(module, optionflags=doctest.ELLIPSIS)
    assert (failed, tried > 0) == (0, True)


def test_every_package_shows_a_use():
    assert [path for path in SOURCE.glob("*/__init__.py") if path not in WITH_EXAMPLES] == []
