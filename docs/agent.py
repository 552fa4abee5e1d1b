"""A whole Roundtable agent: four smoke detectors, three of which smell fire.

    ROUNDTABLE_TOKEN=... python3 agent.py ws://127.0.0.1:8080

It needs only the standard library. A real agent would take its WebSocket from a
package, and dial again when the connection is lost.
"""

import base64
import json
import os
import queue
import socket
import ssl
import sys
import threading
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

Message = dict[str, Any]

# Longitude, latitude, and how much likelier the reading is with a fire than without.
DETECTORS = {
    "depot": (6.9600, 50.9400, 20000.0),
    "store": (6.9590, 50.9398, 900.0),
    "school": (6.9610, 50.9403, 8.0),
    "harbour": (7.1000, 50.9900, 0.1),
}
ANOMALY = 12.0
TEXT, CLOSE, PING, PONG = 1, 8, 9, 10


class WebSocket:
    """Just enough of RFC 6455. `inbox` gets each frame's opcode and payload."""

    def __init__(self, address: str, token: str) -> None:
        url = urlsplit(address)
        port = url.port or (443 if url.scheme == "wss" else 80)
        self.socket = socket.create_connection((url.hostname, port))
        if url.scheme == "wss":
            tls = ssl.create_default_context()
            self.socket = tls.wrap_socket(self.socket, server_hostname=url.hostname)
        self.socket.sendall(
            f"GET /api/v1/agents/ws HTTP/1.1\r\nHost: {url.netloc}\r\n"
            f"Authorization: Bearer {token}\r\n"
            "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}\r\n"
            "\r\n".encode()
        )
        self.file = self.socket.makefile("rb")
        if b" 101 " not in (status := self.file.readline()):
            sys.exit(f"refused: {status.decode().strip()}")
        while self.file.readline().strip():
            pass
        self.inbox: queue.Queue[tuple[int, bytes]] = queue.Queue()
        threading.Thread(target=self.read, daemon=True).start()

    def read(self) -> None:
        try:
            while len(head := self.file.read(2)) == 2:
                size = head[1]
                if size >= 126:
                    size = int.from_bytes(self.file.read(2 if size == 126 else 8))
                self.inbox.put((head[0] & 15, self.file.read(size)))
        finally:
            self.inbox.put((CLOSE, b""))

    def write(self, opcode: int, payload: bytes) -> None:
        size, mask = len(payload), os.urandom(4)
        length = bytes([128 | size]) if size < 126 else b"\xfe" + size.to_bytes(2)
        masked = bytes(byte ^ mask[at % 4] for at, byte in enumerate(payload))
        self.socket.sendall(bytes([128 | opcode]) + length + mask + masked)

    def send(self, **message: Any) -> None:
        self.write(TEXT, json.dumps(message).encode())

    def receive(self) -> list[Message]:
        """The messages that come within a second."""
        try:
            opcode, payload = self.inbox.get(timeout=1)
        except queue.Empty:
            return []
        if opcode == CLOSE:
            sys.exit("the service has closed the connection")
        if opcode == PING:
            self.write(PONG, payload)
        return list(json.loads(payload)) if opcode == TEXT else []


def rtdata(name: str, time: datetime, table: str | None) -> Message:
    """A detector's last minute: an answer to `table`, or with None an anomaly."""
    lon, lat, ratio = DETECTORS[name]
    start = time - timedelta(minutes=1)
    return {
        "id": f"{name}/{start.timestamp():.0f}",
        "generated_at": time.isoformat(),
        "table": table,
        "interval": {"start": start.isoformat(), "end": time.isoformat()},
        "area": {"type": "Point", "coordinates": [lon, lat], "radius_m": 300},
        "likelihoods": {"fire": ratio, "not_incident": 1.0},
        "sensor": name,
    }


def answer(service: WebSocket, query: Message, time: datetime) -> None:
    """Reports on every detector in the query's box, also where nothing is wrong."""
    west, south, east, north = query["bbox"]
    inside = [
        name
        for name, (lon, lat, _) in DETECTORS.items()
        if west <= lon <= east and south <= lat <= north
    ]
    for name in inside:
        service.send(type="report", report=rtdata(name, time, query["table"]))
    if not inside:
        service.send(type="no_data", table=query["table"], reason="not_covered")


def main() -> None:
    service = WebSocket(sys.argv[1], os.environ["ROUNDTABLE_TOKEN"])
    measured, answered = datetime.now(UTC), 0
    service.send(type="hello", version=1, kind="smoke")
    service.send(type="progress", watermark=measured.isoformat())
    for name, (_, _, ratio) in DETECTORS.items():
        if ratio >= ANOMALY:
            service.send(type="report", report=rtdata(name, measured, None))
    while True:
        for message in service.receive():
            if message["type"] == "query":
                answer(service, message, measured)
                answered = max(answered, message["serial"])
            elif message["type"] == "fault":
                print(message["reason"], file=sys.stderr)
        now = datetime.now(UTC).isoformat()
        service.send(type="progress", watermark=now, answered=answered)


if __name__ == "__main__":
    main()
