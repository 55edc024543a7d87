"""Requests to the service, or to an Ironic, whose failures become one line each."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from keystoneauth1 import exceptions
from keystoneauth1.session import Session

from ironic_vif.client import responses
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.model import errors
from ironic_vif.model.records import Json

VERSION = "1.115"
CONNECT_SECONDS = 10
# Above the longest that the service keeps a request waiting.
READ_SECONDS = 1000
NO_WAIT = {"Prefer": "respond-async"}


def path(*segments: str) -> str:
    """Each segment stays one segment, whatever the user typed."""
    if bad := [segment for segment in segments if not segment.strip(".") or "/" in segment]:
        raise Failure(f"{bad[0]!r} is neither a name nor an id.", Exit.USAGE)
    return "/".join(quote(segment, safe="") for segment in segments)


class Api:
    def __init__(self, session: Session, endpoint: str) -> None:
        self._session = session
        self.root = endpoint.rstrip("/").removesuffix("/v1")
        self.version = VERSION

    def get(self, where: str, **query: Any) -> Json:
        return self.send("GET", where, **query)

    def each(self, where: str, kind: str, /, **query: Any) -> Iterator[Json]:
        return responses.each(self.get, where, kind, query)

    def send(
        self,
        method: str,
        where: str,
        body: object = None,
        headers: dict[str, str] | None = None,
        **query: Any,
    ) -> Json:
        try:
            reply = self._session.request(
                f"{self.root}/v1/{where}",
                method,
                json=body,
                params={name: value for name, value in query.items() if value is not None},
                headers={"X-OpenStack-Ironic-API-Version": self.version, **(headers or {})},
                timeout=(CONNECT_SECONDS, READ_SECONDS),
                raise_exc=False,
                redirect=False,
                log=False,
            )
        except exceptions.ConnectionError as error:
            raise Failure(
                f"{self.root} cannot be reached. {_cause(error)}", Exit.UNAVAILABLE
            ) from None
        except exceptions.ClientException as error:
            raise Failure(str(error)) from None
        try:
            answer = reply.json() if reply.content else {}
        except ValueError:
            answer = None
        if reply.status_code >= 300 or not isinstance(answer, dict):
            raise self._failure(reply.status_code, reply.text)
        return answer

    def _failure(self, status: int, body: str) -> Failure:
        foreign = f"{self.root} answered {status}, and not as the bare-metal API does."
        message, code = responses.fault(body) or (foreign, None)
        if code == errors.BindingTimedOut.code:
            return Failure(message, Exit.TIMED_OUT, code)
        return Failure(message, Exit.UNAVAILABLE if status == 503 else Exit.FAILED, code)


def _cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return f"{getattr(error, 'strerror', None) or error}."
