"""The cores and memory that this process may use, inside a container too."""

import math
import os
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _limits("cpu.max") or _limits("cpu/cpu.cfs_quota_us") + _limits("cpu/cpu.cfs_period_us")
    return min(cores, math.ceil(quota[0] / quota[1])) if len(quota) == 2 else cores


def free_bytes() -> int:
    import psutil

    used = psutil.Process().memory_info()
    free = [psutil.virtual_memory().available]
    free += [limit - used.rss for limit in _limits("memory.max") + _limits("memory/memory.limit_in_bytes")]
    if hasattr(psutil, "RLIMIT_AS") and (limit := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(limit - used.vms)
    return min(free)


def _limits(name: str) -> list[int]:
    """The numbers in a control group's file. "max" and -1 mean no limit, and are left out."""
    try:
        return [int(word) for word in (CGROUP / name).read_text().split() if word.isdigit()]
    except OSError:
        return []
