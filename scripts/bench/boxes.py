"""The tables' search beside `pyscan-stats`, on the same grids of Poisson counts with one planted cluster."""

import json
import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, product
from pathlib import Path

from replays import Json

from . import cargo, install
from .context import Context
from .process import note, run
from .table import Row, Verdict, attempt, duration, times

SIDE, PERIODS = 30, 10
EXPECTED = 10.0
"""The mean count of a cell in a period, outside the cluster."""
STRENGTHS = (2.0, 1.5, 1.3, 1.2)
"""The cluster's mean as a multiple of that: from what no search can miss, to what the best one mostly does."""
TRIALS = 200
"""For each strength."""
MULTIPLES = (1.25, 1.6, 2.5)
"""What a search that needs hypotheses may assume. None is a strength that is planted."""
LEAST_OVERLAP = 0.5
"""A box has found the cluster if they share this much of their union."""

WORK = f"Best box on a {SIDE}×{SIDE}×{PERIODS} grid with a planted cluster"
TARGET = "≥ 50×, finding the cluster as often"

Box = list[list[int]]
"""The first and the last cell to the east, to the north and in time."""


@dataclass(frozen=True)
class Trial:
    strength: float
    cluster: Box


@dataclass(frozen=True)
class Outcome:
    """How one search fared on all trials."""

    seconds_each: float
    found: Counter[float]

    @staticmethod
    def of(figures: Json, trials: list[Trial]) -> "Outcome":
        pairs = zip(trials, figures["boxes"], strict=True)
        found = Counter(
            trial.strength for trial, box in pairs if overlap(trial.cluster, box) >= LEAST_OVERLAP
        )
        return Outcome(figures["seconds"] / len(trials), found)

    def __str__(self) -> str:
        each = ", ".join(f"{self.found[strength]} at {strength}×" for strength in STRENGTHS)
        total = f"{self.found.total()} of {TRIALS * len(STRENGTHS)}"
        return f"{duration(self.seconds_each)} a grid, found {total} ({each})"


def measure(context: Context) -> Iterator[Row]:
    yield from attempt(WORK, TARGET, beside_pyscan(context))


def beside_pyscan(context: Context) -> Iterator[Row]:
    grids = context.scratch / "grids.jsonl"
    trials = plant(grids, random.Random(1))
    pyscan = install.pyscan(context)
    # pyscan's one run is long enough to have its share of busy spells, so our fastest would flatter us.
    runs = [run([cargo.bench("roundtable", "boxes"), grids]).json() for _ in range(context.repeats)]
    figures = sorted(runs, key=lambda it: float(it["seconds"]))[len(runs) // 2]
    own, refined = Outcome.of(figures, trials), Outcome.of(figures["refined"], trials)

    note("Running pyscan")
    peer = Outcome.of(run([*pyscan, "kulldorff", grids]).json(), trials)
    ratio = peer.seconds_each / own.seconds_each
    yield Row(
        work=WORK,
        measured=str(own),
        beside=f"`pyscan-stats` {install.PYSCAN}, Kulldorff's scan for each start: {peer}",
        ratio=times(ratio),
        target=TARGET,
        verdict=Verdict.of(ratio >= 50 and own.found.total() >= peer.found.total()),
    )
    yield Row(
        work="The same, and then refined, as when a table's reports have grown by a tenth",
        measured=str(refined),
        beside="The same",
        ratio=times(peer.seconds_each / refined.seconds_each),
    )

    peer = Outcome.of(run([*pyscan, "linear", grids]).json(), trials)
    yield Row(
        work="The same, not refined",
        measured=str(own),
        beside=f"pyscan's linear scan for each start and each of our hypotheses: {peer}",
        ratio=times(peer.seconds_each / own.seconds_each),
    )


def plant(file: Path, dice: random.Random) -> list[Trial]:
    """Writes a grid a line. A cluster is 3 to 6 cells each way, and has gone on for the last 2 to 5 periods."""
    trials = []
    with file.open("w", encoding="utf-8") as out:
        for strength, _ in product(STRENGTHS, range(TRIALS)):
            east, north = (stretch(dice, dice.randint(3, 6)) for _ in range(2))
            cluster = [east, north, [PERIODS - dice.randint(2, 5), PERIODS - 1]]
            counts, inside = poisson(dice, EXPECTED, SIDE * SIDE * PERIODS), sorted(cells(cluster))
            for (x, y, t), count in zip(inside, poisson(dice, strength * EXPECTED, len(inside)), strict=True):
                counts[(t * SIDE + y) * SIDE + x] = count
            setting = {"side": SIDE, "periods": PERIODS, "expected": EXPECTED, "multiples": MULTIPLES}
            print(json.dumps(setting | {"counts": counts}), file=out)
            trials.append(Trial(strength, cluster))
    return trials


def stretch(dice: random.Random, length: int) -> list[int]:
    first = dice.randint(0, SIDE - length)
    return [first, first + length - 1]


def poisson(dice: random.Random, mean: float, draws: int) -> list[int]:
    counts = range(round(mean + 10 * math.sqrt(mean)))
    chances = (math.exp(count * math.log(mean) - mean - math.lgamma(count + 1)) for count in counts)
    return dice.choices(counts, cum_weights=list(accumulate(chances)), k=draws)


def cells(box: Box) -> set[tuple[int, ...]]:
    return set(product(*(range(first, last + 1) for first, last in box)))


def overlap(one: Box, other: Box) -> float:
    own, others = cells(one), cells(other)
    return len(own & others) / len(own | others)
