import json
from functools import partial

import pytest
from text_bots import VOICES, VoicedBot, config

from walla import Store, WallaError
from walla.demo import FLIGHTS
from walla.workflows.chatting import chat


def test_a_person_gets_a_goal_and_the_dialogues_add_up():
    shown, voice = [], VOICES["pizza"]

    def read():
        if "You want" in shown[-2]:
            return "gimme " + shown[-2].splitlines()[0].removeprefix("You want:").replace("=", "")
        return "yes indeed"

    for _ in range(2):
        done = chat(config(voice), read=read, show=shown.append, bot=partial(VoicedBot, voice))
        assert (done.turns, done.outcomes) == (2, {"success": 1})
    first, second = Store("walla-chats")
    assert (first.id, second.id, first.population) == ("0", "1", "people")
    assert {act.slot: act.value for act in first.turns[1].acts} == first.goal.values
    assert first.turns[1].text.startswith("gimme")
    with pytest.raises(WallaError, match="other dialogues"):
        chat(FLIGHTS, read=read)


def test_the_command_with_a_bot_that_takes_acts(cli):
    done = cli("chat", FLIGHTS, "--json", "-n", 3, stdin="from Boston to Denver\nblah\n")
    assert json.loads(done.stdout)["outcomes"] == {"gave_up": 1}
    assert "bot: request(day)" in done.stderr
    [dialogue] = Store("walla-chats")
    assert [(turn.text, turn.sure) for turn in dialogue.turns[1::2]] == [
        ("from Boston to Denver", True),
        ("blah", False),
    ]
