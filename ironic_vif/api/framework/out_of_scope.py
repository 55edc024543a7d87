"""Ironic's routes that are not about networking. They are refused with the reason."""

from ironic_vif.model import errors

# Paths below /v1, with * for a node. Each covers all that lies below it.
TOPICS = {
    "allocations": "allocate nodes",
    "continue_inspection": "inspect hardware",
    "deploy_templates": "deploy images",
    "drivers": "run hardware drivers",
    "heartbeat": "talk to ramdisk agents",
    "inspection_rules": "inspect hardware",
    "lookup": "talk to ramdisk agents",
    "runbooks": "clean or service hardware",
    "volume": "connect storage",
    "nodes/*/allocation": "allocate nodes",
    "nodes/*/bios": "configure firmware",
    "nodes/*/firmware": "configure firmware",
    "nodes/*/inventory": "inspect hardware",
    "nodes/*/management": "manage hardware",
    "nodes/*/states/boot_mode": "boot machines",
    "nodes/*/states/console": "serve consoles",
    "nodes/*/states/power": "power machines",
    "nodes/*/states/raid": "configure disks",
    "nodes/*/states/secure_boot": "boot machines",
    "nodes/*/vendor_passthru": "run hardware drivers",
    "nodes/*/vmedia": "boot machines",
    "nodes/*/volume": "connect storage",
}


def refuse(segments: list[str]) -> None:
    words = ["nodes", "*", *segments[3:5]] if segments[1:2] == ["nodes"] else segments[1:2]
    for length in range(1, len(words) + 1):
        if topic := TOPICS.get("/".join(words[:length])):
            raise errors.OutOfScope(
                f"This route is out of scope: ironic-vif does not {topic}. "
                "It serves only the networking part of Ironic's API."
            )
