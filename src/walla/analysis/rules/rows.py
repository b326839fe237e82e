"""What the rules need to know of each turn besides its acts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from walla.analysis.totals import totals
from walla.dialogue.batch import Batch
from walla.kernels import Bools, Records

ROW = np.dtype(
    [
        ("words", "i8"),  # Tells one text of the bot's from another. 0 for none.
        ("replied", "?"),
        ("user_unsure", "?"),
        ("bot_unsure", "?"),
    ],
    align=True,
)
_GAPS = r"[^\pL\pM\pN]+"


def misheard(said: pa.Array, heard: pa.Array) -> Bools:
    """Where other words were heard than were said. Case and punctuation do not count."""
    words = (
        pc.utf8_trim_whitespace(pc.replace_substring_regex(pc.utf8_lower(texts), _GAPS, " "))
        for texts in (said.fill_null(""), heard)
    )
    return np.array(pc.not_equal(*words).fill_null(False), np.bool_)


def rows_of(batch: Batch) -> Records:
    """A `ROW` for each turn."""
    turns = batch.turns
    rows = np.zeros(len(turns), ROW)
    rows["replied"] = batch.flags("replied")
    for field, column in (("user_unsure", "said_unsure"), ("bot_unsure", "bot_unsure")):
        if turns[column].null_count < len(turns):
            rows[field] = batch.flags(column)
    if turns["heard_text"].null_count < len(turns):
        rows["user_unsure"] |= misheard(turns["said_text"], turns["heard_text"])
    if turns["bot_text"].null_count < len(turns):
        texts = turns["bot_text"].combine_chunks().fill_null("").dictionary_encode()
        filled = np.array(pc.utf8_length(pc.utf8_trim_whitespace(texts.dictionary))) > 0
        places = np.array(texts.indices, np.int64)
        rows["words"] = (places + 1) * filled[places]
    return rows


def heard_as_said(batch: Batch) -> Bools:
    """Which dialogues had no act altered by the channel."""
    said, heard = (totals(t.codes, t.start[batch.start]) for t in (batch.said, batch.heard))
    return np.asarray(said == heard)
