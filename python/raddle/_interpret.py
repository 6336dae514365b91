"""Runs a small launch in Triton's interpreter, for the integers that it writes.

Those are counts and index tables, which decide what the host launches next and what later kernels touch. The kernel is
not yet checked, so it runs on copies, and each address is looked at before it is used.
"""

from __future__ import annotations

import math
from typing import Any, Sequence

import torch

from ._errors import RaddleError
from ._triton import Call
from ._unknowns import LARGEST_TABLE, Gap, Unknowns, is_integer, span

# The limits count work and not time, so that verdicts do not depend on the machine.
_MOST_ACCESSES = 2000
_MOST_ELEMENTS = 4 << 20


class _Copy:
    """A storage as the interpreter sees it."""

    def __init__(self, tensor: Any, unknowns: Unknowns) -> None:
        self.bytes = torch.empty(0, dtype=torch.uint8, device="cpu").set_(tensor.untyped_storage().clone())
        self.unknown = unknowns.mask(tensor).clone()


class _Sandbox:
    def __init__(self, tensors: Sequence[Any], unknowns: Unknowns) -> None:
        self.copies = {tensor.untyped_storage(): _Copy(tensor, unknowns) for tensor in tensors}
        self._spans = [(self.locate(it), self.locate(it) + span(it).nbytes, it) for it in tensors]
        self._accesses = self._elements = 0

    def locate(self, tensor: Any) -> int:
        start: int = self.copies[tensor.untyped_storage()].bytes.data_ptr()
        return start + int(tensor.storage_offset() * tensor.element_size())

    def admit(self, addresses: Any, width: int, reads: bool, writes: bool) -> None:
        self._accesses += 1
        self._elements += len(addresses)
        if self._accesses > _MOST_ACCESSES or self._elements > _MOST_ELEMENTS:
            raise RaddleError("it is too long")
        if not len(addresses):
            return
        first, last = int(addresses.min()), int(addresses.max()) + width
        tensor = next((tensor for start, end, tensor in self._spans if start <= first and last <= end), None)
        if tensor is None:
            raise RaddleError("it leaves its tensors")
        copy = self.copies[tensor.untyped_storage()]
        unknown, offsets = copy.unknown.numpy(), (addresses - copy.bytes.data_ptr()).astype("int64")
        for byte in range(width):
            if reads and unknown[offsets + byte].any():
                raise RaddleError("it reads contents that are not known")
            unknown[offsets + byte] &= not writes


def perform(call: Call, tensors: Sequence[Any], written: Sequence[Any], unknowns: Unknowns) -> None:
    """Gives the `written` tensors the integers that the kernel computes where that is cheap, and marks the rest."""
    reason = f"`{call.name}` writes them, and was not run"
    # The interpreter's floats are not a GPU's, so only its integers count as results.
    results = [tensor for tensor in written if is_integer(tensor)]
    gap = Gap(reason)
    try:
        sandbox = _run(call, tensors, unknowns) if results else None
    except Exception as error:  # The interpreter lacks much that the compiler has, and fails in many ways.
        sandbox, gap = None, Gap(f"{reason} in Triton's interpreter either: {error}".splitlines()[0])
    if sandbox:
        for tensor in results:
            copy = sandbox.copies[tensor.untyped_storage()]
            tensor.untyped_storage().copy_(copy.bytes.untyped_storage())
            unknowns.set_mask(tensor, copy.unknown, unknowns.gap(tensor) or gap)
            unknowns.interpreted[tensor.untyped_storage()] = call.name
    for tensor in written:
        if not (tensor.is_meta or (sandbox and is_integer(tensor))):
            unknowns.mark(span(tensor), gap)


def _run(call: Call, tensors: Sequence[Any], unknowns: Unknowns) -> _Sandbox:
    if any(tensor.is_meta for tensor in tensors):
        raise RaddleError("it has a meta tensor")
    if math.prod(call.grid) > _MOST_ACCESSES or any(it.untyped_storage().nbytes() > LARGEST_TABLE for it in tensors):
        raise RaddleError("it is too large")
    sandbox = _Sandbox(tensors, unknowns)
    call.interpret(sandbox.locate, sandbox.admit)
    return sandbox
