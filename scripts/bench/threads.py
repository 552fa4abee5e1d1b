"""The rule engine on all cores, under each of its schemes, beside one thread."""

from collections.abc import Iterator

from . import cargo, hardware
from .context import Context
from .process import run
from .table import Row, Verdict, attempt, rate, times

SCHEMES = {
    "rule": "Four rules that consume, by rule",
    "key": "One rule that consumes, by key",
    "batch": "One rule with no key, by overlapping batches",
}
TARGET = "the same outputs in the same order"


def measure(_: Context) -> Iterator[Row]:
    threads = max(2, hardware.cores())
    for scheme, rules in SCHEMES.items():
        work = f"{rules}, on {threads} threads"
        yield from attempt(work, TARGET, beside_one_thread(work, scheme, threads))


def beside_one_thread(work: str, scheme: str, threads: int) -> Iterator[Row]:
    figures = run([cargo.bench("roundtable-cep", "parallel"), scheme, threads]).json()
    yield Row(
        work=work,
        measured=f"{rate(figures['events'], figures['seconds'], 'events')}, {figures['derived']:,} derived",
        beside=f"One thread: {rate(figures['events'], figures['baseline_seconds'], 'events')}",
        ratio=times(figures["baseline_seconds"] / figures["seconds"]),
        target=TARGET,
        verdict=Verdict.of(figures["same"]),
    )
