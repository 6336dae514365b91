"""A Triton kernel as the compiler specialised it, and what it does with each of its buffers."""

from __future__ import annotations

import functools
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

from . import _binary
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

    def may_read(self, buffer: str) -> bool:
        return any(it["kind"] != "store" and it["buffer"] in (buffer, None) for it in _accesses(self))

    def may_write(self, buffer: str) -> bool:
        return any(it["kind"] != "load" and it["buffer"] in (buffer, None) for it in _accesses(self))

    def buffer_at(self, event: Event) -> str | None:
        """The buffer that an event touches, or whose address it computes."""
        return event.buffer or next((it["buffer"] for it in self._accesses_at(event)), None)

    def steering(self, event: Event) -> set[str]:
        """The buffers whose contents go into an event's address, or decide whether it happens."""
        formulas = [text for it in self._accesses_at(event) for text in (it["address"][1:], it["guard"], *it["legend"])]
        return {name for text in formulas for name in re.findall(r"([\w.$]+)\[", text)}

    def _accesses_at(self, event: Event) -> list[dict[str, Any]]:
        place = (event.file, event.line, event.column)
        return [it for it in _accesses(self) if (it["file"], it["line"], it["column"]) == place]


@functools.lru_cache(maxsize=4096)
def _accesses(kernel: Kernel) -> list[dict[str, Any]]:
    """The accesses to memory outside the kernel, over all launches. One with no buffer may touch any."""
    with tempfile.TemporaryDirectory(prefix="raddle-") as folder:
        (listing,) = _binary.ask(f"{kernel.save(Path(folder, 'kernel'))}; accesses", directory=Path(folder))
    return [access for access in listing["accesses"] if access["space"] in ("global", None)]
