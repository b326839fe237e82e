"""What stored dialogues say about a bot, or about a user model.

An `assessment` is all that is known of one run or corpus: its `summary`, the findings of
`diagnosis`, its `quality`, `latency` and `words`, and its `gates`. `flow` and `sampling` pick what
a page shows of it. `comparison` sets two stores side by side, and `models` sets simulated users
beside real ones. Figures come from the store's `columns`, and `intervals` says how sure they are.

    >>> import walla
    >>> from walla.analysis.summary import summarize
    >>> from walla.demo import FLIGHTS
    >>> summary = summarize(walla.run(FLIGHTS, n=25, jobs=1))
    >>> summary.dialogues, list(summary.populations)
    (100, ['reference', 'patient', 'submissive', 'experienced'])
    >>> low, high = summary.success_interval
    >>> low < summary.success_rate <= high
    True
"""
