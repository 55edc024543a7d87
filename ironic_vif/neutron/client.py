"""The Neutron requests that we make, and what their answers mean.

Ports are read as plain JSON: an SDK resource takes a millisecond to build, and events, the
sweep and the audit read thousands. Everything else uses the SDK's resources.
"""

import contextlib
import functools
import threading
from collections.abc import Collection, Hashable, Iterator
from typing import Any, Literal, TypeVar
from urllib.parse import urlencode

import cachetools
from keystoneauth1.exceptions import ClientException
from openstack import exceptions
from openstack.network.v2.port import Port
from oslo_log import log
from oslo_utils import uuidutils

from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.neutron import port as port_module
from ironic_vif.neutron.port import NeutronPort
from ironic_vif.neutron.session import Session, waiting_at_most

LOG = log.getLogger(__name__)
T = TypeVar("T")

# With the field names, this many ids fit the 4,094-byte request line that gunicorn allows.
IDS_PER_REQUEST = 80
NETWORKS_KEPT = 4096
NETWORK_SECONDS = 60
# Every attach and detach reads a port, so this is encoded once.
_FIELDS_QUERY = urlencode({"fields": port_module.FIELDS}, doseq=True, safe=":")


class Superseded(Exception):
    """The port changed or vanished after it was read, so the write was refused."""


class _PortGone(Superseded):
    pass


def unknown_vif(vif_id: str) -> errors.VifUnknown:
    return errors.VifUnknown(f"Neutron has no port with the id {vif_id}.")


class NeutronClient:
    def __init__(self) -> None:
        self._session = Session()
        self._networks = cachetools.TTLCache[Hashable, Any](NETWORKS_KEPT, NETWORK_SECONDS)
        self._networks_lock = threading.Lock()

    def port(self, port_id: str) -> NeutronPort | None:
        if not uuidutils.is_uuid_like(port_id):
            return None
        try:
            body = self._read(f"/ports/{port_id}", _FIELDS_QUERY)
        except _PortGone:
            return None
        return NeutronPort.parse(_understood(body.get("port")))

    def is_visible(self, token: str, port_id: str) -> bool:
        """Whether the holder of this token may see the port."""
        if not uuidutils.is_uuid_like(port_id):
            return False
        response = self._session.get(
            f"/ports/{port_id}",
            params={"fields": "id"},
            headers={"X-Auth-Token": token},
            authenticated=False,
            allow_reauth=False,
        )
        return response.status_code == 200

    def ports(self, port_ids: Collection[str]) -> dict[str, NeutronPort]:
        """Read many ports in few requests. Only port() can confirm that a missing one is gone."""
        ids = list(port_ids)
        return {
            port.id: port
            for start in range(0, len(ids), IDS_PER_REQUEST)
            for port in self.find_ports({"id": ids[start : start + IDS_PER_REQUEST]})
        }

    def find_ports(self, filters: Json) -> Iterator[NeutronPort]:
        params = {**filters, "fields": port_module.FIELDS}
        while True:
            body = self._read("/ports", params)
            page = _understood(body.get("ports"))
            yield from map(NeutronPort.parse, page)
            links = body.get("ports_links") or ()
            if not page or not any(link.get("rel") == "next" for link in links):
                return
            params["marker"] = page[-1]["id"]

    def mac_holder(self, network_id: str, mac: str) -> NeutronPort | None:
        return next(self.find_ports({"network_id": network_id, "mac_address": mac}), None)

    def update_port(self, port: NeutronPort, changes: Json, timeout: float) -> NeutronPort:
        assert port.revision is not None, "Without a revision, the SDK would set no condition."
        # Given a Port in place of an id, the SDK leaves out what looks unchanged.
        with _translated(), waiting_at_most(timeout):
            return _written(
                self._session.update_port(port.id, if_revision=port.revision, **changes)
            )

    def create_port(self, values: Json) -> NeutronPort:
        with _translated():
            return _written(self._session.create_port(**values))

    def delete_port(self, port_id: str, timeout: float, revision: int | None = None) -> None:
        # ignore_missing would take any 404 for a success.
        with contextlib.suppress(_PortGone), _translated(), waiting_at_most(timeout):
            self._session.delete_port(port_id, ignore_missing=False, if_revision=revision)

    def physical_networks(self, port: NeutronPort, cabled: set[str | None]) -> set[str]:
        """Where the port can be bound. An empty set means anywhere.

        A recent answer serves only if it has the one network that every NIC is `cabled` to. Being
        out of date, it then cannot refuse an attach or favour a wrong NIC.
        """
        key = (port.network_id, *port.subnet_ids)
        known: set[str] | None = self._recall(key)
        if known is None or len(cabled) > 1 or not cabled <= known:
            known = self._read_physical_networks(port)
            self._remember(key, known)
        return known

    def _read_physical_networks(self, port: NeutronPort) -> set[str]:
        with _translated():
            network = self._session.get_network(port.network_id)
            _understood(network.status)
            names = [each.get("provider:physical_network") for each in network.segments or ()]
            # On a routed network, a fixed IP pins the port to one segment.
            for subnet_id in port.subnet_ids if len(names) > 1 else ():
                if pinned := self._physical_network_of(subnet_id):
                    return {pinned}
            return set(filter(None, names or [network.provider_physical_network]))

    def _physical_network_of(self, subnet_id: str) -> str | None:
        subnet = self._session.get_subnet(subnet_id)
        _understood(subnet.network_id)
        if not subnet.segment_id:
            return None
        segment = self._session.get_segment(subnet.segment_id)
        _understood(segment.network_id)
        name: str | None = segment.physical_network
        return name

    def network_id(self, name_or_id: str) -> str:
        if uuidutils.is_uuid_like(name_or_id):
            return name_or_id
        if known := self._recall(name_or_id):
            return str(known)
        with _translated():
            found = list(self._session.networks(name=name_or_id, fields="id"))
        if len(found) != 1:
            raise errors.Invalid(
                f"Neutron has {len(found)} networks named {name_or_id!r}, not one."
            )
        self._remember(name_or_id, found[0].id)
        return str(found[0].id)

    def forget_networks(self) -> None:
        with self._networks_lock:
            self._networks.clear()

    def _recall(self, key: Hashable) -> Any:
        with self._networks_lock:
            return self._networks.get(key)

    def _remember(self, key: Hashable, fact: object) -> None:
        with self._networks_lock:
            self._networks[key] = fact

    def _read(self, path: str, params: Json | str) -> Json:
        with _translated():
            response = self._session.get(path, params=params)
            exceptions.raise_from_response(response)
            return dict(response.json())


