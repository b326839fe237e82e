"""Dialogues and models on disk.

A `Store` is a folder of Parquet files that holds a corpus or a run. Iterating over it gives
`Dialogue` objects; `batches` gives the same dialogues as columns, for work on many at once.

    >>> import walla
    >>> from walla.demo import FLIGHTS
    >>> store = walla.run(FLIGHTS, n=5, out="flights").store
    >>> len(store), store[0].turns[0].speaker
    (20, 'bot')
    >>> [batch.lengths.size for batch in store.batches()]
    [20]

`journal` keeps a worker's finished dialogues until their part is written. `samples` draws dialogues
to learn from, `model_files` saves models, and `privacy` says what may leave a log.
"""
