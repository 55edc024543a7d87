"""A node's traits."""

from ironic_vif.api.call import Call
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.model import errors
from ironic_vif.model.records import Json

# The standard traits are known by their namespaces, so that a new one needs no new release.
_TRAIT = shapes.matching(
    r"(?=.{1,255}\Z)(CUSTOM|COMPUTE|HW|MISC|OWNER|STORAGE)_[A-Z0-9_]+",
    "a standard trait, or CUSTOM_ with capitals, digits and _, of at most 255 characters",
)
TRAITS = shapes.list_of(lambda item: _TRAIT.parse("A trait", item))
_BODY = shapes.Shape("The body", ("traits",), traits=TRAITS)


def index(call: Call) -> Json:
    return {"traits": call.node.traits}


def replace(call: Call) -> None:
    traits = _BODY.parse(call.body)["traits"]
    call.change(lambda rpc, context, node: rpc.traits_set(context, node, traits), wait=False)


def clear(call: Call) -> None:
    call.change(lambda rpc, context, node: rpc.traits_set(context, node, []), wait=False)


def add(call: Call) -> Reply:
    if call.body:
        raise errors.Invalid("Adding one trait takes no body.")
    trait = _TRAIT.parse("A trait", call.path["trait"])
    call.change(lambda rpc, context, node: rpc.trait_add(context, node, trait), wait=False)
    return Reply(204, headers={"Location": call.url(f"nodes/{call.path['node']}/traits/{trait}")})


def remove(call: Call) -> None:
    call.change(
        lambda rpc, context, node: rpc.trait_remove(context, node, call.path["trait"]), wait=False
    )
