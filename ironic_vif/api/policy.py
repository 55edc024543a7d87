"""The policy's rules with the routes that each guards, for the sample file."""

from collections import defaultdict

from oslo_policy import policy

from ironic_vif.api.routes import ROUTES
from ironic_vif.policy import rules


def list_rules() -> list[policy.RuleDefault]:
    routes = defaultdict(list)
    for route in ROUTES:
        for rule in route.rules:
            routes[rule].append(f"{route.method} {route.path}")
    return rules.defaults(routes)
