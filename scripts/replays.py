"""What the accuracy scripts share: running and scoring a replay, and tables of targets."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ANNOUNCEMENT = ("id", "detected_at", "label_at_detection", "confidence_at_detection")
AT_ONCE = 2
"""Replays that run side by side. Each keeps about one core busy."""

Json = dict[str, Any]


@dataclass(frozen=True)
class Check:
    """One row of the table. `met` is None for a figure that is only reported."""

    what: str
    target: str
    measured: object
    met: bool | None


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
        known = read_json(self.folder / "truth.geojson")
        if only:
            known["features"] = [it for it in known["features"] if it["properties"]["name"] == only]
        return self.score_against(known)

    def false_between(self, start: datetime, end: datetime) -> int:
        """How many false alarms were announced in that time."""
        known = read_json(self.folder / "truth.geojson")
        return int(
            self.score_against(known | {"scored_from": start.isoformat(), "scored_to": end.isoformat()})[
                "false"
            ]
        )

    def score_against(self, known: Json) -> Json:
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


def at_most(what: str, limit: float, value: float | None) -> Check:
    return Check(what, f"≤ {limit}", value, value is not None and value <= limit)


def equal(what: str, expected: str, value: str | None) -> Check:
    return Check(what, expected, value, value == expected)


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join("none" if cell is None else str(cell) for cell in cells), "|", flush=True)


def print_head(*headings: str) -> None:
    print_row(headings)
    print_row("---" for _ in headings)


def judge(heading: str, checks: Iterable[tuple[str, Check]]) -> bool:
    """Prints the table of targets, each under its subject, and returns whether all were met."""
    verdicts = []
    print_head(heading, "Figure", "Target", "Measured", "Met")
    for subject, check in checks:
        verdict = {True: "yes", False: "**no**", None: "not judged"}[check.met]
        print_row([subject, check.what, check.target, check.measured, verdict])
        verdicts.append(check.met)
    print(f"\n{verdicts.count(True)} passed, {verdicts.count(False)} failed")
    return False not in verdicts


def build() -> Path:
    """Builds the release binary, and asks Cargo where it is: the target folder may be anywhere."""
    command = shlex.split("cargo build --release --locked --message-format=json-render-diagnostics")
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    return Path(next(message["executable"] for message in messages if message.get("executable")))
