"""Runs a small launch in Triton's interpreter, for the integers that it writes.

Those are counts and index tables, which decide what the host launches next and what later kernels touch. The kernel is
not yet checked, so it runs on copies, and each address is looked at before it is used.
"""

from __future__ import annotations

import math
from typing import Any, Sequence

import torch

from ._errors import RaddleError
from ._tensors import as_tensor, behind, is_integer, reach
from ._triton import Call
from ._unknowns import LARGEST_TABLE, Gap, Unknowns

# The limits count work and not time, so that verdicts do not depend on the machine.
_MOST_ACCESSES = 2000
_MOST_ELEMENTS = 4 << 20
_MOST_OPERATIONS = 200_000


class _Copy:
    """A storage as the interpreter sees it."""

    def __init__(self, tensor: Any, unknowns: Unknowns) -> None:
        self.bytes = torch.empty(0, dtype=torch.uint8, device="cpu").set_(tensor.untyped_storage().clone())
        self.unknown = unknowns.mask(tensor).clone()


class _Sandbox:
    def __init__(self, tensors: Sequence[Any], unknowns: Unknowns) -> None:
        self.copies = {tensor.untyped_storage(): _Copy(tensor, unknowns) for tensor in tensors}
        self._spans = [(self.locate(it), self.locate(it) + reach(it).nbytes, it) for it in tensors]
        self._accesses = self._elements = self._operations = 0

    def count_operation(self) -> None:
        self._operations += 1
        if self._operations > _MOST_OPERATIONS:
            raise RaddleError("it is too long")

    def locate(self, pointer: Any) -> int:
        tensor = as_tensor(pointer)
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


def perform(call: Call, written: Sequence[Any], unknowns: Unknowns) -> None:
    """Gives the `written` arguments the integers that the kernel computes where that is cheap, and marks the rest."""
    gap, sandbox = Gap(f"`{call.name}` writes them, and was not run"), None
    outputs = [part for it in written for part in (behind(it) if as_tensor(it) is None else [reach(as_tensor(it))])]
    outputs = [tensor for tensor in outputs if not tensor.is_meta]
    # The interpreter's floats are not a GPU's, so only its integers count as results.
    if any(map(is_integer, outputs)):
        try:
            sandbox = _run(call, unknowns)
        except Exception as error:  # The interpreter lacks much that the compiler has, and fails in many ways.
            gap = Gap(f"`{call.name}` writes them, and Triton's interpreter could not run it: {error}".splitlines()[0])
    for tensor in sorted(outputs, key=is_integer, reverse=True):
        if sandbox and is_integer(tensor):
            copy = sandbox.copies[tensor.untyped_storage()]
            tensor.untyped_storage().copy_(copy.bytes.untyped_storage())
            unknowns.set_mask(tensor, copy.unknown, unknowns.gap(*behind(tensor)) or gap)
            unknowns.interpreted[tensor.untyped_storage()] = call.name
        else:
            unknowns.mark(tensor, gap)


def _run(call: Call, unknowns: Unknowns) -> _Sandbox:
    tensors = [as_tensor(pointer) for pointer in call.pointers.values()]
    if any(tensor is None or tensor.is_meta for tensor in tensors):
        raise RaddleError("not all of its pointers are to tensors with contents")
    if math.prod(call.grid) > _MOST_ACCESSES or any(it.untyped_storage().nbytes() > LARGEST_TABLE for it in tensors):
        raise RaddleError("it is too large")
    sandbox = _Sandbox(tensors, unknowns)
    call.interpret(sandbox)
    return sandbox
