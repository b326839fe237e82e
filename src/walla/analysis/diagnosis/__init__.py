"""From the violations in a store's dialogues to `findings`. `diagnose` does it all.

`survey` counts the violations, `grouping` joins those of one cause, and `patterns` looks into the
failures that are left. `shrinking` cuts each example down, by `replay` of smaller `scripts`, and
`kept` makes it a regression test. `service` checks that enough users are `served`, and
`failed_requests` tells the bot's HTTP failures from the network's.

    >>> import walla
    >>> from walla.analysis.diagnosis.diagnose import diagnose
    >>> from walla.demo import FAULTY
    >>> store = walla.run(FAULTY, n=50, jobs=1).store
    >>> [finding.kind for finding in diagnose(store) if finding.severity == "bug"]
    ['hung_up']
"""
