"""Running a program, and what it cost."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from os import environ
from pathlib import Path

from replays import Json

from .table import NotMeasured

LAUNCHER = Path(__file__).with_name("launcher.py")

Command = Sequence[str | Path | int]


class TimedOut(NotMeasured):
    """A program was stopped at its time limit."""


@dataclass(frozen=True)
class Finished:
    """A program that ended well. The times are the whole process's."""

    name: str
    stdout: str
    stderr: str
    seconds: float
    cpu_seconds: float
    peak_bytes: int

    def json(self) -> Json:
        """The last line that it printed."""
        try:
            return dict(json.loads(last_line(self.stdout)))
        except (ValueError, TypeError) as error:
            raise NotMeasured(f"`{self.name}` printed no JSON object") from error


def run(
    command: Command,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    output: Path | None = None,
    limit_seconds: float | None = None,
) -> Finished:
    """`env` is added to the environment. With `output`, what it prints goes to that file."""
    words = [str(word) for word in command]
    name = Path(words[0]).name
    if not shutil.which(words[0]):
        raise NotMeasured(f"`{name}` is not installed")
    with (
        tempfile.NamedTemporaryFile("r", encoding="ascii") as report,
        output.open("wb") if output else nullcontext(subprocess.PIPE) as stdout,
    ):
        launched = subprocess.run(
            [sys.executable, "-I", "-S", LAUNCHER, report.name, str(limit_seconds or 0), *words],
            check=False,
            cwd=cwd,
            env={**environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        if launched.returncode:
            raise NotMeasured(f"`{name}` did not start: {last_line(launched.stderr)}")
        status, seconds, cpu_seconds, peak_bytes = map(float, report.read().split())
    if status and limit_seconds and seconds >= limit_seconds:
        raise TimedOut(f"`{name}` gave no result in {limit_seconds:.0f} s")
    if status:
        # The table has room for one line, and whoever mends this needs them all.
        print(launched.stderr, end="", file=sys.stderr)
        raise NotMeasured(f"`{name}` ended with status {status:.0f}: {last_line(launched.stderr)}")
    return Finished(name, launched.stdout or "", launched.stderr, seconds, cpu_seconds, int(peak_bytes))


def fastest(command: Command, repeats: int) -> Finished:
    """Of a program that prints its own `seconds`. Other work on the machine only ever adds time."""
    return min((run(command) for _ in range(repeats)), key=lambda finished: float(finished.json()["seconds"]))


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def note(what: str) -> None:
    """Says what takes so long, apart from the table."""
    print(f"{what}…", file=sys.stderr, flush=True)
