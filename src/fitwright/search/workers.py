"""Threads that do the training. The learners release the interpreter lock, so these use every core.

Unlike processes they share the table and need no `__main__` guard. Unlike a ThreadPoolExecutor they can be left
behind, so a learner that overruns delays neither the answer nor, for long, the exit.
"""

import atexit
import queue
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

EXIT_SECONDS = 10.0
_threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()


@dataclass(frozen=True)
class Done:
    ticket: Any
    result: Any
    error: Exception | None
    seconds: float  # of the core, which leaves out any wait for another thread


class Workers:
    def __init__(self, count: int) -> None:
        self.count, self.busy = count, 0
        self._jobs: queue.SimpleQueue[tuple[Any, Callable[[], Any]] | None] = queue.SimpleQueue()
        self._done: queue.SimpleQueue[Done] = queue.SimpleQueue()
        for _ in range(count):
            thread = threading.Thread(target=self._work, name="fitwright", daemon=True)
            _threads.add(thread)
            thread.start()

    def submit(self, ticket: Any, job: Callable[[], Any]) -> None:
        self.busy += 1
        self._jobs.put((ticket, job))

    def wait(self, seconds: float) -> Done | None:
        try:
            done = self._done.get(timeout=max(seconds, 0))
        except queue.Empty:
            return None
        self.busy -= 1
        return done

    def dismiss(self) -> None:
        for _ in range(self.count):
            self._jobs.put(None)

    def _work(self) -> None:
        while (item := self._jobs.get()) is not None:
            started, result, error = time.thread_time(), None, None
            try:
                result = item[1]()
            except Exception as caught:
                error = caught.with_traceback(None)
            self._done.put(Done(item[0], result, error, time.thread_time() - started))
            del item, result


@atexit.register
def _let_threads_finish() -> None:
    """A thread that is cut off inside a native library can crash the exit."""
    deadline = time.monotonic() + EXIT_SECONDS
    for thread in list(_threads):
        thread.join(max(deadline - time.monotonic(), 0))
