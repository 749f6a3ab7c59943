"""What this process may use, within the limits of any container or batch job."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
_MEMORY_FILES = (("memory.max", "memory.current", ""), ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"))
"""In cgroups 2 and 1: the limit, the usage, and the prefix of the totals in memory.stat."""


def usable_cpus() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _groups("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # no such file, or no limit
                quota, period = map(int, " ".join((group / name).read_text() for name in names).split())
                cpus = min(cpus, math.ceil(quota / period)) if quota > 0 else cpus
    return cpus


def free_memory() -> int:
    """How many more bytes this process can hold."""
    import psutil

    process = psutil.Process()
    held, room = process.memory_info(), [psutil.virtual_memory().available]
    for group in _groups("memory"):
        for limit_name, usage_name, prefix in _MEMORY_FILES:
            with suppress(OSError, ValueError):  # no such file, or no limit
                room.append(int((group / limit_name).read_text()) - (_used(group, usage_name, prefix) or held.rss))
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(limit - held.vms)
    return max(0, min(room))


def _used(group: Path, usage_name: str, prefix: str) -> int | None:
    """What all the group's processes hold, less the page cache that the system would drop for them."""
    with suppress(OSError, ValueError, KeyError):
        stat = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        cache = int(stat[f"{prefix}active_file"]) + int(stat[f"{prefix}inactive_file"])
        return max(0, int((group / usage_name).read_text()) - cache)
    return None


def _groups(controller: str) -> Iterator[Path]:
    """The folders of our control group and of those above it, in either version of cgroups."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(name.lstrip("/"))
                yield from (_CGROUPS / controllers / part for part in (group, *group.parents))
