"""Walla in pytest. Nothing heavy is imported until a test asks for one of these fixtures.

def test_bot(walla_run):
    run = walla_run(n=500)  # Fails on a bug or an unmet gate.
    assert run.summary.mean_turns < 8
"""

from collections.abc import Callable, Mapping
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
        try:
            result = run(load_project(_found(config, request), changes), **options)
        except WallaError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if check and result.exit_code:
            pytest.fail(f"{failure_text(result)}\n\nReport: {result.report}", pytrace=False)
        return result

    return call


def _found(config: "Configuration", request: pytest.FixtureRequest) -> "Configuration":
    """A relative path is looked for beside the test, and then in each folder above it."""
    if not isinstance(config, str | Path):
        return config
    return next((path for up in request.path.parents if (path := up / config).exists()), config)
