"""Statistics on what goes with failure: dialogues' `lengths`, goal `values`, and users' `acts`.

Each search reports a pattern only if the `evidence` for it is strong. That is minus the log of a
bound on its p-value, here for 30 failures in 100 dialogues where 10 were expected:

    >>> import numpy as np
    >>> from walla.analysis.diagnosis.patterns.evidence import evidence
    >>> evidence(np.array([30]), np.array([100]), np.array([10])).round(1).tolist()
    [15.4]
"""
