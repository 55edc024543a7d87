"""Every route, as the controllers declare it. A new one also needs its rule in policy.py."""

from ironic_vif.api.controllers.root import RootController

ROOT = RootController()
ROUTES = ROOT.routes
