"""Whether users would say that a dialogue went well: the `measure`, and its `fitting`."""
