"""A Triton kernel as the compiler specialised it, and what it does with each of its buffers."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

from . import _binary
from ._dataflow import ANY, Access, accesses
from ._errors import RaddleError
from ._results import Event

_HEADER = re.compile(r"tt\.func public @(.+?)\((.*)")
_STRING_OR_VALUE = re.compile(r'"(?:\\.|[^"\\])*"|%([\w.$-]+)')
_PARAMETER = re.compile(r"%([\w.$-]+): ")


@dataclass(frozen=True)
class Kernel:
    """`ir` is TTIR, or TTGIR for a Gluon kernel, as `suffix` says. `file` is the Python source."""

    name: str
    file: str
    ir: str = field(repr=False)
    suffix: str = "ttir"

    @classmethod
    def from_ir(cls, ir: str, suffix: str, file: str, parameters: Sequence[str]) -> Kernel:
        """Names the parameters by position, since Triton may call one after a variable that it was assigned to."""
        header = _HEADER.search(ir)
        printed = _PARAMETER.findall(header[2]) if header else []
        if not header or len(printed) != len(parameters):
            raise RaddleError(f"the launch has {len(parameters)} arguments, and its IR {len(printed)} parameters")
        names = {name: f"{name}$local" for name in parameters}
        names.update(zip(printed, parameters))
        ir = _STRING_OR_VALUE.sub(lambda it: f"%{names[it[1]]}" if it[1] in names else it[0], ir)
        return cls(header[1].strip('"'), file, ir, suffix)

    def save(self, file: Path) -> str:
        """Writes the IR beside `file`, and returns the statement with which a query file there opens it."""
        target = file.with_suffix(f".{self.suffix}")
        target.write_text(self.ir, encoding="utf-8")
        return f"open {_binary.quoted(target.name)}"

    def may_write(self, buffer: str) -> bool:
        return any(it.writes and not it.tensors.isdisjoint((buffer, ANY)) for it in self._accesses)

    def is_steered_by(self, buffer: str, event: Event | None = None) -> bool:
        """Whether a buffer's contents can go into an address, or decide if an access happens: `event`, or else any."""
        accesses = (event and self._accesses_at(event)) or self._accesses
        return any(not it.steering.isdisjoint((buffer, ANY)) for it in accesses)

    def buffer_at(self, event: Event) -> str | None:
        """The buffer that an event touches, or whose address it computes."""
        tensors = {name for access in self._accesses_at(event) for name in access.tensors}
        return event.buffer or (tensors.pop() if len(tensors) == 1 else None)

    @functools.cached_property
    def _accesses(self) -> list[Access]:
        return accesses(self.ir)

    def _accesses_at(self, event: Event) -> list[Access]:
        return [it for it in self._accesses if (event.file, event.line, event.column) in it.places]


def parameter_name(name: str, place: int) -> str:
    """The Python name, unless MLIR cannot spell it or raddle would take it for a position."""
    if not name.isascii():
        return f"arg{place}"
    return f"_{name}" if re.match(r"arg\d", name) and name != f"arg{place}" else name
