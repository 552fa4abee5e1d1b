#!/usr/bin/env python3
"""Replays the five recordings, and prints as Markdown how each fares against its targets.

Exits with 1 if a target is missed, and with 2 if something could not be run. Time is reported but
never judged, since it depends on the machine and on what else runs there.
"""

import argparse
import csv
import filecmp
import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Container, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from replays import AT_ONCE, ROOT, Check, Json, Replay, at_least, at_most, build, equal, judge, read_json

OUTPUTS = ("incidents.geojson", "summary.json", "report.html")
REFERENCE_FLAGS = ("--sensors", "--holidays")
MIB = 1 << 20
AFTER_LOSS = timedelta(hours=24)
"""A false alarm within this time of a source's loss is blamed on the loss."""


@dataclass(frozen=True)
class Recording:
    """A folder of data, how it is replayed, and what must come of it."""

    name: str
    flags: str
    zone: str
    cut_at: str
    """A local time at which to cut the input off; where the truth is real, in mid-incident."""
    checks: Callable[[Replay], Iterator[Check]]

    def files(self) -> dict[str, str]:
        """Each flag's value, with the flag."""
        words = self.flags.split()
        return dict(zip(words[1::2], words[::2], strict=True))

    def sources(self) -> list[str]:
        return [value for value, flag in self.files().items() if flag not in REFERENCE_FLAGS]

    def arguments(self, without: Container[str] = ()) -> list[str]:
        kept = (
            word for value, flag in self.files().items() if value not in without for word in (flag, value)
        )
        return [*kept, "--timezone", self.zone]

    def instant(self, text: str) -> datetime:
        """Reads a time as the product does: one with no offset is local."""
        parsed = datetime.fromisoformat(text)
        return parsed if parsed.tzinfo else parsed.replace(tzinfo=ZoneInfo(self.zone))


def announced_by(what: str, deadline: str, zone: str, finding: Json) -> Check:
    """`deadline` is a local time in `zone`."""
    if not finding:
        return Check(what, f"by {deadline}", None, False)
    local = datetime.fromisoformat(finding["announced"]).astimezone(ZoneInfo(zone))
    in_time = local.replace(tzinfo=None) <= datetime.fromisoformat(deadline)
    return Check(what, f"by {deadline}", f"{local:%Y-%m-%d %H:%M %Z}", in_time)


def manhattan(replay: Replay) -> Iterator[Check]:
    figures = replay.score()
    blizzard = figures["named"]["blizzard"] or {}
    yield at_least("Blizzard: overlap with the grid", 0.5, blizzard.get("overlap"))
    yield at_most("Blizzard: duplicates", 0, replay.score(only="blizzard")["duplicates"])
    yield announced_by("Blizzard: announced", "2016-01-23 12:00", "America/New_York", blizzard)
    yield equal("Blizzard: sources", "bike, taxi", ", ".join(sorted(blizzard.get("sources", []))))
    # The truth's `min_overlap` keeps a city-wide report from counting for these.
    for name in ("Thanksgiving parade", "Times Square on New Year's Eve"):
        finding = figures["named"][name]
        measured = finding and f"{finding['label']}, overlap {finding['overlap']}"
        yield Check(name, "found as local", measured, finding is not None)
    yield at_most("Other reports", 40, figures["other"])


def milan(replay: Replay) -> Iterator[Check]:
    figures = replay.score()
    yield at_least(f"Matches found, of {figures['known']}", 8, figures["found"])
    yield at_most("Other reports", 6, figures["other"])


def elbe(replay: Replay) -> Iterator[Check]:
    figures = replay.score()
    flood = figures["named"]["June flood"] or {}
    yield equal("Flood: label", "flood", flood.get("label"))
    yield announced_by("Flood: announced", "2013-06-07 00:00", "Europe/Berlin", flood)
    yield at_most("Other reports", 8, figures["other"])


