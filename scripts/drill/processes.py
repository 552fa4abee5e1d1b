"""NATS servers and services on loopback, and their API."""

import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from typing import TypeVar

from replays import ROOT, Json

PATIENCE = 180.0
"""Only a failing drill waits this long."""

T = TypeVar("T")


class Failed(Exception):
    """The drill cannot go on."""


def wait_for(what: str, look: Callable[[], T | None], patience: float = PATIENCE, pause: float = 0.05) -> T:
    """A server that does not answer has nothing to show yet."""
    began, cause = time.monotonic(), ""
    while time.monotonic() - began < patience:
        try:
            if found := look():
                return found
        except (OSError, HTTPException) as error:
            cause = f" ({error})"
        time.sleep(pause)
    raise Failed(f"waited in vain for {what}{cause}")


class Process:
    """A child that is killed when `stack` closes. Its output goes to `NAME.out` and `NAME.log`."""

    def __init__(self, stack: ExitStack, folder: Path, name: str, command: Sequence[str | Path]) -> None:
        self.name, self.out = name, folder / f"{name}.out"
        with self.out.open("wb") as out, (folder / f"{name}.log").open("ab") as log:
            self.child = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=log
            )
        self.port = 0
        self.token = ""
        self.last_cost = 0.0, 0.0
        stack.callback(self.kill)

    def kill(self) -> None:
        self.cost()
        self.child.kill()
        self.child.wait()

    def send(self, number: signal.Signals) -> None:
        self.child.send_signal(number)

    def stop(self) -> None:
        self.cost()
        self.send(signal.SIGTERM)
        if status := self.child.wait(PATIENCE):
            raise Failed(f"{self.name} ended with status {status}")

    def cost(self) -> tuple[float, float]:
        """Its processor seconds so far and its peak memory in MiB, where Linux tells them."""
        if self.child.poll() is not None:
            return self.last_cost
        try:
            times = Path(f"/proc/{self.child.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            peak = Path(f"/proc/{self.child.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        except (OSError, IndexError):
            return self.last_cost
        self.last_cost = sum(map(int, times)) / os.sysconf("SC_CLK_TCK"), int(peak) / 1024
        return self.last_cost

    @contextmanager
    def open(self, path: str, body: bytes | None = None) -> Iterator[HTTPResponse]:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
            connection.request("GET" if body is None else "POST", path, body, headers)
            yield connection.getresponse()
        finally:
            connection.close()

    def ask(self, path: str, body: bytes | None = None) -> Json:
        """What it answers. If that is to try again, it raises an `OSError`."""
        with self.open(path, body) as response:
            text = response.read().decode()
        if response.status in (429, 503):
            raise ConnectionError(text)
        if response.status >= 300:
            raise Failed(f"{self.name} answers {path} with {response.status}: {text}")
        return dict(json.loads(text))

    def api(self, path: str, body: bytes | None = None) -> Json:
        return self.ask(f"/api/v1/{path}", body)


def serve(stack: ExitStack, binary: Path, folder: Path, name: str, *more: str) -> Process:
    """Starts `roundtable serve` on the folder's `live.toml`, with a data folder of this name."""
    command: list[str | Path] = [
        binary,
        "serve",
        "live.toml",
        "--data",
        name,
        "--listen",
        "127.0.0.1:0",
        *more,
    ]
    process = Process(stack, folder, name, command)

    def address() -> str | None:
        if process.child.poll() is not None:
            raise Failed(f"{name} did not start: {(folder / f'{name}.log').read_text()[-500:]}")
        printed = process.out.read_text()
        return printed if printed.endswith("\n") else None

    process.port = int(wait_for(f"{name} to listen", address).rpartition(":")[2])
    return process


def create_token(binary: Path, data: Path, role: str, name: str) -> str:
    command: list[str | Path] = [binary, "token", "create", "--data", data, "--role", role, "--name", name]
    return subprocess.check_output(command, text=True).strip()


def start_nats(stack: ExitStack, folder: Path) -> tuple[list[Process], str]:
    """Three servers, each with its monitoring port as `port`, and their addresses."""
    program = subprocess.check_output(ROOT / "scripts/nats-server", text=True).strip()
    with ExitStack() as held:
        ports = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(9)
        ]
    clients, routes, monitors = ports[:3], ports[3:6], ports[6:]
    servers = []
    for number, (client, route, monitor) in enumerate(zip(clients, routes, monitors, strict=True), 1):
        name = f"nats-{number}"
        settings = {
            "server_name": name,
            "listen": f"127.0.0.1:{client}",
            "http": f"127.0.0.1:{monitor}",
            "jetstream": {"store_dir": name, "sync_interval": "always"},
            "cluster": {
                "name": "drill",
                "listen": f"127.0.0.1:{route}",
                "routes": [f"nats://127.0.0.1:{other}" for other in routes],
            },
        }
        (folder / f"{name}.conf").write_text(json.dumps(settings, indent=2))
        servers.append(Process(stack, folder, name, [program, "--config", f"{name}.conf"]))
        servers[-1].port = monitor
    wait_for("JetStream", lambda: all(it.ask("/jsz").get("meta_cluster", {}).get("leader") for it in servers))
    return servers, ",".join(f"nats://127.0.0.1:{client}" for client in clients)


def leader_of(stream: str, servers: list[Process]) -> Process:
    def look() -> Process | None:
        accounts = servers[0].ask("/jsz?streams=true").get("account_details", [])
        streams = (it for account in accounts for it in account.get("stream_detail", []))
        leaders = [it["cluster"].get("leader") for it in streams if it["name"] == stream]
        return next((server for server in servers if server.name in leaders), None)

    return wait_for(f"a leader of {stream}", look)
