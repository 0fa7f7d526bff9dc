"""The process that does the window's jobs. The window then never waits, and Cancel is immediate."""

import gc
import os
import pkgutil
import shutil
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple

from mixsheet.app.messages import Progress, Refusal, own_fault
from mixsheet.errors import InputError

_SECONDS_BETWEEN_REPORTS = 0.1


class Stage(NamedTuple):
    """Where a job is. `fraction` is None if that is not known."""

    name: str
    fraction: float | None


def perform(function: str, arguments: tuple[Any, ...], progress: Progress) -> Any:
    """Call "module:name" with the arguments and `progress`. Any error comes back as a `Refusal`."""
    try:
        return pkgutil.resolve_name(function)(*arguments, progress)
    except InputError as error:
        return Refusal(str(error), error.questions)
    except OSError as error:
        return Refusal(f"{error}. Check that the disk has room, and that you may write there.")
    except Exception as error:
        return Refusal(own_fault(error))


class _Reporter:
    """The `Progress` of a worker process. A search may call it very often, and from several threads."""

    def __init__(self, pipe: Any, critical: Any) -> None:
        self._pipe, self._critical, self._sending = pipe, critical, threading.Lock()
        self._stage, self._next_report = "", 0.0

    def __call__(self, stage: str, fraction: float | None = None) -> None:
        with self._sending:
            if stage != self._stage or time.monotonic() > self._next_report:
                self._stage, self._next_report = stage, time.monotonic() + _SECONDS_BETWEEN_REPORTS
                self._pipe.send(Stage(stage, None if fraction is None else float(fraction)))

    def uninterrupted(self) -> AbstractContextManager[Any]:
        return self._critical


def _serve(pipe: Any, critical: Any, scratch: str) -> None:
    # As on the command line: our matrices are small, and reading makes no cycles.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    tempfile.tempdir = scratch
    # The pipe ends when the window's process does.
    with suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            function, arguments = pipe.recv()
            pipe.send(perform(function, arguments, _Reporter(pipe, critical)))


class Worker:
    """Runs calls one after another, in a process that starts with the first. Nothing here blocks."""

    def __init__(self) -> None:
        self._process: Any = None
        self._calls: deque[tuple[str, tuple[Any, ...], Callable[[Any], None]]] = deque()
        self._is_sent = False

    @property
    def is_idle(self) -> bool:
        return not self._calls

    def submit(self, function: str, arguments: tuple[Any, ...], done: Callable[[Any], None]) -> None:
        """Queue a call of "module:name". `poll` hands its result to `done`."""
        self._calls.append((function, arguments, done))

    def poll(self) -> Stage | None:
        """Take in what the process has sent. Returns the newest stage, if there is a new one."""
        if not self._calls:
            return None
        stage = None
        try:
            self._send()
            while self._pipe.poll():
                message = self._pipe.recv()
                if not isinstance(message, Stage):
                    break
                stage = message
            else:
                return stage
        except (EOFError, OSError):
            self._end_process()
            message = Refusal("The job stopped without a result, perhaps for lack of memory. Try it again.")
        self._is_sent = False
        self._calls.popleft()[-1](message)
        return None

    def stop(self) -> bool:
        """Drop every call and end the process. Returns False while it must not be stopped."""
        if self._process and self._process.is_alive() and not self._critical.acquire(False):
            return False
        self._calls.clear()
        self._end_process()
        return True

    def _send(self) -> None:
        if self._process is None:
            import multiprocessing

            # A forked copy of a process that has a window is not safe.
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._critical, self._scratch = context.Lock(), tempfile.mkdtemp(prefix="mixsheet-")
            # Not a daemon, in which joblib would count one core.
            process = context.Process(target=_serve, args=(theirs, self._critical, self._scratch))
            process.start()
            self._process = process
            theirs.close()
        if not self._is_sent:
            self._pipe.send(self._calls[0][:2])
            self._is_sent = True

    def _end_process(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            shutil.rmtree(self._scratch, ignore_errors=True)
        self._process, self._is_sent = None, False
