"""Feeds a simulated region to one process, and to three workers on three NATS servers, all on loopback.

Meanwhile it kills a worker, kills the NATS leader, pauses and resumes a worker, adds one and drains one.
Its last line is JSON. It exits with 1 if anything was lost, doubled or different, or a takeover was too slow.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path

from replays import Json, build

from .outcome import Outcome
from .processes import Failed, Process, create_token, leader_of, serve, start_nats, wait_for
from .region import Push, prepare

MAX_TAKEOVER_S = 15.0


class Feeder:
    """Pushes to whichever service is next, and tries again as a provider would."""

    def __init__(self, services: list[Process]) -> None:
        self.services, self.turn = services, 0

    def next(self) -> Process:
        self.turn += 1
        return self.services[self.turn % len(self.services)]

    def post(self, path: str, body: bytes) -> Json:
        return wait_for(f"{path} to be taken", lambda: self.next().api(path, body))

    def feed(self, step: list[Push]) -> list[Json]:
        return [self.post(push.path(), push.body) for push in step]

    def until(self, what: str, is_so: Callable[[Json], object]) -> None:
        wait_for(what, lambda: is_so(self.next().api("overview")))

    def until_decided(self, step: list[Push]) -> None:
        def is_there(overview: Json) -> bool:
            reached = overview["tables_time"]
            return bool(overview["ready"] and reached and datetime.fromisoformat(reached) >= step[0].until)

        self.until(f"the tables to reach {step[0].until}", is_there)


class Drill:
    def __init__(self, stack: ExitStack, binary: Path, folder: Path) -> None:
        self.stack, self.binary, self.folder = stack, binary, folder
        self.nats, self.url = start_nats(stack, folder)
        self.token = create_token(binary, folder / "worker-1", "admin", "drill")
        self.workers: list[Process] = []
        self.everyone = list(self.nats)
        self.started = 0
        self.paused: list[Process] = []
        self.feeder = Feeder(self.workers)
        for _ in range(3):
            self.add()

    def add(self) -> None:
        self.started += 1
        worker = serve(self.stack, self.binary, self.folder, f"worker-{self.started}", "--nats", self.url)
        worker.token = self.token
        self.workers.append(worker)
        self.everyone.append(worker)

    def take_out_core(self) -> Process:
        def look() -> Process | None:
            workers = self.feeder.next().api("overview")["cluster"]["workers"]
            addresses = [it["address"] for it in workers if "core" in it["roles"]]
            return next((it for it in self.workers if f"127.0.0.1:{it.port}" in addresses), None)

        worker = wait_for("a worker with the core", look)
        self.workers.remove(worker)
        return worker

    def kill_worker(self) -> None:
        self.take_out_core().kill()

    def kill_nats_leader(self) -> None:
        leader = leader_of("roundtable_log_core", self.nats)
        self.nats.remove(leader)
        leader.kill()

    def pause_worker(self) -> None:
        self.paused.append(self.take_out_core())
        self.paused[0].send(signal.SIGSTOP)

    def resume_worker(self) -> None:
        self.paused[0].send(signal.SIGCONT)
        self.workers.append(self.paused.pop())

    def drain_worker(self) -> None:
        self.take_out_core().stop()

    def until_spread(self) -> None:
        def is_even(overview: Json) -> bool:
            held = [len(it["roles"]) for it in overview["cluster"]["workers"]]
            is_whole = overview["ready"] and not overview["cluster"]["vacant"]
            return is_whole and len(held) == len(self.workers) and max(held) - min(held) <= 1

        self.feeder.until("the roles to be spread", is_even)

    def run(self, steps: list[list[Push]]) -> tuple[float, int]:
        """Returns the longest takeover, and how many acknowledged inputs are gone."""
        faults = [
            self.kill_worker,
            self.kill_nats_leader,
            self.pause_worker,
            self.resume_worker,
            self.add,
            self.drain_worker,
        ]
        # From the morning on, when tables are open.
        schedule = {len(steps) * (8 + 2 * number) // 24: fault for number, fault in enumerate(faults)}
        self.until_spread()
        takeovers, notices, struck = [], [], None
        for number, step in enumerate(steps):
            self.feeder.feed(step)
            if fault := schedule.get(number):
                # It strikes while this step is worked on, and is over when the next has been decided.
                notices.append(self.feeder.post("notices", notice(step[0].until))["id"])
                struck = fault.__name__, time.monotonic()
                fault()
                continue
            self.feeder.until_decided(step)
            if struck:
                takeovers.append(time.monotonic() - struck[1])
                say(f"{struck[0].replace('_', ' ')}: deciding again after {takeovers[-1]:.1f} s")
                struck = None
                self.until_spread()

        # Whatever was stored is known when it comes again.
        receipts = [receipt for step in steps for receipt in self.feeder.feed(step)]
        kept = {it["id"] for it in self.feeder.next().api("notices?limit=1000")["items"]}
        say(
            f"{sum(it['accepted'] for it in receipts):,} records and {len(notices)} notices were acknowledged"
        )
        return max(takeovers), sum(it["accepted"] - it["repeats"] for it in receipts) + len(
            set(notices) - kept
        )


def notice(time: datetime) -> bytes:
    far_away = {"type": "Point", "coordinates": [-120.0, -40.0], "radius_m": 100}
    return json.dumps(
        {
            "kind": "mute",
            "title": "Drill",
            "area": far_away,
            "start": time.isoformat(),
            "end": (time + timedelta(days=2)).isoformat(),
        }
    ).encode()


def alone(binary: Path, folder: Path, steps: list[list[Push]]) -> Outcome:
    with ExitStack() as stack:
        service = serve(stack, binary, folder, "alone")
        service.token = create_token(binary, folder / "alone", "admin", "drill")
        feeder = Feeder([service])
        for step in steps:
            feeder.feed(step)
            feeder.until_decided(step)
        say_costs([service])
        return Outcome.of(service)


def say(text: str) -> None:
    print(text, flush=True)


def say_costs(processes: list[Process]) -> None:
    for process in processes:
        say("{}: {:.1f} processor seconds, {:.0f} MiB".format(process.name, *process.cost()))


def drill(binary: Path, folder: Path, options: argparse.Namespace) -> Json:
    steps = prepare(binary, folder, is_short=options.short, seed=options.seed)
    reference = alone(binary, folder, steps)
    if not reference.incidents:
        raise Failed("one process finds no incident, so there is nothing to compare")
    with ExitStack() as stack:
        cluster = Drill(stack, binary, folder)
        takeover, lost = cluster.run(steps)
        say_costs(cluster.everyone)
        outcomes = [Outcome.of(worker) for worker in cluster.workers]
    differences = sorted({line for outcome in outcomes for line in outcome.differences(reference)})
    for line in differences:
        say(line)
    return {
        "incidents": len(reference.incidents),
        "lost": lost,
        "doubled": max(outcome.doubled(reference) for outcome in outcomes),
        "differing": len(differences),
        "takeover_s": round(takeover, 1),
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/cluster-drill", description=__doc__)
    parser.add_argument("--short", action="store_true", help="a small region, in two parts and not four")
    parser.add_argument("--seed", type=int, default=1, help="of the simulation; default: 1")
    parser.add_argument("--binary", type=Path, help="use this binary, and build none")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="a new folder, to keep all data and logs in"
    )
    options = parser.parse_args()
    # So that the children are ended.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(2))
    try:
        with tempfile.TemporaryDirectory(prefix="roundtable-drill-") as scratch:
            if options.keep:
                options.keep.mkdir()
            binary = options.binary.resolve() if options.binary else build()
            result = drill(binary, (options.keep or Path(scratch)).resolve(), options)
    except (Failed, OSError, subprocess.SubprocessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    say(json.dumps(result))
    return int(
        any(result[key] for key in ("lost", "doubled", "differing")) or result["takeover_s"] > MAX_TAKEOVER_S
    )


if __name__ == "__main__":
    sys.exit(main())
