"""Read a state machine's table from the manual, and find the code that changes its fields."""

import ast
import re

from tests.support.processes import PROJECT_ROOT


def drawn(label, states):
    """For each row of the table with this label: its sources, trigger, end and trigger's remark."""
    text = (PROJECT_ROOT / "doc" / "source" / "lifecycle.rst").read_text()
    table = text.partition(f".. _{label}:")[2].partition("\n\n\n")[0]
    rows = re.findall(r"\* - (.+)\n +- ``(\w+)``,? ?(.*)\n +- ``(\w+)``", table)
    for sources, trigger, remark, to in rows:
        named = set(re.findall(r"``(\w+)``", sources))
        yield set(states) - named if sources.startswith("Any") else named, trigger, to, remark


def writers_of(*fields, but=("self", "batch")):
    """The names of the files that assign one of these attributes, of any object but those."""
    return {
        path.name
        for path in (PROJECT_ROOT / "ironic_vif").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if node.attr in fields and ast.unparse(node.value) not in but
    }
