"""The one openstacksdk connection to Neutron: timeouts, a pool, and a circuit breaker."""

import contextlib
import functools
import os
import threading
import time
import urllib.request
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import requests
from keystoneauth1 import exceptions, identity, loading, noauth, session
from keystoneauth1.loading import adapter
from openstack.connection import Connection
from openstack.exceptions import raise_from_response
from openstack.network.v2 import Proxy
from oslo_context import context
from oslo_log import log

from ironic_vif import metrics
from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.neutron import failures

LOG = log.getLogger(__name__)

API_VERSION = "v2.0"
TIMEOUTS_TO_OPEN_BREAKER = 3
# With the names of a port's fields, a filter this long fits the request line that gunicorn allows.
LONGEST_FILTER = 3200
UUID_LENGTH = 36
MOST_MARKERS_LOST = 10


def configured() -> bool:
    section = CONF.neutron
    return bool(section.auth_type or section.auth_section or section.endpoint_override)


def request_timeout() -> float:
    return float(CONF.neutron.timeout or 10)


def switch_timeout() -> float:
    return float(CONF.neutron.switch_timeout or CONF.neutron.timeout or 90)


def late_write_timeout() -> float:
    return max(float(CONF.neutron.late_write_timeout or 5 * switch_timeout()), switch_timeout())


class _Unreachable(errors.NeutronUnavailable):
    pass


