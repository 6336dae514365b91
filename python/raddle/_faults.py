"""Words a launch's faults for someone who knows its tensors and its Python source, and not its IR."""

from __future__ import annotations

import linecache
import os
from pathlib import Path
from typing import Iterable, Iterator, Sequence

from ._launch import Buffer, Launch
from ._results import Check, Event, Witness
from ._summary import counted

_VERBS = {"load": "reads", "store": "writes", "atomic": "atomically updates"}
_HEADLINES = {
    "race": "race on {}",
    "bounds": "out-of-bounds access to {}",
    "overflow": "overflow in an offset into {}",
    "alignment": "misaligned access to {}",
}


def describe(launch: Launch, checks: Iterable[Check], assumptions: Sequence[str]) -> str:
    lines: list[str] = []
    for check in checks:
        for witness in check.witnesses:
            lines += _fault(launch, check.property, witness)
        if check.verdict == "unknown":
            lines.append(f"? {check.property} is unknown in {launch.kernel.name}: {check.reason}")
    lines = lines or [f"{launch.kernel.name}: proved"]
    lines.append(f"  launched at {shortened(launch.caller)}")
    if launch.constants:
        lines.append(f"  compiled with {', '.join(f'{name} = {value}' for name, value in launch.constants)}")
    if assumptions:
        lines.append(f"  assuming {'; '.join(assumptions)}")
    return "\n".join(lines)


def shortened(path: str) -> str:
    """Relative to the working directory, where it lies under that."""
    prefix = f"{Path.cwd()}{os.sep}"
    return path[len(prefix) :] if path.startswith(prefix) else path


def _fault(launch: Launch, property: str, witness: Witness) -> Iterator[str]:
    buffer = launch.buffer(witness.buffer or launch.kernel.buffer_at(witness.accesses[0]))
    if buffer and property in _HEADLINES:
        headline = _HEADLINES[property].format(f"`{buffer.name}`")
    else:
        headline = "failed assertion" if property == "assert" else f"{property} fault"
    yield f"× {headline} in {launch.kernel.name}"  # noqa: RUF001
    labels: dict[tuple[str, int], list[str]] = {}
    for event in witness.accesses:
        if cause := event.cause:
            labels.setdefault((cause.file, cause.line), []).append(cause.message)
        labels.setdefault((event.file, event.line), []).append(_action(launch, event))
    for (file, line), texts in labels.items():
        yield f"  {shortened(file)}:{line}: {linecache.getline(file, line).strip()}"
        yield from (f"    {text}" for text in texts)
    for name in dict.fromkeys([buffer.name if buffer else None, *(event.buffer for event in witness.accesses)]):
        if touched := launch.buffer(name):
            yield f"  {_layout(touched)}"


def _action(launch: Launch, event: Event) -> str:
    rank = max((axis + 1 for axis, size in enumerate(launch.grid) if size > 1), default=1)
    actor = f"program {event.bid[:rank] if rank > 1 else event.bid[0]}"
    if event.element is not None:
        actor = f"element {event.element} of {actor}"
    buffer = launch.buffer(event.buffer)
    if buffer is None or event.offset is None:
        return f"{actor} {'fails here' if event.kind == 'assert' else 'uses the result here'}"
    return f"{actor} {_VERBS.get(event.kind, 'accesses')} {buffer.name}[{event.offset // buffer.itemsize}]"


def _layout(buffer: Buffer) -> str:
    text = f"`{buffer.name}` is {buffer.dtype}{list(buffer.shape)} with strides {buffer.strides}"
    text += f", and spans {counted((buffer.size or 0) // buffer.itemsize, 'element')}"
    return text + (f"; it starts at byte {buffer.alias[1]} of `{buffer.alias[0]}`" if buffer.alias else "")
