#!/usr/bin/env python3
"""Runs `roundtable classify` on labelled posts, and prints as Markdown how well it names their labels.

Exits with 1 if the target is missed, and with 2 if something could not be run.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

POSTS = "crisis-posts/labelled.jsonl.gz"
TARGET = 0.78
UNREAD = ("Italy", "Brazil", "Manila", "Queensland", "Spain", "West_Texas")
"""The events whose posts were not read while the word lists were written. Keep it so."""


@dataclass(frozen=True)
class Outcome:
    """One post's known label, and the one that it was given."""

    event: str
    known: str
    given: str


@dataclass(frozen=True)
class Score:
    """How one label fared. Any other label is wrong, an inner one too."""

    posts: int
    precision: float
    recall: float
    f1: float


def classify(binary: Path, posts: Path) -> list[Outcome]:
    run = subprocess.run([binary, "classify", posts], stdout=subprocess.PIPE, check=True)
    lines = map(json.loads, run.stdout.splitlines())
    return [Outcome(line["event"], line["input_label"], line["label"]) for line in lines]


def scores(outcomes: list[Outcome]) -> dict[str, Score]:
    known = Counter(it.known for it in outcomes)
    given = Counter(it.given for it in outcomes)
    right = Counter(it.known for it in outcomes if it.known == it.given)
    return {
        label: Score(
            posts=posts,
            precision=right[label] / max(given[label], 1),
            recall=right[label] / posts,
            f1=2 * right[label] / (posts + given[label]),
        )
        for label, posts in sorted(known.items())
    }


def macro_f1(outcomes: list[Outcome]) -> float:
    return statistics.mean(score.f1 for score in scores(outcomes).values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {POSTS}")
    parser.add_argument("--binary", type=Path, default=Path("target/release/roundtable"))
    arguments = parser.parse_args()
    try:
        outcomes = classify(arguments.binary, arguments.data / POSTS)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2

    print("| Label | Posts | Precision | Recall | F1 |\n|---|---|---|---|---|")
    for label, it in scores(outcomes).items():
        print(f"| `{label}` | {it.posts} | {it.precision:.2f} | {it.recall:.2f} | {it.f1:.2f} |")
    overall = macro_f1(outcomes)
    unread = [it for it in outcomes if any(name in it.event for name in UNREAD)]
    print(f"\nMacro-F1: {overall:.3f}, against a target of {TARGET}.")
    print(f"On the unread events alone: {macro_f1(unread):.3f} over {len(scores(unread))} labels.")
    return 0 if overall >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
