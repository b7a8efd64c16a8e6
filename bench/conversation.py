"""Talks to a debugger through its pipes, one command at a time."""

import contextlib
import os
import re
import select
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Self

from harness import BenchmarkError

END_OF_ANSWER = "(end of answer)"
MOST_SHOWN = 3000
LEAVING_S = 20


class OutOfTime(BenchmarkError):
    """No answer came."""


class Conversation:
    """With any program. Its stderr is part of what it says."""

    def __init__(
        self,
        command: Sequence[str],
        patience_s: float,
        environment: Mapping[str, str] | None = None,
        folder: Path | None = None,
        script: Path | None = None,
    ) -> None:
        """With a `script`, it reads that file and cannot be told more."""
        self.patience_s, self.transcript, self._unread = patience_s, "", b""
        source = os.open(script, os.O_RDONLY) if script else subprocess.PIPE
        self._process = subprocess.Popen(
            command,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            cwd=folder,
            env={**os.environ, **(environment or {})},
        )
        if script:
            os.close(source)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        with self._process:
            self.take_leave()
            self._process.kill()

    def take_leave(self) -> None:
        """Before it is killed. Oclgrind would finish the launch after a `quit`."""

    def failure(self, problem: str) -> str:
        return (
            f"{problem}; the conversation ends with:\n{self.transcript[-MOST_SHOWN:]}"
        )

    def tell(self, text: str) -> None:
        assert self._process.stdin is not None
        self._process.stdin.write(text.encode())

    def listen(self, until: str) -> str:
        """What it says before the next `until`."""
        assert self._process.stdout is not None
        deadline = time.monotonic() + self.patience_s
        searched, mark = 0, until.encode()
        while (end := self._unread.find(mark, searched)) < 0:
            searched = max(0, len(self._unread) - len(mark))
            left = deadline - time.monotonic()
            if left <= 0 or not select.select([self._process.stdout], [], [], left)[0]:
                raise OutOfTime(self.failure(f"no answer in {self.patience_s:g} s"))
            if not (more := self._process.stdout.read(1 << 20)):
                raise BenchmarkError(self.failure("it has ended"))
            self._unread += more
            self.transcript += more.decode(errors="replace")
        said, self._unread = self._unread[:end], self._unread[end + len(mark) :]
        return said.decode(errors="replace")


class Session(Conversation):
    """With `ndscope debug`. An error or a warning of its own is a failure."""

    def take_leave(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=LEAVING_S)

    def ask(self, command: str, *expected: str) -> str:
        """The answer, which must have each of `expected`, in this order."""
        self.transcript += f"> {command}\n"
        self.tell(f"{command}\necho {END_OF_ANSWER}\\n\n")
        answer = self.listen(f"{END_OF_ANSWER}\n")
        self.transcript = self.transcript.replace(f"{END_OF_ANSWER}\n", "")
        if re.search(r"^(error|warning): ", answer, re.MULTILINE):
            raise BenchmarkError(self.failure(f"`{command}` has failed"))
        if not re.search(".*".join(map(re.escape, expected)), answer, re.DOTALL):
            raise BenchmarkError(self.failure(f"`{command}` did not say {expected}"))
        return answer

    def numbers(self, expression: str) -> list[float]:
        """All lanes, members and elements of its value."""
        answer = self.ask(f"print {expression}", f"{expression} = ")
        return numbers_in(answer.partition(f"{expression} = ")[2].splitlines()[0])


def numbers_in(value: str) -> list[float]:
    if "<" in value:
        raise BenchmarkError(f"not every number is given in {value}")
    parts = re.split(r"[(){},]", re.sub(r"\w+ = ", "", value))
    return [float(part) for part in parts if part.strip()]
