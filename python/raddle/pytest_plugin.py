"""The options of `pytest --raddle`. Pytest loads this wherever raddle is installed, so without them it does nothing."""

from __future__ import annotations

from pathlib import Path

import pytest

from ._checker import DEFAULT_TIMEOUT
from ._errors import RaddleError
from ._gpus import DEFAULT_GPU, GPUS


def pytest_addoption(parser: pytest.Parser) -> None:
    option = parser.getgroup("raddle", "checking Triton launches").addoption
    option("--raddle", action="store_true", help="check every Triton launch that the tests make; needs no GPU")
    option("--raddle-json", type=Path, metavar="FILE", help="write the reports to this file")
    option("--raddle-save", type=Path, metavar="DIR", help="write a query file for each launch to this directory")
    option("--raddle-strict", action="store_true", help="an unknown verdict fails its test too")
    option("--raddle-timeout", type=seconds, metavar="SECONDS", help=f"for each launch, or 0 ({DEFAULT_TIMEOUT})")
    option("--raddle-gpu", choices=list(GPUS), help=f"the GPU to pose as where there is none ({DEFAULT_GPU})")
    option("--raddle-inductor", action="store_true", help="without a GPU, check the kernels of torch.compile too")


def seconds(text: str) -> float:
    if not 0 <= float(text) < 1e9:
        raise ValueError(text)
    return float(text)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A `conftest.py` may import a library that looks for a GPU at once, so capturing starts before those are read."""
    if early_config.known_args_namespace.raddle:
        _start(early_config)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "raddle_allow_race(tensor='*', kernel='*', reason=...): under --raddle, accept a known race"
    )
    if config.option.raddle:
        _start(config)
    for name in ("json", "save", "strict", "timeout", "gpu", "inductor"):
        if not config.option.raddle and getattr(config.option, f"raddle_{name}"):
            raise pytest.UsageError(f"--raddle-{name} needs --raddle")


def _start(config: pytest.Config) -> None:
    from ._pytest_checks import Checks
    from ._pytest_reports import Reports

    if not config.pluginmanager.has_plugin("raddle-checks"):
        try:
            config.pluginmanager.register(Checks(config), "raddle-checks")
        except RaddleError as error:
            raise pytest.UsageError(f"--raddle: {error}") from error
        config.pluginmanager.register(Reports(config), "raddle-reports")
