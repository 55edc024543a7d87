"""The doctor's checks, as this API process and each conductor find them."""

import contextlib
import functools
import time
from concurrent.futures import ThreadPoolExecutor

from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas.types import array, document, enum
from ironic_vif.api.views.attributes import type_of
from ironic_vif.conf import CONF
from ironic_vif.db import cluster, switches
from ironic_vif.doctor import events, monitor
from ironic_vif.model import errors
from ironic_vif.model.checks import Check, Status, failed
from ironic_vif.model.records import Json
from ironic_vif.rpc.rpcapi import ConductorAPI, OtherRelease
from ironic_vif.switch import survey

POLL_SECONDS = 0.2
API = "api"

_CHECK = type_of("Check", Check, status=enum(*Status), seen_by=array(str))
_CHECKS = document("Checks", checks=array(_CHECK))


class DoctorController(Controller):
    @expose(_CHECKS, rule="doctor:get")
    def get(self, context: RequestContext) -> Json:
        """Check the database, the broker, the conductors, Neutron and each switch.

        The answer is 200 also if checks fail; so read each `status`.
        """
        with context.waiters.limiter.admit():
            return _report(context, [])

    @expose(_CHECKS, status=200, rule="doctor:probe")
    def post(self, context: RequestContext) -> Json:
        """Make Neutron send an event, and then run the checks.

        A port with no address is made on a service network, and deleted at once.
        """
        with context.waiters.limiter.admit():
            return _report(context, _probe(context) if events.is_watched() else [])


def _probe(context: RequestContext) -> list[Check]:
    try:
        since = context.conductors.call(context.caller, ConductorAPI.probe_events)
        give_up = time.monotonic() + CONF.neutron.event_timeout + 2 * CONF.conductor.lease_timeout
        while max(events.times(context.db)) < since and time.monotonic() < give_up:
            time.sleep(POLL_SECONDS)
    except errors.Error as error:
        return [failed("probe", str(error), "Mend that, and probe again.")]
    return []


def _report(context: RequestContext, probed: list[Check]) -> Json:
    hosts, late = [], set()
    with contextlib.suppress(errors.Unavailable):
        runs = {run.uuid: run.host for run in cluster.alive(context.db)}
        hosts = [] if context.conductors.in_process else sorted(runs.values())
        served = [name for name, by in switches.writers(context.db).items() if by in runs]
        late = survey.read_afresh(context.db, served)
    with ThreadPoolExecutor(max(len(hosts), 1)) as pool:
        theirs = pool.map(functools.partial(_of_conductor, context), hosts)
        ours = [*context.monitor.run(), *probed, *map(_late, sorted(late))]
    seen_by = {check: [API] for check in ours}
    for host, checks in zip(hosts, theirs, strict=True):
        for check in checks:
            seen_by.setdefault(check, []).append(host if check.check != "conductor" else API)
    # The database may say that a conductor or a switch is well, though it has just failed here.
    failing = {check[:2] for check in seen_by if check.status == Status.FAILED}
    shown = [
        check
        for check in seen_by
        if check.status == Status.FAILED
        or check.check not in monitor.SHARED
        or check[:2] not in failing
    ]
    order = list(dict.fromkeys(check.check for check in seen_by))
    shown.sort(key=lambda check: order.index(check.check))
    return {"checks": [{**check._asdict(), "seen_by": seen_by[check]} for check in shown]}


def _of_conductor(context: RequestContext, host: str) -> list[Check]:
    try:
        checks = context.conductors.run_checks(context.caller, host)
    except OtherRelease:
        return [failed("conductor", "It runs another release.", "Install the API's there.", host)]
    except errors.Error:
        remedy = "Read its log, and check that it has the same [DEFAULT] transport_url as the API."
        return [
            failed("conductor", "It runs, but cannot be reached over the broker.", remedy, host)
        ]
    return [check for check in checks if check.check not in monitor.SHARED]


def _late(name: str) -> Check:
    detail = f"It was not read within {survey.WAIT_SECONDS} seconds."
    return failed("switch", detail, "Check that it answers, and read the conductor's log.", name)
