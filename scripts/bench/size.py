"""A simulated nation, and how time and memory grow with sensors, days and tables."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from . import cargo
from .context import Context
from .process import Finished, fastest, note, run
from .table import MIB, NotMeasured, Row, Verdict, attempt, duration, mebibytes, times

NATION = "A simulated nation, with warm baselines"
NATION_TARGET = "≥ 50× real time, under 4 GiB"
GROWTH_TARGET = "≤ 12× the time"
MEMORY = "Memory over 90 simulated days"
MOST_GROWTH = 1.05
"""Memory is flat if the last month's median is within this of the first's. A replay keeps what it announces."""


def nation(context: Context) -> Iterator[Row]:
    yield from attempt(NATION, NATION_TARGET, tenth_and_whole())


def growth(context: Context) -> Iterator[Row]:
    yield from attempt("Ten times the days", GROWTH_TARGET, days(context))
    yield from attempt("Ten times the open tables", GROWTH_TARGET, tables(context))


def tenth_and_whole() -> Iterator[Row]:
    tenth = run([cargo.system_bench(), "nation", "--cities", 10])
    yield beside_the_clock("A tenth of a simulated nation", tenth)
    note("Warming a nation's baselines, which takes a quarter of an hour")
    whole = run([cargo.system_bench(), "nation", "--cities", 100])
    if limit := whole.json().get("gave_up_at_bytes"):
        measured = f"Given up at {mebibytes(limit)}"
        yield Row(work=NATION, measured=measured, target=NATION_TARGET, verdict=Verdict.SHORT)
        raise NotMeasured("the time for ten times the sensors needs the whole nation")
    figures = whole.json()
    is_met = figures["simulated_seconds"] >= 50 * figures["seconds"] and whole.peak_bytes < 4096 * MIB
    yield replace(beside_the_clock(NATION, whole), target=NATION_TARGET, verdict=Verdict.of(is_met))
    yield tenfold("sensors", whole, tenth, "{cells:,} cells")


def beside_the_clock(work: str, finished: Finished) -> Row:
    figures = finished.json()
    simulated = figures["simulated_seconds"]
    return Row(
        work=f"{work}: {figures['cells']:,} cells every 5 min, "
        f"{figures['positions'] / simulated * 30:,.0f} positions every 30 s, "
        f"{figures['posts'] / simulated:,.0f} posts a second, {figures['open_tables']} open tables; "
        f"{figures['tables']['shed']:,} of {figures['tables']['opened']:,} shed",
        measured=f"{duration(figures['seconds'])}; {mebibytes(figures['warm_bytes'])} once warm, "
        f"{mebibytes(figures['timed_bytes'])} in that hour, {mebibytes(finished.peak_bytes)} at the peak",
        beside=f"The clock: {simulated:,.0f} s",
        ratio=times(simulated / figures["seconds"]),
    )


def days(context: Context) -> Iterator[Row]:
    many, few = (fastest([cargo.system_bench(), "days", "--days", it], context.repeats) for it in (90, 9))
    yield tenfold("days", many, few, "{days} days")
    resident = many.json()["resident_bytes"]
    first, last = median(resident[:30]), median(resident[-30:])
    yield Row(
        work=MEMORY,
        measured=f"{mebibytes(last)} in the last month",
        beside=f"{mebibytes(first)} in the first",
        ratio=times(last / first),
        target=f"Flat: ≤ {MOST_GROWTH}×",
        verdict=Verdict.of(last <= MOST_GROWTH * first),
    )


def tables(context: Context) -> Iterator[Row]:
    many, few = (
        fastest([cargo.system_bench(), "tables", "--tables", it], context.repeats) for it in (1000, 100)
    )
    yield tenfold("open tables", many, few, "{open_tables:,} tables")


def tenfold(what: str, many: Finished, few: Finished, size: str) -> Row:
    """`size` says how large a run was, from its figures."""
    ratio = many.json()["seconds"] / few.json()["seconds"]
    large, small = (f"{size.format_map(it.json())}: {duration(it.json()['seconds'])}" for it in (many, few))
    return Row(
        work=f"Ten times the {what}",
        measured=large,
        beside=small,
        ratio=times(ratio),
        target=GROWTH_TARGET,
        verdict=Verdict.of(ratio <= 12),
    )
