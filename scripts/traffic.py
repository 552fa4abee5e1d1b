#!/usr/bin/env python3
"""Plays the recording `simulated-city` through remote agents, and counts in their logs what left the site.

It exits with 1 if that is more than a tenth of all sensors' intervals, or the incidents are not a replay's.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from drill.outcome import Outcome
from drill.processes import Process, create_token, serve, wait_for
from replays import Json, Replay, at_most, build, judge, print_head, print_row, read_json

FILES = {"cellular": "cellular.csv.gz", "transit": "vehicles.csv.gz", "posts": "posts.jsonl.gz"}
COLUMNS = ("intervals", "anomalies", "answers", "recalled", "alike", "megabytes")
PATIENCE = 900.0


def deployment(city: Path, key: str, rest: str = "") -> str:
    """With the recording as each source's `files` or `play`."""
    sources = (
        f'[[source]]\nname = "{kind}"\nkind = "{kind}"\n{key} = [{json.dumps(str(city / file))}]\n'
        f'token = {{ file = "{kind}.token" }}\n'
        for kind, file in FILES.items()
    )
    sensors = json.dumps(str(city / "cells.csv"))
    return f'timezone = "Europe/Berlin"\nsensors = [{sensors}]\n{rest}\n' + "".join(sources)


def play(binary: Path, city: Path, folder: Path, until: datetime) -> Outcome:
    clock = '[service]\nclock = "data"\n'
    waiting = f'deadline = "10m"\nexpect = {json.dumps(list(FILES))}\n'
    (folder / "live.toml").write_text(f'timezone = "Europe/Berlin"\n{clock}{waiting}')
    for kind in FILES:
        (folder / f"{kind}.token").write_text(create_token(binary, folder / "service", "agent", kind))
    with ExitStack() as stack:
        service = serve(stack, binary, folder, "service")
        service.token = create_token(binary, folder / "service", "admin", "traffic")
        remote = f'[remote]\nurl = "ws://127.0.0.1:{service.port}"\nlog_megabytes = 20000\n'
        (folder / "provider.toml").write_text(deployment(city, "play", clock + remote))
        provider = Process(
            stack, folder, "provider", [binary, "agent", "provider.toml", "--data", "provider"]
        )

        def is_done() -> bool:
            overview = service.api("overview")
            return bool(overview["tables_time"]) and datetime.fromisoformat(overview["tables_time"]) >= until

        wait_for("the end of the recording", is_done, patience=PATIENCE, pause=1.0)
        provider.stop()
        return Outcome.of(service)


def count(log: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    with log.open("rb") as lines:
        for line in lines:
            message = json.loads(line)["message"]
            if message["type"] == "report":
                counts["answers" if message["report"]["table"] else "anomalies"] += 1
                counts["alike"] += len(message.get("also", ()))
            elif message["type"] == "recall":
                counts["recalled"] += len(message["slots"])
    counts["megabytes"] = log.stat().st_size // 1_000_000
    return counts


def measure(binary: Path, city: Path, folder: Path) -> bool:
    (folder / "replay.toml").write_text(deployment(city, "files"))
    out = Replay.run(binary, folder, ["replay.toml"], folder / "out").out
    summary = read_json(out / "summary.json")
    replayed: dict[str, Json] = {it["id"]: it for it in read_json(out / "incidents.geojson")["features"]}
    served = play(binary, city, folder, datetime.fromisoformat(summary["period"]["to"]))

    total: Counter[str] = Counter()
    print_head("Source", *(column.capitalize() for column in COLUMNS))
    for source in summary["sources"]:
        counts = count(folder / f"provider/sent/{source['name']}.jsonl")
        counts["intervals"] = source["intervals"]
        print_row([source["name"], *(f"{counts[column]:,}" for column in COLUMNS)])
        total += counts
    print_row(["All", *(f"{total[column]:,}" for column in COLUMNS)])

    differences = list(served.differences(Outcome(replayed, [])))
    print(*differences, sep="\n")
    share = round((total["anomalies"] + total["answers"]) / total["intervals"], 4)
    checks = [
        at_most("Reports for each interval", 0.1, share),
        at_most(f"Incidents that differ, of {len(replayed)}", 0, len(differences)),
    ]
    return judge("Recording", ((city.name, check) for check in checks))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the recordings")
    parser.add_argument("--binary", type=Path, help="use this binary, and build none")
    options = parser.parse_args()
    binary = options.binary.resolve() if options.binary else build()
    with tempfile.TemporaryDirectory(prefix="roundtable-traffic-") as scratch:
        return int(not measure(binary, options.data.resolve() / "simulated-city", Path(scratch)))


if __name__ == "__main__":
    sys.exit(main())
