"""The ports and trunks that the client makes in Neutron, as its caller."""

import contextlib
import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from keystoneauth1 import exceptions as keystone_errors

from ironic_vif.client import parallel
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.client.selector import label
from ironic_vif.model.records import Json

# The network interfaces whose VIFs are Neutron ports.
INTERFACES = ("neutron", "flat")
DEVICE_OWNER = "baremetal:ironic-vif"
# In the description, as a subport can have no device_id and may lose its device_owner.
MARK = "Made by ironic-vif for "
# Even as descriptions, this many fit the 4,094-byte request line that gunicorn allows.
VALUES_PER_REQUEST = 45
# Some of Neutron's drivers never report a subport as ACTIVE.
SUBPORT_SECONDS = 20


class Network(NamedTuple):
    id: str
    name: str
    # The VLAN, if any, on each physical network. None if Neutron hides them from the caller.
    segments: dict[str, int | None] | None

    @property
    def vlan(self) -> int | None:
        """None unless all of its segments have the same one."""
        vlans = set((self.segments or {}).values())
        return vlans.pop() if len(vlans) == 1 else None


class Port(NamedTuple):
    id: str
    name: str
    network_id: str
    project_id: str
    status: str
    mac: str
    # The UUID of the node that this client made it for.
    made_for: str | None
    # Of one that this client made: whether it was made to be tagged.
    is_subport: bool
    trunk_id: str | None
    # The VLAN of each subport, by its id.
    subports: dict[str, int]


def _port(port: Any) -> Port:
    trunk, description = port.trunk_details or {}, port.description or ""
    return Port(
        port.id,
        port.name or port.id,
        port.network_id,
        port.project_id,
        port.status,
        port.mac_address,
        description.removeprefix(MARK) if description.startswith(MARK) else None,
        port.device_id != description.removeprefix(MARK),
        trunk.get("trunk_id"),
        {each["port_id"]: each["segmentation_id"] for each in trunk.get("sub_ports", ())},
    )


@contextlib.contextmanager
def _explained(action: str) -> Iterator[None]:
    # Imported late, as in `clouds`.
    from openstack import exceptions

    try:
        yield
    except exceptions.HttpException as error:
        status = Exit.UNAVAILABLE if error.status_code == 503 else Exit.FAILED
        raise Failure(f"Neutron did not {action}: {error.details}", status) from None
    except (keystone_errors.ConnectionError, keystone_errors.DiscoveryFailure) as error:
        raise Failure(f"Neutron cannot be reached. {error}", Exit.UNAVAILABLE) from None
    except (keystone_errors.ClientException, exceptions.SDKException) as error:
        raise Failure(f"Neutron did not {action}: {error}") from None


def _only(found: list[Any], noun: str, name: str) -> Any:
    if len(found) != 1:
        many = f"{len(found)} {noun}s named {name!r}. Give the id"
        raise Failure(f"Neutron has {many if found else f'no {noun} {name!r}'}.")
    return found[0]


def _subports(vlans: dict[str, int]) -> list[Json]:
    return [
        {"port_id": port, "segmentation_type": "vlan", "segmentation_id": vlan}
        for port, vlan in vlans.items()
    ]


