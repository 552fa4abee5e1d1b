"""The machine, in the words that go with a figure."""

import os
import platform
import re
from pathlib import Path

from .process import run
from .table import NotMeasured


def describe() -> str:
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    return (
        f"{processor()}, {cores()} cores, {memory_gib:.0f} GiB; {platform.system()} {platform.machine()}; "
        f"{compiler()}; load {os.getloadavg()[0]:.1f} at the start"
    )


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    text = listing.read_text(encoding="utf-8") if listing.exists() else ""
    named = re.search(r"^model name\s*: (.+)", text, re.MULTILINE)
    return named[1] if named else platform.processor() or "An unknown processor"


def compiler() -> str:
    try:
        return " ".join(run(["rustc", "--version"]).stdout.split()[:2])
    except NotMeasured:
        return "no Rust compiler"
