"""Kernels do not run. What they would have written is computed, or else it is neither trusted nor blamed."""

import kernels
import pytest
import raddle
import torch
import triton
import triton.language as tl


def unknown_floats():
    values = torch.zeros(16)
    kernels.copy[(1,)](torch.ones(16), values, 16)
    return values


def scatter_by(make_places, size=3):
    with raddle.capture() as launches:
        kernels.scatter[(1,)](make_places(), torch.empty(size), 3)
    return launches.check()[-1]


def test_the_interpreter_supplies_an_index_table():
    def places():
        table = torch.empty(3, dtype=torch.int32)
        kernels.reverse_order[(1,)](table, 3)
        return table

    outcome = scatter_by(places)
    assert outcome.verdict == "proved"
    assert "places has its contents as Triton's interpreter computed them" in outcome.assumptions[-1]
    assert scatter_by(places, size=2).checks["bounds"].verdict == "refuted"


def test_the_interpreter_supplies_a_count_and_leaves_the_compiler_working():
    with raddle.capture() as launches:
        count = torch.empty((), dtype=torch.int32)
        kernels.count_positive[(1,)](torch.arange(16.0) - 10, count)
        kernels.fill_unmasked[(count.item(),)](torch.empty(5 * 512), 512)
    assert (launches[1].grid, launches.warnings) == ((5, 1, 1), [])
    assert launches.check().verdict == "proved"


def test_the_interpreter_keeps_a_faulty_kernel_inside_its_tensors():
    with raddle.capture() as launches:
        storage = torch.full((16,), 7)
        kernels.reverse_order[(1,)](storage[:4], 16)
    assert storage.tolist() == [7] * 16
    assert launches.check().verdict == "refuted"


@triton.jit
def spin(flag):
    while tl.atomic_add(flag, 0) == 0:
        pass


def test_the_interpreter_gives_up_on_a_kernel_that_never_ends():
    def places():
        table = torch.zeros(3, dtype=torch.int32)
        spin[(1,)](table)
        return table

    assert "too long" in scatter_by(places).checks["race"].reason


def stored_into_known():
    table = torch.arange(3)
    table[1:2] = unknown_floats()[:1]
    return table


@pytest.mark.parametrize(
    ("make_places", "reason"),
    [
        (lambda: unknown_floats().argsort()[:3], "`copy` writes them, and was not run"),
        (lambda: torch.cat([torch.arange(2), unknown_floats()[:1].long() + 2]), "`copy` writes them"),
        (stored_into_known, "`copy` writes them"),
        (lambda: torch.empty(3, dtype=torch.int64), "nothing is known to have written them"),
        (lambda: torch.arange(3, device="meta"), "a meta tensor has none"),
    ],
)
def test_a_fault_that_rests_on_unknown_contents_is_unknown(make_places, reason):
    outcome = scatter_by(make_places)
    assert outcome.checks["race"].verdict == outcome.checks["bounds"].verdict == outcome.verdict == "unknown"
    assert f"contents of `places`, which are not known: {reason}" in outcome.checks["race"].reason


def written_in_parts():
    table = torch.empty(3, dtype=torch.int64)
    table[0] = 0
    torch.cumsum(torch.ones(2, dtype=torch.int64), 0, out=table[1:])
    return table


@pytest.mark.parametrize(
    "make_places",
    [
        written_in_parts,
        lambda: unknown_floats().long()[:3].copy_(torch.arange(3)),
        lambda: torch.zeros_like(unknown_floats()).long()[:3] + torch.arange(3),
        lambda: torch.arange(3, device=torch.empty(9, device="meta").device),
    ],
)
def test_contents_that_the_host_has_set_are_known(make_places):
    assert scatter_by(make_places).verdict == "proved"


def test_a_fault_that_does_not_rest_on_unknown_contents_stands():
    outcome = scatter_by(lambda: unknown_floats().long()[:2])
    assert [witness.buffer for witness in outcome.checks["bounds"].witnesses] == ["places"]


def test_after_the_host_reads_an_unknown_count_launches_are_in_doubt():
    with raddle.capture() as launches:
        programs = unknown_floats().long().sum().item()
        kernels.fill_unmasked[(programs + 2,)](torch.empty(64), 64)
    report = launches.check()
    assert "a GPU may get another launch" in report[1].checks["bounds"].reason
    assert "warning: launches may be missing" in str(report)


def test_reading_a_loss_casts_no_doubt():
    with raddle.capture() as launches:
        unknown_floats().sum().item()
        kernels.fill_unmasked[(2,)](torch.empty(64), 64)
    assert launches.check().verdict == "refuted"


@triton.jit(noinline=True)
def store_zero(out):
    tl.store(out, 0)


@triton.jit
def steered(data, limit, flag, step, unused, out, called):
    if tl.load(flag) == 0:
        return
    total, place = 0.0, out
    for i in range(tl.load(limit)):
        total += tl.load(data + i)
        place += tl.max(tl.load(step + tl.arange(0, 4)))
    tl.store(place, total)
    store_zero(called)


def test_only_tensors_that_steer_an_access_have_their_contents_captured():
    with raddle.capture() as launches:
        steered[(1,)](*(torch.ones(4, dtype=torch.float32 if at == 0 else torch.int32) for at in range(7)))
    (launch,) = launches
    # A call that is not inlined may do anything with its arguments.
    assert [it.name for it in launch.buffers if it.contents] == ["limit", "flag", "step", "called"]
    assert [it.name for it in launch.buffers if launch.kernel.may_write(it.name)] == ["out", "called"]
