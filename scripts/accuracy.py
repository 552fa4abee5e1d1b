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
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

ROOT = Path(__file__).resolve().parent.parent
OUTPUTS = ("incidents.geojson", "summary.json", "report.html")
ANNOUNCEMENT = ("id", "detected_at", "label_at_detection", "confidence_at_detection")
REFERENCE_FLAGS = ("--sensors", "--holidays")
MIB = 1 << 20

Json = dict[str, Any]


@dataclass(frozen=True)
class Check:
    """One row of the table. `met` is None for a figure that is only reported."""

    what: str
    target: str
    measured: object
    met: bool | None


@dataclass(frozen=True)
class Recording:
    """A folder of data, how it is replayed, and what must come of it."""

    name: str
    flags: str
    zone: str
    cut_at: str
    """A local time at which to cut the input off; where the truth is real, in mid-incident."""
    checks: Callable[["Replay"], Iterator[Check]]

    def arguments(self) -> list[str]:
        return [*self.flags.split(), "--timezone", self.zone]

    def instant(self, text: str) -> datetime:
        """Reads a time as the product does: one with no offset is local."""
        parsed = datetime.fromisoformat(text)
        return parsed if parsed.tzinfo else parsed.replace(tzinfo=ZoneInfo(self.zone))


@dataclass(frozen=True)
class Replay:
    """A finished replay."""

    binary: Path
    folder: Path
    out: Path
    seconds: float
    peak_bytes: int

    @staticmethod
    def run(binary: Path, folder: Path, arguments: list[str], out: Path) -> "Replay":
        command = [str(binary), "replay", *arguments, "--out", str(out)]
        started = time.monotonic()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            # Unlike `wait`, this tells the peak memory of this one child.
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Replay(binary, folder, out, time.monotonic() - started, peak_bytes)

    def score(self, only: str | None = None) -> Json:
        """The figures against the whole truth, or against the one incident named `only`."""
        truth = self.folder / "truth.geojson"
        if only:
            known = read_json(truth)
            known["features"] = [it for it in known["features"] if it["properties"]["name"] == only]
            truth = self.out / "truth.geojson"
            truth.write_text(json.dumps(known), encoding="utf-8")
        command = [str(self.binary), "score", str(truth), str(self.out / "incidents.geojson")]
        return dict(json.loads(subprocess.check_output(command)))

    def announcements(self, until: datetime) -> list[list[object]]:
        incidents = (it["properties"] for it in read_json(self.out / "incidents.geojson")["features"])
        early = (it for it in incidents if datetime.fromisoformat(it["detected_at"]) <= until)
        return [[incident[key] for key in ANNOUNCEMENT] for incident in early]


def read_json(path: Path) -> Json:
    return dict(json.loads(path.read_text(encoding="utf-8")))


def at_least(what: str, limit: float, value: float | None) -> Check:
    return Check(what, f"≥ {limit}", value, value is not None and value >= limit)


def at_most(what: str, limit: float, value: float) -> Check:
    return Check(what, f"≤ {limit}", value, value <= limit)


def equal(what: str, expected: str, value: str | None) -> Check:
    return Check(what, expected, value, value == expected)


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
    yield at_most("Other reports", 80, figures["other"])


def milan(replay: Replay) -> Iterator[Check]:
    figures = replay.score()
    yield at_least(f"Matches found, of {figures['known']}", 7, figures["found"])
    yield at_most("Other reports", 12, figures["other"])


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
    yield at_least("F1", 0.75, figures["f1"])
    for key in ("precision", "recall", "label_exact", "label_wrong", "median_delay_min"):
        yield Check(f"`{key}`", "", figures[key], None)
    yield Check("Time", "< 30 s", f"{replay.seconds:.1f} s", None)
    peak_mib = replay.peak_bytes / MIB
    yield Check("Peak memory", "< 1024 MiB", f"{peak_mib:.0f} MiB", peak_mib < 1024)


