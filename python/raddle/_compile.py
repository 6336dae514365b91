"""What `torch.compile` does without a GPU.

Dynamo traces with the true devices, so a wrapper inside a compiled function would see CPU tensors and launch something
else. Compiled functions therefore run eagerly, unless Inductor's own kernels are asked for.
"""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable

import torch

from ._host import Host
from ._patches import Patches


def intercept(patches: Patches, host: Host, *, inductor: bool) -> None:
    compile_with_torch = torch.compile

    @functools.lru_cache(maxsize=None)
    def prepare() -> None:
        """Waits for the first use, since importing Dynamo takes seconds."""
        patches.enter_context(torch.compiler.set_stance("force_eager"))
        if inductor:
            from . import _inductor

            _inductor.install(patches)

    def compile_idle(model: Any = None, **options: Any) -> Any:
        if model is None:
            return functools.partial(compile_idle, **options)
        prepare()
        compiled = compile_with_torch(model, **options)

        def run(*args: Any, **kwargs: Any) -> Any:
            if not patches.are_applied:
                return as_torch_has_it(*args, **kwargs)
            if torch.compiler.is_compiling():
                return model(*args, **kwargs)
            if not inductor:
                host.eager.setdefault(name, "--raddle-inductor, or `inductor=True`, would check them")
                return model(*args, **kwargs)
            from . import _inductor

            try:
                return _inductor.run(host, compile_with_torch, model, args, kwargs)
            except _inductor.NotCompiledError as error:
                host.eager.setdefault(name, str(error))
            return model(*args, **kwargs)

        name = getattr(model, "__qualname__", type(model).__qualname__)
        if isinstance(compiled, torch.nn.Module):
            as_torch_has_it: Callable[..., Any] = compiled.forward
            compiled.forward = run
            return compiled
        as_torch_has_it = compiled
        return functools.wraps(model)(run)

    if "torch._dynamo" in sys.modules:
        prepare()
    patches.set(torch, "compile", compile_idle)
