"""From breaches of the rules to `findings`.

`survey` counts the breaches, `grouping` joins those of one cause, and `patterns` looks into the
failures that are left. `shrinking` cuts each example down by `replay`, and `kept` makes it a test.
`service` checks that enough users are `served`, and `failed_requests` finds HTTP failures.
"""
