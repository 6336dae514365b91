"""Has Inductor generate its Triton kernels for CUDA without a GPU.

Dynamo and autograd trace on the CPU, since a torch without CUDA cannot differentiate even fake CUDA tensors. Each graph
that they hand to Inductor is then relabelled as being on CUDA, and the code that Inductor writes runs on CPU tensors.
"""

from __future__ import annotations

import contextlib
import tempfile
from dataclasses import dataclass
from typing import Any, Callable, Iterator

import torch
from torch._dynamo.device_interface import CudaInterface
from torch._dynamo.exc import TorchDynamoException
from torch._inductor import config
from torch._inductor.compile_fx import compile_fx, compile_fx_inner
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from torch._subclasses import FakeTensor, FakeTensorMode
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_map

from . import _triton
from ._host import Host
from ._patches import Patches

_CPU, _CUDA = torch.device("cpu"), torch.device("cuda", 0)
_OPTIONS = {
    "compile_threads": 1,
    "fx_graph_cache": False,
    "use_static_cuda_launcher": False,
    # Inductor's patterns and its own random numbers need real tensors on the graph's device.
    "fallback_random": True,
    "pattern_matcher": False,
}


class NotCompiledError(Exception):
    """Nothing of the function has run."""


def install(patches: Patches) -> None:
    def bench(
        tuner: Any, launcher: Callable[..., None], *args: Any, with_profiler: bool = False, **kwargs: Any
    ) -> float:
        with _triton.trial():
            launcher(*args, **kwargs, stream=0)
        return 1.0

    patches.enter_context(config.patch(_OPTIONS))
    # A backward graph that cannot be compiled must show before the forward graph has run.
    patches.enter_context(torch._functorch.config.patch(force_non_lazy_backward_lowering=True))
    patches.set(FakeTensorMode, "avoid_device_init", True)
    folder = patches.enter_context(tempfile.TemporaryDirectory(prefix="raddle-"))
    # Winners that were never timed must not reach the user's caches.
    for variable in ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"):
        patches.set_variable(variable, folder)
    patches.set(CachingAutotuner, "bench", bench)
    patches.set(torch._C, "_cuda_getCurrentRawStream", lambda device: 0)
    patches.set(CudaInterface, "get_raw_stream", staticmethod(lambda device: 0))
    for name in ("current_device", "set_device", "synchronize", "device_count", "get_device_properties", "device"):
        patches.set(CudaInterface, name, staticmethod(getattr(torch.cuda, name)))
    for name in ("exchange_device", "maybe_exchange_device"):
        patches.set(CudaInterface, name, staticmethod(lambda device: 0))
    patches.set(torch.cuda, "_DeviceGuard", torch.cuda.device)
    patches.set(torch._C._dynamo.guards, "_empty_strided_cuda", _allocate)


def run(host: Host, compile_with_torch: Any, model: Any, args: Any, kwargs: Any) -> Any:
    """Only a whole graph will do: between two graphs, the program would run with nothing following it."""
    try:
        with _unfollowed(), torch.compiler.set_stance("default"):
            return compile_with_torch(model, backend=_Backend(host), fullgraph=True, dynamic=False)(*args, **kwargs)
    except TorchDynamoException as error:
        raise NotCompiledError(str(getattr(error, "inner_exception", error)).strip().splitlines()[0]) from error


def _allocate(shape: Any, strides: Any, dtype: Any) -> Any:
    return torch.empty_strided(shape, strides, dtype=dtype)


@contextlib.contextmanager
def _unfollowed() -> Iterator[None]:
    with contextlib.ExitStack() as stack, _disable_current_modes():
        for _ in torch.overrides._get_current_function_mode_stack():
            stack.enter_context(torch.overrides._pop_mode_temporarily())
        yield


@dataclass(frozen=True)
class _Backend:
    """Backends that are equal share what Dynamo has compiled."""

    host: Host

    def __call__(self, graph: Any, inputs: list[Any]) -> Callable[..., Any]:
        if any("triton_kernel" in str(node.target) for node in graph.graph.nodes):
            raise NotImplementedError("it launches Triton kernels of its own")
        compiled = compile_fx(graph, inputs, inner_compile=_compile_for_cuda)

        def follow(*args: Any) -> Any:
            with self.host.following():
                return compiled(*args)

        return follow


def _compile_for_cuda(graph: Any, inputs: list[Any], **options: Any) -> Any:
    def relabel(value: Any) -> Any:
        if isinstance(value, FakeTensor):
            blank = torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")
            return FakeTensor(value.fake_mode, blank, _CUDA)
        return _CUDA if isinstance(value, torch.device) and value == _CPU else value

    with _unfollowed():
        for node in graph.graph.nodes:
            node.args, node.kwargs = torch.fx.node.map_aggregate((node.args, node.kwargs), relabel)
            if "val" in node.meta:
                node.meta["val"] = tree_map(relabel, node.meta["val"])
        graph.recompile()
        return compile_fx_inner(graph, [relabel(it) for it in inputs], **options)
