"""Follows the host program between launches when there is no GPU.

It carries unknown contents through torch's operations, and notices when the program reads one.
"""

from __future__ import annotations

import contextlib
from typing import Any, Iterator, MutableSet

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack
from torch.utils._pytree import tree_map

from ._cuda import AsCuda, pose_as
from ._gpus import Gpu
from ._patches import Patches
from ._tensors import has_storage, is_integer, span, tensors_in, unobserved
from ._unknowns import LARGEST_TABLE, UNWRITTEN, Unknowns

_ALLOCATIONS = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
_OVERWRITES = {"copy_", "fill_", "zero_", "random_", "uniform_", "normal_"}
_READS = {torch.Tensor.tolist, torch.Tensor.numpy, torch.Tensor.__array__, torch.Tensor.__dlpack__}
_COMPARISONS = {torch.allclose, torch.equal, torch.Tensor.allclose, torch.Tensor.equal}


class Host:
    def __init__(self) -> None:
        self.unknowns = Unknowns()
        self.has_skipped_kernel = False
        #: The program has used a result that no kernel computed, so its assertions and errors mean nothing.
        self.has_used_missing_result = False
        #: Why the sizes of later launches may not be those of a run on a GPU.
        self.doubt: str | None = None
        #: The functions under `torch.compile` that ran eagerly, each with the reason.
        self.eager: dict[str, str] = {}
        functions = _Functions(self)
        self._modes = (functions, _Operators(self, functions.resident))

    def start_afresh(self) -> None:
        """Forgets what the program has done so far, but not which tensors are unknown."""
        self.has_skipped_kernel = self.has_used_missing_result = False
        self.doubt, self.eager = None, {}

    def omissions(self) -> list[str]:
        """Why launches that a GPU would get may be missing."""
        eager = [f"`{name}` ran without the kernels of torch.compile: {why}" for name, why in self.eager.items()]
        return [*eager, *([self.doubt] if self.doubt else [])]

    def install(self, patches: Patches, gpu: Gpu) -> None:
        run_backward, assert_close = torch.autograd._engine_run_backward, torch.testing.assert_close

        def backward(*args: Any, **kwargs: Any) -> Any:
            with self.following():
                return run_backward(*args, **kwargs)

        def assert_close_if_known(actual: Any, expected: Any, *args: Any, **kwargs: Any) -> None:
            __tracebackhide__ = True
            if not self.uses((actual, expected)):
                assert_close(actual, expected, *args, **kwargs)

        pose_as(patches, gpu)
        patches.set(torch.autograd, "_engine_run_backward", backward)
        patches.set(torch.testing, "assert_close", assert_close_if_known)
        patches.enter_context(self.following())

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        """Torch turns a mode off inside the call that it handles. This turns both on for program code in there."""
        active = [*torch.overrides._get_current_function_mode_stack(), *_get_current_dispatch_mode_stack()]
        with contextlib.ExitStack() as stack:
            for mode in self._modes:
                if mode not in active:
                    stack.enter_context(mode)
            yield

    def uses(self, values: Any, *, as_number: bool = False) -> bool:
        """Whether these hold a missing result, which the program is about to use."""
        with unobserved():
            for tensor in tensors_in(values):
                gap = self.unknowns.gap(tensor)
                if gap and gap.is_missing_result:
                    self.has_used_missing_result = True
                    # A loss or a flag that is read does not size a launch. A count does.
                    if as_number and is_integer(tensor) and tensor.dtype != torch.bool:
                        self.doubt = self.doubt or f"the host read integers that are not known, since {gap.reason}"
                    return True
        return False


class _Functions(AsCuda):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # A test that compares its forward pass should go on to its backward pass.
        if func in _COMPARISONS and self._host.uses((args, kwargs)):
            return True
        if func in _READS:
            self._host.uses(args, as_number=True)
        return super().__torch_function__(func, types, args, kwargs)


class _Operators(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, host: Host, resident: MutableSet[Any]) -> None:
        super().__init__()
        self._host, self._resident = host, resident

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise torch imports its compiler to wrap this class, which takes seconds."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if key := _program_kernel(func):
            with self._host.following():
                return func.redispatch(torch._C.DispatchKeySet(key), *args, **kwargs)
        if func.is_view or torch.Tag.inplace_view in func.tags:
            return func(*args, **kwargs)
        with torch._C.DisableTorchFunction():
            return self._propagate(func, args, kwargs)

    def _propagate(self, func: Any, args: Any, kwargs: Any) -> Any:
        name = func.overloadpacket.__name__
        written, read = _effects(func, args, kwargs)
        is_resident = any(it.untyped_storage() in self._resident for it in tensors_in(args))
        gaps = [gap for gap in map(self._host.unknowns.gap, read) if gap]
        has_meta = any(tensor.is_meta for tensor in read)
        if has_meta:
            args, kwargs = tree_map(lambda it: it.to("meta") if has_storage(it) else it, (args, kwargs))
        try:
            result = func(*args, **kwargs)
        except Exception:
            self._host.uses(read)
            raise
        made = tensors_in(result)
        if is_resident:
            self._resident |= {tensor.untyped_storage() for tensor in made}
        if not made and not written:
            self._host.uses(read, as_number=True)
        elif self._host.uses(_shaping(func, read)):
            self._host.doubt = self._host.doubt or f"the size of a result of `{name}` is not known"
        gap = max(gaps, key=lambda it: it.is_missing_result, default=None)
        for tensor in (it for it in [*written, *made] if not it.is_meta):
            if name in _ALLOCATIONS:
                self._allocate(tensor)
            elif gap or (any(tensor is it for it in written) and not any(tensor is it for it in read)):
                self._host.unknowns.mark(tensor, gap)
        return written[0] if has_meta and len(written) == len(made) == 1 else result

    def _allocate(self, tensor: Any) -> None:
        self._host.unknowns.mark(span(tensor), UNWRITTEN)
        # Stray indices would make the host's own operations fail, and differently in each run.
        if is_integer(tensor) and tensor.untyped_storage().nbytes() <= LARGEST_TABLE:
            tensor.untyped_storage().fill_(0)


def _shaping(func: Any, read: list[Any]) -> list[Any]:
    """The tensors whose contents decide the shape of an operator's result."""
    if func in (torch.ops.aten.index.Tensor, torch.ops.aten.masked_select.default):
        return [mask for mask in read[1:] if mask.dtype == torch.bool]
    return read if torch.Tag.dynamic_output_shape in func.tags else []


def _effects(func: Any, args: Any, kwargs: Any) -> tuple[list[Any], list[Any]]:
    """The tensors that an operator writes, and those whose contents it reads."""
    name = func.overloadpacket.__name__
    takes_only_shape = name.endswith("_like") or name.startswith("new_") or name in _OVERWRITES
    written, read = [], []
    for place, parameter in enumerate(func._schema.arguments):
        tensors = tensors_in(args[place] if place < len(args) else kwargs.get(parameter.name))
        if parameter.alias_info and parameter.alias_info.is_write:
            written += tensors
        if not (parameter.is_out or (place == 0 and takes_only_shape)):
            read += tensors
    return written, read


def _program_kernel(func: Any) -> Any:
    """The dispatch key of the Python function that would run this operator on a GPU, if there is one."""
    operator = func.name().replace("::", "/")
    keys = ["CUDA"] if func.namespace in ("aten", "prims") else ["CUDA", "CompositeExplicitAutograd", ""]
    is_python = any(f"{operator}/{key}" in torch.library._impls for key in keys)
    return torch._C.DispatchKey.CUDA if is_python else None
