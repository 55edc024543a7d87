"""The built-in HTTP server."""

import contextlib
import resource
import socket
import ssl
import threading
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from cheroot import wsgi
from oslo_log import log

from ironic_vif.conf import CONF
from ironic_vif.httpd.connection import Connection
from ironic_vif.httpd.pool import ThreadPool
from ironic_vif.model import faults, loopback

LOG = log.getLogger(__name__)

BACKLOG = 4096
# The usual limit of 1,024 is too low for the waiters, and the hard limit can be a billion.
OPEN_FILES = 65536
# Requests that neither wait nor change anything, beside the most that do.
QUICK_REQUESTS = 500
# Threads beyond the limit, which answer version discovery and tell everyone else 503.
SHEDDING_THREADS = 100
# A thread waits this long for its client's next request, which saves two hand-overs between
# threads. It does so only while fewer than SHEDDING_THREADS are busy, so nobody queues for it.
LINGER_SECONDS = 0.02


class _Gateway(wsgi.Gateway_10):
    req: Any

    def get_environ(self) -> Any:
        environ: Any = super().get_environ()  # type: ignore[no-untyped-call]
        environ[faults.SOCKET] = self.req.conn.socket
        return environ


class _Cheroot(wsgi.Server):
    ConnectionClass = Connection
    keep_alive_conn_limit = None  # type: ignore[assignment]

    def __init__(self, app: WSGIApplication) -> None:
        super().__init__(
            (CONF.api.host_ip, CONF.api.port),
            self._admit,
            server_name="ironic-vif",
            request_queue_size=BACKLOG,
            timeout=CONF.api.keep_alive_timeout,
            shutdown_timeout=CONF.api.drain_timeout,
        )
        self.gateway = _Gateway
        self.max_request_header_size = CONF.api.max_header_size
        self.tls = _tls() if CONF.api.enable_ssl_api else None
        self._app = app
        self._limit = CONF.api.max_requests or 2 * CONF.api.max_waiters + QUICK_REQUESTS
        self._free = threading.Semaphore(self._limit)
        self.requests: Any = ThreadPool(self._serve, self._limit + SHEDDING_THREADS)

    def process_conn(self, connection: Any) -> None:
        if connection.last_used is None:
            # A new connection takes no thread until it has sent something.
            self.put_conn(connection)
        else:
            self.requests.put(connection)

    def _serve(self, connection: Connection) -> None:
        kept = False
        try:
            while (usable := connection.serve_one()) and self._sends_more_soon(connection):
                pass
            if usable:
                # The selector refuses a connection once the server has begun to stop.
                with contextlib.suppress(ValueError):
                    self.put_conn(connection)
                    kept = True
        finally:
            if not kept:
                connection.close()

    def _sends_more_soon(self, connection: Connection) -> bool:
        may_linger = self.ready and self.requests.busy < SHEDDING_THREADS
        return bool(may_linger and connection.has_input_within(LINGER_SECONDS))

    def _admit(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not self._free.acquire(blocking=False):
            return self._app({**environ, faults.OVERLOADED: True}, start_response)
        try:
            return self._app(environ, start_response)
        finally:
            self._free.release()

    def error_log(self, msg: Any = "", level: int = 20, traceback: bool = False) -> None:
        LOG.log(level, "%s", msg, exc_info=traceback)


def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # A password keeps OpenSSL from asking for one on the terminal.
        context.load_cert_chain(CONF.api.cert_file or "", CONF.api.key_file, password="")
    except OSError as fault:
        raise ValueError(f"[api] cert_file and key_file cannot be used: {fault}") from None
    return context


def _refuse_open_noauth() -> None:
    if CONF.auth_strategy == "noauth" and not CONF.api.allow_remote_noauth:
        found = socket.getaddrinfo(CONF.api.host_ip, CONF.api.port, type=socket.SOCK_STREAM)
        if not all(loopback.is_loopback(entry[4][0]) for entry in found):
            raise ValueError(f"[api] host_ip is {CONF.api.host_ip}. {loopback.REMOTE_ADVICE}")


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard)), hard))


class Server:
    """It has its address at once, and answers after `start`.

    A wrong option raises ValueError, and an address that cannot be bound OSError.
    """

    def __init__(self, app: WSGIApplication) -> None:
        _refuse_open_noauth()
        self._cheroot = _Cheroot(app)
        _allow_many_connections()
        self._cheroot.prepare()

    @property
    def url(self) -> str:
        host, port = self._cheroot.bind_addr
        scheme = "https" if self._cheroot.tls else "http"
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"

    def start(self) -> None:
        threading.Thread(target=self._cheroot.serve, name="http-accept", daemon=True).start()
        LOG.info("Serving on %s, with the page at %s/ui", self.url, self.url)

    def stop(self) -> None:
        """Take no more requests, and wait for those in progress."""
        self._cheroot.stop()
