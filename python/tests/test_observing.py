"""With a GPU, launches are only observed. A mock driver takes the binaries that Triton really compiles."""

from types import SimpleNamespace

import kernels
import pytest
import raddle
import torch
import triton
from triton.backends.compiler import GPUTarget


@pytest.fixture
def launched(monkeypatch, tmp_path):
    calls = []
    utils = SimpleNamespace(
        load_binary=lambda *_: (None, "function", 32, 0, 1024),
        get_device_properties=lambda device: {"max_shared_mem": 1 << 16},
    )
    driver = SimpleNamespace(
        utils=utils,
        launcher_cls=lambda source, metadata: lambda *arguments: calls.append(arguments),
        get_current_target=lambda: GPUTarget("cuda", 80, 32),
        get_current_device=lambda: "mock",
        get_current_stream=lambda device: 0,
    )
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    yield calls
    kernels.scatter.device_caches.clear()


def test_a_launch_reaches_the_driver_unchanged(launched):
    places, out = torch.tensor([2, 0, 2]), torch.empty(3)
    compiled = kernels.scatter[(1,)](places, out, 3)
    with raddle.capture() as launches:
        assert places.device.type == "cpu"
        assert kernels.scatter[(1,)](places, out, 3) is compiled
        kept = compiled.run
    kept(*launched[0][:-1], 2)
    unobserved, observed, afterwards = launched
    assert observed[:5] == unobserved[:5]
    assert [id(it) for it in observed[-3:]] == [id(it) for it in unobserved[-3:]]
    assert afterwards[-1] == 2
    assert [outcome.checks["race"].verdict for outcome in launches.check()] == ["refuted"]


def test_a_launch_that_cannot_be_described_still_runs_and_is_unknown(launched, monkeypatch):
    monkeypatch.setenv("TRITON_STORE_BINARY_ONLY", "1")
    with raddle.capture() as launches:
        kernels.scatter[(1,)](torch.arange(3), torch.empty(3), 3)
    report = launches.check()
    assert (len(launched), report.verdict) == (1, "unknown")
    assert "TRITON_STORE_BINARY_ONLY" in str(report)
