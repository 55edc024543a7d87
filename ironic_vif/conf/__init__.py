"""Every option, registered on oslo.config's global object. One module for each section."""

from oslo_config import cfg

from ironic_vif.conf import api, conductor, database, default, neutron, switch

CONF = cfg.CONF


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    modules = (default, api, conductor, neutron, switch)
    return [section for module in modules for section in module.SECTIONS]


def list_sample_opts() -> list[tuple[str, list[cfg.Opt]]]:
    """For the sample file, which also shows a switch's section."""
    return [(f"{switch.PREFIX}name", switch.SWITCH_OPTIONS)]


for _section, _options in list_opts():
    CONF.register_opts(_options, None if _section == "DEFAULT" else _section)
database.register(CONF)
