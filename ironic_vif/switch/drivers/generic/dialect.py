"""How one kind of device is read and written on its command line."""

import abc
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ironic_vif.model.switches import PortState
from ironic_vif.switch.base import Batch

LONGEST_ERROR = 300


class Dialect(abc.ABC):
    """`device` is NGS's, and each `session` is netmiko's connection."""

    abbreviates: ClassVar[bool] = False
    isolates: ClassVar[bool] = False

    def __init__(self, device: Any, timeout: float) -> None:
        self._device = device
        self._timeout = timeout

    @abc.abstractmethod
    def read(self, session: Any) -> Mapping[str, PortState]: ...

    @abc.abstractmethod
    def identity(self, session: Any) -> str | None: ...

    @abc.abstractmethod
    def addresses(self, session: Any) -> Sequence[tuple[str, str]] | None: ...

    @abc.abstractmethod
    def commands(self, batch: Batch) -> list[str]:
        """For the switch as it was last read."""

    @abc.abstractmethod
    def send(self, session: Any, commands: list[str]) -> None: ...
