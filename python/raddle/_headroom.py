"""How far a launch can grow before an offset wraps. Tests use small tensors, and overflow shows only with large ones.

The launch grows as it would with more rows: the grid and the integer arguments may rise, and strides stay.
"""

from __future__ import annotations

import dataclasses
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

from . import _binary
from ._errors import RaddleError
from ._launch import Launch
from ._results import Answer, Verdict, Witness

_FLAGS = ("--no-safe-if", "--jobs=1", "--timeout=2")
_FIRST_WRAPPED_INDEX = 2**31
_LARGEST_GRID_YZ = 65535


@dataclass(frozen=True)
class Headroom:
    """`verdict` is on the claim that no offset wraps however the launch grows. `message` has all of this in words."""

    verdict: Verdict
    message: str
    #: The axes of the grid and the arguments that grew, with their values in the smallest launch found to wrap.
    wraps_from: Mapping[str, int] = dataclasses.field(default_factory=dict)
    tensor: str | None = None

    def __str__(self) -> str:
        return self.message

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def find_headroom(launch: Launch) -> Headroom | None:
    if launch.obstacle:
        return None
    tested = _sizes(launch.grid, dict(launch.scalars))
    strides = {stride for buffer in launch.buffers for stride in buffer.strides}
    rows = {buffer.shape[0] for buffer in launch.buffers if len(buffer.shape) > 1}
    grows = {name for name, value in tested.items() if name.startswith("grid.") or value not in strides - rows}
    with tempfile.TemporaryDirectory(prefix="raddle-") as folder:
        lines = [launch.kernel.save(Path(folder, "kernel"))]
        lines += [f"assume {name} {'>=' if name in grows and it > 0 else '=='} {it}" for name, it in tested.items()]
        lines += [f"assume {axis} <= {max(tested[axis], _LARGEST_GRID_YZ)}" for axis in ("grid.y", "grid.z")]
        lines += ["property wraps = never a: misuse where a.wrapped", "check wraps"]
        try:
            check = Answer.from_json(_binary.ask("\n".join(lines), _FLAGS, Path(folder))[0]).checks["wraps"]
        except RaddleError as error:
            return Headroom("unknown", f"whether offsets wrap at larger sizes is unknown: {error}")
    if check.verdict == "proved":
        return Headroom("proved", "no offset wraps at any size, with these strides and constants")
    if check.verdict == "unknown":
        return Headroom("unknown", f"whether offsets wrap at larger sizes is unknown: {check.reason}")

    def growth(witness: Witness) -> float:
        return math.prod(size / tested[name] for name, size in _grown(witness, tested).items())

    return _wrap(launch, min(check.witnesses, key=growth), tested)


def _sizes(grid: tuple[int, int, int], scalars: Mapping[str, float]) -> dict[str, int]:
    integers = {name: value for name, value in scalars.items() if isinstance(value, int)}
    return {**{f"grid.{axis}": size for axis, size in zip("xyz", grid)}, **integers}


def _grown(witness: Witness, tested: Mapping[str, int]) -> dict[str, int]:
    sizes = _sizes(witness.grid, witness.args)
    return {name: sizes[name] for name, size in tested.items() if sizes.get(name, size) > size > 0}


def _wrap(launch: Launch, witness: Witness, tested: Mapping[str, int]) -> Headroom:
    event, grown = witness.accesses[0], _grown(witness, tested)
    buffer = launch.buffer(launch.kernel.buffer_at(event))
    sizes = [f"{name} = {size} (tested: {tested[name]})" for name, size in grown.items()]
    if cell := max((it for it in witness.memory if it.value), key=lambda it: abs(it.value), default=None):
        sizes.append(f"a value of {cell.value} in `{cell.buffer}`")
    message = f"offsets{f' into `{buffer.name}`' if buffer else ''} wrap from {', '.join(sizes) or 'the tested size'}"
    if buffer:
        message += f", at 2^31 elements ({_FIRST_WRAPPED_INDEX * buffer.itemsize >> 30} GiB) or more"
    if cause := event.cause:
        message += f": {cause.message} at {Path(cause.file).name}:{cause.line}"
    return Headroom("refuted", message, grown, buffer.name if buffer else None)
