"""What every group is given."""

from dataclasses import dataclass
from os import environ
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Context:
    scratch: Path
    """An empty folder, which is removed when the group is done."""
    peers: Path
    """Where the peers are installed, and kept between runs."""
    workload: Path
    """The script that writes the sequence workload. It may be missing."""
    data: Path
    """The folder of recordings. It may be missing."""
    repeats: int
    """How often a short measurement is taken. The best one counts, for the peers as for us."""


def default_peers() -> Path:
    return Path(environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "roundtable/peers"
