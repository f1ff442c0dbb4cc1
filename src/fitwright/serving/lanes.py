"""Threads for work that would stall other requests."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fitwright.serving.refusals import Refusal

QUICK_BYTES, QUICK_BYTES_A_COLUMN = 2000, 60


class Lane:
    def __init__(self, threads: int, most_waiting: int) -> None:
        self._pool, self._room = ThreadPoolExecutor(threads), threads + most_waiting

    async def run[Result](self, work: Callable[[], Result]) -> Result:
        if not self._room:
            raise Refusal(429, "Too many such requests are waiting. Try again soon.", {"retry-after": "1"})
        self._room -= 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)
        finally:
            self._room += 1

    async def run_unless_quick[Result](self, work: Callable[[], Result], size: int, columns: int) -> Result:
        """A few rows take less time than the trip to a thread."""
        return work() if size <= QUICK_BYTES + QUICK_BYTES_A_COLUMN * columns else await self.run(work)
