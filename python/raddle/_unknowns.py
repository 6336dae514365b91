"""Tracks which bytes of which tensors would hold something else on a GPU.

A kernel that is not run leaves its outputs unknown, and so is all that torch computes from them. Memory that nothing
has written yet is unknown too. Proofs take unmarked bytes as facts, so where there is doubt a byte is marked.
"""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import Any

import torch

#: The largest storage, in bytes, that is tracked byte by byte, and the largest table whose contents are captured.
LARGEST_TABLE = 16 << 20


@dataclass(frozen=True)
class Gap:
    """Why contents are unknown, as a clause about them."""

    reason: str
    #: A run on a GPU would have had definite contents here.
    is_missing_result: bool = True


UNWRITTEN = Gap("nothing is known to have written them", is_missing_result=False)
ON_META = Gap("a meta tensor has none")


@dataclass
class _Marks:
    gap: Gap
    #: True for each byte that is unknown. Without it, all are.
    mask: Any = None


class Unknowns:
    def __init__(self) -> None:
        self._marks: weakref.WeakKeyDictionary[Any, _Marks] = weakref.WeakKeyDictionary()
        #: The storages that Triton's interpreter wrote, with the kernel that it ran.
        self.interpreted: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()

    def gap(self, tensor: Any) -> Gap | None:
        """Why some element of a tensor is unknown."""
        if tensor.is_meta:
            return ON_META
        marks = self._marks.get(tensor.untyped_storage())
        if marks is None or tensor.numel() == 0:
            return None
        return marks.gap if marks.mask is None or _bytes_of(tensor, self.mask(tensor)).any() else None

    def mask(self, tensor: Any) -> Any:
        """For each byte of a tensor's storage, whether it is unknown."""
        storage = tensor.untyped_storage()
        marks = self._marks.get(storage)
        if marks and marks.mask is not None and len(marks.mask) == storage.nbytes():
            return marks.mask
        return torch.full((storage.nbytes(),), marks is not None, device="cpu")

    def set_mask(self, tensor: Any, mask: Any, gap: Gap) -> None:
        if mask.any():
            self._marks[tensor.untyped_storage()] = _Marks(gap, mask)
        else:
            self._marks.pop(tensor.untyped_storage(), None)

    def mark(self, tensor: Any, gap: Gap | None) -> None:
        """Notes that each element of a tensor is now unknown, or with no `gap`, known."""
        storage = tensor.untyped_storage()
        earlier = self._marks.get(storage)
        if earlier and (gap is None or not gap.is_missing_result):
            remaining = earlier.gap
        elif gap:
            remaining = gap
        else:
            return
        is_whole = tensor.is_contiguous() and tensor.nbytes == storage.nbytes()
        if is_whole and gap is None:
            del self._marks[storage]
        elif not is_whole and storage.nbytes() <= LARGEST_TABLE:
            mask = self.mask(tensor)
            _bytes_of(tensor, mask).fill_(gap is not None)
            self.set_mask(tensor, mask, remaining)
        elif gap:
            self._marks[storage] = _Marks(remaining)


def _bytes_of(tensor: Any, mask: Any) -> Any:
    width = tensor.element_size()
    strides = [stride * width for stride in tensor.stride()]
    return mask.as_strided([*tensor.shape, width], [*strides, 1], tensor.storage_offset() * width)
