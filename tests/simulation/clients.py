"""What the service's users ask of it. Each request waits for its answer as the API does."""

import itertools
import random

from ironic_vif.api.waiting.outcomes import Outcomes
from ironic_vif.conf import CONF
from ironic_vif.model import declared, errors
from ironic_vif.model.records import Caller
from ironic_vif.rpc.messages import Context

TARGETS = ["tenant", "tenant", "tenant", "provisioning", "cleaning", "none"]
BUSY_TRIES = 5


class Clients:
    """An operation takes the number of a node, and one that picks the rest."""

    OPERATIONS = (
        ("attach", 16),
        ("detach", 10),
        ("move", 8),
        ("declare", 6),
        ("ask_again", 3),
        ("recable", 5),
        ("move_a_bonds_cable", 3),
        ("change_bond_mode", 1),
        ("join_or_leave_bond", 2),
        ("toggle_pxe", 2),
        ("change_mac", 1),
        ("add_or_delete_port", 2),
    )

    def __init__(self, site):
        self._site, self._clock = site, site.clock
        self._outcomes = Outcomes(site.store, site.waiters)
        self._numbers = itertools.count()
        # One operator changes a node's inventory, so no two NICs get the same cable.
        self._being_changed = set()
        self.in_flight = 0

    def attach(self, node, vif):
        node, vif = self._site.node(node), self._site.backend.vif(vif)
        self.start(self._attach, node.node.uuid, vif)

    def detach(self, node, vif):
        """Of one of the node's VIFs, if it has any."""
        node = self._site.node(node)
        held = [each.vif_id for each in node.attachments if not each.temporary]
        vif_id = held[vif % len(held)] if held else self._site.backend.vif(vif)["id"]
        self.detach_vif(node.node.uuid, vif_id)

    def detach_vif(self, node_uuid, vif_id):
        self.start(self._change, "vif_detach", node_uuid, {"vif_id": vif_id})

    def move(self, node, target):
        self.set_target(self._site.node(node), TARGETS[target % len(TARGETS)])

    def declare(self, node, choice):
        """Keep some of the node's VIFs and add others, perhaps with a target."""
        node, backend = self._site.node(node), self._site.backend
        chance = random.Random(choice)
        held = [each.vif for each in declared.staying(node.attachments) if chance.random() < 0.5]
        new = [backend.vif(chance.randrange(1000)) for _ in range(chance.randrange(3))]
        settings = {"vifs": list({vif["id"]: vif for vif in held + new}.values())}
        if chance.random() < 0.5:
            settings["target"] = chance.choice(TARGETS)
        self.start(self._declare, node.node.uuid, settings)

    def _declare(self, node_uuid, settings):
        asked = self._site.checker.asked
        asked[node_uuid, "declare", None] += 1
        self._change("network_set", node_uuid, {"settings": settings, "dry_run": False})
        asked[node_uuid, "declare", None] -= 1

    def ask_again(self, node, _):
        node = self._site.node(node)
        self.set_target(node, node.node.network_target)

    def set_target(self, node, target):
        arguments = {"settings": {"target": target}, "dry_run": False}
        self.start(self._change, "network_set", node.node.uuid, arguments)

    def recable(self, node, choice):
        """To a free switch port, which another of the node's NICs may just have left."""
        node = self._site.node(node)
        free = self._site.free_cables(node)
        cable = free[choice // len(node.ports) % len(free)]
        self._update_port(node, choice, lambda port: {"local_link_connection": cable})

    def move_a_bonds_cable(self, node, choice):
        """To a free port of the same switch, so that the bond can change in place."""
        node = self._site.node(node)
        moves = [
            (place, cable)
            for place, port in enumerate(node.ports)
            for cable in self._site.free_cables(node)
            if port.portgroup_uuid and cable["switch_id"] == port.local_link_connection["switch_id"]
        ]
        if moves:
            place, cable = moves[choice % len(moves)]
            self._update_port(node, place, lambda port: {"local_link_connection": cable})

    def change_bond_mode(self, node, _):
        node = self._site.node(node)
        [bond] = node.portgroups
        modes = self._site.backend.BOND_MODES
        changes = {"mode": next(mode for mode in modes if mode != bond.mode)}
        self._edit(
            node, "nic_update", kind="portgroup", uuid=bond.uuid, changes=changes, expected={}
        )

    def join_or_leave_bond(self, node, choice):
        node = self._site.node(node)
        bond = node.portgroups[0].uuid
        self._update_port(
            node, choice, lambda port: {"portgroup_uuid": None if port.portgroup_uuid else bond}
        )

    def toggle_pxe(self, node, choice):
        node = self._site.node(node)
        self._update_port(node, choice, lambda port: {"pxe_enabled": not port.pxe_enabled})

    def change_mac(self, node, choice):
        node = self._site.node(node)
        self._update_port(node, choice, lambda port: {"address": self._site.new_mac()})

    def add_or_delete_port(self, node, choice):
        node = self._site.node(node)
        if len(node.ports) < self._site.PORTS:
            self._edit(node, "nic_create", kind="port", values=self._site.new_port(node))
        else:
            self._edit(
                node, "nic_delete", kind="port", uuid=node.ports[choice % len(node.ports)].uuid
            )

    def _update_port(self, node, choice, changes):
        port = node.ports[choice % len(node.ports)]
        self._edit(
            node, "nic_update", kind="port", uuid=port.uuid, changes=changes(port), expected={}
        )

    def _edit(self, node, method, **arguments):
        def edit(uuid):
            self._change(method, uuid, arguments, wait=False)
            self._being_changed.remove(uuid)

        if node.node.uuid not in self._being_changed:
            self._being_changed.add(node.node.uuid)
            self.start(edit, node.node.uuid)

    def start(self, request, *arguments):
        def run():
            request(*arguments)
            self.in_flight -= 1

        self.in_flight += 1
        self._clock.spawn(self._clock.outside, run)

    def _attach(self, node_uuid, vif):
        caller = self._caller()
        error = self._change("vif_attach", node_uuid, {"vif": vif}, caller, attaches=vif["id"])
        self._site.checker.attach_answered(caller.request_id, error)

    def _caller(self):
        return Caller(f"req-{next(self._numbers)}", "client")

    def context(self, caller=None):
        return Context(caller or self._caller(), self._clock.now + CONF.rpc_call_timeout)

    def _change(self, method, node_uuid, arguments, caller=None, attaches=None, wait=True):
        """Return the error that the API would answer with, or None."""
        asked, request = self._site.checker.asked, (node_uuid, method, arguments.get("vif_id"))
        asked[request] += 1
        try:
            for _ in range(BUSY_TRIES):
                context = self.context(caller)
                reply = self._site.cluster.call(method, context, node_uuid, *arguments.values())
                if reply is None and not attaches:
                    raise errors.OutcomeUnknown("No conductor answered.")
                reply = reply or self._outcomes.find_lost_attach(context, attaches)
                if not isinstance(reply.error, errors.NodeBusy):
                    break
                self._clock.sleep(1)
            reply.unwrap()
            for pending in reply.pending if wait else ():
                self._outcomes.wait(node_uuid, pending)
        except errors.Error as error:
            self._site.answered(method, error.code)
            return error
        finally:
            asked[request] -= 1
        self._site.answered(method, "done")
        return None
