"""Runs side by side.

`changes` measures how success, length and score moved, `findings` matches the two runs' findings,
and `regression` gives the verdict. `sweep` holds the results of one setting at several values.

    >>> import walla
    >>> from walla.analysis.comparison.regression import compare_assessments
    >>> from walla.demo import FLIGHTS
    >>> before, after = (walla.run(FLIGHTS, n=25, jobs=1) for _ in range(2))
    >>> comparison = compare_assessments(before, after)
    >>> comparison.paired, comparison.regression
    (True, False)
"""
