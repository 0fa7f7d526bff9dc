"""Timing whole processes, with their peak memory."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    clock: float
    processor: float
    megabytes: float


def run(*arguments, environment=None, statuses=(0,)):
    """Run Python once with these arguments. It must end with one of the statuses."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment
    ) as child:
        errors = child.stderr.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in statuses:
        raise SystemExit(f"failed: {arguments}\n{errors}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)


def timed(*arguments, repeats=1):
    """Run Python with these arguments; return the best wall time in seconds and the peak memory in MB."""
    costs = [run(*arguments) for _ in range(repeats)]
    return min(cost.clock for cost in costs), max(cost.megabytes for cost in costs)
