"""The chance that a user would say that a dialogue went well.

`measure` rates dialogues by their signs of trouble, and `fitting` learns the signs' weights from
users' own verdicts. A measure that weighs no sign rates every dialogue alike:

    >>> import walla
    >>> from walla.analysis.quality.measure import SIGNS, QualityMeasure, rate_quality
    >>> from walla.demo import FLIGHTS
    >>> measure = QualityMeasure(intercept=0.0, weights=dict.fromkeys(SIGNS, 0.0))
    >>> rate_quality(measure, walla.run(FLIGHTS, n=5, jobs=1)).overall
    0.5
"""
