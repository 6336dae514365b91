"""Makes torch look as if it had a GPU, while its tensors stay on the CPU or the meta device.

Wrappers read `x.device` to choose their grids. With a plain CPU tensor they launch something else, or nothing.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import weakref
from typing import Any, Callable

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import checkpoint

from ._gpus import Gpu
from ._patches import Patches
from ._tensors import has_storage, is_integer, tensors_in

_HOST, _META, _CUDA = torch.device("cpu"), torch.device("meta"), torch.device("cuda", 0)
# Equal to `_CUDA`, but told apart by identity: what is made on a meta tensor's `device` is a meta tensor too.
_META_AS_CUDA = torch.device("cuda", 0)
_LARGEST_TABLE_BESIDE_META = 1 << 20

_ANSWERS: dict[Any, Callable[..., Any]] = {
    torch.Tensor.device.__get__: lambda tensor: _META_AS_CUDA if tensor.is_meta else _CUDA,
    torch.Tensor.is_cuda.__get__: lambda tensor: True,
    torch.Tensor.is_cpu.__get__: lambda tensor: False,
    torch.Tensor.get_device: lambda tensor: 0,
    torch.Tensor.pin_memory: lambda tensor, *args, **kwargs: tensor,
    torch.Tensor.record_stream: lambda tensor, stream: None,
}


class AsCuda(TorchFunctionMode):  # type: ignore[misc]
    """Torch turns a mode off while it handles a call, so torch's own code sees the true devices."""

    def __init__(self) -> None:
        super().__init__()
        #: The storages that the program has put on the GPU. Moving any other there copies it.
        self.resident: weakref.WeakSet[Any] = weakref.WeakSet()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = {name: value for name, value in (kwargs or {}).items() if name != "pin_memory"}
        if func in _ANSWERS:
            return _ANSWERS[func](*args, **kwargs)
        if func is torch.Tensor.cuda:
            return self._move(args[0], "cuda")
        if func is torch.Tensor.to and _is_cuda(args[1] if len(args) > 1 else kwargs.get("device")):
            return self._move(*args, **kwargs)
        if _is_cuda(kwargs.get("device")) and func not in (torch.device, torch._C._nn._parse_to):
            return self._settle(_create(func, args, kwargs))
        return func(*args, **kwargs)

    def _move(self, tensor: Any, device: Any, *args: Any, **kwargs: Any) -> Any:
        moved = tensor.to(_META if tensor.is_meta else _HOST, *args, **kwargs)
        # Another tensor's `device` does not tell that this one was on the host, since all claim to be on the GPU.
        is_named = device is not _CUDA and device is not _META_AS_CUDA
        if moved is tensor and is_named and has_storage(tensor) and tensor.untyped_storage() not in self.resident:
            moved = tensor.clone()
        return self._settle(moved)

    def _settle(self, result: Any) -> Any:
        self.resident.update(tensor.untyped_storage() for tensor in tensors_in(result))
        return result


def _create(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if any(tensor.is_meta for tensor in tensors_in(args)):
        return func(*args, **{**kwargs, "device": _META})
    if kwargs["device"] is _META_AS_CUDA:
        blank = func(*args, **{**kwargs, "device": _META})
        # Counters and index tables cost little, and proofs need their contents.
        if not (has_storage(blank) and is_integer(blank) and blank.nbytes <= _LARGEST_TABLE_BESIDE_META):
            return blank
    return func(*args, **{**kwargs, "device": _HOST})


def _is_cuda(device: Any) -> bool:
    return type(device) is int or (isinstance(device, (str, torch.device)) and str(device).startswith("cuda"))


def pose_as(patches: Patches, gpu: Gpu) -> None:
    """Answers the questions that programs put to `torch.cuda` and `torch.accelerator`."""
    stream, generator = _Stream(), _PhiloxGenerator()
    answers = {
        "is_available": True,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "device_count": 1,
        "current_device": 0,
        "current_device_index": 0,
        "current_accelerator": torch.device("cuda"),
        "get_device_name": gpu.name,
        "get_device_capability": (gpu.major, gpu.minor),
        "get_device_properties": gpu,
        "mem_get_info": (gpu.total_memory, gpu.total_memory),
        "current_stream": stream,
        "default_stream": stream,
        **dict.fromkeys(("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"), 0),
        **dict.fromkeys(
            ("init", "set_device", "set_device_index", "set_stream", "synchronize", "reset_peak_memory_stats")
        ),
    }
    for module, name in itertools.product((torch.cuda, torch.accelerator), answers):
        if hasattr(module, name):
            patches.set(module, name, _constant(answers[name]))
    for name in ("is_autocast_enabled", "set_autocast_enabled", "get_autocast_dtype", "set_autocast_dtype"):
        patches.set(torch, name, functools.partial(_for_host, getattr(torch, name)))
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
    # Checkpointing notes a tensor's device inside a call, and compares it outside.
    checks = {
        **checkpoint._allowed_determinism_checks_to_fns,
        "default": lambda it: {"shape": it.shape, "dtype": it.dtype},
    }
    patches.set(checkpoint, "_allowed_determinism_checks_to_fns", checks)
    # FlagGems does not ask torch, and without this looks for `nvidia-smi`.
    patches.set_variable("GEMS_VENDOR", "nvidia")


def _for_host(setting: Callable[..., Any], device_type: str = "cuda", *args: Any) -> Any:
    return setting("cpu" if device_type == "cuda" else device_type, *args)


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
    is_capturing = _constant(False)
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
        return torch._C.Generator(_HOST if _is_cuda(device) else device)
