"""Dialogue policies: `training` and reviewing one, and the `matrix` across user models.

`results` has what these return, and `blocks` lays it out for a terminal or a page.

>>> from walla.rl.evaluation import evaluate
>>> from walla.rl.strategies import Strategy
>>> from walla.workflows.policies.training import context_with
>>> context = context_with({"slots": {"city": {"values": ["Oslo", "Lyon"]}}}, users="1997")
>>> evaluate(Strategy(), [context], 100, 0, "success").success_rate > 0.9
True
"""
