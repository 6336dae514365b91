"""A captured launch says what the kernel really gets."""

import subprocess

import kernels
import pytest
import raddle
import torch
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.tools.tensor_descriptor import TensorDescriptor


def test_a_launch_has_its_grid_scalars_and_extents():
    with raddle.capture() as launches:
        columns = torch.zeros(10, 20)[:, :5]
        kernels.copy[(3,)](columns, torch.empty(185, dtype=torch.float16), 185)
    (launch,) = launches
    assert (launch.grid, launch.scalars) == ((3, 1, 1), (("n", 185),))
    assert [(it.name, it.size) for it in launch.buffers] == [("source", 4 * 185), ("target", 2 * 185)]
    assert launch.caller.startswith(__file__)
    assert launches.check().verdict == "proved"


def test_equal_launches_count_once_and_an_empty_grid_not_at_all():
    with raddle.capture() as launches:
        for programs in (1, 1, 0, 2):
            kernels.copy[(programs,)](torch.randn(50), torch.empty(50), 50)
    assert [launch.grid[0] for launch in launches] == [1, 2]


def test_a_fault_names_the_python_line_and_the_tensor():
    with raddle.capture() as launches:
        kernels.fill_unmasked[(2,)](torch.empty(200)[:100], 64)
    with pytest.raises(raddle.RefutedError, match=r"(?s)access to `out`.*kernels.py:\d+: tl.store.*writes out\[100\]"):
        launches.check().raise_if_refuted()


@triton.jit
def renamed(first, second, pair, one, absent, flag, scale, huge):
    second_0 = first
    first = second
    if flag:
        tl.store(second_0 + pair[1] + one, scale)
    tl.store(first + pair[0] + (huge & 1), 0.0)


def test_parameters_keep_their_python_names_whatever_the_ir_calls_them():
    with raddle.capture() as launches:
        renamed[(1,)](torch.empty(7), torch.empty(2), (1, 5), 1, None, True, float("inf"), 2**63)
        renamed[(1,)](torch.empty(2), torch.empty(7), (1, 5), 1, None, True, -0.5, 2**63)
    assert dict(launches[1].scalars) == {"pair.1": 5, "flag": 1, "scale": -0.5, "huge": -(2**63)}
    fits, overruns = launches.check()
    assert fits.verdict == "proved"
    assert [witness.buffer for witness in overruns.checks["bounds"].witnesses] == ["first"]


@pytest.mark.parametrize("device", ["cuda", "meta"])
@pytest.mark.parametrize(("shift", "verdict"), [(0, "proved"), (4, "refuted"), (128, "proved")])
def test_tensors_that_share_storage_overlap_as_they_really_do(device, shift, verdict):
    with raddle.capture() as launches:
        storage = torch.zeros(256, device=device)
        kernels.copy[(2,)](storage[:128], storage[shift : shift + 128], 128)
    assert launches.check()[0].checks["race"].verdict == verdict


@pytest.mark.parametrize(
    ("places", "faults"), [([2, 0, 1], set()), ([2, 0, 2], {"race"}), ([2, 0, 3], {"bounds"})], ids=str
)
def test_the_contents_of_an_index_table_decide(places, faults):
    with raddle.capture() as launches:
        kernels.scatter[(1,)](torch.tensor(places), torch.empty(3), 3)
    checks = launches.check()[0].checks
    assert {name: it.verdict for name, it in checks.items() if it.verdict != "proved"} == dict.fromkeys(
        faults, "refuted"
    )


def test_a_view_with_a_stride_of_zero_reaches_the_end_of_its_storage():
    with raddle.capture() as launches:
        for last in (9, 10):
            kernels.scatter[(1,)](torch.tensor([0, last]), torch.empty(10).as_strided([2], [0]), 2)
    assert [outcome.verdict for outcome in launches.check()] == ["proved", "refuted"]


class Window:
    """Not a tensor, though Triton takes it for one."""

    def __init__(self, base, start, length):
        self.base, self.start, self.shape, self.dtype = base, start, (length,), base.dtype

    def data_ptr(self):
        return self.base.data_ptr() + self.start * self.base.element_size()

    def stride(self):
        return (1,)


def test_a_wrapper_has_the_extent_that_it_describes_or_else_none():
    with raddle.capture() as launches:
        kernels.fill_unmasked[(1,)](Window(torch.empty(100), 4, 60), 64)
        kernels.fill_unmasked[(1,)](triton.reinterpret(torch.empty(64, dtype=torch.int16), tl.float16), 64)
        kernels.fill_unmasked[(1,)](Window(torch.empty(100), 40, 64), 64)
    bounds = [outcome.checks["bounds"] for outcome in launches.check()]
    assert [check.verdict for check in bounds] == ["refuted", "proved", "unknown"]
    assert bounds[2].reason == "no size is known for out"


