"""The server's background work: following the champion, pruning the log, and running cycles."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from fitwright.machine import usable_cores
from fitwright.serving.host import Host
from fitwright.serving.service import Service

IDLE_SECONDS = 3600  # between cycles when nothing has changed, for the schedule's sake


class Keeper:
    def __init__(self, service: Host, cycle_seconds: float | None) -> None:
        self._service, self._stopping = service, threading.Event()
        self._cycle: subprocess.Popen[bytes] | None = None
        self._last_cycle: tuple[object, float] = (None, 0.0)
        chores = service.chores()
        chores += [(self._learn, cycle_seconds)] if cycle_seconds else []
        self._threads = [threading.Thread(target=self._repeat, args=chore, daemon=True) for chore in chores]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """A cycle may be ended at any moment, since each of its steps is committed whole."""
        self._stopping.set()
        for thread in self._threads:
            for _ in range(50):
                if self._cycle:
                    self._cycle.kill()
                thread.join(0.1)

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        while not self._stopping.wait(seconds):
            try:
                chore()
            except Exception as error:  # whatever it is, the model that is loaded goes on serving
                self._service.metrics.faults.inc()
                self._service.complain(error)

    def _learn(self) -> None:
        """In a process of its own and of low priority, so that requests wait neither for its lock nor for its cores."""
        assert isinstance(self._service, Service)
        service, ledger = self._service, self._service.folder.ledger
        basis = ledger.last("rows"), ledger.last("decisions")
        if basis == self._last_cycle[0] and time.monotonic() - self._last_cycle[1] < IDLE_SECONDS:
            return
        update = ["store", "update", str(service.folder.path), "--json", "--threads", str(max(usable_cores() - 1, 1))]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self._cycle = cycle = subprocess.Popen([sys.executable, "-P", "-m", "fitwright", *update], **pipes)  # type: ignore[call-overload]
        with suppress(psutil.Error):
            psutil.Process(cycle.pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
        out, errors = cycle.communicate()
        if self._stopping.is_set():
            return
        if cycle.returncode:
            service.metrics.faults.inc()
            service.say(
                f"A cycle failed with status {cycle.returncode}. {errors.decode(errors='replace')[-600:].strip()}"
            )
            return
        outcome = json.loads(out)
        if not outcome["busy"]:
            self._last_cycle = basis, time.monotonic()
        for event in outcome["decisions"]:
            service.say(event["text"])
