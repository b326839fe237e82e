"""The `[bot]` section on its own. No test here makes a connection."""

import pytest
from servers import config

from walla import WallaError, load_project
from walla.bots.connect import connect
from walla.config.secrets import Secrets, redacted
from walla.config.source import Source


def bot(sections=None, **keys):
    return load_project(config(sections, **keys)).config.bot


def test_defaults_follow_the_kind_of_bot():
    python, url = bot(python="a:B"), bot(url="http://localhost:5005")
    assert (python.level, python.opens, python.limited) == ("acts", True, False)
    assert (url.level, url.opens, url.concurrency, url.default_dialogues) == ("text", False, 4, 25)
    assert python.timeout < bot(python="a:B", level="text").timeout == url.timeout
    chosen = bot(url="http://localhost", level="acts", opens=True, timeout=2)
    assert (chosen.level, chosen.opens, chosen.timeout) == ("acts", True, 2)


@pytest.mark.parametrize("host", ["localhost:80", "LOCALHOST", "127.0.0.2", "[::1]:5", "0.0.0.0"])
def test_this_machine_needs_no_permission(host):
    assert bot(url=f"http://{host}/chat").max_requests is None


@pytest.mark.parametrize(
    "host", ["bot.example", "192.0.2.1", "localhost.example", "localhost@bot.example"]
)
def test_another_machine_needs_test_system_and_gets_limits(host):
    with pytest.raises(WallaError, match="test_system = true"):
        bot(url=f"https://{host}/chat")
    allowed = bot(url=f"https://{host}/chat", test_system=True)
    assert (allowed.rate, allowed.max_requests) == (10, 10_000)


def test_a_host_from_the_environment_is_checked_once_it_is_known(monkeypatch):
    monkeypatch.setenv("BOT_URL", "https://bot.example")
    project = load_project(config(url="${BOT_URL}/chat"))
    with pytest.raises(WallaError, match="test_system = true"):
        connect(project, None)  # Which builds the line, and sends nothing.


def test_hooks_and_shared_state_mean_one_dialogue_at_a_time():
    hooks = {"hooks": {"set_up": "a:b"}}
    assert bot(hooks, python="a:B").concurrency == 1
    assert bot(url="http://localhost", shared_state=True).concurrency == 1
    assert bot(hooks, url="http://localhost", concurrency=8).concurrency == 8


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"url": "localhost:5005"}, "whole address"),
        ({"url": "http://localhost:port"}, "whole address"),
        ({"url": "http://bot.example\\@localhost"}, "whole address"),
        ({"url": "http://localhost", "python": "a:B"}, "not both"),
        ({"url": "http://localhost", "protocol": "rassa"}, "Did you mean 'rasa'"),
        ({"url": "http://localhost", "model": "m"}, 'protocol = "openai"'),
        ({"python": "a:B", "rate": 5}, "only for a bot with a url"),
        ({"python": "a:B", "shared_state": True, "concurrency": 2}, "one at a time"),
        ({"python": "a:B", "level": "words"}, "unknown choice"),
    ],
)
def test_what_cannot_work_is_refused(keys, words):
    with pytest.raises(WallaError, match=words):
        bot(**keys)


def test_written_secrets_are_redacted_and_the_rest_is_kept():
    section = {
        "url": "http://ann:pw@localhost/hook/a1b2c3d4e5f6a7b8c9d0e1?token=t&api-version=2&u={id}",
        "headers": {"X-Key": "k", "Authorization": "Bearer ${KEY}", "Accept": "text/json"},
        "request": {"auth": {"api_key": "k"}, "max_tokens": 5, "message": "{text}"},
    }
    kept = redacted(config(**section))
    assert kept["bot"] == {
        "url": "http://[redacted]@localhost/hook/[redacted]?token=[redacted]&api-version=2&u={id}",
        "headers": {"X-Key": "[redacted]", "Authorization": "Bearer ${KEY}", "Accept": "text/json"},
        "request": {"auth": {"api_key": "[redacted]"}, "max_tokens": 5, "message": "{text}"},
    }
    assert load_project(kept).config.bot.url == kept["bot"]["url"]


def test_secrets_are_scrubbed_in_each_form(monkeypatch):
    monkeypatch.setenv("KEY", "open/sesame")
    headers = {"Authorization": "Bearer written-key", "X-Key": "${KEY}", "X-Brand": "Norwegian"}
    secrets = Secrets({"headers": headers}, Source("walla.toml"))
    assert secrets.section["headers"]["X-Key"] == "open/sesame"
    assert secrets.scrub([{"a": "open/sesame open%2Fsesame written-key Norwegian"}, 1]) == [
        {"a": "${KEY} ${KEY} [redacted] Norwegian"},
        1,
    ]


def test_a_missing_variable_is_named():
    with pytest.raises(WallaError, match=r"bot\.headers: the environment variable NO_SUCH_KEY"):
        Secrets({"headers": {"X-Key": "${NO_SUCH_KEY}"}}, Source("walla.toml"))