@triton.jit
def clear_tiles(tiles, STEP: tl.constexpr):
    tiles.store([tl.program_id(0) * STEP, 0], tl.zeros([8, 32], tl.float32))


@pytest.mark.parametrize("gpu", ["a100", "h100"])
def test_tensor_descriptors(gpu):
    with raddle.capture(gpu=gpu) as launches:
        for step in (8, 4):
            clear_tiles[(3,)](TensorDescriptor.from_tensor(torch.empty(20, 32), [8, 32]), step)
    assert [outcome.verdict for outcome in launches.check()] == ["proved", "refuted"]


@triton.jit
def below_ten(n):
    tl.device_assert(n < 10)


def test_device_assertions_are_checked():
    with raddle.capture() as launches:
        below_ten[(1,)](9)
        below_ten[(1,)](10)
    assert [outcome.checks["assert"].verdict for outcome in launches.check()] == ["proved", "refuted"]


def test_meta_tensors_give_production_sizes():
    with raddle.capture() as launches:
        out = torch.empty(2**25 + 1, 64, device="meta")
        for is_wide in (False, True):
            kernels.clear_rows[(len(out),)](torch.zeros(out.shape, device=out.device), 64, is_wide)
    narrow, wide = launches.check()
    assert (narrow.checks["overflow"].verdict, wide.verdict) == ("refuted", "proved")
    assert "33554432 * 64 wraps in 32 bits" in str(narrow)


@pytest.mark.parametrize(("is_wide", "wraps_from"), [(False, {"grid.x": 2**25 + 1}), (True, {})])
def test_a_small_launch_tells_from_which_size_offsets_wrap(is_wide, wraps_from):
    with raddle.capture() as launches:
        kernels.clear_rows[(3,)](torch.empty(3, 64), 64, is_wide)
    (outcome,) = launches.check()
    assert (outcome.verdict, outcome.headroom.wraps_from) == ("proved", wraps_from)
    assert outcome.headroom.verdict == ("proved" if is_wide else "refuted")


def test_a_saved_launch_runs_alone_and_can_be_loosened(tmp_path):
    with raddle.capture() as launches:
        kernels.scatter[(1,)](torch.tensor([2, 0, 1]), torch.empty(3), 3)
    (file,) = launches.save(tmp_path / "checks")
    command = [raddle._binary._installed(), "run", file]
    assert subprocess.run(command, capture_output=True).returncode == 0
    file.write_text(file.read_text().replace("\narg n = 3", "\nassume n <= 4"))
    assert "places[3] is out of bounds" in subprocess.run(command, capture_output=True, text=True).stdout


def test_an_allowed_race_covers_only_its_tensor():
    with raddle.capture() as launches:
        kernels.stamp[(2,)](torch.empty(1))
    assert launches.check(allow=[raddle.AllowedRace("other", reason="harmless")]).verdict == "refuted"
    report = launches.check(allow=[raddle.AllowedRace("out", reason='any "winner" will do')])
    assert report.verdict == "proved"
    assert "winner" in str(report)


@triton.jit
def store_word(target, source):
    tl.store(target.to(tl.pointer_type(tl.int32)), tl.load(source).to(tl.int32))


@pytest.mark.parametrize(("target", "source", "verdict"), [(1, 16, "refuted"), (4, 16, "proved"), (16, 1, "proved")])
def test_alignment_goes_by_where_each_view_starts(target, source, verdict):
    with raddle.capture() as launches:
        storage = torch.zeros(64, dtype=torch.int8)
        store_word[(1,)](storage[target:], storage[source:])
    assert launches.check()[0].checks["alignment"].verdict == verdict


@triton.jit
def awkward_names(shared, grid, null, arg0, größe, *rest):
    tl.store(shared + grid + null + größe + rest[0], tl.load(arg0))


def test_names_that_mean_something_else_to_the_query_language():
    with raddle.capture() as launches:
        for size in (9, 8):
            awkward_names[(1,)](torch.empty(size), 2, 2, torch.empty(1), 2, 2)
    assert [outcome.verdict for outcome in launches.check()] == ["proved", "refuted"]


@gluon.jit
def fill_in_gluon(out):
    gl.store(out + gl.arange(0, 128, layout=gl.BlockedLayout([1], [32], [4], [0])), 1.0)


def test_gluon_kernels():
    with raddle.capture() as launches:
        for size in (128, 127):
            fill_in_gluon[(1,)](torch.empty(size))
    assert [outcome.verdict for outcome in launches.check()] == ["proved", "refuted"]
