"""Makes torch look as if it had a GPU, while its tensors stay on the CPU or the meta device.

Wrappers read `x.device` to choose their grids. With a plain CPU tensor they launch something else, or nothing.
"""

from __future__ import annotations

import contextlib
import os
from typing import Any, Callable

import torch
from torch.overrides import TorchFunctionMode

from ._gpus import Gpu
from ._patches import Patches

_CUDA = torch.device("cuda", 0)
# Equal to the other, but told apart by identity: what is made on a meta tensor's `device` is a meta tensor too.
_META_AS_CUDA = torch.device("cuda", 0)

_ANSWERS: dict[Any, Callable[..., Any]] = {
    torch.Tensor.device.__get__: lambda tensor: _META_AS_CUDA if tensor.is_meta else _CUDA,
    torch.Tensor.is_cuda.__get__: lambda tensor: True,
    torch.Tensor.is_cpu.__get__: lambda tensor: False,
    torch.Tensor.get_device: lambda tensor: 0,
    torch.Tensor.cuda: lambda tensor, *args, **kwargs: tensor,
    torch.Tensor.pin_memory: lambda tensor, *args, **kwargs: tensor,
    torch.Tensor.record_stream: lambda tensor, stream: None,
}


class AsCuda(TorchFunctionMode):
    """Torch turns a mode off while it handles a call, so torch's own code sees the true devices."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if func in _ANSWERS:
            return _ANSWERS[func](*args, **kwargs)
        if func is torch.device:
            return func(*args, **kwargs)
        if "device" in kwargs:
            kwargs["device"] = _true_device(kwargs["device"])
        if func in (torch.Tensor.to, torch._C._nn._parse_to):
            place = int(func is torch.Tensor.to)
            args = [_true_device(it) if at == place else it for at, it in enumerate(args)]
        # A meta tensor has nothing to copy, and is on the GPU already.
        if func is torch.Tensor.to and args[0].is_meta:
            args = ["meta" if it is _HOST else it for it in args]
            kwargs = {name: "meta" if it is _HOST else it for name, it in kwargs.items()}
        kwargs.pop("pin_memory", None)
        return func(*args, **kwargs)


_HOST = torch.device("cpu")


def _true_device(device: Any) -> Any:
    if device is _META_AS_CUDA:
        return torch.device("meta")
    is_cuda = type(device) is int or (isinstance(device, (str, torch.device)) and str(device).startswith("cuda"))
    return _HOST if is_cuda else device


def pose_as(patches: Patches, gpu: Gpu) -> None:
    """Answers the questions that programs put to `torch.cuda`."""
    stream, generator = _Stream(), _PhiloxGenerator()
    answers = {
        "is_available": True,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": gpu.name,
        "get_device_capability": (gpu.major, gpu.minor),
        "get_device_properties": gpu,
        "mem_get_info": (gpu.total_memory, gpu.total_memory),
        "current_stream": stream,
        "default_stream": stream,
        **dict.fromkeys(("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"), 0),
        **dict.fromkeys(("init", "set_device", "set_stream", "synchronize", "reset_peak_memory_stats")),
    }
    for name, answer in answers.items():
        patches.set(torch.cuda, name, _constant(answer))
    stand_ins = {
        "device": _Selection,
        "device_of": _Selection,
        "stream": _Selection,
        "Stream": _Stream,
        "Event": _Stream,
        "default_generators": (generator,),
        "get_rng_state": lambda device=None: generator.get_state(),
        "set_rng_state": lambda state, device=None: generator.set_state(state),
    }
    for name, stand_in in stand_ins.items():
        patches.set(torch.cuda, name, stand_in)
    patches.set(torch, "Generator", _Generator)
    # FlagGems does not ask torch, and without this looks for `nvidia-smi`.
    if "GEMS_VENDOR" not in os.environ:
        os.environ["GEMS_VENDOR"] = "nvidia"
        patches.callback(os.environ.pop, "GEMS_VENDOR", None)


def _constant(answer: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: answer


class _Selection(contextlib.ContextDecorator):
    """Selects a device or a stream, of which there is only one."""

    def __init__(self, choice: Any) -> None:
        pass

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


class _Stream(_Selection):
    """A stream or an event, on which all work is always done."""

    cuda_stream = 0
    device = _CUDA
    synchronize = wait_stream = wait_event = wait = record = _constant(None)
    query = _constant(True)
    elapsed_time = _constant(1.0)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def record_event(self, event: Any = None) -> Any:
        return event or self


class _PhiloxGenerator:
    """The state of CUDA's generator, from which kernels take a seed and an offset."""

    def __init__(self) -> None:
        self._state = torch.zeros(16, dtype=torch.uint8, device=_HOST)

    def get_state(self) -> Any:
        return self._state.clone()

    def set_state(self, state: Any) -> None:
        self._state = state.clone()


class _GeneratorType(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch._C.Generator)


class _Generator(metaclass=_GeneratorType):
    """Makes a generator for the CPU where one for CUDA is asked for."""

    def __new__(cls, device: Any = "cpu") -> Any:
        return torch._C.Generator(_true_device(device))
