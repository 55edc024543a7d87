"""The one openstacksdk connection to Neutron: timeouts, a pool, and a circuit breaker."""

import contextlib
import os
import threading
import time
import urllib.request
from typing import TYPE_CHECKING, Any, NamedTuple

from keystoneauth1 import exceptions, loading, noauth, session
from oslo_context import context
from oslo_log import log

from ironic_vif import metrics
from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.records import Json

if TYPE_CHECKING:
    from openstack.connection import Connection

LOG = log.getLogger(__name__)

TIMEOUTS_TO_OPEN_BREAKER = 3


def configured() -> bool:
    section = CONF.neutron
    return bool(section.auth_type or section.auth_section or section.endpoint_override)


def request_timeout() -> float:
    return float(CONF.neutron.timeout or 10)


def switch_timeout() -> float:
    return float(CONF.neutron.switch_timeout or CONF.neutron.timeout or 90)


class NeutronTimedOut(errors.NeutronUnavailable):
    pass


class _Unreachable(errors.NeutronUnavailable):
    pass


class Reply(NamedTuple):
    status: int
    body: Json


class Session:
    def __init__(self) -> None:
        auth = loading.load_auth_from_conf_options(CONF, "neutron") or noauth.NoAuth()
        self._keystone_session = loading.load_session_from_conf_options(
            CONF, "neutron", auth=auth, timeout=request_timeout()
        )
        _tune(self._keystone_session)
        self._connection: Connection | None = None
        self._loading = threading.Lock()
        self._timeouts_in_a_row = 0
        self._probing = threading.Lock()

    def load(self) -> "Connection":
        """Loading openstacksdk is slow, so the service starts to answer without it."""
        with self._loading:
            if self._connection is None:
                from openstack.connection import Connection

                self._connection = Connection(
                    session=self._keystone_session, oslo_conf=CONF, service_types=["network"]
                )
            return self._connection

    def request(
        self, method: str, path: str, *, headers: dict[str, str] | None = None, **options: Any
    ) -> Reply:
        """A write is sent once, and NeutronUnavailable leaves open whether it took effect."""
        if self._timeouts_in_a_row < TIMEOUTS_TO_OPEN_BREAKER:
            if method == "GET":
                # A kept-alive connection may close just as it is used; a read is safe to repeat.
                with contextlib.suppress(_Unreachable):
                    return self._send(method, path, headers or {}, options)
            return self._send(method, path, headers or {}, options)
        # Neutron hangs. One request finds out whether it still does; the others fail at once.
        if not self._probing.acquire(blocking=False):
            raise errors.NeutronUnavailable("Neutron is not answering.")
        try:
            return self._send(method, path, headers or {}, options)
        finally:
            self._probing.release()

    def _send(self, method: str, path: str, headers: dict[str, str], options: Json) -> Reply:
        if current := context.get_current():
            headers["X-OpenStack-Request-ID"] = current.global_id
        began = time.monotonic()
        try:
            response = self.load().network.request(
                path, method, headers=headers, connect_retries=0, log=False, **options
            )
        except Exception as failure:
            # Loading, discovery, authentication and transport each raise from another family.
            metrics.NEUTRON_CALLS.labels(method, "no_reply").inc()
            LOG.warning("Neutron did not answer %s %s: %s", method, path, failure)
            slow = time.monotonic() - began >= request_timeout()
            if not (slow or isinstance(failure, exceptions.ConnectTimeout)):
                self._timeouts_in_a_row = 0
                raise _Unreachable("Neutron could not be reached.") from None
            # A slow write may be one slow switch, which must not shut out the others.
            self._timeouts_in_a_row += method == "GET"
            raise NeutronTimedOut("Neutron did not answer in time.") from None
        self._timeouts_in_a_row = 0
        status = response.status_code
        metrics.NEUTRON_CALLS.labels(method, str(status)).inc()
        if status >= 500 or status in (408, 429):
            raise errors.NeutronUnavailable(f"Neutron answered {status}.")
        try:
            body = response.json() if response.content else {}
        except ValueError:
            body = {}
        return Reply(status, body if isinstance(body, dict) else {})


def _tune(keystone_session: session.Session) -> None:
    requests_session = keystone_session.session
    for scheme in ("http://", "https://"):
        requests_session.mount(
            scheme, session.TCPKeepAliveAdapter(pool_maxsize=CONF.conductor.workers_pool_size)
        )
    # Reading the environment costs a third of each request; without proxies, read it once.
    if not {"http", "https", "all"} & set(urllib.request.getproxies()):
        requests_session.trust_env = False
        bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
        if bundle and keystone_session.verify is True:
            keystone_session.verify = bundle
