"""Requests to the service, within one deadline."""

import functools
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from keystoneauth1 import adapter, exceptions, loading, noauth
from oslo_config import cfg

from ironic_vif.client import responses
from ironic_vif.ironic_plugin.options import GROUP, OPTIONS
from ironic_vif.model.records import Json

# The last version that takes VTEP link data.
VERSION = "1.104"
RETRY_SECONDS = 0.5
NO_WAIT = {"Prefer": "respond-async"}


class Failure(Exception):
    """The service did not do what was asked."""


class Unavailable(Failure):
    """No answer, or 503: a change may have been stored all the same."""


class Refused(Failure):
    def __init__(self, text: str, status: int = 500, code: str | None = None) -> None:
        super().__init__(text)
        self.status, self.code = status, code


@functools.cache
def _adapter() -> adapter.Adapter:
    auth = loading.load_auth_from_conf_options(cfg.CONF, GROUP) or noauth.NoAuth()
    session = loading.load_session_from_conf_options(cfg.CONF, GROUP, auth=auth)
    return loading.load_adapter_from_conf_options(cfg.CONF, GROUP, session=session)


def _root() -> str:
    endpoint = _adapter().get_endpoint()
    if not endpoint:
        raise Refused(f"Ironic does not know where ironic-vif is. Set [{GROUP}] endpoint_override.")
    return endpoint.rstrip("/").removesuffix("/v1")


def _failure(status: int, body: str) -> Failure:
    text, code = responses.fault(body) or (f"The endpoint of ironic-vif answered {status}.", None)
    # A gateway's 502 or 504 has no code, and says nothing of the outcome.
    if status == 503 or (status >= 500 and code is None):
        return Unavailable(text)
    return Refused(text, status, code)


class Service:
    """Every request may be repeated, so a caller may be told that its own change exists."""

    def __init__(self, context: Any, seconds: float | None = None, *, patient: bool = True) -> None:
        self._request_id = context.global_id
        self._deadline = time.monotonic() + (seconds or OPTIONS.change_timeout)
        self._outage_wait = OPTIONS.outage_wait if patient else 0

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def get(self, path: str, **query: Any) -> Json:
        return self.send("GET", f"{path}?{urlencode(query)}" if query else path)

    def find(self, path: str) -> Json | None:
        try:
            return self.get(path)
        except Refused as refusal:
            if refusal.status == 404 and refusal.code:
                return None
            raise

    def each(self, kind: str, **query: Any) -> Iterator[Json]:
        return responses.each(self.get, kind, kind, query)

    def patch(self, path: str, values: Json, version: str = VERSION) -> None:
        """Each key is a JSON pointer without its first slash."""
        steps = [{"op": "add", "path": f"/{key}", "value": value} for key, value in values.items()]
        self.send("PATCH", path, steps, version=version)

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        headers: dict[str, str] | None = None,
        version: str = VERSION,
    ) -> Json:
        headers = {"X-OpenStack-Ironic-API-Version": version, **(headers or {})}
        give_up_at = None
        while True:
            try:
                return self._try(method, path, body, headers)
            except Unavailable:
                give_up_at = give_up_at or time.monotonic() + self._outage_wait
                if time.monotonic() + RETRY_SECONDS >= min(give_up_at, self._deadline):
                    raise
            time.sleep(RETRY_SECONDS)

    def _try(self, method: str, path: str, body: object, headers: dict[str, str]) -> Json:
        left = self.seconds_left
        if left <= 0:
            raise Unavailable("ironic-vif did not finish in time.")
        try:
            reply = _adapter().request(
                f"{_root()}/v1/{path}",
                method,
                json=body,
                headers=dict(headers),
                global_request_id=self._request_id,
                # A change is answered only when a switch has followed it.
                timeout=min(left, OPTIONS.timeout) if method == "GET" else left,
                raise_exc=False,
            )
        except exceptions.ConnectTimeout:
            raise Unavailable("ironic-vif did not finish in time.") from None
        except exceptions.ConnectionError as error:
            raise Unavailable(f"ironic-vif cannot be reached: {error}") from None
        except exceptions.ClientException as error:
            raise Refused(f"The [{GROUP}] options do not lead to ironic-vif: {error}") from None
        if reply.status_code >= 400:
            raise _failure(reply.status_code, reply.text)
        return dict(reply.json()) if reply.content else {}
