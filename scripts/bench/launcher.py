"""Runs a command, and writes its status, wall time, CPU time and peak memory to a file.

usage: launcher.py FILE LIMIT_SECONDS COMMAND...

A child's `ru_maxrss` starts at its parent's peak. So the benchmark, which may have grown, leaves the starting
to this fresh process of a few MiB.
"""

import os
import signal
import sys
import time


def main(report: str, limit_seconds: str, *command: str) -> None:
    started = time.monotonic()
    # Python ignores SIGPIPE, and a child would inherit that.
    child = os.posix_spawnp(command[0], command, os.environ, setsigdef=[signal.SIGPIPE])
    for stop in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: os.kill(child, signal.SIGKILL))
    signal.setitimer(signal.ITIMER_REAL, float(limit_seconds))
    _, status, usage = os.wait4(child, 0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    seconds = time.monotonic() - started
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(report, "w", encoding="ascii") as file:
        print(
            os.waitstatus_to_exitcode(status), seconds, usage.ru_utime + usage.ru_stime, peak_bytes, file=file
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
