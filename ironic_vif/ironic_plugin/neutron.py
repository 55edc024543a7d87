"""Reads of Neutron, through Ironic's own client."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from ironic.common import exception, neutron
from keystoneauth1 import exceptions as keystone_errors
from openstack import exceptions

from ironic_vif.ironic_plugin.client import Unavailable

_OUTAGES = (exceptions.SDKException, keystone_errors.ClientException, exception.KeystoneFailure)


@contextlib.contextmanager
def _client(task: Any, reads: str, *, as_caller: bool = False) -> Iterator[Any]:
    try:
        with neutron.get_client(context=task.context, auth_from_config=not as_caller) as client:
            yield client
    except _OUTAGES as error:
        raise Unavailable(f"Ironic could not read {reads}: {error}") from None


def port(task: Any, vif_id: str, *, as_caller: bool = False) -> Any:
    """None if there is no such port, or none that the caller may see."""
    with _client(task, f"Neutron port {vif_id}", as_caller=as_caller) as client:
        try:
            return client.get_port(vif_id)
        except exceptions.NotFoundException:
            return None


def wait_for_agents(task: Any, ports: Iterable[Any]) -> None:
    """A smart NIC runs its own Neutron agent, which comes up some time after the node's power."""
    for host in {each.local_link_connection["hostname"] for each in ports if each.is_smartnic}:
        with _client(task, f"the Neutron agent on {host}") as client:
            neutron.wait_for_host_agent(client, host)


def names_node(task: Any, vif_id: str) -> bool:
    found = port(task, vif_id)
    smart_nics = (nic.local_link_connection for nic in task.ports if nic.is_smartnic)
    hosts = {task.node.uuid, *(link.get("hostname") for link in smart_nics)}
    return bool(found and found.binding_host_id and found.binding_host_id in hosts)


def is_wired(task: Any, vif_id: str) -> bool:
    found = port(task, vif_id)
    return bool(found and (found.binding_profile or {}).get("local_link_information"))
