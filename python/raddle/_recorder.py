"""Turns each call that Triton makes into a `Launch`, which holds no tensor."""

from __future__ import annotations

import ctypes
import dataclasses
from typing import Any, Callable

import torch

from . import _compile, _interpret, _triton
from ._errors import RaddleError
from ._gpus import Gpu
from ._host import Host
from ._kernel import Kernel
from ._launch import WIDEST_ACCESS, Buffer, Launch
from ._patches import Patches
from ._tensors import as_tensor, overlapping, reach, start_of, unobserved
from ._triton import Call
from ._unknowns import LARGEST_TABLE


class Recorder:
    """Hands each launch to `on_launch` until `patches` are undone. Without a GPU it poses as `gpu`."""

    def __init__(self, patches: Patches, gpu: Gpu, inductor: bool, on_launch: Callable[[Launch], None]) -> None:
        self.host = Host()
        self._on_launch = on_launch
        if not _triton.has_driver():
            self.host.install(patches, gpu)
            _triton.stand_in(patches, gpu)
            _compile.intercept(patches, self.host, inductor=inductor)
        _triton.observe(patches, self._record)

    def _record(self, call: Call) -> None:
        if min(call.grid) <= 0:
            return
        self.host.has_skipped_kernel |= call.is_skipped
        with unobserved():
            try:
                launch = self._describe(call)
                written = [pointer for name, pointer in call.pointers.items() if launch.kernel.may_write(name)]
            except Exception as error:  # Whatever raddle makes of a launch, it must still reach the GPU.
                obstacle = str(error) if isinstance(error, RaddleError) else repr(error)
                launch = Launch(Kernel(call.name, "", ""), call.grid, (), (), obstacle=obstacle, caller=call.caller)
                written = list(call.values)
            if call.is_skipped and not call.is_trial:
                _interpret.perform(call, written, self.host.unknowns)
        self._on_launch(launch)

    def _describe(self, call: Call) -> Launch:
        kernel = call.kernel
        tensors = {name: as_tensor(pointer) for name, pointer in call.pointers.items()}
        buffers = {name: self._buffer(name, tensor, kernel) for name, tensor in tensors.items()}
        for group in overlapping({name: tensor for name, tensor in tensors.items() if tensor is not None}):
            buffers.update(_joined(group, buffers))
        return Launch(
            kernel,
            call.grid,
            tuple(call.scalars.items()),
            tuple(buffers.values()),
            doubt=self.host.doubt,
            constants=call.constants,
            caller=call.caller,
        )

    def _buffer(self, name: str, tensor: Any, kernel: Kernel) -> Buffer:
        if tensor is None:
            return Buffer(name, size=None, remark="it is not a tensor")
        elements, dtype = reach(tensor), str(tensor.dtype).replace("torch.", "")
        layout = (tensor.element_size(), tuple(tensor.shape), tensor.stride())
        buffer = Buffer(name, elements.nbytes, dtype, *layout, misalignment=start_of(tensor) % WIDEST_ACCESS)
        if not kernel.is_steered_by(name):
            return buffer
        if reason := self._why_not_captured(elements):
            return dataclasses.replace(buffer, remark=reason)
        writer = self.host.unknowns.interpreted.get(tensor.untyped_storage())
        remark = writer and f"as Triton's interpreter computed them, running `{writer}`"
        on_host = elements.cpu()
        return dataclasses.replace(buffer, contents=ctypes.string_at(on_host.data_ptr(), on_host.nbytes), remark=remark)

    def _why_not_captured(self, elements: Any) -> str | None:
        if gap := self.host.unknowns.gap(elements):
            return gap.reason
        if elements.nbytes > LARGEST_TABLE:
            return f"they take more than {LARGEST_TABLE >> 20} MiB"
        if elements.is_cuda and torch.cuda.is_current_stream_capturing():
            return "they cannot be read while a CUDA graph is being captured"
        return None


def _joined(starts: dict[str, int], buffers: dict[str, Buffer]) -> dict[str, Buffer]:
    """Makes overlapping buffers aliases of the first. They then share their facts, so only one may have contents."""
    first, fullest = next(iter(starts)), max(starts, key=lambda name: len(buffers[name].contents or b""))
    joined = {}
    for name, start in starts.items():
        buffer = dataclasses.replace(buffers[name], alias=None if name == first else (first, start))
        if buffer.contents and name != fullest:
            is_covered = 0 <= start - starts[fullest] <= len(buffers[fullest].contents or b"") - len(buffer.contents)
            remark = None if is_covered else f"it overlaps `{fullest}`, and only one of the two can be given contents"
            buffer = dataclasses.replace(buffer, contents=None, remark=remark)
        joined[name] = buffer
    return joined