class Neutron:
    def __init__(self, connection: Any) -> None:
        config = connection.config.config
        if config.get("auth_type") == "none" and not config.get("network_endpoint_override"):
            raise Failure(
                "This needs Neutron. Without Keystone, give its URL in "
                "OS_NETWORK_ENDPOINT_OVERRIDE, or in clouds.yaml as network_endpoint_override."
            )
        with _explained("answer"):
            self._proxy: Any = connection.network

    def network(self, name_or_id: str, project: str | None) -> Network:
        """Of several with one name, the project's own."""
        with _explained("list its networks"):
            found = list(self._proxy.networks(name=name_or_id)) or list(
                self._proxy.networks(id=name_or_id)
            )
        own = [each for each in found if each.project_id == project]
        network = _only(own or found, "network", name_or_id).to_dict(original_names=True)
        segments = {
            each["provider:physical_network"]: each["provider:segmentation_id"]
            for each in network["segments"] or [network]
            if each["provider:physical_network"]
        }
        visible = network["segments"] or network["provider:network_type"]
        return Network(
            network["id"], network["name"] or network["id"], segments if visible else None
        )

    def port_named(self, name: str) -> str:
        return str(_only(self._listed("ports", "name", [name]), "port", name).id)

    def ports(self, ids: Collection[str]) -> dict[str, Port]:
        return self._ports("id", list(ids))

    def ports_made_for(self, node_uuids: Sequence[str]) -> dict[str, Port]:
        return self._ports("description", [MARK + uuid for uuid in node_uuids])

    def _ports(self, key: str, values: Sequence[str]) -> dict[str, Port]:
        return {port.id: _port(port) for port in self._listed("ports", key, values)}

    def own_trunks(self, parent_ids: Sequence[str]) -> set[str]:
        """The ids of the trunks on these ports that this client made."""
        trunks = self._listed("trunks", "port_id", parent_ids)
        return {trunk.id for trunk in trunks if (trunk.description or "").startswith(MARK)}

    def _listed(self, kind: str, key: str, values: Sequence[str]) -> list[Any]:
        pieces = parallel.pieces(values, VALUES_PER_REQUEST)
        with _explained(f"list its {kind}"):
            return [each for part in pieces for each in getattr(self._proxy, kind)(**{key: part})]

    def create_port(
        self,
        node: Json,
        project: str | None,
        network: Network,
        mac: str | None,
        *,
        tagged: bool,
        addresses: list[str] | None = None,
    ) -> str:
        from openstack import exceptions

        values: Json = {
            "network_id": network.id,
            "name": f"{label(node)}-{network.name}"[:255],
            "description": MARK + node["uuid"],
            "device_owner": DEVICE_OWNER,
            "binding_vnic_type": "baremetal",
            **({} if tagged else {"device_id": node["uuid"]}),
            **({"project_id": project} if project else {}),
        }
        if addresses is not None:
            values["fixed_ips"] = [{"ip_address": each} for each in addresses]
        with _explained(f"create a port on {network.name}"):
            # Only a network's owner may choose the address, and another port may hold it.
            with contextlib.suppress(exceptions.ForbiddenException, exceptions.ConflictException):
                if mac:
                    return str(self._proxy.create_port(**values, mac_address=mac).id)
            return str(self._proxy.create_port(**values).id)

    def delete_port(self, port_id: str) -> None:
        with _explained(f"delete port {port_id}"):
            self._proxy.delete_port(port_id)

    def create_trunk(
        self, node: Json, project: str | None, parent_id: str, vlans: dict[str, int]
    ) -> str:
        with _explained("create a trunk"):
            trunk = self._proxy.create_trunk(
                name=label(node),
                description=MARK + node["uuid"],
                port_id=parent_id,
                sub_ports=_subports(vlans),
                **({"project_id": project} if project else {}),
            )
        return str(trunk.id)

    def delete_trunk(self, trunk_id: str) -> None:
        with _explained(f"delete trunk {trunk_id}"):
            self._proxy.delete_trunk(trunk_id)

    def add_subports(self, trunk_id: str, vlans: dict[str, int]) -> None:
        with _explained(f"add to trunk {trunk_id}"):
            self._proxy.add_trunk_subports(trunk_id, _subports(vlans))

    def await_subports(self, port_ids: Collection[str], seconds: float) -> list[str]:
        """The service waits for the subports at a bind, but not for one that joins later.

        Returns a remark if that is left unknown.
        """
        give_up = time.monotonic() + min(SUBPORT_SECONDS, seconds)
        while late := [port for port in self.ports(port_ids).values() if port.status != "ACTIVE"]:
            if late[0].status == "ERROR":
                raise Failure(f"Subport {late[0].name} has the status ERROR.")
            if time.monotonic() >= give_up:
                return [
                    f"Neutron has not reported subport {late[0].name} as ACTIVE, so it is not "
                    "known whether the switch carries it."
                ]
            time.sleep(0.5)
        return []

    def remove_subports(self, trunk_id: str, port_ids: Collection[str]) -> None:
        with _explained(f"remove from trunk {trunk_id}"):
            self._proxy.delete_trunk_subports(trunk_id, [{"port_id": each} for each in port_ids])
