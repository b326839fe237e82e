import pytest
from test_text_medium import CITY, bot_of, city_in, outcomes
from text_bots import dialogues

from walla import Act
from walla.dialogue.acts import Roles
from walla.dialogue.domain import Domain
from walla.dialogue.transcript import Dialogue, Utterance
from walla.store.batch import Batch
from walla.store.store import Manifest, Store, write_part


@pytest.fixture
def taught():
    """A configuration with a corpus in a language that the patterns know nothing of."""
    logs = []
    for number in range(30):
        city = ["Oslo", "กรุงเทพ"][number % 2]
        told = f"ad {city} volo" + (" nam Marcus sum" if number < 4 else "")
        turns = [
            Utterance("bot", [Act("ASK", "city")], "Quo vadis"),
            Utterance("user", [Act("inform", "city", city)], told),
            Utterance("bot", [Act("done", "city", city)], f"Iter ad {city} paratum est."),
        ]
        logs.append(Dialogue(str(number), turns))
    manifest = Manifest(kind="corpus", domain=Domain(), roles=Roles(bot={"ASK": "request"}))
    store = Store.create("logs", manifest)
    write_part(store.path, Batch.of(logs))
    return CITY | {"language": {"corpus": "logs"}}


def latin(closing):
    return bot_of(lambda text: closing.format(city_in(text)) if text else "Quo vadis")


def test_a_corpus_teaches_both_sides_but_no_rare_words(taught):
    bot = latin("Iter ad {} paratum est.")
    assert outcomes(dialogues(CITY, bot, 5)) == {"not_understood"}
    held = dialogues(taught, bot, 40)
    assert outcomes(held) == {"success"}
    borrowed = [dialogue.turns[1].text for dialogue in held if not dialogue.turns[1].sure]
    assert set(borrowed) == {"ad Oslo volo", "ad กรุงเทพ volo"}
    assert 0.5 < len(borrowed) / len(held) < 0.85  # The rest keep to words that can show a bug.
    assert all(turn.sure for dialogue in held for turn in dialogue.turns[::2])


def test_words_unlike_the_corpus_s_are_left_to_the_patterns(taught):
    assert outcomes(dialogues(taught, latin("Sorry, I can't help with {}."), 5)) == {"refused"}
