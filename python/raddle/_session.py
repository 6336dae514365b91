"""The query language for scripts and notebooks.

A session holds no process. It keeps the statements that set something, and puts them before each new input.
"""

from __future__ import annotations

import functools
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Sequence

from . import _binary
from ._errors import RaddleError, RefutedError
from ._results import VERDICTS, Answer, Displayed, Verdict, worst

_ASSERTIONS = ("check", "never", "exists", "prove")
_SETTING = re.compile(r"(open|import|kernel|launch|arg|assume|size|contents|alias|allow|let|def|property)\b", re.I)
_QUOTED_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|`[^`\n]*`|//.*')
_AWAITS_MORE = re.compile(r"(?!(open|kernel)\b).*([-+*/%&|^<>=!~,:]|\s(where|because))", re.S)
_JOINS_PREVIOUS = re.compile(r"[ \t]*(&&|\|\||=>|(where|because)\b)")


class Report(Displayed, Sequence[Answer]):
    """The answers to one input, in order: one for each query and kernel."""

    def __init__(self, answers: Sequence[Answer], render: Callable[[], str]) -> None:
        self._answers = answers
        self._render = render

    def __len__(self) -> int:
        return len(self._answers)

    def __getitem__(self, index: int) -> Answer:  # type: ignore[override]
        return self._answers[index]

    def __repr__(self) -> str:
        return f"<raddle.Report {[answer.answer for answer in self]}>"

    def __str__(self) -> str:
        return self._text

    @functools.cached_property
    def _text(self) -> str:
        return self._render().rstrip() if self else ""

    @property
    def verdict(self) -> Verdict | None:
        """The worst verdict of the queries that can fail a run, or `None` if there is no such query."""
        answers = {answer.answer for answer in self if answer.kind in _ASSERTIONS}
        return worst(verdict for verdict in VERDICTS if verdict in answers)

    def raise_if_refuted(self) -> None:
        __tracebackhide__ = True
        if self.verdict == "refuted":
            raise RefutedError(str(self))


@dataclass(frozen=True, repr=False)
class Picture:
    """Which thread touches which element of a buffer."""

    svg: str
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_svg_(self) -> str:
        return self.svg


class Session:
    """Runs statements of the query language. Settings and definitions last from one input to the next.

    `file` is opened first, with only the kernels that match `kernel`. `flags` are those of `raddle run`.
    Paths are relative to the directory in which the session was made.
    """

    def __init__(
        self,
        file: str | os.PathLike[str] | None = None,
        *,
        kernel: str | None = None,
        timeout: float | None = None,
        flags: Sequence[str] = (),
    ) -> None:
        self._flags = [*flags] if timeout is None else [f"--timeout={timeout}", *flags]
        self._directory = Path.cwd()
        self._settings = ""
        # The queries of an imported file run again with its settings, and their answers come first.
        self._imported_queries = 0
        if file is not None:
            self.run(f"open {_binary.quoted(file)}" + (f" kernel {_binary.quoted(kernel)}" if kernel else ""))

    def run(self, statements: str) -> Report:
        """Raises `RaddleError` if a statement is wrong, and then leaves the session as it was."""
        script = self._settings + statements
        entries = _binary.ask(script, self._flags, self._directory)[self._imported_queries :]
        settings = list(_settings(statements))
        self._settings += "".join(f"{setting}\n" for setting in settings)
        if any(setting.lower().startswith("import") for setting in settings):
            self._imported_queries = len(_binary.ask(self._settings, self._flags, self._directory))
        render = functools.partial(_binary.run, script, self._flags, self._directory)
        return Report([Answer.from_json(entry) for entry in entries], render)

    def draw(self, buffer: str, *, by_bank: bool = False, block: int | tuple[int, ...] | None = None) -> Picture:
        """Replays one block of the one kernel that is chosen."""
        query = f"draw {buffer}{' by bank' if by_bank else ''}{'' if block is None else f' of block {block}'}"
        with tempfile.TemporaryDirectory(prefix="raddle-") as folder:
            script = f"{self._settings}{query} to {_binary.quoted(Path(folder, 'picture.svg'))}"
            report = _binary.run(script, self._flags, self._directory)
            pictures = [file.read_text(encoding="utf-8") for file in Path(folder).iterdir()]
        if len(pictures) != 1:
            raise RaddleError(f"{len(pictures)} pictures were drawn, and not one; `kernel` chooses a kernel\n{report}")
        return Picture(pictures[0], _binary.run(self._settings + query, self._flags, self._directory).rstrip())


def _settings(text: str) -> Iterator[str]:
    """The statements whose effect outlasts the input. That of a block ends with the block."""
    # Of the same length as the text, but with nothing in a string or a comment that could end a statement.
    code = _QUOTED_OR_COMMENT.sub(lambda it: (" " if it[0].startswith("//") else "_") * len(it[0]), text) + ";"
    start = depth = 0
    for mark in re.finditer(r"[][(){};\n]", code):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        statement = code[start : mark.start()].strip()
        goes_on = mark[0] == "\n" and (_AWAITS_MORE.fullmatch(statement) or _JOINS_PREVIOUS.match(code, mark.end()))
        if depth == 0 and mark[0] in "};\n" and not goes_on:
            if mark[0] != "}" and _SETTING.match(statement):
                yield text[start : mark.start()].strip()
            start = mark.end()
