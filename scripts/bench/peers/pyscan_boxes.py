"""Finds the best box of each grid with `pyscan-stats`, and prints one line of JSON.

usage: pyscan_boxes.py kulldorff|linear FILE

pyscan has no time axis. It is told that the cluster lasts to the last period, and scans one plane for each
period in which it may have begun: the counts summed from then on. The plane with the highest likelihood ratio
wins. Only the scans are timed, not the summing or the building of its grids.

`kulldorff` is its exact scan, which needs no telling how strong the cluster is. `linear` is much faster, but
weighs each count against one given multiple of the expected one, so it scans once for each of the grid's
`multiples`.
"""

import importlib
import json
import math
import sys
import time
from collections.abc import Iterator
from typing import Any

# These are installed only where this runs, and not where it is type-checked.
numpy = importlib.import_module("numpy")
pyscan = importlib.import_module("pyscan")

Json = dict[str, Any]


def planes(grid: Json) -> list[Any]:
    """One for each start, from the first period on."""
    side, periods = grid["side"], grid["periods"]
    counts = numpy.array(grid["counts"], dtype=float).reshape(periods, side * side)
    north, east = numpy.divmod(numpy.arange(side * side, dtype=float), side)
    axis = numpy.arange(side, dtype=float)

    def plane(start: int) -> Any:
        expected = numpy.full(side * side, grid["expected"] * (periods - start))
        weights = (counts[start:].sum(axis=0), expected)
        return pyscan.Grid(axis, axis, *(numpy.column_stack((east, north, it)) for it in weights))

    return [plane(start) for start in range(periods)]


def scans(method: str, plane: Any, multiples: list[float]) -> Iterator[tuple[float, Any]]:
    """Log-likelihood ratios with their rectangles. pyscan works in shares of the plane's totals."""
    counted, expected = plane.totalRedWeight(), plane.totalBlueWeight()
    if method == "kulldorff":
        found = pyscan.max_subgrid(plane, pyscan.KULLDORF)
        yield found.fValue() * counted, found
        return
    for multiple in multiples:
        found = pyscan.max_subgrid_linear(plane, counted * math.log(multiple), expected * (1 - multiple))
        yield found.fValue(), found


def main(method: str, file: str) -> None:
    boxes, seconds = [], 0.0
    with open(file, encoding="utf-8") as lines:
        for grid in map(json.loads, lines):
            by_start = planes(grid)
            started = time.perf_counter()
            scored = (
                (score, start, found)
                for start, plane in enumerate(by_start)
                for score, found in scans(method, plane, grid["multiples"])
            )
            _, start, best = max(scored, key=lambda it: it[0])
            seconds += time.perf_counter() - started
            east, north = [best.lowCol(), best.upCol()], [best.lowRow(), best.upRow()]
            boxes.append([east, north, [start, grid["periods"] - 1]])
    print(json.dumps({"seconds": seconds, "boxes": boxes}))


if __name__ == "__main__":
    main(*sys.argv[1:])
