"""All use of Triton's private interfaces. To support another release, this is the file to read against it.

Triton itself binds the arguments, runs heuristics and specialises the kernel. Each launch then passes through
`CompiledKernel.run`, which `observe` wraps. Without a GPU, `stand_in` supplies a driver, and kernels that are compiled
only as far as their first IR and do nothing.
"""

from __future__ import annotations

import contextlib
import contextvars
import ctypes
import functools
import sys
import traceback
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Callable, Iterator, Protocol, Sequence

import triton

from ._errors import RaddleError, UnsupportedError
from ._gpus import Gpu
from ._kernel import Kernel, parameter_name
from ._patches import Patches

SUPPORTED = ("3.8", "3.9")

if ".".join(triton.__version__.split(".")[:2]) not in SUPPORTED:
    raise UnsupportedError(
        f"raddle captures launches with Triton {' or '.join(SUPPORTED)}, and this is Triton {triton.__version__}: "
        f"pip install 'triton=={SUPPORTED[-1]}.*'"
    )

# These come after the check, since other releases lack some of them.
# ruff: noqa: E402
import triton.language as tl
import triton.testing
from triton._C.libtriton import ir
from triton.backends.driver import GPUDriver
from triton.backends.nvidia.driver import CudaDriver
from triton.compiler import ASTSource, CompiledKernel, make_backend
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime import Autotuner, JITFunction, driver

# `run` takes the grid, and then the stream, the function, two kinds of metadata and two hooks.
_LAUNCHER_ARGUMENTS = 9
_is_trial = contextvars.ContextVar("is_trial", default=False)


@dataclass(frozen=True)
class _Pointer:
    """An argument that the kernel gets as an address. `target` is most often a tensor."""

    target: Any


class Sandbox(Protocol):
    """Gives the interpreter its memory, and stops it by raising."""

    def locate(self, pointer: Any) -> int:
        """The address that the kernel gets for an argument."""

    def admit(self, addresses: Any, width: int, reads: bool, writes: bool) -> None:
        """Comes before each access. The interpreter uses raw pointers, so this must refuse any that is not safe."""

    def count_operation(self) -> None:
        """Comes before each step of arithmetic."""


