"""Changes to other modules that are all undone together."""

from __future__ import annotations

import contextlib
import os
from typing import Any


class Patches(contextlib.ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.are_applied = True
        self.callback(setattr, self, "are_applied", False)

    def set(self, owner: object, name: str, value: Any) -> None:
        if name in vars(owner):
            self.callback(setattr, owner, name, vars(owner)[name])
        else:
            self.callback(delattr, owner, name)
        setattr(owner, name, value)

    def set_variable(self, name: str, value: str) -> None:
        if name in os.environ:
            self.callback(os.environ.__setitem__, name, os.environ[name])
        else:
            self.callback(os.environ.pop, name, None)
        os.environ[name] = value
