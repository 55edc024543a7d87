"""ironic-vif: the server or the client. Each loads only what it needs."""

import gc
import importlib
import sys

# Pecan loads these for templates if it finds them, which adds 6% to the start. We render none.
_FOR_TEMPLATES = ("jinja2", "pygments")


def _import_pecan_without_templates() -> None:
    hidden = [name for name in _FOR_TEMPLATES if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    importlib.import_module("pecan")
    # Others, such as oslo.middleware, do need them.
    for name in hidden:
        del sys.modules[name]


def main() -> None:
    if sys.argv[1:2] == ["serve"]:
        # Imports leave next to no garbage, so the collector need never walk what they make.
        gc.disable()
        _import_pecan_without_templates()
        from ironic_vif.cmd import serve

        gc.freeze()
        gc.enable()
        serve.main(sys.argv[2:])
    else:
        from ironic_vif.client import app

        sys.exit(app.main(sys.argv[1:]))
