"""Installs the peers, each at one version, in a folder outside the repository."""

import shutil
import sys
import zipfile
from collections.abc import Callable
from functools import cache
from os import pathsep
from pathlib import Path

from . import cargo
from .context import Context
from .process import Command, note, run

PROGRAMS = Path(__file__).with_name("peers")
FLINK = "2.3.0"
VARPULIS = "0.11.0"
"""As `peers/varpulis/Cargo.toml` asks for."""
PYSCAN = "1.0.2"
NUMPY = "2.4.6"


@cache
def flink(context: Context) -> Command:
    """The command that runs `FlinkSequence.java`."""
    jars = installed(context.peers / f"flink-{FLINK}", fetch_flink) / "*"
    classes = context.scratch / "classes"
    run(
        [
            "javac",
            "-proc:none",
            "-Xlint:all,-path",
            "-cp",
            jars,
            "-d",
            classes,
            PROGRAMS / "FlinkSequence.java",
        ]
    )
    # The collector with the highest throughput, and a heap that never needs to grow.
    tuning = ["-XX:+UseParallelGC", "-Xms4g", "-Xmx4g"]
    # A job that is stopped at its time limit cannot tidy up.
    temporary = f"-Djava.io.tmpdir={context.scratch}"
    return ["java", *tuning, temporary, "-cp", f"{classes}{pathsep}{jars}", "FlinkSequence"]


@cache
def varpulis(context: Context) -> Command:
    """The command that runs `peers/varpulis`."""
    build = ("build", "--release", "--target-dir", str(context.peers / "varpulis"))
    return [cargo.executable("varpulis-sequence", *build, cwd=PROGRAMS / "varpulis")]


def pyscan(context: Context) -> Command:
    """The command that runs `pyscan_boxes.py`."""
    folder = installed(context.peers / f"pyscan-{PYSCAN}-numpy-{NUMPY}", fetch_pyscan)
    return [folder / "bin/python", PROGRAMS / "pyscan_boxes.py"]


def installed(folder: Path, fetch: Callable[[Path], None]) -> Path:
    """An installation that was cut short is begun again."""
    done = folder / "installed"
    if not done.exists():
        note(f"Installing {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        fetch(folder)
        done.touch()
    return folder


def fetch_pyscan(folder: Path) -> None:
    pip_install(folder, f"pyscan-stats=={PYSCAN}", f"numpy=={NUMPY}")


def fetch_flink(folder: Path) -> None:
    """Keeps two of the package's jars, less the pages of the web UI, which no setting turns off."""
    venv, package = folder / "venv", folder / "package"
    pip_install(venv, "--no-deps", "--no-compile", f"--target={package}", f"apache-flink-libraries=={FLINK}")
    for name in (f"flink-cep-{FLINK}.jar", f"flink-dist-{FLINK}.jar"):
        with (
            zipfile.ZipFile(package / "pyflink/lib" / name) as whole,
            zipfile.ZipFile(folder / name, "w") as kept,
        ):
            for entry in whole.infolist():
                if not entry.filename.startswith("web/"):
                    kept.writestr(entry, whole.read(entry), compresslevel=1)
    shutil.rmtree(package)
    shutil.rmtree(venv)


def pip_install(venv: Path, *arguments: str) -> None:
    run([sys.executable, "-m", "venv", venv])
    run([venv / "bin/python", "-m", "pip", "install", "--quiet", *arguments])
