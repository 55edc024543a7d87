"""Version 1 of the API: a module for each resource."""

from ironic_vif.api.controllers.v1.attention import AttentionController
from ironic_vif.api.controllers.v1.audit import AuditController
from ironic_vif.api.controllers.v1.cables import CablesController
from ironic_vif.api.controllers.v1.chassis import ChassisCollectionController
from ironic_vif.api.controllers.v1.conductors import ConductorsController
from ironic_vif.api.controllers.v1.doctor import DoctorController
from ironic_vif.api.controllers.v1.events import EventsController
from ironic_vif.api.controllers.v1.fleet import FleetController
from ironic_vif.api.controllers.v1.history import HistoryController
from ironic_vif.api.controllers.v1.inventory import InventoryController
from ironic_vif.api.controllers.v1.nodes import NodesController
from ironic_vif.api.controllers.v1.portgroups import PortgroupsController
from ironic_vif.api.controllers.v1.ports import PortsController
from ironic_vif.api.controllers.v1.shards import ShardsController
from ironic_vif.api.controllers.v1.switches import SwitchesController
from ironic_vif.api.controllers.v1.usage import UsageController
from ironic_vif.api.controllers.v1.vifs import VifsController
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import PUBLIC, expose
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.views import discovery
from ironic_vif.model.records import Json


class V1Controller(Controller):
    def __init__(self) -> None:
        super().__init__()
        self.nodes = NodesController()
        self.vifs = VifsController()
        self.events = EventsController()
        self.history = HistoryController()
        self.usage = UsageController()
        self.attention = AttentionController()
        self.audit = AuditController()
        self.fleet = FleetController()
        self.switches = SwitchesController()
        self.inventory = InventoryController()
        self.ports = PortsController()
        self.portgroups = PortgroupsController()
        self.cables = CablesController()
        self.chassis = ChassisCollectionController()
        self.conductors = ConductorsController()
        self.doctor = DoctorController()
        self.shards = ShardsController()

    @expose(discovery.V1, rule=PUBLIC)
    def get(self, context: RequestContext) -> Json:
        """List the microversions and the collections of version 1."""
        return discovery.v1(context)
