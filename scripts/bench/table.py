"""The rows of the benchmark's table."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

HEADINGS = ("Work", "Measured", "Beside", "Ratio", "Target", "Verdict")
MIB = 1 << 20


class NotMeasured(Exception):
    """An input or a peer is missing, or a program failed. The message says which."""


class Verdict(Enum):
    MET = "met"
    SHORT = "short"
    NOT_JUDGED = "not judged"
    NOT_MEASURED = "not measured"

    @staticmethod
    def of(is_met: bool) -> "Verdict":
        return Verdict.MET if is_met else Verdict.SHORT


@dataclass(frozen=True, kw_only=True)
class Row:
    """One piece of work: our figure, what it is held against, and whether that is good enough."""

    work: str
    measured: str
    beside: str = ""
    ratio: str = ""
    target: str = ""
    verdict: Verdict = Verdict.NOT_JUDGED

    def cells(self) -> list[str]:
        verdict = "**short**" if self.verdict is Verdict.SHORT else self.verdict.value
        cells = (self.work, self.measured, self.beside, self.ratio, self.target, verdict)
        # A failed program's last words may hold anything.
        return [" ".join(cell.split()).replace("|", "\\|") for cell in cells]


def attempt(work: str, target: str, rows: Iterator[Row]) -> Iterator[Row]:
    """The rows of a generator, and if it fails, one that says why."""
    try:
        yield from rows
    except (NotMeasured, OSError) as why:
        yield Row(work=work, measured=f"not measured: {why}", target=target, verdict=Verdict.NOT_MEASURED)


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.1f}×" if ratio >= 10 else f"{ratio:.2f}×"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.2f} s"


def rate(count: float, seconds: float, unit: str) -> str:
    """To three significant digits, which is more than repeats agree on."""
    return f"{float(f'{count / seconds:.3g}'):,.0f} {unit}/s"


def mebibytes(size_bytes: float) -> str:
    return f"{size_bytes / MIB:,.0f} MiB"
