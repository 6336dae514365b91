"""`capture`, which records the Triton launches of any piece of code."""

from __future__ import annotations

import contextlib
import importlib.util
import os
from pathlib import Path
from typing import TYPE_CHECKING, Callable, Iterator, Sequence

from ._checker import Checker, LaunchReport
from ._errors import RaddleError, UnsupportedError
from ._gpus import DEFAULT_GPU, GPUS
from ._launch import AllowedRace, Launch
from ._patches import Patches

if TYPE_CHECKING:
    from ._recorder import Recorder

Listener = Callable[[Launch], None]

# Captures nest, as when a test uses one under `pytest --raddle`. The outermost patches, and all of them listen.
_listeners: list[Listener] = []
_recorders: list[Recorder] = []


class Launches(Sequence[Launch]):
    """The distinct launches of a capture, in the order in which they were first made."""

    def __init__(self) -> None:
        self._launches: dict[Launch, None] = {}
        #: Signs that a run on a GPU would have made launches that are not here.
        self.warnings: list[str] = []

    def __len__(self) -> int:
        return len(self._launches)

    def __iter__(self) -> Iterator[Launch]:
        return iter(self._launches)

    def __getitem__(self, index: int) -> Launch:  # type: ignore[override]
        return list(self._launches)[index]

    def __repr__(self) -> str:
        return f"<raddle.Launches {[launch.kernel.name for launch in self]}>"

    def add(self, launch: Launch) -> None:
        self._launches.setdefault(launch)

    def check(
        self, *, allow: Sequence[AllowedRace] = (), timeout: float | None = None, jobs: int | None = None
    ) -> LaunchReport:
        """Checks every property of each launch, `jobs` at a time. `timeout` is in seconds, for each launch."""
        with contextlib.closing(Checker(timeout, jobs)) as checker:
            return LaunchReport(checker.check(self, allow), self.warnings)

    def save(self, directory: str | os.PathLike[str], allow: Sequence[AllowedRace] = ()) -> list[Path]:
        """Writes a query file for each launch that can be checked."""
        checkable = (launch for launch in self if not launch.obstacle)
        return [it.save(Path(directory, f"{it.kernel.name}-{it.digest()[:8]}.rad"), allow) for it in checkable]


@contextlib.contextmanager
def capture(*, gpu: str = DEFAULT_GPU, inductor: bool = False) -> Iterator[Launches]:
    """Records each Triton launch inside the `with` statement.

    With a GPU, launches run as they always do. Without one, torch and Triton are told that there is a `gpu`, and
    kernels do not run. Import libraries that look for a device inside the statement. Functions under `torch.compile`
    then run eagerly, unless `inductor` asks for the kernels that Inductor generates.
    """
    launches = Launches()
    with recording(gpu, inductor, launches.add) as recorder:
        try:
            yield launches
        finally:
            launches.warnings = [f"launches may be missing: {why}" for why in recorder.host.omissions()]


@contextlib.contextmanager
def recording(gpu: str, inductor: bool, listener: Listener) -> Iterator[Recorder]:
    if gpu not in GPUS:
        raise RaddleError(f"raddle cannot pose as the GPU {gpu!r}; the choices are {', '.join(GPUS)}")
    with Patches() as patches:
        if not _recorders:
            for package in ("torch", "triton"):
                if importlib.util.find_spec(package) is None:
                    raise UnsupportedError(f"capturing launches needs {package}, which is not installed")
            from ._recorder import Recorder

            _recorders.append(Recorder(patches, GPUS[gpu], inductor, _announce))
            patches.callback(_recorders.clear)
        _listeners.append(listener)
        patches.callback(_listeners.remove, listener)
        yield _recorders[0]


def _announce(launch: Launch) -> None:
    for listener in _listeners:
        listener(launch)
