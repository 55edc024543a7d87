"""Oversized requests are refused within a small amount of memory."""

import concurrent.futures
import contextlib
import resource

from tests.api.common import connect
from tests.support.http import eventually

HEADROOM = 300 * 2**20
HEAD = b"POST /v1/chassis HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
CHUNKED = HEAD + b"Transfer-Encoding: chunked\r\n\r\n"
MEGABYTE = b" " * 2**20


def flood(url, start, piece):
    """Send more than the headroom, and return the status."""
    with connect(url) as connection:
        with contextlib.suppress(OSError):
            connection.sendall(start)
            for _ in range(2 * HEADROOM // len(piece)):
                connection.sendall(piece)
        return int(connection.recv(12).split()[1])


def test_each_limit_holds_under_a_memory_cap(start_service):
    service = start_service({"api": {"max_waiters": 3}}, neutron=False)
    api, (process,) = service.api, service.apis[0].family()
    node = service.lab.node(network_interface="noop")
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + HEADROOM,) * 2)

    for start, piece in (
        (HEAD + b"Content-Length: 9000000000\r\n\r\n", MEGABYTE),
        (CHUNKED, b"100000\r\n" + MEGABYTE + b"\r\n"),
        (CHUNKED + b"ffffffff\r\n", MEGABYTE),
        (HEAD + b"X-Long: ", MEGABYTE),
    ):
        assert flood(service.url, start, piece) == 413
    for raw, status in ((b"[" * 2**21, 400), (b"[" + b"[]," * 2**20 + b"0]", 413)):
        assert api.post("/v1/chassis", raw=raw).status == status
    assert api.post("/v1/events", {"events": [0] * 10_001}).status == 413
    waiting = f"/v1/nodes/{node}/network?wait=changing&timeout="
    assert api.get(f"{waiting}901").status == 400

    with concurrent.futures.ThreadPoolExecutor() as pool:
        for _ in range(3):
            pool.submit(eventually, lambda: api.get(f"{waiting}60").ok())
        eventually(lambda: api.get(f"{waiting}0").status == 503)
        assert api.get("/v1/nodes?limit=999999").status == 200
        service.stop()
    assert "MemoryError" not in service.log()
