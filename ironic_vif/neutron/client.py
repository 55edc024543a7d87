"""The Neutron requests that we make, and what their answers mean.

Ports are read as plain JSON, from the reply to a write too: filling an SDK resource takes a
millisecond, and events, the sweep and the audit read thousands. Writes, and all other reads, use
the SDK's resources.
"""

import contextlib
import functools
import time
from collections.abc import Collection, Iterator
from typing import Literal
from urllib.parse import quote, urlencode

from openstack import exceptions
from openstack.network.v2.port import Port
from oslo_utils import uuidutils

from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.neutron import port as port_module
from ironic_vif.neutron.failures import NOT_NEUTRON, PortGone, is_neutrons, translated, understood
from ironic_vif.neutron.networks import Networks
from ironic_vif.neutron.notifier import NotifierWatch
from ironic_vif.neutron.port import NeutronPort
from ironic_vif.neutron.session import Exchange, Session, request_timeout, waiting_at_most
from ironic_vif.neutron.slow_writes import SlowWrites

# With the field names, this many ids fit the 4,094-byte request line that gunicorn allows.
IDS_PER_REQUEST = 80
# For how long a Neutron that has no trunks is not asked for them again.
NO_TRUNKS_SECONDS = 60

_FIELDS_QUERY = urlencode({"fields": port_module.FIELDS}, doseq=True)
# The fields that we change, each with its name in the SDK.
_SDK_NAMES = {
    "binding:host_id": "binding_host_id",
    "binding:profile": "binding_profile",
    "binding:vnic_type": "binding_vnic_type",
    "extra_dhcp_opts": "extra_dhcp_opts",
    "fixed_ips": "fixed_ips",
    "mac_address": "mac_address",
}


def unknown_vif(vif_id: str) -> errors.VifUnknown:
    return errors.VifUnknown(f"Neutron has no port with the id {vif_id}.")


class NeutronClient:
    def __init__(self) -> None:
        self._session = Session()
        self.networks = Networks(self._session)
        self.slow_writes = SlowWrites()
        self.notifier = NotifierWatch()
        self._no_trunks_until = 0.0

    def close(self) -> None:
        self._session.close()

    def extensions(self) -> set[str]:
        body = self._read("/extensions", {})
        with translated():
            return {each["alias"] for each in body["extensions"]}

    def roles(self) -> list[str] | None:
        with translated():
            return self._session.roles()

    def has_security_group(self, group_id: str) -> bool:
        try:
            self._read(f"/security-groups/{quote(group_id, safe='')}", {"fields": "id"})
        except errors.NeutronRefused:
            return False
        return True

    def port(self, port_id: str) -> NeutronPort | None:
        if not uuidutils.is_uuid_like(port_id):
            return None
        try:
            body = self._read(f"/ports/{port_id}", _FIELDS_QUERY)
        except PortGone:
            return None
        return NeutronPort.parse(understood(body.get("port")))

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
        if response.status_code == 404 and not is_neutrons(response):
            raise errors.NeutronRefused(f"Neutron refused the request with 404. {NOT_NEUTRON}")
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
            page = understood(body.get("ports"))
            yield from map(NeutronPort.parse, page)
            links = body.get("ports_links") or ()
            if not page or not any(link.get("rel") == "next" for link in links):
                return
            params["marker"] = page[-1]["id"]

    def mac_holder(self, network_id: str, mac: str) -> NeutronPort | None:
        return next(self.find_ports({"network_id": network_id, "mac_address": mac}), None)

    def update_port(self, port: NeutronPort, changes: Json, timeout: float) -> NeutronPort:
        assert port.revision is not None, "Only a read gives the revision for If-Match."
        # The proxy's update_port sends the same request, but costs half as much again.
        resource = Port()
        resource.id, resource.if_match = port.id, f"revision_number={port.revision}"
        for field, value in changes.items():
            setattr(resource, _SDK_NAMES[field], value)
        with translated(), waiting_at_most(timeout) as exchange:
            # The SDK deprecates has_body, but the release that clouds pin has nothing in its place.
            resource.commit(self._session, has_body=False)
            return _written(exchange)

    def create_port(self, values: Json) -> NeutronPort:
        with translated(), waiting_at_most(request_timeout()) as exchange:
            self._session.create_port(**values)
            return _written(exchange)

    def delete_port(self, port_id: str, timeout: float) -> bool:
        """False if it was gone already."""
        # ignore_missing would take any 404 for a success.
        with contextlib.suppress(PortGone), translated(), waiting_at_most(timeout):
            self._session.delete_port(port_id, ignore_missing=False)
            return True
        return False

    def trunk_parent_of(self, port: NeutronPort) -> str | None:
        """The parent's id, if this port is a subport. Some drivers put no mark on the subport."""
        if time.monotonic() < self._no_trunks_until:
            return None
        with translated():
            try:
                trunks = list(self._session.trunks(project_id=port.project_id))
            except (exceptions.NotFoundException, exceptions.ForbiddenException):
                self._no_trunks_until = time.monotonic() + NO_TRUNKS_SECONDS
                return None
            for trunk in trunks:
                if any(each["port_id"] == port.id for each in trunk.sub_ports or ()):
                    return str(trunk.port_id)
        return None

    def _read(self, path: str, params: Json | str) -> Json:
        with translated():
            response = self._session.get(path, params=params)
            exceptions.raise_from_response(response)
            return dict(response.json())


@functools.cache
def api_client(use: Literal["attach", "audit", "config"]) -> NeutronClient:
    """For the API's own reads. Each use has its breaker, so a slow audit fails no attach."""
    return NeutronClient()


def _written(exchange: Exchange) -> NeutronPort:
    return NeutronPort.parse(understood(exchange.reply).json()["port"], from_write=True)
