"""The sequence workload: streams from the given script, with the number of matches that it says each has."""

import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from . import cargo
from .context import Context
from .process import last_line, run
from .table import NotMeasured

MODULUS = (1 << 31) - 1
"""Of tags and digests, as in `FlinkSequence.java`."""
GENERATOR = 48271
"""Its powers modulo that prime do not repeat, and look random."""
TAGGED_RULES = """
event A {{ key: int, tag: int }} event B {{ key: int, tag: int }}
event C {{ key: int, tag: int }} event X {{ key: int }}
rule Sequence {{
  match seq(A a, B+ b, C c) per key within {window_ms}ms select {policy}
  emit Match(tags: a.tag + sum(b.tag) + c.tag)
}}
"""


@dataclass(frozen=True)
class Stream:
    file: Path
    window_ms: int
    matches: dict[str, int]
    """For each policy."""

    @staticmethod
    def generate(context: Context, events: int, window_ms: int) -> "Stream":
        if not context.workload.is_file():
            raise NotMeasured(f"there is no {context.workload.name}; give its path with --workload")
        file = context.scratch / f"{events}-{window_ms}.jsonl"
        written = run([sys.executable, context.workload, events, window_ms], output=file)
        return Stream(file, window_ms, dict(json.loads(last_line(written.stderr))))

    def arguments(self, policy: str) -> list[str]:
        return [policy, str(self.file), str(self.window_ms)]

    def without_noise(self) -> "Stream":
        """Less the events of the type that the pattern does not name."""
        file = self.file.with_suffix(".quiet.jsonl")
        with self.file.open(encoding="utf-8") as lines, file.open("w", encoding="utf-8") as out:
            out.writelines(line for line in lines if '"X"' not in line)
        return replace(self, file=file)

    def tagged(self) -> "Stream":
        """With a number on each event, so that their sum tells one match from another."""
        file, tag = self.file.with_suffix(".tagged.jsonl"), 1
        if not file.exists():
            with self.file.open(encoding="utf-8") as lines, file.open("w", encoding="utf-8") as out:
                for line in lines:
                    tag = tag * GENERATOR % MODULUS
                    out.write(f'{{"tag":{tag},{line[1:]}')
        return replace(self, file=file)

    def digest(self, policy: str) -> int:
        """Of the matches that `roundtable rules run` finds, in any order."""
        rules, found = self.file.with_suffix(".rules"), self.file.with_suffix(".matches.jsonl")
        rules.write_text(TAGGED_RULES.format(window_ms=self.window_ms, policy=policy), encoding="utf-8")
        run([cargo.binary(), "rules", "run", rules, self.tagged().file], output=found)
        with found.open(encoding="utf-8") as lines:
            return sum(int(json.loads(line)["tags"]) ** 2 for line in lines) % MODULUS
