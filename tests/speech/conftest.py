from importlib.util import find_spec

import pytest

from walla.config.project import load_project
from walla.errors import WallaError

collect_ignore_glob = [] if find_spec("piper") else ["test_real_*.py"]


@pytest.fixture(scope="session")
def voiced(tmp_path_factory):
    """Makes projects with one real voice. They share a cache, so each phrase is made once."""
    from walla.channels.speech.pipeline import SpeechPipeline

    cache = tmp_path_factory.mktemp("cache")
    base = {
        "bot": {"level": "speech"},
        "slots": {"city": {"values": ["Boston", "Chicago"], "asked": ["Which city?"]}},
        "users": {"populations": ["submissive"]},
        "channel": {"error_rate": 0},
        "speech": {"voices": ["en_US-john-medium"], "rates": [1.0], "cache": str(cache)},
        "run": {"max_turns": 5},
    }
    try:
        SpeechPipeline(load_project(base)).fetch()
    except WallaError as error:
        pytest.skip(str(error))
    return lambda changes=None, bot=None: load_project(base, changes, bot=bot)
