"""cheroot's connections, with a deadline and a size limit on all that a client sends."""

import contextlib
import http
import io
import select
import socket
import ssl
import time
from typing import Any

from cheroot import server
from oslo_log import log

from ironic_vif.conf import CONF
from ironic_vif.model import errors, faults

LOG = log.getLogger(__name__)

# A client that keeps up this many bytes a second is given the time that it needs.
SLOWEST_RATE = 64 * 2**10
# An unread body up to this size is skipped, to keep the connection.
SKIPPED_BYTES = 64 * 2**10

_ERRORS: dict[int, type[errors.Error]] = {
    408: errors.RequestTimeout,
    413: errors.TooLarge,
    414: errors.TooLarge,
    500: errors.Error,
}


class _Stream(io.RawIOBase):
    """The socket. Output is gathered, so that an answer's head and body leave in one packet."""

    def __init__(self, sock: socket.socket) -> None:
        self._socket = sock
        self._output: list[bytes] = []
        self._timeout: float = CONF.api.client_timeout
        self.largest_body: int = CONF.api.max_body_size
        # Chunk framing may add as much again as the body holds.
        self._most_bytes: int = CONF.api.max_header_size + 2 * self.largest_body
        self._received = self._request_start = 0
        self._waited = 0.0

    def begin_request(self) -> None:
        self._request_start, self._waited = self._received, 0.0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._received

    def readinto(self, buffer: Any) -> int:
        self.send()
        so_far = self._received - self._request_start
        if so_far > self._most_bytes:
            raise faults.too_large(self.largest_body)
        # Only time spent waiting for the client counts against it.
        remaining = self._timeout + so_far / SLOWEST_RATE - self._waited
        if remaining <= 0:
            raise TimeoutError("timed out")
        self._socket.settimeout(remaining)
        began = time.monotonic()
        try:
            count = self._socket.recv_into(buffer)
        finally:
            self._waited += time.monotonic() - began
        self._received += count
        return count

    def write(self, data: Any) -> int:
        self._output.append(data)
        return len(data)

    def send(self) -> None:
        if self._output:
            data, self._output = b"".join(self._output), []
            self._socket.settimeout(self._timeout + len(data) / SLOWEST_RATE)
            self._socket.sendall(data)

    def discard_input(self) -> None:
        """Closing with unread input would reset the connection, and the answer could be lost."""
        self._socket.shutdown(socket.SHUT_WR)
        deadline = time.monotonic() + self._timeout
        while (remaining := deadline - time.monotonic()) > 0:
            self._socket.settimeout(remaining)
            if not self._socket.recv(2**16):
                return

    def holds_decrypted_input(self) -> bool:
        return isinstance(self._socket, ssl.SSLSocket) and self._socket.pending() > 0


class _Input(io.BufferedReader):
    def __init__(self, stream: _Stream) -> None:
        super().__init__(stream)
        self._stream = stream

    def read(self, size: int | None = -1) -> bytes:
        # cheroot reads a chunk whole, whatever size the client announces.
        if size is None or not 0 <= size <= self._stream.largest_body:
            raise faults.too_large(self._stream.largest_body)
        return super().read(size)

    def has_data(self) -> bool:
        return self.tell() < self._stream.tell() or self._stream.holds_decrypted_input()


class _Headers(server.HeaderReader):
    def _allow_header(self, name: bytes) -> bool:
        # In WSGI, Content_Length could pose as Content-Length.
        return b"_" not in name


class _Request(server.HTTPRequest):
    header_reader = _Headers()
    conn: Any

    def parse_request(self) -> None:
        try:
            super().parse_request()
        except (ValueError, UnboundLocalError):
            self.simple_response("400", "The request's URL or headers are malformed")
        if isinstance(self.conn.socket, ssl.SSLSocket):
            self.scheme = b"https"

    def send_headers(self) -> None:
        unread = getattr(self.rfile, "remaining", 0)
        status = int(self.status[:3])
        if self.chunked_read or not 0 <= unread <= SKIPPED_BYTES or status in (408, 413):
            self.close_connection = self.conn.input_may_remain = True
        elif unread:
            self.conn.input_may_remain = True
            try:
                self.rfile.read(unread)
                self.conn.input_may_remain = False
            except OSError:
                self.close_connection = True
        super().send_headers()

    def simple_response(self, status: Any, msg: Any = "") -> None:
        """cheroot's own refusals, in the shape of every other error."""
        code = int(str(status)[:3])
        # An unknown transfer coding or HTTP version is the client's fault.
        code = 400 if code in (501, 505) else code
        phrase = http.HTTPStatus(code).phrase
        error = _ERRORS.get(code, errors.Invalid)(f"{str(msg or phrase).rstrip('.')}.")
        LOG.info("Refused a request from %s with %d: %a", self.conn.remote_addr, code, str(error))
        data = faults.body(error)
        head = (
            f"HTTP/1.1 {code} {phrase}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(data)}\r\nConnection: close\r\n\r\n"
        )
        self.conn.wfile.write(head.encode() + data)
        self.close_connection = self.conn.input_may_remain = True


class Connection(server.HTTPConnection):
    RequestHandlerClass = _Request

    def __init__(self, owner: Any, sock: socket.socket, makefile: Any = None) -> None:
        if owner.tls:
            # The handshake happens in the first read, so a slow one holds up no other client.
            sock = owner.tls.wrap_socket(sock, server_side=True, do_handshake_on_connect=False)
        self.server, self.socket = owner, sock
        self.wfile = self._stream = _Stream(sock)
        self.rfile = _Input(self._stream)
        self.input_may_remain = False

    def serve_one(self) -> bool:
        """Answer one request, and tell whether the connection can take another."""
        self._stream.begin_request()
        request = _Request(self.server, self)
        with contextlib.suppress(OSError):
            try:
                request.parse_request()
            except TimeoutError:
                request.simple_response("408", "The request did not arrive in time")
            if request.ready:
                request.respond()
            self._stream.send()
            if request.ready and not request.close_connection:
                return True
            if self.input_may_remain:
                self._stream.discard_input()
        return False

    def has_input_within(self, seconds: float) -> bool:
        watcher = select.poll()
        watcher.register(self.socket, select.POLLIN)
        return bool(self.rfile.has_data() or watcher.poll(seconds * 1000))

    def close(self) -> None:
        self.socket.close()
