"""Let a node's traits overrule the ordinary order of its NICs."""

from ironic_vif.conf import CONF
from ironic_vif.model.records import Json, Node
from ironic_vif.model.selection import Candidate
from ironic_vif.model.traits import choice
from ironic_vif.network.traits import file

DEFAULT_TRAIT = "CUSTOM_DEFAULT_TBN_TRAIT"


def check_file() -> None:
    if CONF.conductor.enable_trait_based_networking:
        file.current()


def steer(node: Node, candidates: list[Candidate], vif: Json) -> list[Candidate]:
    options = CONF.conductor
    if not options.enable_trait_based_networking:
        return candidates
    known, named = file.current(), node.instance_info.get("traits")
    traits = [each for each in known.values() if isinstance(named, list) and each.name in named]
    if not traits and options.trait_based_networking_enable_default_trait:
        if DEFAULT_TRAIT not in known:
            return candidates
        traits = [known[DEFAULT_TRAIT]]
    traits.sort(key=lambda trait: trait.order)
    chosen = choice.choose(traits, candidates, vif)
    if chosen is None and not options.trait_based_networking_raise_when_no_match:
        return candidates
    why_not = f"is not chosen by the trait {' or '.join(trait.name for trait in traits)}"
    if not traits:
        why_not = "needs a trait of the traits file in the node's instance_info"
    return choice.overrule(candidates, chosen, why_not)
