"""Real logs into a corpus, a store back out, and a first `walla.toml` from what a team has.

`corpus.import_corpus` lists the `files` of its sources, has a module in `formats` read each, and
gives acts to unlabelled words with `labels`. `exporting` writes a store as JSON Lines or CSV.
`drafting` writes a configuration, with a module in `drafts` for each kind of source.

>>> from pathlib import Path
>>> from walla.importers.corpus import import_corpus
>>> _ = Path("calls.csv").write_text("speaker,text\\nbot,Shall I book it?\\nuser,yes\\n")
>>> [dialogue] = import_corpus("calls.csv", "corpus").store
>>> print(*dialogue.turns[1].acts)
affirm
"""
