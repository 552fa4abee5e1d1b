#!/usr/bin/env python3
"""Scores varied simulated cities, with and without incidents, and prints the figures as Markdown.

Exits with 1 if a target is missed, and with 2 if something could not be run.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from replays import AT_ONCE, Check, Json, Replay, at_least, at_most, build, judge, print_head, print_row

DAYS = ("--quiet-days", "16", "--incident-days", "14")
RATIOS = ("f1", "false_per_day", "label_exact", "label_wrong", "median_delay_min", "median_box_iou")
ENOUGH = 500
"""Announcements from which calibration is judged."""


def score_city(binary: Path, seed: int, is_quiet: bool) -> Json:
    with tempfile.TemporaryDirectory() as name:
        city = Path(name)
        simulate = [str(binary), "simulate", "--varied", "--seed", str(seed), *DAYS, "--out", name]
        simulate += ["--incidents-per-day", "0"] if is_quiet else []
        subprocess.run(simulate, check=True, stdout=subprocess.DEVNULL)
        return Replay.run(binary, city, ["deployment.toml"], city / "replay").score()


def calibration(cities: list[Json]) -> Iterator[Check]:
    """Of all the cities' announcements together."""
    tenths: defaultdict[float, Counter[str]] = defaultdict(Counter)
    squares = 0.0
    for city in filter(None, (it["calibration"] for it in cities)):
        for it in city["bins"]:
            said = it["confidence"] * it["announcements"]
            tenths[it["from"]].update(count=it["announcements"], real=it["real"], said=said)
            squares += city["brier"] * it["announcements"]
    count, real = (sum(it[key] for it in tenths.values()) for key in ("count", "real"))
    for lowest, it in sorted(tenths.items()):
        measured = f"{it['real']} of {it['count']} real, at {it['said'] / it['count']:.2f}"
        yield Check(f"Confidence from {lowest}", "", measured, None)
    yield Check("Announcements", f"≥ {ENOUGH} to judge calibration", count, None)
    if count >= ENOUGH:
        error = sum(abs(it["said"] - it["real"]) for it in tenths.values()) / count
        yield at_most("Expected calibration error", 0.07, round(error, 3))
        brier, constant = squares / count, real / count * (1 - real / count)
        yield Check("Brier score", f"< {constant:.4f}, the best constant's", f"{brier:.4f}", brier < constant)


def checks(busy: list[Json], quiet: list[Json]) -> Iterator[tuple[str, Check]]:
    def mean(cities: list[Json], key: str) -> float:
        return round(statistics.mean(float(it[key] or 0) for it in cities), 3)

    yield "With incidents", at_least("Mean F1", 0.9, mean(busy, "f1"))
    for key in RATIOS[1:]:
        yield "With incidents", Check(f"Mean `{key}`", "", mean(busy, key), None)
    found, merged = (sum(it[key] for it in busy) for key in ("found", "merged"))
    yield "With incidents", at_most("Announcements later merged", found // 3, merged)
    yield from (("With incidents", check) for check in calibration(busy))
    yield "Without", at_most("Mean false alarms a day", 0.3, mean(quiet, "false_per_day"))
    yield "Without", Check("Most false alarms a day", "", max(it["false_per_day"] for it in quiet), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cities", type=int, default=14, metavar="N", help="so many of each kind; default: 14"
    )
    parser.add_argument("--first-seed", type=int, default=1, metavar="SEED", help="default: 1")
    parser.add_argument("--binary", type=Path, help="use this binary, and build none")
    options = parser.parse_args()
    if options.cities < 1:
        parser.error("--cities must be 1 or more")
    seeds = range(options.first_seed, options.first_seed + options.cities)
    try:
        binary = options.binary.resolve() if options.binary else build()
        with ThreadPoolExecutor(AT_ONCE) as pool:
            busy = list(pool.map(partial(score_city, binary, is_quiet=False), seeds))
            quiet = list(pool.map(partial(score_city, binary, is_quiet=True), seeds))
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2

    keys = ("known", "found", "merged", *RATIOS)
    print_head("Seed", *(f"`{key}`" for key in keys), "`false_per_day` with no incidents")
    for seed, city, at_peace in zip(seeds, busy, quiet, strict=True):
        print_row([seed, *(city[key] for key in keys), at_peace["false_per_day"]])
    print()
    return 0 if judge("Cities", checks(busy, quiet)) else 1


if __name__ == "__main__":
    sys.exit(main())
