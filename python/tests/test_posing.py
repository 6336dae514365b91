"""Without a GPU, wrappers make the launches that they would make with one, and afterwards all is as it was."""

import os
import subprocess
import sys

import kernels
import pytest
import raddle
import torch
import torch.utils.checkpoint
import triton
import triton.language as tl


def launch_for_device(tensor):
    """As wrappers do: one program for each multiprocessor of a GPU, and else one."""
    is_cuda = tensor.is_cuda and tensor.device.type == "cuda"
    programs = torch.cuda.get_device_properties(tensor.device).multi_processor_count if is_cuda else 1
    with torch.cuda.device(tensor.device):
        out = torch.empty(tensor.shape, device=tensor.device)
        kernels.copy[(programs,)](tensor, out, tensor.numel())
    return out


class Identity(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.clone()

    @staticmethod
    def backward(context, gradient):
        return launch_for_device(gradient.contiguous())


@pytest.mark.parametrize(("gpu", "programs"), [("a100", 108), ("h100", 132)])
@pytest.mark.parametrize("device", ["cpu", "cuda", "meta"])
def test_a_backward_pass_sees_the_gpu(gpu, programs, device):
    with raddle.capture(gpu=gpu) as launches:
        Identity.apply(torch.ones(50, device=device, requires_grad=True)).sum().backward()
    assert [launch.grid[0] for launch in launches] == [programs]


def test_operators_run_the_python_that_is_registered_for_cuda():
    custom = torch.library.custom_op(
        "raddle_tests::copy",
        launch_for_device,
        mutates_args=(),
        device_types="cuda",
        schema="(Tensor tensor) -> Tensor",
    )
    with raddle.capture() as launches, torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("sin", launch_for_device, "CUDA")
        custom(torch.ones(50))
        torch.ones(60).sin()
    assert [(launch.grid[0], *launch.scalars) for launch in launches] == [(108, ("n", 50)), (108, ("n", 60))]


def test_moving_to_the_gpu_copies_only_what_is_on_the_host():
    with raddle.capture():
        on_host = torch.ones(4)
        moved = on_host.cuda()
        assert on_host.data_ptr() != moved.data_ptr() != on_host.to("cuda").data_ptr()
        derived = moved + 1
        assert derived.to("cuda:0") is derived.cuda() is derived
        layer = torch.nn.Linear(4, 2).to("cuda", torch.float64)
        assert layer(torch.randn(4, generator=torch.Generator("cuda"), device="cuda").double()).device.type == "cuda"


def test_a_training_step_works_as_on_a_gpu():
    with raddle.capture() as launches:
        torch.manual_seed(0)
        layer = torch.nn.Linear(4, 50, device="cuda")
        optimiser = torch.optim.AdamW(layer.parameters())
        with torch.autocast("cuda", torch.bfloat16):
            hidden = torch.utils.checkpoint.checkpoint(layer, torch.ones(4, device="cuda"), use_reentrant=False)
        Identity.apply(hidden).sum().backward()
        optimiser.step()
        torch.cuda.synchronize()
    assert [buffer.dtype for buffer in launches[0].buffers] == ["bfloat16", "float32"]


@triton.autotune(
    [triton.Config({"BLOCK": block}, num_warps=warps) for block in (32, 64, 128, 256) for warps in (2, 4)], key=[]
)
@triton.jit
def tuned(out, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK < 256)
    tl.store(out + tl.arange(0, BLOCK), 1.0)


def test_every_distinct_configuration_is_checked_at_every_call():
    with raddle.capture() as launches:
        tuned[(1,)](torch.empty(128))
        tuned[(1,)](torch.empty(64))
    outcomes = [(dict(it.launch.constants)["BLOCK"], it.verdict) for it in launches.check()]
    assert outcomes[:3] == [("32", "proved"), ("64", "proved"), ("128", "proved")]
    assert outcomes[3:] == [("32", "proved"), ("64", "proved"), ("128", "refuted")]
    assert tuned.cache == {}


@triton.autotune([triton.Config({"SPARE": spare}) for spare in (1, 2, 3)], key=[])
@triton.jit
def increment(counter, SPARE: tl.constexpr):
    tl.atomic_add(counter, 1)


def test_only_the_winning_configuration_has_an_effect():
    with raddle.capture():
        counter = torch.zeros(1, dtype=torch.int32)
        increment[(2,)](counter)
    assert counter.item() == 2


def test_a_compiled_kernel_can_be_launched_without_its_constants():
    with raddle.capture() as launches:
        compiled = kernels.copy.warmup(torch.float32, torch.float32, 50, grid=(1,))
        compiled[(2, 1, 1)](torch.ones(50), torch.empty(50), 50)
    assert [(launch.grid, launch.scalars) for launch in launches] == [((2, 1, 1), (("n", 50),))]


def test_a_compiled_function_runs_eagerly_and_says_so():
    with raddle.capture() as launches:
        torch.compile(launch_for_device, fullgraph=True)(torch.ones(50))
    assert [launch.grid[0] for launch in launches] == [108]
    assert "`launch_for_device` ran without the kernels of torch.compile" in launches.warnings[0]


def test_inductors_kernels_are_checked_on_request():
    with raddle.capture(inductor=True) as launches:
        model = torch.compile(torch.nn.Sequential(torch.nn.Linear(9, 70), torch.nn.Dropout(), torch.nn.LayerNorm(70)))
        loss = model(torch.ones(5, 9)).sum()
        forward = len(launches)
        loss.backward()
    assert launches.warnings == []
    assert 0 < forward < len(launches)
    assert {(it.launch.kernel.name[:7], it.verdict) for it in launches.check()} == {("triton_", "proved")}


def test_all_is_restored_also_after_an_error():
    owners = [torch, torch.cuda, torch.autograd, torch.testing, triton, triton.compiler, triton.testing, tl, tl.core]
    owners += [tl.tensor, triton.runtime.Autotuner, triton.JITFunction, triton.compiler.CompiledKernel, kernels]
    with raddle.capture():
        pass
    before, environment = [dict(vars(owner)) for owner in owners], dict(os.environ)
    with pytest.raises(ZeroDivisionError), raddle.capture():
        kernels.count_positive[(1,)](torch.ones(16), torch.empty(1, dtype=torch.int32))
        raise ZeroDivisionError
    assert [dict(vars(owner)) for owner in owners] == before
    assert dict(os.environ) == environment
    assert torch.ones(1).device.type == "cpu"
    with pytest.raises(RuntimeError, match="0 active drivers"):
        kernels.stamp[(1,)](torch.empty(1))


def test_captures_nest():
    with raddle.capture() as outer:
        with raddle.capture() as inner:
            kernels.stamp[(1,)](torch.empty(1))
        kernels.stamp[(2,)](torch.empty(1))
    assert (len(inner), len(outer)) == (1, 2)


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ("import triton; triton.__version__ = '3.1.0'", "with Triton 3.8 or 3.9, and this is Triton 3.1.0"),
        ("import os; os.environ['TRITON_INTERPRET'] = '1'", "TRITON_INTERPRET is set"),
        ("import sys; sys.modules['triton'] = None", "needs triton, which is not installed"),
    ],
)
def test_an_unsupported_setup_gets_a_clear_message(setup, message):
    script = f"{setup}\nimport raddle\nwith raddle.capture(): pass"
    last_line = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()[-1]
    assert "UnsupportedError" in last_line
    assert message in last_line
