"""One launch of a Triton kernel as plain data, and as a query file."""

from __future__ import annotations

import fnmatch
import hashlib
import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Sequence

from ._binary import quoted
from ._errors import RaddleError
from ._kernel import Kernel

WIDEST_ACCESS = 16
#: In an `allow race` statement, for any two accesses.
ANYWHERE = "between line 1..1000000 and line 1..1000000"
_PREAMBLE = """\
// To cover more launches, delete a line, or turn `arg n = 64` into `assume n <= 4096`. A size may be an expression.
// The IR is specialised: constants and integers that were 1 are built in, and multiples of 16 are taken to stay so."""


@dataclass(frozen=True)
class Buffer:
    """What a pointer parameter points to. `size` is in bytes, up to the tensor's last element."""

    name: str
    size: int | None
    dtype: str = ""
    itemsize: int = 1
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    #: How many bytes its address lies past a multiple of 16.
    misalignment: int = 0
    #: The parameter that it overlaps, and how many bytes on from that one it starts.
    alias: tuple[str, int] | None = None
    contents: bytes | None = field(default=None, repr=False)
    #: Where the contents come from if the host did not make them, or else why they are missing.
    remark: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class AllowedRace:
    """Lets accesses race in the tensors and kernels whose names match, where `*` matches anything."""

    tensor: str = "*"
    kernel: str = "*"
    reason: str = ""

    def __post_init__(self) -> None:
        if not all(isinstance(it, str) and it.strip() for it in (self.tensor, self.kernel, self.reason)):
            raise RaddleError('an allowed race needs names and a reason, as in ("out", reason="all write one value")')

    def buffers(self, launch: Launch) -> list[str]:
        """The buffers of a launch that this is about."""
        if not fnmatch.fnmatchcase(launch.kernel.name, self.kernel):
            return []
        named = [buffer.name for buffer in launch.buffers if fnmatch.fnmatchcase(buffer.name, self.tensor)]
        return [name for name in named if launch.kernel.may_write(name)]


@dataclass(frozen=True)
class Launch:
    """Two launches are equal if raddle would be asked the same about them."""

    kernel: Kernel
    grid: tuple[int, int, int]
    scalars: tuple[tuple[str, float], ...]
    buffers: tuple[Buffer, ...]
    #: Why a run on a GPU might make another launch in place of this one.
    doubt: str | None = None
    #: Why the launch could not be described, and so cannot be checked.
    obstacle: str | None = None
    #: The values that the compiler built into the kernel, such as an autotuner's tile sizes.
    constants: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    #: The file and line of the call.
    caller: str = field(default="", compare=False)

    def buffer(self, name: str | None) -> Buffer | None:
        return next((buffer for buffer in self.buffers if buffer.name == name), None)

    def digest(self) -> str:
        """The same for equal launches, in any process."""
        buffers = [
            (it.name, it.size, it.dtype, it.shape, it.strides, it.misalignment, it.alias, bool(it.contents))
            for it in self.buffers
        ]
        facts = (self.kernel.name, self.kernel.ir, self.grid, self.scalars, buffers, self.doubt, self.obstacle)
        return hashlib.sha256(
            b"".join([repr(facts).encode(), *(it.contents or b"" for it in self.buffers)])
        ).hexdigest()

    def save(self, file: str | os.PathLike[str], allow: Sequence[AllowedRace] = ()) -> Path:
        """Writes a query file for `raddle run`, and beside it the kernel's IR and the contents of its tables."""
        if self.obstacle:
            raise RaddleError(f"the launch of {self.kernel.name} cannot be saved: {self.obstacle}")
        path = Path(file)
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = [f"// {self.kernel.name}, as launched at {self.caller}", _PREAMBLE, "", self.kernel.save(path)]
        lines += [f"// {name} = {' '.join(value.split())}" for name, value in self.constants]
        lines += [f"// {self.doubt}"] if self.doubt else []
        lines.append(f"launch grid = {self.grid}")
        lines += [f"arg {name} = {value!r}" for name, value in self.scalars if math.isfinite(value)]
        for buffer in self.buffers:
            lines += _buffer_statements(buffer, path)
        if starts := [
            f"raddle_access.buffer == {it.name} ? {it.misalignment} : " for it in self.buffers if it.misalignment
        ]:
            lines.append("// Some tensors start inside their allocations, so this stands for the usual `alignment`.")
            address = f"raddle_access.offset + ({''.join(starts)}0)"
            lines.append(
                f"property alignment = never raddle_access: access where ({address}) % raddle_access.alignment != 0"
            )
        lines += [
            f"allow race {ANYWHERE} in {name} because {quoted(race.reason)}"
            for race in allow
            for name in race.buffers(self)
        ]
        path.write_text("\n".join([*lines, "check all\n"]), encoding="utf-8")
        return path


def _buffer_statements(buffer: Buffer, query_file: Path) -> Iterator[str]:
    if buffer.alias:
        yield f"alias {buffer.name} = {buffer.alias[0]} + {buffer.alias[1]}"
    if buffer.size is not None:
        yield f"size {buffer.name} = {buffer.size}  // {buffer.dtype}{list(buffer.shape)}"
    if buffer.contents:
        table = query_file.with_suffix(f".{buffer.name}.bin")
        table.write_bytes(buffer.contents)
        yield f"contents {buffer.name} = {quoted(table.name)}" + (f"  // {buffer.remark}" if buffer.remark else "")
