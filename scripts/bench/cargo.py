"""Builds our side. Cargo is asked where the result is, since the target folder may be anywhere."""

import json
from functools import cache
from pathlib import Path

from replays import ROOT

from .process import note, run
from .table import NotMeasured


@cache
def binary() -> Path:
    """The release build of `roundtable`."""
    return executable("roundtable", "build", "--release", "--workspace")


@cache
def system_bench() -> Path:
    """The program in `bench/`. With the whole workspace, both builds share their libraries."""
    return executable("roundtable-bench", "build", "--release", "--workspace")


@cache
def bench(package: str, name: str, features: str = "") -> Path:
    """A bench target, to be run directly so that Cargo's own time and memory do not count."""
    return executable(name, "bench", "--no-run", "-p", package, "--bench", name, f"--features={features}")


def executable(name: str, *arguments: str, cwd: Path = ROOT) -> Path:
    note(f"Building {name}")
    built = run(["cargo", *arguments, "--locked", "--message-format=json-render-diagnostics"], cwd=cwd)
    for message in map(json.loads, built.stdout.splitlines()):
        if message.get("executable") and message["target"]["name"] == name:
            return Path(message["executable"])
    raise NotMeasured(f"Cargo built no `{name}`")
