"""A small JSON client that keeps connections alive and never retries."""

import dataclasses
import http.client
import json
import selectors
import ssl
import time
import urllib.parse

LATEST = "1.115"
# Far below any server's keep-alive time, so a close never races a request.
MAX_IDLE_SECONDS = 1.5
_DEFAULT = object()
_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@dataclasses.dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage = dataclasses.field(repr=False)
    json: object = dataclasses.field(repr=False)
    text: str

    @property
    def error(self):
        """The error inside the body, in Ironic's shape or in Neutron's."""
        assert self.status >= 400, f"not an error: {self}"
        assert isinstance(self.json, dict), f"not a JSON error: {self}"
        if "NeutronError" in self.json:
            return self.json["NeutronError"]
        return json.loads(self.json["error_message"])

    def ok(self):
        """Assert success and return the decoded body."""
        assert 200 <= self.status < 300, f"{self.status}: {self.text}"
        return self.json


class Client:
    """Safe to share between threads.

    ``version=None`` sends no microversion, and a header set to None is left
    out. ``raw`` is sent as it is, in place of a JSON body. A request that gets
    no answer raises ``OSError``.
    """

    def __init__(self, url, version=LATEST, headers=None, timeout=120):
        self.url = url.rstrip("/")
        self.version = version
        self.headers = dict(headers or {})
        self.timeout = timeout
        self._root = urllib.parse.urlsplit(self.url)
        self._idle = []

    def get(self, path, body=None, **options):
        return self.request("GET", path, body, **options)

    def post(self, path, body=None, **options):
        return self.request("POST", path, body, **options)

    def put(self, path, body=None, **options):
        return self.request("PUT", path, body, **options)

    def patch(self, path, body=None, **options):
        return self.request("PATCH", path, body, **options)

    def delete(self, path, body=None, **options):
        return self.request("DELETE", path, body, **options)

    def request(
        self,
        method,
        path,
        body=None,
        *,
        version=_DEFAULT,
        headers=None,
        raw=None,
    ):
        data = raw if body is None else json.dumps(body)
        if isinstance(data, str):
            data = data.encode()
        sent = {
            "Accept": "application/json",
            "Content-Type": None if data is None else "application/json",
            "X-OpenStack-Ironic-API-Version": (self.version if version is _DEFAULT else version),
            **self.headers,
            **(headers or {}),
        }
        sent = {k: v for k, v in sent.items() if v is not None}
        # Links in answers, such as "next", can be passed back whole.
        target = self._root.path + path.removeprefix(self.url)
        connection = self._connection()
        try:
            connection.request(method, target, data, sent)
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        except http.client.HTTPException as error:
            connection.close()
            raise ConnectionError(f"{method} {path}: {error!r}") from error
        except BaseException:
            connection.close()
            raise
        if not response.will_close:
            self._idle.append((connection, time.monotonic()))
        is_json = text and "json" in response.headers.get("Content-Type", "")
        decoded = json.loads(text) if is_json else None
        return Reply(response.status, response.headers, decoded, text)

    def close(self):
        while self._idle:
            self._idle.pop()[0].close()

    __del__ = close

    def _connection(self):
        while True:
            try:
                connection, since = self._idle.pop()
            except IndexError:
                place = self._root.netloc
                if self._root.scheme == "https":
                    return http.client.HTTPSConnection(place, timeout=self.timeout, context=_TLS)
                return http.client.HTTPConnection(place, timeout=self.timeout)
            fresh = time.monotonic() - since < MAX_IDLE_SECONDS
            if fresh and not _closed_by_peer(connection.sock):
                return connection
            connection.close()


def trust(certificate):
    _TLS.load_verify_locations(certificate)


def _closed_by_peer(sock):
    with selectors.PollSelector() as selector:
        selector.register(sock, selectors.EVENT_READ)
        return bool(selector.select(0))


def query(path, **parameters):
    """Add a query string. A list repeats its key, and None is left out."""
    given = {k: v for k, v in parameters.items() if v is not None}
    text = urllib.parse.urlencode(given, doseq=True)
    return f"{path}?{text}" if text else path


def eventually(check, timeout=30):
    """Call ``check`` until it returns something true, and return that.

    A failed assertion or connection counts as "not yet".
    """
    deadline = time.monotonic() + timeout
    pause = 0.01
    while True:
        try:
            last = check()
        except (AssertionError, OSError) as error:
            last = error
        else:
            if last:
                return last
        if time.monotonic() > deadline:
            raise AssertionError(f"not true within {timeout} s; last: {last!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
