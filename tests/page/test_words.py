import re
from importlib import resources

from ironic_vif.model import attention, findings


def test_the_page_has_a_name_for_each_kind_of_problem():
    script = (resources.files("ironic_vif.api") / "ui" / "problems.js").read_text("utf-8")
    named = re.findall(r"(\w+): ", re.search(r"const KINDS = {(.*?)}", script, re.S)[1])

    assert set(named) == {*findings.Kind, *attention.Kind}
