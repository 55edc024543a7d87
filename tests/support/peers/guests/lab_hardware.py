"""Hardware for Ironic that boots nothing, but calls the network as the agent's deploy does."""

from ironic.common import neutron, states
from ironic.drivers import base, generic
from ironic.drivers.modules import fake

from ironic_vif.ironic_plugin import hardware


class Deploy(fake.FakeDeploy):
    @base.deploy_step(priority=100)
    def deploy(self, task):
        network = task.driver.network
        network.unconfigure_tenant_networks(task)
        network.add_provisioning_network(task)
        # A boot from virtual media puts this in the ramdisk.
        task.node.set_driver_internal_info("network_data", network.get_node_network_data(task))
        with neutron.get_client(context=task.context) as client:
            ids = (port.internal_info.get("provisioning_vif_port_id") for port in task.ports)
            ports = [client.get_port(each).to_dict(original_names=True) for each in ids if each]
        task.node.set_driver_internal_info("service_ports", ports)
        task.node.save()
        network.remove_provisioning_network(task)
        network.configure_tenant_networks(task)

    def tear_down(self, task):
        task.driver.network.unconfigure_tenant_networks(task)
        task.driver.network.remove_provisioning_network(task)
        return states.DELETED


class VirtualMedia(fake.FakeBoot):
    capabilities = ()


class Rescue(fake.FakeRescue):
    def validate(self, task):
        task.driver.network.validate_rescue(task)


class Inspect(fake.FakeInspect):
    def validate(self, task):
        task.driver.network.validate_inspection(task)


class _Bootless:
    supported_rescue_interfaces = property(lambda self: [Rescue])
    supported_inspect_interfaces = property(lambda self: [Inspect])
    supported_boot_interfaces = property(lambda self: [fake.FakeBoot, VirtualMedia])
    supported_deploy_interfaces = property(lambda self: [Deploy])


class Stock(_Bootless, generic.ManualManagementHardware):
    pass


class WithPlugin(_Bootless, hardware.ManualManagement):
    pass
