"""A simulated region whose last day is fed live, with borders that run through its middle."""

import csv
import gzip
import json
import math
import subprocess
import tomllib
from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean

from replays import read_json

STEP = timedelta(minutes=30)
SHORT = "--size-km 16 --towers 80 --bus-lines 4 --vehicles 12 --posts-per-day 3000 --position-step 60s"
FULL = "--size-km 40 --towers 400 --bus-lines 20 --vehicles 100 --posts-per-day 20000 --position-step 60s"
DAYS = "--quiet-days 8 --incident-days 1 --incidents-per-day 10"


@dataclass(frozen=True)
class Push:
    """One source's records of one step."""

    source: str
    body: bytes
    until: datetime

    def path(self) -> str:
        return f"sources/{self.source}/observations?complete_until={self.until:%Y-%m-%dT%H:%M:%SZ}"


def prepare(binary: Path, folder: Path, *, is_short: bool, seed: int) -> list[list[Push]]:
    """Writes the history and `live.toml`, and returns the pushes of each step."""
    options = f"{SHORT if is_short else FULL} {DAYS} --seed {seed}".split()
    subprocess.run([binary, "simulate", "--out", folder, *options], check=True, stdout=subprocess.DEVNULL)
    truth = read_json(folder / "truth.geojson")
    start, end = (datetime.fromisoformat(truth[key]) for key in ("scored_from", "scored_to"))
    edges = [start + STEP * number for number in range((end - start) // STEP + 1)]

    deployment = (folder / "deployment.toml").read_text()
    pushes = [split(folder / it["files"][0], it["name"], edges) for it in tomllib.loads(deployment)["source"]]
    sources = json.dumps([own[0].source for own in pushes])
    # No round is to go on without an agent, or its incidents could differ.
    settings = f'[service]\nclock = "data"\ndeadline = "10m"\nabsence = "10m"\n[watch]\nsources = {sources}\n'
    limits = "[http]\nrequests_per_second = 10000\n"
    (folder / "live.toml").write_text(deployment + settings + limits + regions(folder, 2 if is_short else 4))
    return [list(step) for step in zip(*pushes, strict=True)]


def split(file: Path, source: str, edges: list[datetime]) -> list[Push]:
    """Leaves in the file only what is before the first edge."""
    lines = gzip.decompress(file.read_bytes()).splitlines(keepends=True)
    header = [lines.pop(0)] if ".csv" in file.suffixes else []
    column = header[0].strip().split(b",").index(b"time") if header else 0
    parts: list[list[bytes]] = [list(header) for _ in edges]
    for line in lines:
        time = line.split(b",")[column].decode() if header else json.loads(line)["time"]
        parts[min(bisect_right(edges, datetime.fromisoformat(time)), len(edges) - 1)].append(line)
    file.write_bytes(gzip.compress(b"".join(parts[0]), compresslevel=1))
    return [Push(source, b"".join(part), until) for part, until in zip(parts[1:], edges[1:], strict=True)]


def regions(folder: Path, count: int) -> str:
    with (folder / "cells.csv").open() as file:
        cells = list(csv.DictReader(file))
    lat, lon = (mean(float(cell[key]) for cell in cells) for key in ("lat", "lon"))
    angles = [0.4 + math.tau * number / count for number in range(count)]
    centres = [[lat + 0.1 * math.sin(angle), lon + 0.15 * math.cos(angle)] for angle in angles]
    return "[cluster.regions]\n" + "".join(f"r{number} = {it}\n" for number, it in enumerate(centres, 1))
