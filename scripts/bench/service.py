"""The live service over loopback: at a steady rate, and beyond what it may carry."""

from collections.abc import Iterator

from replays import Json

from . import cargo
from .context import Context
from .process import note, run
from .table import Row, Verdict, attempt, duration, rate

LIVE = "Live service over loopback, durable"
LIVE_TARGET = "100,000 observations/s; p99 ≤ 250 ms"
OFFERED = 101_000
"""A little more than the target, since the last acknowledgement comes after the last record is due."""
OVERLOAD = "Three times the anomalies that it has tables for"
OVERLOAD_TARGET = "Sheds, says so, announces the strongest"


def measure(context: Context) -> Iterator[Row]:
    yield from attempt(LIVE, LIVE_TARGET, steady())
    yield from attempt(OVERLOAD, OVERLOAD_TARGET, overloaded())


def steady() -> Iterator[Row]:
    note("Feeding the service, which takes some minutes")
    figures = run([cargo.system_bench(), "live", cargo.binary(), "--rate", OFFERED]).json()
    is_sustained = figures["accepted"] == figures["sent"] >= 100_000 * figures["decided_seconds"]
    missed = figures["missed_deadlines"]
    yield Row(
        work=f"{LIVE}; from the close of the round to the alarm on the stream",
        measured=f"{rate(figures['accepted'], figures['decided_seconds'], 'observations')} for "
        f"{figures['decided_seconds']:.0f} s; {spread(figures['from_close_s'])} of {figures['alarms']:,} alarms; "
        f"{missed} deadlines missed",
        target=LIVE_TARGET,
        verdict=Verdict.of(is_sustained and not missed and figures["from_close_s"]["p99"] <= 0.25),
    )
    yield Row(work="The same, from when the round's records are due", measured=spread(figures["from_due_s"]))


def spread(seconds: Json) -> str:
    return ", ".join(f"{name} {duration(seconds[name])}" for name in ("median", "p99", "worst"))


def overloaded() -> Iterator[Row]:
    figures = run([cargo.system_bench(), "overload", cargo.binary()]).json()
    says_so, announces = figures["says_so"], figures["announces_the_strongest"]
    yield Row(
        work=OVERLOAD,
        measured=f"{figures['shed']:,} of {figures['anomalies']:,} shed in {duration(figures['seconds'])}; "
        f"{'said' if says_so else 'not said'}; the strongest {'announced' if announces else 'missed'}",
        target=OVERLOAD_TARGET,
        verdict=Verdict.of(figures["most_open_tables"] <= figures["limit"] and says_so and announces),
    )
