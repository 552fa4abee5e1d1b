"""The rule engine on one thread: beside Flink CEP and `varpulis-sase`, and beside itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import cargo, install
from .context import Context
from .process import Finished, TimedOut, fastest, note, run
from .table import MIB, NotMeasured, Row, Verdict, attempt, duration, mebibytes, rate, times
from .workload import Stream

POLICIES = ("next", "any")
FLINK_PATIENCE_SECONDS = 150
FLINK_LIMIT_SECONDS = 900
"""For the runs that are expected to end."""

BESIDE_FLINK = "≥ 50×, the same matches, under 100 MiB"
BESIDE_VARPULIS = "≥ 5×"
WIDE_WINDOW = "under 0.5 s"


@dataclass(frozen=True)
class Run:
    """One engine on one stream."""

    events: int
    matches: int
    seconds: float
    peak_bytes: int

    @staticmethod
    def of(finished: Finished) -> "Run":
        figures = finished.json()
        return Run(figures["events"], figures["matches"], figures["seconds"], finished.peak_bytes)

    def __str__(self) -> str:
        return f"{rate(self.events, self.seconds, 'events')}, {self.matches:,} matches"


@dataclass(frozen=True)
class Comparison:
    """A case of the bench target that runs some rules beside a baseline."""

    case: str
    work: str
    baseline: str
    target: str = ""
    least_ratio: float | None = None
    derives_the_same: bool = True


COMPARISONS = (
    Comparison(
        "uncertainty",
        "Smart-house rules with uncertainty",
        "The same rules without",
        "≤ 10% slower",
        1 / 1.1,
        derives_the_same=False,
    ),
    Comparison(
        "contexts", "100 rules, nine in ten outside their context", "The context as a predicate", "≥ 8×", 8
    ),
    Comparison("contexts attribute", "The same 100 rules", "The context as an attribute of each event"),
    Comparison("sharing", "Rules that begin alike, sharing their partial matches", "Unoptimised"),
    Comparison("rarest", "A sequence that ends in a rare event", "Unoptimised"),
)


def measure(context: Context) -> Iterator[Row]:
    yield from attempt("Sequence, beside the peers", "", sequences(context))
    yield from attempt("Sequence with a 2 s window", WIDE_WINDOW, wide_window(context))
    for comparison in COMPARISONS:
        yield from attempt(comparison.work, comparison.target, compare(comparison))


def workloads() -> Path:
    return cargo.bench("roundtable-cep", "workloads")


@cache
def ours(file: Path, policy: str, window_ms: int) -> Run:
    """The bench target repeats its runs itself."""
    return Run.of(run([workloads(), "sequence", policy, file, window_ms]))


def sequences(context: Context) -> Iterator[Row]:
    stream = Stream.generate(context, 2_000_000, 1000)
    for beside, target in ((beside_flink, BESIDE_FLINK), (beside_varpulis, BESIDE_VARPULIS)):
        for policy in POLICIES:
            work = f"Sequence, skip-till-{policy}"
            yield from attempt(work, target, beside(context, work, stream, policy, target))
    # Our engine drops a type that no rule names at once, and the peers leave that to their users.
    work, quiet = "Sequence, skip-till-next, with the noise taken out beforehand", stream.without_noise()
    for beside in (beside_flink, beside_varpulis):
        yield from attempt(work, "", beside(context, work, quiet, "next", ""))


def flink(context: Context, stream: Stream, policy: str, limit_seconds: float) -> Finished:
    command = [*install.flink(context), *stream.tagged().arguments(policy)]
    note(f"Running Flink, skip-till-{policy}")
    return run(command, limit_seconds=limit_seconds)


def beside_flink(context: Context, work: str, stream: Stream, policy: str, target: str) -> Iterator[Row]:
    own, digest = ours(stream.file, policy, stream.window_ms), stream.digest(policy)
    finished = flink(context, stream, policy, FLINK_LIMIT_SECONDS)
    peer = Run.of(finished)
    agree = own.matches == peer.matches == stream.matches[policy] and digest == finished.json()["digest"]
    ratio = peer.seconds / own.seconds
    is_met = ratio >= 50 and agree and own.peak_bytes < 100 * MIB
    yield Row(
        work=work,
        measured=f"{own}, {mebibytes(own.peak_bytes)}",
        beside=f"Flink CEP {install.FLINK}: {peer}, {'the same ones' if agree else '**not the same**'}",
        ratio=times(ratio),
        target=target,
        verdict=Verdict.of(is_met) if target else Verdict.NOT_JUDGED,
    )


def beside_varpulis(context: Context, work: str, stream: Stream, policy: str, target: str) -> Iterator[Row]:
    own = ours(stream.file, policy, stream.window_ms)
    peer = Run.of(fastest([*install.varpulis(context), *stream.arguments(policy)], context.repeats))
    ratio, right = peer.seconds / own.seconds, stream.matches[policy]
    fault = "" if peer.matches == right else f", {'fewer' if peer.matches < right else 'more'} than there are"
    yield Row(
        work=work,
        measured=str(own),
        beside=f"`varpulis-sase` {install.VARPULIS}: {peer}{fault}",
        ratio=times(ratio),
        target=target,
        verdict=Verdict.of(ratio >= 5 and own.matches == right) if target else Verdict.NOT_JUDGED,
    )


def wide_window(context: Context) -> Iterator[Row]:
    stream = Stream.generate(context, 200_000, 2000)
    own = ours(stream.file, "any", stream.window_ms)
    # The target is a time, so it can be judged with no peer.
    try:
        peer = Run.of(flink(context, stream, "any", FLINK_PATIENCE_SECONDS))
        beside, ratio = (
            f"{duration(peer.seconds)}, {peer.matches:,} matches",
            times(peer.seconds / own.seconds),
        )
    except TimedOut:
        beside, ratio = f"no result in {FLINK_PATIENCE_SECONDS} s", ""
    except NotMeasured as why:
        beside, ratio = f"not measured: {why}", ""
    yield Row(
        work=f"Sequence, skip-till-any, {own.events:,} events with a 2 s window",
        measured=f"{duration(own.seconds)}, {own.matches:,} matches",
        beside=f"Flink CEP {install.FLINK}: {beside}",
        ratio=ratio,
        target=WIDE_WINDOW,
        verdict=Verdict.of(own.seconds < 0.5 and own.matches == stream.matches["any"]),
    )


def compare(comparison: Comparison) -> Iterator[Row]:
    figures = run([workloads(), *comparison.case.split()]).json()
    ratio, least = figures["baseline_seconds"] / figures["seconds"], comparison.least_ratio
    is_sound = figures["derived"] == figures["baseline_derived"] or not comparison.derives_the_same

    def side(prefix: str) -> str:
        speed = rate(figures["events"], figures[f"{prefix}seconds"], "events")
        return f"{speed}, {figures[f'{prefix}derived']:,} derived"

    yield Row(
        work=comparison.work,
        measured=side(""),
        beside=f"{comparison.baseline}: {side('baseline_')}",
        ratio=times(ratio) if ratio >= 1 else f"{1 / ratio - 1:.1%} slower",
        target=comparison.target,
        verdict=Verdict.NOT_JUDGED if least is None else Verdict.of(ratio >= least and is_sound),
    )
