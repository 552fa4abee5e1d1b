"""The parts of `benchmark.py`.

A group is a module with `measure(context) -> Iterator[Row]`, listed in that script's `GROUPS`. It raises
`NotMeasured` for whatever is missing or fails, and wraps in `attempt` the rows that others can do without.
"""
