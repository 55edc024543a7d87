"""Every option, registered on oslo.config's global object. One module for each section."""

from oslo_config import cfg

from ironic_vif.conf import api, conductor, database, default, neutron

CONF = cfg.CONF


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [section for module in (default, api, conductor, neutron) for section in module.SECTIONS]


for _section, _options in list_opts():
    CONF.register_opts(_options, None if _section == "DEFAULT" else _section)
database.register(CONF)
