"""The Neutron requests that we make, and what their answers mean."""

import functools
import threading
from collections.abc import Collection, Hashable, Iterator
from typing import Any, Literal
from urllib.parse import quote

import cachetools
from oslo_utils import uuidutils

from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.neutron import port as port_module
from ironic_vif.neutron.port import NeutronPort
from ironic_vif.neutron.session import Reply, Session

# With the field names, this many ids fit the 4,094-byte request line that gunicorn allows.
IDS_PER_REQUEST = 80
NETWORKS_KEPT = 4096
NETWORK_SECONDS = 60


class Superseded(Exception):
    """The port changed or vanished after it was read, so the write was refused."""


def unknown_vif(vif_id: str) -> errors.VifUnknown:
    return errors.VifUnknown(f"Neutron has no port with the id {vif_id}.")


class NeutronClient:
    def __init__(self) -> None:
        self._session = Session()
        self._networks = cachetools.TTLCache[Hashable, Any](NETWORKS_KEPT, NETWORK_SECONDS)
        self._networks_lock = threading.Lock()

    def warm_up(self) -> None:
        """Spare the first request the loading of openstacksdk."""
        self._session.load()

    def port(self, port_id: str) -> NeutronPort | None:
        if not uuidutils.is_uuid_like(port_id):
            return None
        reply = self._session.request(
            "GET", _path("ports", port_id), params={"fields": port_module.FIELDS}
        )
        # A proxy's 404 must not pass for Neutron's word that the port is gone.
        if _error_type(reply) == "PortNotFound":
            return None
        return NeutronPort.parse(_content(reply, "port"))

    def is_visible(self, token: str, port_id: str) -> bool:
        """Whether the holder of this token may see the port."""
        if not uuidutils.is_uuid_like(port_id):
            return False
        reply = self._session.request(
            "GET",
            _path("ports", port_id),
            params={"fields": "id"},
            headers={"X-Auth-Token": token},
            authenticated=False,
            allow_reauth=False,
        )
        return reply.status == 200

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
            reply = self._session.request("GET", "/ports", params=params)
            page = _content(reply, "ports")
            yield from map(NeutronPort.parse, page)
            links = reply.body.get("ports_links") or ()
            if not page or not any(link.get("rel") == "next" for link in links):
                return
            params["marker"] = page[-1]["id"]

    def mac_holder(self, network_id: str, mac: str) -> NeutronPort | None:
        return next(self.find_ports({"network_id": network_id, "mac_address": mac}), None)

    def update_port(self, port: NeutronPort, changes: Json, timeout: float) -> NeutronPort:
        reply = self._session.request(
            "PUT",
            _path("ports", port.id),
            json={"port": changes},
            headers={"If-Match": f"revision_number={port.revision}"},
            timeout=timeout,
        )
        if reply.status == 412 or _error_type(reply) == "PortNotFound":
            raise Superseded
        return NeutronPort.parse(_content(reply, "port"), from_write=True)

    def create_port(self, values: Json) -> NeutronPort:
        reply = self._session.request("POST", "/ports", json={"port": values})
        return NeutronPort.parse(_content(reply, "port"), from_write=True)

    def delete_port(self, port_id: str, timeout: float, revision: int | None = None) -> None:
        headers = {} if revision is None else {"If-Match": f"revision_number={revision}"}
        reply = self._session.request(
            "DELETE", _path("ports", port_id), headers=headers, timeout=timeout
        )
        if reply.status == 412:
            raise Superseded
        if _error_type(reply) != "PortNotFound":
            _check(reply)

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
        network = self._get("network", port.network_id)
        segments = network.get("segments") or [network]
        # On a routed network, a fixed IP pins the port to one segment.
        for subnet_id in port.subnet_ids if len(segments) > 1 else ():
            segment_id = self._get("subnet", subnet_id).get("segment_id")
            if segment_id and (pinned := self._get("segment", segment_id)["physical_network"]):
                return {pinned}
        return {name for segment in segments if (name := segment.get("provider:physical_network"))}

    def network_id(self, name_or_id: str) -> str:
        if uuidutils.is_uuid_like(name_or_id):
            return name_or_id
        if known := self._recall(name_or_id):
            return str(known)
        params = {"name": name_or_id, "fields": "id"}
        found = _content(self._session.request("GET", "/networks", params=params), "networks")
        if len(found) != 1:
            raise errors.Invalid(
                f"Neutron has {len(found)} networks named {name_or_id!r}, not one."
            )
        self._remember(name_or_id, found[0]["id"])
        return str(found[0]["id"])

    def forget_networks(self) -> None:
        with self._networks_lock:
            self._networks.clear()

    def _recall(self, key: Hashable) -> Any:
        with self._networks_lock:
            return self._networks.get(key)

    def _remember(self, key: Hashable, fact: object) -> None:
        with self._networks_lock:
            self._networks[key] = fact

    def _get(self, kind: str, ident: str) -> Json:
        return dict(_content(self._session.request("GET", _path(kind + "s", ident)), kind))


@functools.cache
def api_client(use: Literal["attach", "audit"]) -> NeutronClient:
    """For the API's own reads. Each use has its breaker, so a slow audit fails no attach."""
    return NeutronClient()


def _path(collection: str, ident: str) -> str:
    return f"/{collection}/{quote(ident, safe='')}"


def _error(reply: Reply) -> Json:
    error = reply.body.get("NeutronError")
    return error if isinstance(error, dict) else {}


def _error_type(reply: Reply) -> str | None:
    return _error(reply).get("type")


def _check(reply: Reply) -> None:
    if reply.status < 300:
        return
    if reply.status == 401:
        raise errors.NeutronUnavailable("Neutron does not accept this service's credentials.")
    if _error_type(reply) == "MacAddressInUse":
        raise errors.MacInUse("Another Neutron port on that network holds the MAC address.")
    detail = str(_error(reply).get("message", ""))[:500]
    raise errors.NeutronRefused(
        f"Neutron refused the request with {reply.status}. {detail}".strip()
    )


def _content(reply: Reply, key: str) -> Any:
    _check(reply)
    if key not in reply.body:
        raise errors.NeutronUnavailable("Neutron's answer could not be understood.")
    return reply.body[key]