class Call:
    """A launch as Triton hands it to the driver."""

    def __init__(self, compiled: Any, launched: Sequence[Any]) -> None:
        self._compiled = compiled
        self.values = launched[_LAUNCHER_ARGUMENTS:]
        self.name: str = compiled.name
        self.grid = (int(launched[0]), int(launched[1]), int(launched[2]))
        #: An autotuner might have picked this configuration, but the program goes on with another.
        self.is_trial = _is_trial.get()
        #: No device runs the kernel.
        self.is_skipped = isinstance(compiled, _IdleKernel)

    @property
    def scalars(self) -> dict[str, float]:
        return {name: it for name, it in self._arguments.items() if not isinstance(it, _Pointer)}

    @property
    def pointers(self) -> dict[str, Any]:
        return {name: it.target for name, it in self._arguments.items() if isinstance(it, _Pointer)}

    @functools.cached_property
    def _arguments(self) -> dict[str, _Pointer | float]:
        """By the IR's parameters, in their order. Tuples are flattened, and constants are gone."""
        is_native = "!tt.tensordesc" in self._compiled.asm[self._suffix]
        signature = self._compiled.src.signature
        leaves = [
            leaf for name, value in self._bound.items() for leaf in _leaves(name, signature[name], value, is_native)
        ]
        return {parameter_name(name, place): value for place, (name, value) in enumerate(leaves)}

    @property
    def kernel(self) -> Kernel:
        text = self._compiled.asm[self._suffix]
        return _named_kernel(text, self._suffix, self._compiled.src.fn.file_name, tuple(self._arguments))

    @property
    def constants(self) -> tuple[tuple[str, str], ...]:
        return tuple((name, str(value)) for name, value in self._constants.items() if value is not None)

    @property
    def caller(self) -> str:
        """The nearest line that is neither Triton's nor that of a wrapper round a kernel, such as an autotuner."""
        for frame, line in traceback.walk_stack(sys._getframe()):
            package = frame.f_globals.get("__name__", "").partition(".")[0]
            owner = frame.f_locals.get("self") if frame.f_code.co_name == "run" else None
            if package not in ("triton", __package__) and not isinstance(owner, triton.KernelInterface):
                return f"{frame.f_code.co_filename}:{line}"
        return ""

    @property
    def _constants(self) -> dict[str, Any]:
        source = self._compiled.src
        return {source.fn.arg_names[path[0]]: value for path, value in source.constants.items() if len(path) == 1}

    @property
    def _declared(self) -> set[str]:
        """The parameters that are declared as constants."""
        return {parameter.name for parameter in self._compiled.src.fn.params if parameter.is_constexpr}

    @property
    def _suffix(self) -> str:
        if not isinstance(self._compiled.src, ASTSource):
            raise RaddleError("the kernel was compiled from IR, and not from Python")
        for suffix in ("ttir", "ttgir"):
            if suffix in self._compiled.asm:
                return suffix
        raise RaddleError("Triton kept no IR of the kernel; unset TRITON_STORE_BINARY_ONLY and clear its cache")

    @property
    def _bound(self) -> dict[str, Any]:
        """Callers that hold on to a compiled kernel may leave out its declared constants, or all of them."""
        source = self._compiled.src
        names = [name for name in source.fn.arg_names if name in source.signature]
        built_in = {name for name in names if source.signature[name] == "constexpr"}
        for left_out in (set(), self._declared, built_in):
            given = [name for name in names if name not in left_out]
            if len(given) == len(self.values):
                return dict(zip(given, self.values))
        raise RaddleError(f"the launch has {len(self.values)} arguments for {len(names)} parameters")

    def interpret(self, sandbox: Sandbox) -> None:
        """Runs the kernel in Triton's interpreter."""
        source = self._compiled.src
        values = {**self._bound, **self._constants}
        with _interpreter(sandbox) as (interpreter, rewrite):

            def convert(kind: Any, value: Any) -> Any:
                if isinstance(kind, tuple):
                    return interpreter._tuple_create(value, map(convert, kind, value))
                if kind == "constexpr" and type(value) is not int:
                    return value
                element = tl.str_to_ty("i32" if kind == "constexpr" else kind, None)
                number = sandbox.locate(value) if element.is_ptr() else value
                array = interpreter.np.array([number], dtype=interpreter._get_np_dtype(element))
                return tl.tensor(interpreter.TensorHandle(array, element), element)

            arguments = {
                name: value if name in self._declared else convert(source.signature[name], value)
                for name, value in values.items()
            }
            interpreter.interpreter_builder.set_grid_dim(*self.grid)
            for program in interpreter.np.ndindex(*self.grid):
                interpreter.interpreter_builder.set_grid_idx(*program)
                rewrite(source.fn)(**arguments)


_named_kernel = functools.lru_cache(maxsize=4096)(Kernel.from_ir)


def _leaves(name: str, kind: Any, value: Any, is_native: bool) -> Iterator[tuple[str, _Pointer | float]]:
    """The parameters that one argument becomes. `is_native` says that the IR has kept its tensor descriptors."""
    if isinstance(kind, tuple):
        for index, (part, item) in enumerate(zip(kind, value)):
            yield from _leaves(f"{name}.{index}", part, item, is_native)
    elif kind.startswith("tensordesc"):
        layout = [(f"shape.{axis}", size) for axis, size in enumerate(value.shape)]
        layout += [(f"stride.{axis}", stride) for axis, stride in enumerate(value.strides)]
        # For a GPU without descriptors, Triton spells their fields out before the layout that the kernel can read.
        fields = [*layout, ("nan", value.padding == "nan"), ("tf32", getattr(value, "round_f32_to_tf32", False))]
        yield name, _Pointer(value.base)
        yield from ((f"{name}.map.{field}", int(it)) for field, it in ([] if is_native else fields))
        yield from ((f"{name}.{field}", int(it)) for field, it in layout)
    elif kind.startswith("*"):
        yield name, _Pointer(value)
    elif kind[0] in "iu":
        # The query language reads every integer as signed, but for a flag.
        signed = {"8": ctypes.c_int8, "16": ctypes.c_int16, "32": ctypes.c_int32, "64": ctypes.c_int64}.get(kind[1:])
        yield name, signed(int(value)).value if signed else int(bool(value))
    elif kind != "constexpr":
        yield name, float(value)


def has_driver() -> bool:
    """Whether Triton can launch kernels by itself."""
    if triton.knobs.runtime.interpret:
        raise UnsupportedError(
            "TRITON_INTERPRET is set, so Triton compiles no kernel that raddle could check: unset it"
        )
    try:
        return driver.active is not None
    except RuntimeError:
        return False


