#!/usr/bin/env python3
"""Runs the product beside its peers, and prints as Markdown how it fares against its targets for speed.

It builds what it needs, and installs the peers outside the repository. Only ratios within one run count.
Exits with 1 if a figure is short of its target, and otherwise with 2 if one could not be measured.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import boxes, hardware, replay, rules, service, size, threads
from bench.context import Context, default_peers
from bench.table import HEADINGS, Row, Verdict, attempt
from replays import ROOT, print_head, print_row

GROUPS: dict[str, Callable[[Context], Iterator[Row]]] = {
    "rules": rules.measure,
    "threads": threads.measure,
    "boxes": boxes.measure,
    "replay": replay.measure,
    "nation": size.nation,
    "growth": size.growth,
    "service": service.measure,
}
SHARED = ROOT.parent / "shared"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=GROUPS, metavar="NAME", help=f"of {', '.join(GROUPS)}; may repeat")
    add("--repeats", type=int, default=3, metavar="N", help="a short run's best of so many; default: 3")
    add(
        "--peers",
        type=Path,
        default=default_peers(),
        metavar="FOLDER",
        help="where the peers are installed; default: roundtable/peers in the user's cache",
    )
    add(
        "--workload",
        type=Path,
        default=SHARED / "tools/cep_workload.py",
        metavar="FILE",
        help="the script that writes the sequence workload; default: ../shared/tools/cep_workload.py",
    )
    add(
        "--data",
        type=Path,
        default=SHARED / "data",
        metavar="FOLDER",
        help="the recordings; default: ../shared/data",
    )
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    return options


def main() -> int:
    options = parse_options()
    verdicts: Counter[Verdict] = Counter()
    print(f"{hardware.describe()}\n")
    print_head(*HEADINGS)
    for name in dict.fromkeys(options.only or GROUPS):
        with tempfile.TemporaryDirectory(prefix="roundtable-benchmark-") as scratch:
            context = Context(
                scratch=Path(scratch),
                peers=options.peers.resolve(),
                workload=options.workload.resolve(),
                data=options.data.resolve(),
                repeats=options.repeats,
            )
            for row in attempt(f"The group `{name}`", "", GROUPS[name](context)):
                print_row(row.cells())
                verdicts[row.verdict] += 1
    print("\n" + ", ".join(f"{verdicts[verdict]} {verdict.value}" for verdict in Verdict))
    return 1 if verdicts[Verdict.SHORT] else 2 if verdicts[Verdict.NOT_MEASURED] else 0


if __name__ == "__main__":
    sys.exit(main())
