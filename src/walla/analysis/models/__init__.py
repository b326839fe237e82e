"""How like people simulated users are: `scores` for single turns, `realism` for whole dialogues.

>>> import walla
>>> from walla.analysis.models.scores import score_folds
>>> from walla.demo import FLIGHTS
>>> from walla.store.samples import gather
>>> scores = score_folds(gather(walla.run(FLIGHTS, n=10).store), "ngram-2", folds=2)
>>> scores.dialogues, scores.perplexity > 1
(40, True)
"""
