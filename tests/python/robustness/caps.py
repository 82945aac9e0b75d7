"""Caps on the current process, under which a missing check fails at once."""

import os
import resource

import xpsim as xp

# The tests' sizes are small or far beyond this, so that no fair call takes long.
HEADROOM = 1 << 30


def cap_memory():
    xp.linalg.inv(xp.eye(2))  # OpenBLAS takes its buffers now, and exits if it cannot have them.
    # AddressSanitizer needs a vast address space, and has an option of its own for this.
    if "ASAN_OPTIONS" not in os.environ:
        with open("/proc/self/statm", encoding="ascii") as usage:
            limit = int(usage.read().split()[0]) * resource.getpagesize() + HEADROOM
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def cap_processor_time(seconds):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