def dublin(replay: Replay) -> Iterator[Check]:
    figures = replay.score()
    yield at_least(f"Jams found, of {figures['known']}", 2, figures["found"])
    yield at_most("Other reports", 45, figures["other"])


def simulated_city(replay: Replay) -> Iterator[Check]:
    figures = replay.score()
    yield at_least("F1", 0.9, figures["f1"])
    yield Check(f"Found, of {figures['known']}", "", figures["found"], None)
    yield at_most("False alarms a day", 0.3, figures["false_per_day"])
    yield at_least("Labels exactly right", 0.85, figures["label_exact"])
    yield at_most("Labels on a wrong branch", 0.05, figures["label_wrong"])
    yield at_most("Median delay in minutes", 18, figures["median_delay_min"])
    yield at_least("Median box overlap", 0.55, figures["median_box_iou"])
    yield at_most("Announcements later merged", figures["found"] // 3, figures["merged"])
    yield Check("Time", "< 30 s", f"{replay.seconds:.1f} s", None)
    peak_mib = replay.peak_bytes / MIB
    yield Check("Peak memory", "< 1024 MiB", f"{peak_mib:.0f} MiB", peak_mib < 1024)


def search(replay: Replay) -> Iterator[Check]:
    for name, sample in read_json(replay.out / "summary.json")["search"].items():
        greedy, shipped = (sample[it]["within_1_percent"] for it in ("greedy", "shipped"))
        measured = (
            f"{shipped:.1%} of {sample['tables']} (greedy {greedy:.1%}; {sample['too_large']} too large)"
        )
        # A few dozen announced tables are too few to hold to a share.
        target, met = ("≥ 95%", shipped >= 0.95) if name == "all" else ("", None)
        yield Check(f"Search within 1% of the best: `{name}`", target, measured, met)


RECORDINGS = (
    Recording(
        "manhattan-2015",
        "--counts taxi=taxi.csv.gz --counts bike=bike.csv.gz --sensors cells.geojson --holidays holidays.csv",
        "America/New_York",
        "2016-01-23 12:00",
        manhattan,
    ),
    Recording(
        "milan-2013",
        "--cellular cellular.csv --sensors cells.geojson --holidays holidays.csv",
        "Europe/Rome",
        "2013-12-22 21:00",
        milan,
    ),
    Recording(
        "elbe-2013",
        "--levels elbe=levels.csv.gz --sensors gauges.csv",
        "Europe/Berlin",
        "2013-06-07 00:00",
        elbe,
    ),
    Recording("dublin-buses-2013", "--transit nights", "Europe/Dublin", "2013-01-12 23:07", dublin),
    Recording(
        "simulated-city",
        "--cellular cellular.csv.gz --sensors cells.csv --transit vehicles.csv.gz --posts posts.jsonl.gz",
        "Europe/Berlin",
        "2025-02-28 18:07",
        simulated_city,
    ),
)


def cut_file(source: Path, target: Path, is_early: Callable[[str], bool]) -> None:
    """Copies the records whose time `is_early`. If there is none, it leaves no file."""
    with (gzip.open if source.suffix == ".gz" else open)(source, "rt", encoding="utf-8") as lines:
        if ".jsonl" in source.suffixes:
            header = ""
            early = (line for line in lines if is_early(json.loads(line)["time"]))
        else:
            header = next(lines)
            column = next(csv.reader([header])).index("time")
            early = (line for line in lines if is_early(line.split(",")[column]))
        if first := next(early, None):
            target.parent.mkdir(parents=True, exist_ok=True)
            # The product tells gzip from the content, so the copy may keep its name unpacked.
            with target.open("w", encoding="utf-8") as copy:
                copy.write(header + first)
                copy.writelines(early)


def cut_off(
    recording: Recording, sources: Container[str], limit: datetime, folder: Path, target: Path
) -> None:
    """Copies a recording, with some of its sources only as far as `limit`."""
    target.mkdir()
    (target / "truth.geojson").symlink_to(folder / "truth.geojson")
    for value in recording.files():
        path = folder / value.rpartition("=")[2]
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            copy = target / file.relative_to(folder)
            if value not in sources:
                copy.symlink_to(file)
            else:
                cut_file(file, copy, lambda text: recording.instant(text) < limit)


def measure(binary: Path, recording: Recording, folder: Path) -> Iterator[Check]:
    with tempfile.TemporaryDirectory() as name:
        scratch, arguments = Path(name), recording.arguments()
        arguments.append("--audit-search")
        whole = Replay.run(binary, folder, arguments, scratch / "whole")
        yield from recording.checks(whole)
        yield from search(whole)

        again = Replay.run(binary, folder, arguments, scratch / "again")
        same, _, _ = filecmp.cmpfiles(whole.out, again.out, OUTPUTS, shallow=False)
        differing = ", ".join(output for output in OUTPUTS if output not in same)
        yield equal("Files that differ in a second run", "none", differing or "none")

        limit = recording.instant(recording.cut_at)
        cut_off(recording, recording.sources(), limit, folder, scratch / "input")
        cut = Replay.run(binary, scratch / "input", arguments, scratch / "cut")
        expected, found = whole.announcements(limit), cut.announcements(limit)
        measured = f"{sum(it in expected for it in found)} the same, of {len(found)}"
        what, target = f"Announcements if cut off at {recording.cut_at}", f"the same {len(expected)}"
        yield Check(what, target, measured, bool(expected) and found == expected)


def measure_sources(binary: Path, recording: Recording, folder: Path) -> Iterator[Check]:
    """What each source finds alone, and what its loss halfway through the scored days costs."""
    truth = read_json(folder / "truth.geojson")
    start, end = (recording.instant(truth[key]) for key in ("scored_from", "scored_to"))
    halfway = start + (end - start) / 2
    for source in recording.sources():
        with tempfile.TemporaryDirectory() as name:
            scratch, others = Path(name), set(recording.sources()) - {source}
            alone = Replay.run(binary, folder, recording.arguments(without=others), scratch / "alone").score()
            keys = (
                "f1",
                "found",
                "other",
                "label_exact",
                "label_wrong",
                "median_delay_min",
                "median_box_iou",
            )
            yield Check(f"`{source}` alone", "", ", ".join(f"`{key}` {alone[key]}" for key in keys), None)

            cut_off(recording, [source], halfway, folder, scratch / "input")
            lost = Replay.run(binary, scratch / "input", recording.arguments(), scratch / "lost")
            yield at_least(f"`{source}` lost halfway: F1", 0.75, lost.score()["f1"])
            caused = lost.false_between(halfway, halfway + AFTER_LOSS)
            yield at_most(f"`{source}` lost halfway: false alarms in the next day", 0, caused)


def all_checks(binary: Path, data: Path) -> Iterator[tuple[str, Check]]:
    # The longest job goes first.
    jobs = [(measure_sources, RECORDINGS[-1]), *((measure, it) for it in reversed(RECORDINGS))]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        results = pool.map(lambda job: list(job[0](binary, job[1], data / job[1].name)), jobs)
        for (_, recording), checks in zip(jobs, results, strict=True):
            yield from ((f"`{recording.name}`", check) for check in checks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default = ROOT.parent / "shared" / "data"
    parser.add_argument("data", nargs="?", type=Path, default=default, help="default: ../shared/data")
    parser.add_argument("--binary", type=Path, help="use this binary, and build none")
    options = parser.parse_args()
    if missing := [it.name for it in RECORDINGS if not (options.data / it.name).is_dir()]:
        parser.error(f"{options.data} lacks {', '.join(missing)}")
    try:
        binary = options.binary.resolve() if options.binary else build()
        all_met = judge("Recording", all_checks(binary, options.data.resolve()))
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