def search(replay: Replay) -> Iterator[Check]:
    for name, sample in read_json(replay.out / "summary.json")["search"].items():
        greedy, shipped = (sample[it]["within_1_percent"] for it in ("greedy", "shipped"))
        measured = f"{shipped:.1%} of {sample['tables']} (greedy {greedy:.1%}; {sample['too_large']} too large)"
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


def cut_off(recording: Recording, folder: Path, target: Path) -> None:
    """Copies a recording as far as its `cut_at`."""
    limit = recording.instant(recording.cut_at)
    target.mkdir()
    words = recording.flags.split()
    for flag, value in zip(words[::2], words[1::2], strict=True):
        path = folder / value.rpartition("=")[2]
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            copy = target / file.relative_to(folder)
            if flag in REFERENCE_FLAGS:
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

        cut_off(recording, folder, scratch / "input")
        cut = Replay.run(binary, scratch / "input", arguments, scratch / "cut")
        limit = recording.instant(recording.cut_at)
        expected, found = whole.announcements(limit), cut.announcements(limit)
        measured = f"{sum(it in expected for it in found)} the same, of {len(found)}"
        what, target = f"Announcements if cut off at {recording.cut_at}", f"the same {len(expected)}"
        yield Check(what, target, measured, bool(expected) and found == expected)


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join("none" if cell is None else str(cell) for cell in cells), "|", flush=True)


def print_head(*headings: str) -> None:
    print_row(headings)
    print_row("---" for _ in headings)


def judge_recordings(binary: Path, data: Path) -> bool:
    """Prints the table of targets, and returns whether all were met."""
    verdicts = []
    print_head("Recording", "Figure", "Target", "Measured", "Met")
    for recording in RECORDINGS:
        for check in measure(binary, recording, data / recording.name):
            verdict = {True: "yes", False: "**no**", None: "not judged"}[check.met]
            print_row([f"`{recording.name}`", check.what, check.target, check.measured, verdict])
            verdicts.append(check.met)
    print(f"\n{verdicts.count(True)} passed, {verdicts.count(False)} failed")
    return False not in verdicts


def report_varied(binary: Path, count: int) -> None:
    keys = ("known", "found", "other", "precision", "recall", "f1", "label_wrong", "median_delay_min")
    scores = []
    print()
    print_head("Seed", *(f"`{key}`" for key in keys))
    for seed in range(1, count + 1):
        with tempfile.TemporaryDirectory() as name:
            city = Path(name)
            simulate = [str(binary), "simulate", "--varied", "--seed", str(seed), "--out", name]
            subprocess.run(simulate, check=True, stdout=subprocess.DEVNULL)
            figures = Replay.run(binary, city, ["deployment.toml"], city / "replay").score()
        print_row([seed, *(figures[key] for key in keys)])
        scores.append(figures["f1"] or 0.0)
    print(f"\nF1 in {count} varied cities: mean {statistics.mean(scores):.3f}, lowest {min(scores):.3f}")


def build() -> Path:
    """Builds the release binary, and asks Cargo where it is: the target folder may be anywhere."""
    command = shlex.split("cargo build --release --locked --message-format=json-render-diagnostics")
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    return Path(next(message["executable"] for message in messages if message.get("executable")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default = ROOT.parent / "shared" / "data"
    parser.add_argument("data", nargs="?", type=Path, default=default, help="default: ../shared/data")
    parser.add_argument("--varied", type=int, default=0, metavar="N", help="also score N simulated cities")
    parser.add_argument("--binary", type=Path, help="use this binary, and build none")
    options = parser.parse_args()
    if missing := [it.name for it in RECORDINGS if not (options.data / it.name).is_dir()]:
        parser.error(f"{options.data} lacks {', '.join(missing)}")
    try:
        binary = options.binary.resolve() if options.binary else build()
        all_met = judge_recordings(binary, options.data.resolve())
        if options.varied > 0:
            report_varied(binary, options.varied)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
