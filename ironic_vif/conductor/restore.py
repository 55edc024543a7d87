"""After a restore, keep the backup's unfinished work from being done a second time.

That work may since have ended and been undone, and its VLAN given to another tenant.
"""

from oslo_log import log

from ironic_vif.conductor.callers import own_caller
from ironic_vif.db import cluster, snapshot, switches
from ironic_vif.network import progress
from ironic_vif.network.task import Services, Task, save_tasks
from ironic_vif.switch import port_lifecycle

LOG = log.getLogger(__name__)


def pause(services: Services) -> None:
    """Call it before the conductor joins, which makes the database current again."""
    db = services.db
    switches.mark_restored(db)
    paused = 0
    for uuid in cluster.unfinished_nodes(db):
        task = Task(services, snapshot.load(db, uuid), own_caller())
        progress.pause(task)
        task.node.lease_holder = None
        for port in task.snapshot.switch_ports:
            # What was queued has very likely been written since.
            port_lifecycle.fire(port, port_lifecycle.Trigger.RESTORE)
        save_tasks([task])
        paused += 1
    LOG.warning(
        "The database is a restored backup or a new one, with %d nodes in mid-change. "
        "Run `ironic-vif audit` to see what differs.",
        paused,
    )
