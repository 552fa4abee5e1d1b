"""A whole replay beside the mere unpacking of its files."""

import os
from collections.abc import Iterator
from pathlib import Path

from . import cargo
from .context import Context
from .process import run
from .table import MIB, NotMeasured, Row, Verdict, attempt, duration, mebibytes, times

WORK = "`replay` of `simulated-city`, whole process"
TARGET = "≤ 5× that time, under 300 MiB"
FILES = {"--cellular": "cellular.csv.gz", "--transit": "vehicles.csv.gz", "--posts": "posts.jsonl.gz"}


def measure(context: Context) -> Iterator[Row]:
    yield from attempt(WORK, TARGET, beside_gzip(context))


def beside_gzip(context: Context) -> Iterator[Row]:
    folder = context.data / "simulated-city"
    if not folder.is_dir():
        raise NotMeasured(f"there is no {folder}")
    flags = [word for pair in FILES.items() for word in pair]
    flags += ["--sensors", "cells.csv", "--timezone", "Europe/Berlin", "--out", str(context.scratch)]
    pairs = [
        (
            run([cargo.binary(), "replay", *flags], cwd=folder),
            run(["gzip", "-dc", *FILES.values()], cwd=folder, output=Path(os.devnull)),
        )
        for _ in range(context.repeats)
    ]
    ours = min((ours for ours, _ in pairs), key=lambda it: it.seconds)
    gzip_seconds = min(gzip.seconds for _, gzip in pairs)
    peak_bytes = max(ours.peak_bytes for ours, _ in pairs)
    yield Row(
        work=WORK,
        measured=f"{duration(ours.seconds)} ({duration(ours.cpu_seconds)} of CPU), {mebibytes(peak_bytes)}",
        beside=f"`gzip -dc`: {duration(gzip_seconds)}",
        ratio=times(ours.seconds / gzip_seconds),
        target=TARGET,
        verdict=Verdict.of(ours.seconds <= 5 * gzip_seconds and peak_bytes < 300 * MIB),
    )
