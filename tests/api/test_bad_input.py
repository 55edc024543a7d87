"""Each guard answers in the one error shape, and the connection is never reset."""

import json
import socket

import pytest

from tests.api.common import add, connect, exchange, new_id
from tests.support.http import eventually

MIB = 2**20
POST = b"POST /v1/chassis HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"


def nested(depth):
    return b'{"a":' * (depth - 1) + b"{}" + b"}" * (depth - 1)


def refusal(answer):
    head, _, body = answer.partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(json.loads(body)["error_message"])["code"]


@pytest.mark.parametrize(
    ("extra", "status"),
    [
        (nested(31), 201),
        (nested(32), 400),
        (b"[" * 100_000, 400),
        (b'{"a":"' + b"[{" * 100 + b'"}', 201),
        (b'{"a":[' + b"[]," * 300_000 + b"[]]}", 413),
        (b'{"a":"' + b"x" * 5 * MIB + b'"}', 413),
        (b'{"a":NaN}', 400),
        (b'{"a":-Infinity}', 400),
        (b'{"a":1e999}', 400),
        (b'{"a":' + b"9" * 100_000 + b"}", 400),
        (rb'{"a":"\u0000"}', 400),
        (rb'{"\ud800":1}', 400),
        (rb'{"a":"\\\u0000"}', 400),
        (rb'{"a":"\\u0000 \ud83d\ude00"}', 201),
        (b'{"a":"\xff"}', 400),
        (b"[" * 40 + b'"\\' * 500_000, 400),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_json_guards(api, extra, status):
    reply = api.post("/v1/chassis", raw=b'{"extra":' + extra + b"}")

    assert reply.status == status
    if status == 201:
        assert api.get(reply.headers["Location"]).ok()["extra"] == json.loads(extra)
    else:
        assert len(reply.error["faultstring"]) < 200


def test_patches_cannot_add_up_to_too_deep_a_value(api, lab):
    path = f"/v1/nodes/{lab.node(extra=json.loads(nested(25)))}"

    assert api.patch(path, [add("/extra" + "/a" * 24, json.loads(nested(25)))]).status == 400


@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded", None])
def test_a_body_that_a_web_form_could_send_is_refused(api, kind):
    assert api.post("/v1/chassis", {}, headers={"Content-Type": kind}).status == 415


@pytest.mark.parametrize(
    "path",
    [
        "/v1/nodes?owner=%00",
        "/v1/nodes?owner=%ff",
        "/v1/nodes/%ff",
        "/v1/nodes/a%0Ab",
        "/v1/history?after=" + "9" * 30,
    ],
)
def test_a_bad_url_is_refused(api, path):
    assert api.get(path).error["code"] == "invalid"


def test_limits_on_events_and_waits(api):
    assert api.post("/v1/events", {"events": [{}] * 10_001}).status == 413
    assert api.post("/v1/events", {"events": []}).status == 400
    for timeout in ("901", "nan", "-1"):
        assert api.get(f"/v1/history?timeout={timeout}").status == 400


def test_a_url_cannot_forge_a_log_line(api, service):
    mark = new_id()
    api.get(f"/v1/%0A{mark}%1B")

    eventually(lambda: f"\\n{mark}\\x1b" in service.log())
    assert f"\n{mark}" not in service.log()


def test_a_chunked_body_is_read(service):
    answer = exchange(service.url, CHUNKED + b'6\r\n{"desc\r\nd\r\nription":"c"}\r\n0\r\n\r\n')

    assert answer.startswith(b"HTTP/1.1 201")
    assert b'"description":"c"' in answer


@pytest.mark.parametrize(
    ("request_bytes", "expected"),
    [
        (CHUNKED + (b"100000\r\n" + b" " * MIB + b"\r\n") * 20 + b"0\r\n\r\n", (413, "too_large")),
        (CHUNKED + b"ffffffffffffffffff\r\n", (413, "too_large")),
        (CHUNKED + b"1" * 20 * MIB, (413, "too_large")),
        (CHUNKED + b"zz\r\n", (400, "invalid")),
        (POST + b"Content-Length: -5\r\n\r\n", (400, "invalid")),
        (POST + b"Content-Length: many\r\n\r\n", (400, "invalid")),
        (POST + b"Transfer-Encoding: gzip\r\n\r\n", (400, "invalid")),
        (b"GET /" + b"a" * MIB + b" HTTP/1.1\r\n\r\n", (414, "too_large")),
        (b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 20_000 + b"\r\n", (413, "too_large")),
        (b"GET //[ HTTP/1.1\r\n\r\n", (400, "invalid")),
        (b"GET / HTTP/1.1\r\n folded\r\n\r\n", (400, "invalid")),
        (b"GET / HTTP/1.1\r\nHost: a\rb\r\nConnection: close\r\n\r\n", (400, "invalid")),
        (b"nonsense\r\n", (400, "invalid")),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_malformed_http(service, request_bytes, expected):
    assert refusal(exchange(service.url, request_bytes)) == expected


def test_a_body_that_ends_early_is_refused(service):
    with connect(service.url) as connection:
        connection.sendall(POST + b"Content-Length: 10\r\n\r\n{}")
        connection.shutdown(socket.SHUT_WR)

        assert refusal(connection.makefile("rb").read()) == (400, "invalid")


def test_a_large_body_that_nobody_reads_does_not_reset_the_connection(api):
    assert api.post("/v1/nonesuch", raw=b" " * 20 * MIB).status == 404


def test_requests_may_follow_one_another_without_waiting(service):
    unread = b"POST /nonesuch HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc"

    answer = exchange(service.url, unread + b"GET / HTTP/1.1\r\nConnection: close\r\n\r\n")

    assert answer.startswith(b"HTTP/1.1 404")
    assert b"HTTP/1.1 200" in answer


def test_a_client_that_expects_100_gets_it(service):
    with connect(service.url) as connection:
        connection.sendall(POST + b"Content-Length: 2\r\nExpect: 100-continue\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        connection.sendall(b"{}")
        assert connection.recv(100).startswith(b"HTTP/1.1 201")
