"""Reads of Neutron ports, through Ironic's own client."""

from typing import Any

from ironic.common import exception, neutron
from keystoneauth1 import exceptions as keystone_errors
from openstack import exceptions

from ironic_vif.ironic_plugin.client import Unavailable

_OUTAGES = (exceptions.SDKException, keystone_errors.ClientException, exception.KeystoneFailure)


def port(task: Any, vif_id: str, *, as_caller: bool = False) -> Any:
    """None if there is no such port, or none that the caller may see."""
    try:
        with neutron.get_client(context=task.context, auth_from_config=not as_caller) as client:
            return client.get_port(vif_id)
    except exceptions.NotFoundException:
        return None
    except _OUTAGES as error:
        raise Unavailable(f"Ironic could not read Neutron port {vif_id}: {error}") from None


def names_node(task: Any, vif_id: str) -> bool:
    found = port(task, vif_id)
    smart_nics = (nic.local_link_connection for nic in task.ports if nic.is_smartnic)
    hosts = {task.node.uuid, *(link.get("hostname") for link in smart_nics)}
    return bool(found and found.binding_host_id and found.binding_host_id in hosts)


def is_wired(task: Any, vif_id: str) -> bool:
    found = port(task, vif_id)
    return bool(found and (found.binding_profile or {}).get("local_link_information"))
