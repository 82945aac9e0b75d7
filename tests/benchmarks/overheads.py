"""What xpsim costs beyond its operations: the ledger, the import, memory, and growth with size."""

import contextlib
import subprocess
import sys
import time

import xpsim as xp
from xpsim import sim

GPU = xp.Device("device1")
TURNS = 7


def best_seconds(*jobs):
    """The jobs take turns, so that a change in the machine's load falls on all of them."""

    def seconds(job):
        start = time.process_time()
        job()
        return time.process_time() - start

    return [
        min(column) for column in zip(*([seconds(job) for job in jobs] for _ in range(TURNS)), strict=True)
    ]


def in_new_process(program):
    return float(subprocess.check_output([sys.executable, "-c", program], text=True))


def operations(count, context=contextlib.nullcontext):
    x = xp.ones(16, device=GPU)
    with context():
        for _ in range(count // 4):
            float(xp.sum(x * x + x))


def elements(count):
    xp.sum(xp.ones(count, device=GPU) * 2.0)


def live_arrays(count):
    x = xp.ones(4, device=GPU)
    return [x + 1.0 for _ in range(count)]


def operations_on_two_streams(count):
    """Each writes a part of one array that no other writes, and the host never waits."""
    streams = [sim.Stream(GPU), sim.Stream(GPU)]
    x = xp.zeros(count, device=GPU)
    sim.current_stream(GPU).synchronize()
    for i in range(count):
        with streams[i % 2]:
            x[i] = 1.0
    for stream in streams:
        stream.synchronize()


def streams_in_turn(count):
    """All live at once, and each waits for the main stream, works and is waited for."""
    main, x = sim.current_stream(GPU), xp.ones(4, device=GPU)
    sides = [sim.Stream(GPU) for _ in range(count)]
    for side in sides:
        side.wait(main.record())
        with side:
            x += 1.0
        main.wait(side.record())
    main.synchronize()


def streams_side_by_side(count):
    """Three times, all wait for the main stream, write their own part of one array, and are waited for."""
    main, x = sim.current_stream(GPU), xp.ones(count, device=GPU)
    sides = [sim.Stream(GPU) for _ in range(count)]
    for _ in range(3):
        ready = main.record()
        for i, side in enumerate(sides):
            side.wait(ready)
            with side:
                x[i] = 2.0
        for side in sides:
            main.wait(side.record())
    main.synchronize()


def peak_growth(job, count):
    """The bytes by which a new process's peak grows during the job."""
    return in_new_process(
        f"import runpy; job = runpy.run_path({__file__!r})[{job.__name__!r}]\n"
        "peak = lambda: int(next(l for l in open('/proc/self/status') if 'VmHWM' in l).split()[1]) * 1024\n"
        f"job(4); before = peak(); job({count}); print(peak() - before)"
    )


def main():
    plain, recorded = best_seconds(lambda: operations(40_000), lambda: operations(40_000, sim.record))
    print(f"Recording the ledger, at 16 elements: {recorded / plain:.2f} times the time")

    importing = (
        "import time, numpy; start = time.perf_counter(); import xpsim; print(time.perf_counter() - start)"
    )
    print(f"import xpsim, after NumPy: {min(in_new_process(importing) for _ in range(TURNS)) * 1e3:.1f} ms")

    count, data, list_slot = 500_000, 32, 8
    print(
        f"An array, beyond its data: {peak_growth(live_arrays, count) / count - data - list_slot:.0f} bytes"
    )

    print(f"\n{'Ten times the':28}{'from':>10}{'time':>9}{'peak MB, before and after':>28}")
    jobs = {
        elements: 5_000_000,
        operations: 20_000,
        live_arrays: 20_000,
        operations_on_two_streams: 2_000,
        streams_in_turn: 1_000,
        streams_side_by_side: 1_000,
    }
    for job, small in jobs.items():
        before, after = best_seconds(lambda job=job, n=small: job(n), lambda job=job, n=small: job(10 * n))
        peaks = "".join(f"{peak_growth(job, size) / 1e6:14.1f}" for size in (small, 10 * small))
        print(f"{job.__name__.replace('_', ' '):28}{small:10,}{after / before:8.1f}x{peaks}", flush=True)


if __name__ == "__main__":
    main()