def observe(patches: Patches, record: Callable[[Call], None]) -> None:
    """Calls `record` before each launch."""
    launcher_of = CompiledKernel.run.fget
    patches.set(_ObservedLauncher, "observers", (record,))
    patches.set(CompiledKernel, "run", property(lambda compiled: _ObservedLauncher(compiled, launcher_of(compiled))))


class _ObservedLauncher:
    """Callers may read a launcher's attributes, and may keep it beyond one capture and into the next."""

    observers: tuple[Callable[[Call], None], ...] = ()

    def __init__(self, compiled: Any, launcher: Any) -> None:
        self._compiled, self._launcher = compiled, launcher

    def __getattr__(self, name: str) -> Any:
        return getattr(self._launcher, name)

    def __call__(self, *launched: Any) -> Any:
        for record in self.observers:
            record(Call(self._compiled, launched))
        return self._launcher(*launched)


def stand_in(patches: Patches, gpu: Gpu) -> None:
    """Lets Triton launch kernels without a device. If the program sets a driver of its own, that one is used."""
    idle = _IdleDriver(gpu)
    compile_fully = triton.compile

    def compile_idle(src: Any, target: Any = None, options: Any = None, **rest: Any) -> Any:
        if not isinstance(driver.active, _IdleDriver) or not isinstance(src, ASTSource):
            return compile_fully(src, target, options, **rest)
        # The function keeps both the kernel and this `compile`.
        patches.callback(src.fn.device_caches.clear)
        return _IdleKernel(src, target or driver.active.get_current_target(), dict(options or {}))

    def attribute(tuner: Any, name: str) -> Any:
        if name == "run" and driver.active is idle:
            return functools.partial(_run_every_config, tuner)
        return object.__getattribute__(tuner, name)

    patches.set(driver, "_active", idle)
    for module in (triton, triton.compiler):
        patches.set(module, "compile", compile_idle)
    for name in ("do_bench", "do_bench_cudagraph"):
        patches.set(triton.testing, name, _bench_once)
    # Libraries subclass the autotuner and override `run`, to keep winners on disk. This takes the place of them all.
    patches.set(Autotuner, "__getattribute__", attribute)


@contextlib.contextmanager
def trial() -> Iterator[None]:
    """Launches in here are checked, but have no effect on what the program goes on with."""
    token = _is_trial.set(True)
    try:
        yield
    finally:
        _is_trial.reset(token)


def _bench_once(call: Callable[[], Any], *_: Any, quantiles: Sequence[float] | None = None, **__: Any) -> Any:
    call()
    return [1.0] * len(quantiles) if quantiles and len(quantiles) > 1 else 1.0


def _run_every_config(tuner: Any, *args: Any, **kwargs: Any) -> Any:
    """Any configuration may win on some GPU, so each is launched, at every call. The first that compiles wins."""

    def launch(config: Any) -> Any:
        if config.pre_hook:
            config.pre_hook({**tuner.nargs, **kwargs, **config.all_kwargs()})
        return tuner.fn.run(*args, **kwargs, **config.all_kwargs())

    tuner.nargs = dict(zip(tuner.arg_names, args))
    configs = tuner.prune_configs(kwargs) if len(tuner.configs) > 1 else tuner.configs
    viable = []
    for config in configs if len(configs) > 1 else ():
        with trial(), contextlib.suppress(CompileTimeAssertionFailure):
            launch(config)
            viable.append(config)
    tuner.best_config = (viable or configs)[0]
    compiled = launch(tuner.best_config)
    tuner.nargs = None
    return compiled


class _IdleDriver(CudaDriver):  # type: ignore[misc]
    """NVIDIA's driver, with none of its library. It asks `torch.cuda` about the device."""

    def __init__(self, gpu: Gpu) -> None:
        GPUDriver.__init__(self)
        properties = {
            "max_shared_mem": gpu.shared_memory_per_block_optin,
            "max_num_regs": gpu.regs_per_multiprocessor,
            "multiprocessor_count": gpu.multi_processor_count,
            "warpSize": gpu.warp_size,
        }
        self.utils = SimpleNamespace(get_device_properties=lambda device: dict(properties))
        self.get_current_stream = lambda device=None: 0


