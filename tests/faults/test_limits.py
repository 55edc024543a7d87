"""Oversized requests are refused within a small amount of memory."""

import concurrent.futures
import contextlib
import resource
import selectors

import pytest

from ironic_vif.httpd.pool import FEWEST_THREADS
from tests.api.common import connect, every_page
from tests.support.http import eventually
from tests.support.service import sqlite_file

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


def cap_memory(service):
    # Each of the first requests starts a thread, whose unused stack would count.
    for _ in range(FEWEST_THREADS):
        service.api.get("/").ok()
    for each in service.processes:
        (process,) = each.family()
        process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + HEADROOM,) * 2)


@pytest.mark.slow
def test_each_limit_holds_under_a_memory_cap(start_service):
    service = start_service({"api": {"max_waiters": 3}}, neutron=False)
    api = service.api
    node = service.lab.node(network_interface="noop")
    cap_memory(service)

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


@pytest.mark.slow
def test_a_clients_text_is_cut_in_errors_and_history(start_service):
    service = start_service(neutron=False, database="sqlite", mode="embedded")
    lab, huge = service.lab, "x" * 3 * 2**20
    node = lab.node(network_interface="standalone")
    for _ in range(3):
        lab.port(node)
    cap_memory(service)
    lab.api.timeout = 30

    for _ in range(20):
        text = lab.attach(node, "vif", physical_network=huge).error["faultstring"]
        assert len(text) <= 2000
        assert node in text
    dry_run = lab.api.post(
        f"/v1/nodes/{node}/vifs?dry_run=true", {"id": "vif", "physical_network": huge}
    )

    assert len(dry_run.text) < 10_000
    assert [entry["reason"] for entry in lab.history(action="refusal")] == [text] * 20
    service.stop()
    assert sqlite_file(service).stat().st_size < 2**20
    assert len(service.log()) < 100_000


@pytest.mark.parametrize("count", [5, pytest.param(120, marks=pytest.mark.longest)])
def test_a_list_of_large_records_comes_in_small_pages(start_service, count):
    """The larger fleet holds more than the memory that the service may use."""
    service = start_service(neutron=False)
    api, extra = service.api, {"notes": "x" * 3 * 2**20}
    nodes = [service.lab.node(network_interface="noop", extra=extra) for _ in range(count)]
    cap_memory(service)
    api.timeout = 30

    assert len(api.get("/v1/nodes/detail").text) < 7 * 2**20
    for path in ("/v1/nodes", "/v1/fleet", "/v1/nodes?sort_key=name"):
        assert [node["uuid"] for node in every_page(api, path, "nodes")] == nodes


def test_history_that_is_cut_by_size_loses_no_entry(start_service):
    service = start_service({"api": {"max_page_size": 1024}}, neutron=False)
    lab = service.lab
    node, vifs = lab.node(network_interface="standalone"), [f"vif-{n}" for n in range(5)]
    lab.port(node)
    for vif in vifs:
        assert lab.attach(node, vif, physical_network="x" * 600).status == 400

    pages, cursor = [], 0
    while (page := lab.api.get(f"/v1/history?action=refusal&after={cursor}").ok())["history"]:
        pages.append([entry["vif"] for entry in page["history"]])
        cursor = page["cursor"]

    assert pages == [vifs[:2], vifs[2:4], vifs[4:]]
    assert len(every_page(lab.api, f"/v1/nodes/{node}/history", "history")) == 5


@pytest.mark.parametrize("seats", [20, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.usefixtures("bounded")
def test_clients_that_hang_up_free_their_seats(start_service, seats):
    service = start_service({"api": {"max_waiters": seats}}, neutron=False)
    node = service.lab.node(network_interface="noop")
    path = f"/v1/nodes/{node}/network?wait=changing&timeout="
    (process,) = service.apis[0].family()
    files = process.num_fds()

    with contextlib.ExitStack() as stack, selectors.DefaultSelector() as answers:
        for _ in range(seats + 1):
            client = stack.enter_context(connect(service.url))
            client.sendall(f"GET {path}900 HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            answers.register(client, selectors.EVENT_READ)
        ((one_too_many, _),) = answers.select(60)
        assert one_too_many.fileobj.recv(12) == b"HTTP/1.1 503"
        assert service.api.get(f"{path}0").status == 503

    eventually(lambda: service.api.get(f"{path}0").ok())
    # The database's pool has kept some of its files.
    eventually(lambda: process.num_fds() < files + 100)
