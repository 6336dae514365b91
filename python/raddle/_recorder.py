"""Turns each call that Triton makes into a `Launch`, which holds no tensor."""

from __future__ import annotations

import ctypes
import dataclasses
from typing import Any, Callable, Iterator, Mapping

import torch

from . import _interpret, _triton
from ._errors import RaddleError
from ._gpus import Gpu
from ._host import Host, unobserved
from ._kernel import Kernel
from ._launch import Buffer, Launch
from ._patches import Patches
from ._triton import Call, Pointer
from ._unknowns import LARGEST_TABLE, Gap, has_storage, span, tensors_in


class Recorder:
    """Hands each launch to `on_launch` until `patches` are undone. Without a GPU it poses as `gpu`."""

    def __init__(self, patches: Patches, gpu: Gpu, on_launch: Callable[[Launch], None]) -> None:
        self.host = Host()
        #: Some kernel was launched and not run.
        self.has_skipped = False
        self._on_launch = on_launch
        if not _triton.has_driver():
            self.host.install(patches, gpu)
            _triton.stand_in(patches, gpu)
        _triton.observe(patches, self._record)

    def start_afresh(self) -> None:
        """Forgets what the program has done so far, but not which tensors are unknown."""
        self.has_skipped = self.host.has_used_missing_result = False
        self.host.doubt = None

    def _record(self, call: Call) -> None:
        if min(call.grid) <= 0:
            return
        self.has_skipped |= call.is_skipped
        with unobserved():
            try:
                launch = self._describe(call)
            except RaddleError as error:
                launch = Launch(Kernel(call.name, "", ""), call.grid, (), (), obstacle=str(error), caller=call.caller)
            if call.is_skipped and not call.is_trial:
                self._perform(call, launch)
        self._on_launch(launch)

    def _describe(self, call: Call) -> Launch:
        kernel = call.kernel
        scalars = tuple((name, it) for name, it in call.arguments.items() if not isinstance(it, Pointer))
        pointers = {name: it for name, it in call.arguments.items() if isinstance(it, Pointer)}
        buffers = {name: self._buffer(name, pointer, kernel) for name, pointer in pointers.items()}
        for group in _overlapping(_tensors(call)):
            # Overlapping buffers share their facts, so only one may have contents.
            first, fullest = next(iter(group)), max(group, key=lambda name: len(buffers[name].contents or b""))
            for name, start in group.items():
                buffer = dataclasses.replace(buffers[name], alias=None if name == first else (first, start))
                if buffer.contents and name != fullest:
                    is_same = (start, buffer.contents) == (group[fullest], buffers[fullest].contents)
                    remark = None if is_same else f"it overlaps `{fullest}`, and only one of the two can have contents"
                    buffer = dataclasses.replace(buffer, contents=None, remark=remark)
                buffers[name] = buffer
        described = tuple(buffers.values())
        return Launch(kernel, call.grid, scalars, described, self.host.doubt, None, call.constants, call.caller)

    def _buffer(self, name: str, pointer: Pointer, kernel: Kernel) -> Buffer:
        tensor = pointer.target
        if not has_storage(tensor):
            return Buffer(name, size=None, remark="it is not a torch tensor")
        dtype = str(tensor.dtype).replace("torch.", "")
        buffer = Buffer(name, span(tensor).nbytes, dtype, tensor.element_size(), tuple(tensor.shape), tensor.stride())
        if not kernel.may_read(name):
            return buffer
        if reason := self._why_not_captured(pointer):
            return dataclasses.replace(buffer, remark=reason)
        elements = span(tensor).cpu()
        writer = self.host.unknowns.interpreted.get(tensor.untyped_storage())
        remark = writer and f"as Triton's interpreter computed them, running `{writer}`"
        return dataclasses.replace(buffer, contents=ctypes.string_at(elements.data_ptr(), elements.nbytes), remark=remark)

    def _why_not_captured(self, pointer: Pointer) -> str | None:
        elements = span(pointer.target)
        if gap := self.host.unknowns.gap(elements):
            return gap.reason
        if not pointer.is_integer:
            return "only those of integer tensors are captured"
        if elements.nbytes > LARGEST_TABLE:
            return f"they take more than {LARGEST_TABLE >> 20} MiB"
        if elements.is_cuda and torch.cuda.is_current_stream_capturing():
            return "they cannot be read while a CUDA graph is being captured"
        return None

    def _perform(self, call: Call, launch: Launch) -> None:
        """Stands in for the effect that the launch would have had."""
        if launch.obstacle:
            for tensor in tensors_in(call.values):
                self.host.unknowns.mark(span(tensor), Gap(f"`{call.name}` may write them, and was not run"))
            return
        tensors = _tensors(call)
        written = [tensor for name, tensor in tensors.items() if launch.kernel.may_write(name)]
        _interpret.perform(call, list(tensors.values()), written, self.host.unknowns)


def _tensors(call: Call) -> dict[str, Any]:
    return {name: it.target for name, it in call.arguments.items() if isinstance(it, Pointer) and has_storage(it.target)}


def _overlapping(tensors: Mapping[str, Any]) -> Iterator[dict[str, int]]:
    """Each group of tensors that share bytes, with the distance of each from the start of the first."""
    spans = []
    for name, tensor in tensors.items():
        # Two storages can wrap the same memory, so addresses are compared where there are any.
        memory = id(tensor.untyped_storage()) if tensor.is_meta else 0
        start = tensor.storage_offset() * tensor.element_size() if tensor.is_meta else tensor.data_ptr()
        spans.append(((memory, start), (memory, start + span(tensor).nbytes), name))
    groups: list[dict[str, int]] = []
    origin, reach = 0, (-1, 0)
    for start, end, name in sorted((it for it in spans if it[0] < it[1]), key=lambda it: it[0]):
        if start >= reach:
            groups.append({})
            origin = start[1]
        groups[-1][name] = start[1] - origin
        reach = max(reach, end)
    return (group for group in groups if len(group) > 1)
