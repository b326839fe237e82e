"""The compiled structures, each against plain Python."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from walla import Act
from walla.dialogue.codebook import Codebook
from walla.dialogue.domain import Domain, Entities, Slot
from walla.dialogue.packed import Unpacker, pack
from walla.lookup import Lookup
from walla.state.table import Table, matches

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="]"), max_size=9)
VALUES = st.none() | TEXTS | st.integers() | st.floats(2.5, 2.9)
ACTS = st.builds(Act, st.sampled_from(["bye", "inform", "a"]), st.none() | TEXTS, VALUES)


@given(st.lists(st.lists(ACTS, max_size=18), min_size=1, max_size=4))
def test_packed_turns_come_back_as_they_were(turns):
    book = Codebook(Domain())
    unpacker = Unpacker(book, 1000)
    for _ in ("new", "known"):
        assert book.decode(unpacker(list(map(pack, turns)))) == turns


@given(st.lists(st.lists(st.integers(0, 2**63 - 1) | st.integers(0, 50), max_size=60)))
def test_a_lookup_computes_each_key_once(batches):
    lookup, expected, computed = Lookup(), {}, []

    def compute(place):
        computed.append(place)
        return len(computed) - 1

    for keys in batches:
        found = lookup(np.array(keys, np.int64), compute).tolist()
        assert found == [expected.setdefault(key, len(expected)) for key in keys]


@given(
    st.lists(st.tuples(*[st.sampled_from([*"xyz", None])] * 3), min_size=1, max_size=12),
    st.dictionaries(st.sampled_from("abc"), st.sampled_from("xyzw")),
    st.integers(0, 13),
)
def test_a_search_finds_what_a_scan_does(rows, limits, first):
    columns = dict(zip("abc", map(list, zip(*rows, strict=True)), strict=True))
    columns["name"] = [f"e{number}" for number in range(len(rows))]
    entities = Entities(key="name", columns=columns)
    book = Codebook(Domain(slots=dict.fromkeys(columns, Slot()), entities=entities))
    table = Table.of(book, entities)
    codes = book.encode("goal", [[Act("want", *limit) for limit in limits.items()]]).codes

    fitting = [k + 1 for k in range(len(rows)) if all(columns[s][k] == limits[s] for s in limits)]
    onward = [entity for entity in fitting if entity >= first] + fitting + [0]
    assert matches(table, codes, first, 4) == (min(len(fitting), 4), onward[0])
