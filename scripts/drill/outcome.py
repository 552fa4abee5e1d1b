"""What a service has announced, and how that differs from what another has."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from replays import Json

from .processes import Process

SAME = ("label", "status", "start", "end", "detected_at", "label_at_detection", "merged_into", "sources")
CONFIDENCE = 0.01
DEGREES = 1e-4
"""A region's agent sees only the terms and authors around it, so confidence and box may differ a little."""


@dataclass(frozen=True)
class Outcome:
    incidents: dict[str, Json]
    alarms: list[Json]
    """Every revision, as the event stream has it."""

    @staticmethod
    def of(service: Process) -> "Outcome":
        page = service.api("incidents?limit=1000")
        alarms = [data for name, data in events(service, page["stream"]) if name == "alarm"]
        return Outcome({it["id"]: it for it in page["features"]}, alarms)

    def differences(self, reference: "Outcome") -> Iterator[str]:
        """One line for each incident that is not the same in both."""
        for name in sorted(self.incidents.keys() | reference.incidents.keys()):
            own, theirs = self.incidents.get(name), reference.incidents.get(name)
            if own is None or theirs is None:
                yield f"{name} is only in {'the trial' if own else 'the reference'}"
                continue
            a, b = (it["properties"] | {"box": edges(it["geometry"])} for it in (own, theirs))
            keys = [key for key in SAME if a[key] != b[key]]
            keys += ["box"] * any(abs(x - y) > DEGREES for x, y in zip(a["box"], b["box"], strict=True))
            keys += ["confidence"] * (abs(a["confidence"] - b["confidence"]) > CONFIDENCE)
            if keys:
                yield f"{name}: " + "; ".join(f"{key} is {a[key]}, not {b[key]}" for key in keys)

    def doubled(self, reference: "Outcome") -> int:
        """Revisions that were announced again, and alarms that were raised more often than by the reference."""
        revisions = Counter((it["id"], it["properties"]["revision"]) for it in self.alarms)
        own, theirs = (
            Counter(it["id"] for it in outcome.alarms if it["change"] == "raised")
            for outcome in (self, reference)
        )
        return sum(count - 1 for count in revisions.values()) + (own - theirs).total()


def edges(box: Json) -> list[float]:
    south_west, _, north_east, *_ = box["coordinates"][0]
    return [*south_west, *north_east]


def events(service: Process, newest: int) -> Iterator[tuple[str, Json]]:
    with service.open("/api/v1/stream?after=0") as stream:
        number, name = 0, ""
        for line in stream:
            field, _, value = line.decode().rstrip("\n").partition(": ")
            if field == "id":
                number = int(value)
            elif field == "event":
                name = value
            elif field == "data":
                yield name, json.loads(value)
            elif not field and number >= newest:
                return
