"""A load generator that is cheap, as it shares the cores with what it measures.

It keeps connections alive and never retries.
"""

import asyncio
import json
import time
import urllib.parse
from typing import NamedTuple

VERSION = "1.67"
NO_ANSWER = 0


class Answer(NamedTuple):
    status: int
    began: float
    ended: float
    body: bytes = b""

    @property
    def ok(self):
        return 200 <= self.status < 300

    @property
    def ms(self):
        return 1000 * (self.ended - self.began)


def request(method, path, body=None):
    data = b"" if body is None else json.dumps(body).encode()
    head = (
        f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAccept: application/json\r\n"
        f"X-OpenStack-Ironic-API-Version: {VERSION}\r\n"
    )
    if data:
        head += f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n"
    return head.encode() + b"\r\n" + data


def attach(node, vif):
    return request("POST", f"/v1/nodes/{node}/vifs", {"id": vif})


def list_vifs(node, vif=None):
    return request("GET", f"/v1/nodes/{node}/vifs")


def detach(node, vif):
    return request("DELETE", f"/v1/nodes/{node}/vifs/{vif}")


def events(vifs):
    """The request in which Neutron says that these ports are ACTIVE."""
    event = {
        "event": "network.bind_port",
        "mac_address": "52:54:00:12:34:56",
        "status": "ACTIVE",
        "device_id": "0e2a1f0c-62a4-4f5e-9d0e-3c1f6b7a8d90",
        "binding:host_id": "6f1b7c1e-8a53-4b0e-b7a4-2d9c5e3f1a07",
        "binding:vnic_type": "baremetal",
    }
    return request("POST", "/v1/events", {"events": [{**event, "port_id": vif} for vif in vifs]})


class Connection:
    def __init__(self, url):
        self._address = urllib.parse.urlsplit(url)
        self._reader = self._writer = None

    async def send(self, data):
        began = time.perf_counter()
        try:
            status, body = await self._exchange(data)
        except (OSError, asyncio.IncompleteReadError):
            self.close()
            status, body = NO_ANSWER, b""
        return Answer(status, began, time.perf_counter(), body)

    async def _exchange(self, data):
        if self._writer is None or self._reader.at_eof():
            self.close()
            self._reader, self._writer = await asyncio.open_connection(
                self._address.hostname, self._address.port
            )
        self._writer.write(data)
        head = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        length = head.partition(b"content-length:")[2].partition(b"\r")[0]
        body = await self._reader.readexactly(int(length or 0))
        if b"connection: close" in head:
            self.close()
        return int(head.split(None, 2)[1]), body

    def close(self):
        if self._writer:
            self._writer.close()
        self._reader = self._writer = None


async def closed_loop(url, requests, clients=1):
    """Each client sends its next request when its last is answered. Answers keep their order."""
    answers = [None] * len(requests)
    waiting = iter(enumerate(requests))

    async def client():
        connection = Connection(url)
        for place, data in waiting:
            answers[place] = await connection.send(data)
        connection.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return answers


def send(url, requests, clients=1):
    return asyncio.run(closed_loop(url, requests, clients))


def all_ok(answers):
    for answer in answers:
        if not answer.ok:
            raise RuntimeError(f"A request ended with status {answer.status}: {answer.body!r}")
    return answers


def seconds(answers):
    return max(answer.ended for answer in answers) - min(answer.began for answer in answers)
