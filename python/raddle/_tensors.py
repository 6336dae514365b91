"""Where in memory the tensors that a kernel gets lie."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator, Mapping

import torch
from torch.utils._pytree import tree_leaves


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """For raddle's own use of tensors, which sees their true devices and leaves no marks."""
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        yield


def has_storage(value: Any) -> bool:
    """False also for sparse tensors, and for subclasses that only wrap other tensors."""
    if not isinstance(value, torch.Tensor) or type(value).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return False
    return bool(value.layout == torch.strided and not value.is_nested and torch._C._has_storage(value))


def tensors_in(values: Any) -> list[Any]:
    return [value for value in tree_leaves(values) if has_storage(value)]


def is_integer(tensor: Any) -> bool:
    return not (tensor.dtype.is_floating_point or tensor.dtype.is_complex)


def span(tensor: Any) -> Any:
    """The elements from a tensor's first to its last, with those that its strides skip. A kernel can reach them all."""
    length = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride()))
    return tensor.detach().as_strided([length if tensor.numel() else 0], [1])


def reach(tensor: Any) -> Any:
    """The elements that a kernel may access.

    With a stride of 0, a view says nothing of how far that dimension goes, and wrappers make such views for kernels
    that add an index of their own. It reaches to the end of its storage.
    """
    if 0 not in tensor.stride() or tensor.numel() == 0:
        return span(tensor)
    return tensor.detach().as_strided([_capacity(tensor) - tensor.storage_offset()], [1])


def _capacity(tensor: Any) -> int:
    return int(tensor.untyped_storage().nbytes() // tensor.element_size())


def behind(pointer: Any) -> list[Any]:
    """The whole of each storage that an argument may point into. Triton takes any object with a `data_ptr`."""
    held = tensors_in(pointer) or tensors_in(getattr(pointer, "__dict__", None))
    return [tensor.detach().as_strided([_capacity(tensor)], [1], 0) for tensor in held]


def as_tensor(pointer: Any) -> Any:
    """The tensor that an argument is, or that it describes by its shape and strides. Otherwise `None`."""
    if has_storage(pointer):
        return pointer
    for whole in behind(pointer) if hasattr(pointer, "shape") and hasattr(pointer, "stride") else ():
        offset = pointer.data_ptr() - whole.data_ptr()
        if 0 <= offset < whole.nbytes:
            # Torch refuses a negative stride, and a view that leaves its storage.
            with contextlib.suppress(RuntimeError):
                typed = whole.view(pointer.dtype) if isinstance(pointer.dtype, torch.dtype) else whole
                return typed.as_strided(pointer.shape, pointer.stride(), offset // typed.element_size())
    return None


def start_of(tensor: Any) -> int:
    """A tensor's address, where each meta storage starts at 0."""
    return int(tensor.storage_offset() * tensor.element_size() if tensor.is_meta else tensor.data_ptr())


def overlapping(tensors: Mapping[str, Any]) -> list[dict[str, int]]:
    """Each group of tensors that share bytes, with the distance of each from the start of the first."""
    ranges = []
    for name, tensor in tensors.items():
        # Two storages can wrap the same memory, so addresses are compared where there are any.
        memory = id(tensor.untyped_storage()) if tensor.is_meta else 0
        ranges.append(((memory, start_of(tensor)), (memory, start_of(tensor) + reach(tensor).nbytes), name))
    groups: list[dict[str, int]] = []
    origin, furthest = 0, (-1, 0)
    for start, end, name in sorted((it for it in ranges if it[0] < it[1]), key=lambda it: it[0]):
        if start >= furthest:
            groups.append({})
            origin = start[1]
        groups[-1][name] = start[1] - origin
        furthest = max(furthest, end)
    return [group for group in groups if len(group) > 1]