@functools.cache
def api_client(use: Literal["attach", "audit"]) -> NeutronClient:
    """For the API's own reads. Each use has its breaker, so a slow audit fails no attach."""
    return NeutronClient()


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    """Turn what the SDK raises into a refusal, or into an outcome that is unknown."""
    try:
        yield
    except exceptions.HttpException as failure:
        raise _refusal(failure) from None
    except (ClientException, exceptions.SDKException) as failure:
        # Building a resource may fetch a token, before the request or after it.
        LOG.warning("A call to Neutron failed: %s", failure)
        raise errors.NeutronUnavailable("Neutron could not be reached.") from None
    except (AttributeError, LookupError, TypeError, ValueError) as failure:
        # The SDK does not check the shape of an answer.
        LOG.warning("Neutron's answer could not be understood: %r", failure)
        raise _not_understood() from None


def _refusal(failure: exceptions.HttpException) -> Exception:
    kind = _error_type(failure)
    # A proxy's 404 must not pass for Neutron's word that the port is gone.
    if kind == "PortNotFound":
        return _PortGone()
    if failure.status_code == 412 and failure.method in ("PUT", "DELETE"):
        return Superseded()
    if failure.status_code == 401:
        return errors.NeutronUnavailable("Neutron does not accept this service's credentials.")
    if kind == "MacAddressInUse":
        return errors.MacInUse("Another Neutron port on that network holds the MAC address.")
    detail = str(failure.details)[:500] if kind else ""
    return errors.NeutronRefused(
        f"Neutron refused the request with {failure.status_code}. {detail}".strip()
    )


def _error_type(failure: exceptions.HttpException) -> str | None:
    """The SDK keeps only the message of Neutron's error."""
    with contextlib.suppress(LookupError, TypeError, ValueError):
        if failure.response is not None:
            return str(failure.response.json()["NeutronError"]["type"])
    return None


def _written(port: Port) -> NeutronPort:
    _understood(port.status)
    fields = {name: getattr(port, name.replace(":", "_")) for name in port_module.FIELDS}
    return NeutronPort.parse(fields, from_write=True)


def _understood(value: T | None) -> T:
    """Given an answer that is not Neutron's, the SDK returns a resource with empty fields."""
    if value is None:
        raise _not_understood()
    return value


def _not_understood() -> errors.NeutronUnavailable:
    return errors.NeutronUnavailable("Neutron's answer could not be understood.")
