"""Fixtures for pytest. Nothing heavy is imported until a test calls one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from walla.errors import WallaError

if TYPE_CHECKING:
    from walla.config.project import Configuration
    from walla.workflows.running import Run


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("walla")
    group.addoption("--walla-n", type=int, help="Dialogues a population, whatever tests say.")
    group.addoption("--walla-seed", type=int, help="The users' seed, whatever tests say.")


@pytest.fixture
def walla_run(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Callable[..., "Run"]:
    """Runs a bot as `walla.run` does, and fails the test on a bug or an unmet gate.

    `changes` are settings, as in `{"channel.error_rate": 0.2}`. With `check=False`, the run is
    returned however it went.
    """

    def call(
        config: "Configuration" = "walla.toml", *, changes: Mapping[str, Any] | None = None,
        check: bool = True, **options: Any,
    ) -> "Run":  # fmt: skip
        from walla.config.project import load_project
        from walla.report.assessment import failure_text
        from walla.workflows.running import run

        for name in ("n", "seed"):
            if (given := request.config.getoption(f"walla_{name}")) is not None:
                options[name] = given
        if "out" not in options:
            options["out"] = tmp_path_factory.mktemp("walla")
        with _plain_errors():
            result = run(load_project(_found(config, request), changes), **options)
        if check and result.exit_code:
            pytest.fail(f"{failure_text(result)}\n\nReport: {result.report}", pytrace=False)
        return result

    return call


@pytest.fixture
def walla_replay(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Plays a finding from `walla diagnose --keep`, and fails the test if the fault is back."""

    def call(path: str | Path, **options: Any) -> None:
        from walla.analysis.diagnosis.kept import replay
        from walla.report.blocks import Transcript
        from walla.report.wording import visible

        with _plain_errors():
            played = replay(_found(path, request), **options)
        if played.shows:
            lines = [played.title, *Transcript(played.dialogue.turns).lines()]
            pytest.fail(visible("\n".join(lines)), pytrace=False)

    return call


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except WallaError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


def _found(given: Any, request: pytest.FixtureRequest) -> Any:
    """A relative path is looked for beside the test, and then in each folder above it."""
    if not isinstance(given, str | Path):
        return given
    return next((path for up in request.path.parents if (path := up / given).exists()), given)
