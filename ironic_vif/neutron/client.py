"""The Neutron requests that we make, and what their answers mean.

Requests and answers are plain JSON, sent through the SDK's proxy. Its resources take no timeout
for one call, and each takes a millisecond to fill, while the sweep and the audit read thousands.
"""

import functools
from collections.abc import Collection
from typing import Any, Literal
from urllib.parse import quote

from oslo_utils import uuidutils

from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.neutron.failures import NOT_NEUTRON, PortGone, is_neutrons, translated
from ironic_vif.neutron.networks import Networks
from ironic_vif.neutron.notifier import NotifierWatch
from ironic_vif.neutron.port import FIELDS, NeutronPort
from ironic_vif.neutron.session import Session
from ironic_vif.neutron.slow_writes import SlowWrites

# As many as Session.find sends at once.
IDS_PER_REQUEST = 80


def unknown_vif(vif_id: str) -> errors.VifUnknown:
    return errors.VifUnknown(f"Neutron has no port with the id {vif_id}.")


class NeutronClient:
    def __init__(self) -> None:
        self._session = Session()
        self.networks = Networks(self._session)
        self.slow_writes = SlowWrites()
        self.notifier = NotifierWatch()

    def close(self) -> None:
        self._session.close()

    def extensions(self) -> set[str]:
        with translated():
            body = self._session.call("GET", "/extensions")
            return {each["alias"] for each in body["extensions"]}

    def roles(self) -> list[str] | None:
        with translated():
            return self._session.roles()

    def has_security_group(self, group_id: str) -> bool:
        try:
            self._session.call("GET", f"/security-groups/{quote(group_id, safe='')}")
        except errors.NeutronRefused:
            return False
        return True

    def port(self, port_id: str) -> NeutronPort | None:
        if not uuidutils.is_uuid_like(port_id):
            return None
        try:
            return self._one_port("GET", f"/ports/{port_id}", params={"fields": FIELDS})
        except PortGone:
            return None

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
        return {port.id: port for port in self.find_ports({"id": list(port_ids)})}

    def find_ports(self, filters: Json) -> list[NeutronPort]:
        with translated():
            return list(map(NeutronPort.parse, self._session.find("ports", filters, FIELDS)))

    def mac_holder(self, network_id: str, mac: str) -> NeutronPort | None:
        return next(iter(self.find_ports({"network_id": network_id, "mac_address": mac})), None)

    def update_port(self, port: NeutronPort, changes: Json, timeout: float) -> NeutronPort:
        assert port.revision is not None, "Only a read gives the revision for If-Match."
        condition = {"If-Match": f"revision_number={port.revision}"}
        return self._one_port(
            "PUT", f"/ports/{port.id}", json={"port": changes}, headers=condition, timeout=timeout
        )

    def create_port(self, values: Json) -> NeutronPort:
        return self._one_port("POST", "/ports", json={"port": values})

    def delete_port(self, port_id: str, timeout: float) -> bool:
        """False if it was gone already."""
        try:
            self._session.call("DELETE", f"/ports/{port_id}", timeout=timeout)
        except PortGone:
            return False
        return True

    def trunk_parent_of(self, port: NeutronPort) -> str | None:
        """The parent's id, if this port is a subport. Some drivers put no mark on the subport."""
        with translated():
            for trunk in self._session.find_optional("trunks", {"project_id": port.project_id}):
                if any(each["port_id"] == port.id for each in trunk["sub_ports"]):
                    return str(trunk["port_id"])
        return None

    def _one_port(self, method: str, path: str, **options: Any) -> NeutronPort:
        with translated():
            body = self._session.call(method, path, **options)
            return NeutronPort.parse(body["port"], from_write=method != "GET")


@functools.cache
def api_client(use: Literal["attach", "audit", "config"]) -> NeutronClient:
    """For the API's own reads. Each use has its breaker, so a slow audit fails no attach."""
    return NeutronClient()