class _IdleKernel(CompiledKernel):  # type: ignore[misc]
    """A compiled kernel with no binary. Its figures for registers and shared memory are nominal."""

    module = function = packed_metadata = None
    n_regs, n_spills, n_max_threads = 32, 0, 1024

    def __init__(self, src: Any, target: Any, options: dict[str, Any]) -> None:
        if not options.get("debug"):
            # Only a debug build keeps `tl.device_assert`. Its assertions against overflow would also fail a hash.
            options.update(debug=True, sanitize_overflow=False)
        backend = make_backend(target)
        parsed = backend.parse_options(options)
        self.src, self.name, self.hash = src, src.name, src.hash()
        self.asm = _first_ir(src, target, backend, parsed)
        self.metadata = SimpleNamespace(**vars(parsed), name=self.name, hash=self.hash, target=target, shared=1024)

    def _init_handles(self) -> None:
        pass

    def _run(self, *launched: Any) -> None:
        if not isinstance(driver._active, _IdleDriver):
            raise RaddleError(f"{self.name} was compiled inside `raddle.capture()`, and cannot be run outside it")

    def launch_metadata(self, *arguments: Any) -> None:
        return None


class _WatchedOptions:
    """Notes which options the compiler reads."""

    def __init__(self, options: Any) -> None:
        self._options = options
        self.read: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return self.read.setdefault(name, getattr(self._options, name))


_compiled_irs: dict[tuple[Any, ...], list[tuple[dict[str, Any], dict[str, str]]]] = {}


def _first_ir(src: Any, target: Any, backend: Any, options: Any) -> dict[str, str]:
    """Most configurations differ only in warps and stages, which this IR seldom depends on, so they share it."""
    known = _compiled_irs.setdefault((src.fn.fn, src.hash(), target), [])
    for read, asm in known:
        if all(getattr(options, name) == value for name, value in read.items()):
            return asm
    watched = _WatchedOptions(options)
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    module = src.make_ir(
        target, watched, backend.get_codegen_implementation(watched), backend.get_module_map(), context
    )
    stages: dict[str, Callable[..., Any]] = {}
    backend.add_stages(stages, watched, src.language)
    suffix = "ttir" if "ttir" in stages else "ttgir"
    asm = {suffix: str(stages[suffix](module, {}))}
    known.append((watched.read, asm))
    return asm


@contextlib.contextmanager
def _interpreter(sandbox: Sandbox) -> Iterator[tuple[Any, Callable[[Any], Any]]]:
    """Triton's interpreter, and a function that readies a kernel for it. It patches `triton.language` meanwhile."""
    from triton.runtime import interpreter

    builder = interpreter.interpreter_builder

    def guard(name: str, pointer_at: int, mask_at: int | None, reads: bool, writes: bool) -> None:
        access = getattr(builder, name)

        def guarded(*args: Any, **kwargs: Any) -> Any:
            addresses = args[pointer_at].data
            if mask_at is not None:
                addresses = addresses[interpreter.np.broadcast_to(args[mask_at].data, addresses.shape).astype(bool)]
            element = args[pointer_at].get_element_ty()
            # NumPy has no such floats, and the interpreter computes with their bits.
            if reads and (element.is_bf16() or element.is_fp8()):
                raise RaddleError(f"it reads {element}")
            sandbox.admit(addresses.ravel(), max(element.primitive_bitwidth // 8, 1), reads, writes)
            return access(*args, **kwargs)

        patches.set(builder, name, guarded)

    def compute(*args: Any, compute_freely: Any = builder.binary_op, **kwargs: Any) -> Any:
        sandbox.count_operation()
        return compute_freely(*args, **kwargs)

    @functools.lru_cache(maxsize=None)
    def rewrite(function: Any) -> Any:
        # The rewriter leaves its own names in the kernel's module, so it gets a copy of that.
        scope = dict(function.get_capture_scope())
        plain = type(function.fn)(function.fn.__code__, scope, function.__name__, None, function.fn.__closure__)
        return interpreter.FunctionRewriter(plain).rewrite_ast()

    with Patches() as patches, interpreter.np.errstate(all="ignore"):
        guard("create_masked_load", 0, 1, reads=True, writes=False)
        guard("create_masked_store", 0, 2, reads=False, writes=True)
        guard("create_atomic_cas", 0, None, reads=True, writes=True)
        guard("create_atomic_rmw", 1, 3, reads=True, writes=True)
        patches.set(builder, "binary_op", compute)
        patches.set(JITFunction, "__call__", lambda function, *args, **kwargs: rewrite(function)(*args, **kwargs))
        patches.callback(interpreter._patch_lang(SimpleNamespace(__globals__={"tl": tl, "core": tl.core})).restore)
        yield interpreter, rewrite