class Session(Proxy):
    """The SDK's network proxy. Each of its methods sends through request().

    Connection.network would first ask Neutron for its versions, and so give other errors
    before its first answer than after. Neutron has only one version.
    """

    def __init__(self) -> None:
        # With auth_section, this makes that section known.
        loading.register_auth_conf_options(CONF, "neutron")
        auth = loading.load_auth_from_conf_options(CONF, "neutron") or noauth.NoAuth()
        keystone_session = loading.load_session_from_conf_options(
            CONF, "neutron", auth=auth, timeout=request_timeout()
        )
        _keep_connections(keystone_session)
        # The proxy finds this through the session, which holds it only weakly.
        self._sdk = Connection(session=keystone_session, oslo_conf=CONF, service_types=["network"])
        options: Json = {}
        adapter.process_conf_options(CONF.neutron, options)
        options.update(connect_retries=0, version=None, min_version=None, max_version=None)
        super().__init__(self._sdk.session, **options)
        self._timeouts_in_a_row = 0
        self._probing = threading.Lock()

    @functools.cached_property
    def _root(self) -> str:
        if not (endpoint := self.get_endpoint()):
            raise exceptions.EndpointNotFound("[neutron] names no endpoint.")
        return f"{endpoint.rstrip('/').removesuffix('/' + API_VERSION)}/{API_VERSION}"

    def call(self, method: str, path: str, **options: Any) -> Json:
        """The body of Neutron's answer. A refusal is raised."""
        with failures.translated():
            response = self.request(path, method, **options)
            raise_from_response(response)
            return {} if method == "DELETE" else dict(response.json())

    def find(self, kind: str, filters: Json, fields: Sequence[str] = ()) -> list[Json]:
        """All that match, from every page. One filter may be a list of any number of ids."""
        key = next((key for key, value in filters.items() if isinstance(value, list)), None)
        if key is None:
            return self._all_pages(kind, {**filters, "fields": fields})
        values, size = filters[key], LONGEST_FILTER // (len(f"&{quote(key)}=") + UUID_LENGTH)
        parts = ({key: values[start : start + size]} for start in range(0, len(values), size))
        queries = ({**filters, **part, "fields": fields} for part in parts)
        return [each for query in queries for each in self._all_pages(kind, query)]

    def find_optional(self, kind: str, filters: Json) -> list[Json]:
        """Nothing is found if this Neutron lacks the kind, or refuses to show it."""
        with contextlib.suppress(errors.NeutronRefused):
            return self.find(kind, filters)
        return []

    def _all_pages(self, kind: str, query: Json) -> list[Json]:
        found: dict[str, Json] = {}
        markers_lost = 0
        while markers_lost < MOST_MARKERS_LOST:
            marker = next(reversed(found), None)
            with failures.translated():
                response = self.get(f"/{kind}", params={**query, "marker": marker})
                if marker and response.status_code == 404 and failures.is_neutrons(response):
                    # The last one of the page before has been deleted since.
                    del found[marker]
                    markers_lost += 1
                    continue
                raise_from_response(response)
                body = response.json()
                found |= {each["id"]: each for each in body[kind]}
                links = body.get(f"{kind}_links") or ()
                if not body[kind] or not any(link.get("rel") == "next" for link in links):
                    return list(found.values())
        raise errors.NeutronUnavailable(f"Neutron's list of {kind} keeps changing.")

    def request(  # type: ignore[override]
        self, url: str, method: str, **options: Any
    ) -> requests.Response:
        """A write is sent once, and NeutronUnavailable leaves open whether it took effect."""
        if self._timeouts_in_a_row < TIMEOUTS_TO_OPEN_BREAKER:
            if method == "GET":
                # A kept-alive connection may close just as it is used; a read is safe to repeat.
                with contextlib.suppress(_Unreachable):
                    return self._send(url, method, options)
            return self._send(url, method, options)
        # Neutron hangs. One request finds out whether it still does; the others fail at once.
        if not self._probing.acquire(blocking=False):
            raise errors.NeutronUnavailable("Neutron is not answering.")
        try:
            return self._send(url, method, options)
        finally:
            self._probing.release()

    def _send(self, url: str, method: str, options: Json) -> requests.Response:
        current = context.get_current()
        began = time.monotonic()
        try:
            response = super().request(
                url,
                method,
                endpoint_override=self._root,
                global_request_id=current.global_id if current else None,
                log=False,
                **options,
            )
        except Exception as failure:
            # The catalog, authentication and transport each raise from another family.
            metrics.NEUTRON_CALLS.labels(method, "no_reply").inc()
            LOG.warning("Neutron did not answer %s %s: %s", method, url, failure)
            cause = self._misconfiguration(failure)
            slow = time.monotonic() - began >= request_timeout()
            if not (slow or isinstance(failure, exceptions.ConnectTimeout)):
                self._timeouts_in_a_row = 0
                raise cause or _Unreachable("Neutron could not be reached.") from None
            # A slow write may be one slow switch, which must not shut out the others.
            self._timeouts_in_a_row += method == "GET"
            raise cause or failures.NeutronTimedOut("Neutron did not answer in time.") from None
        self._timeouts_in_a_row = 0
        status = response.status_code
        metrics.NEUTRON_CALLS.labels(method, str(status)).inc()
        if status >= 500 or status in (408, 429):
            raise failures.server_error(response)
        # The SDK would take a redirect that leads nowhere for a success.
        if 300 <= status < 400:
            raise errors.NeutronRefused(f"Neutron refused the request with {status}.")
        return response

    def _misconfiguration(self, failure: Exception) -> failures.Misconfigured | None:
        auth = self.session.auth
        # Without a token, the request was never sent.
        if isinstance(auth, identity.BaseIdentityPlugin) and (
            auth.auth_ref is None or auth.auth_ref.will_expire_soon(auth.MIN_TOKEN_LIFE_SECONDS)
        ):
            return failures.login_failed(failure)
        if isinstance(failure, exceptions.EndpointNotFound):
            return failures.Misconfigured(
                "Neutron's address is not known.",
                "Register the network service in Keystone's catalog, for the region and interface "
                "in [neutron], or set [neutron] endpoint_override.",
            )
        if isinstance(failure, exceptions.SSLError):
            return failures.Misconfigured(
                "No TLS connection to Neutron could be made.",
                "Check the scheme of its address, and that [neutron] cafile names the authority "
                "that signed its certificate.",
            )
        return None

    def roles(self) -> list[str] | None:
        """Those of this service's token. None if it uses Neutron without one."""
        auth = self.session.auth
        if not isinstance(auth, identity.BaseIdentityPlugin):
            return None
        return [name.lower() for name in auth.get_access(self.session).role_names or ()]

    def close(self) -> None:
        self.session.session.close()


def _keep_connections(keystone_session: session.Session) -> None:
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
