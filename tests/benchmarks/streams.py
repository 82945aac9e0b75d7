"""How the race checker's time grows: each program at two sizes, in CPU time per step."""

import time
from collections.abc import Callable

import xpsim as xp
from xpsim import sim

GPU = xp.Device("device1")
MAIN = sim.current_stream(GPU)


def one_stream(steps: int) -> None:
    x = xp.empty(2 * steps, device=GPU)
    for i in range(steps):
        x[2 * i] = 1


def an_event_per_chunk(steps: int) -> None:
    x, side = xp.empty((steps, 4), device=GPU), sim.Stream(GPU)
    for i in range(steps):
        x[i, :] = 1
        side.wait(MAIN.record())
        with side:
            x[i, :] * 2
    side.synchronize()


def alternating_columns(steps: int) -> None:
    x, streams = xp.empty((4, steps), device=GPU), [MAIN, sim.Stream(GPU)]
    for i in range(steps):
        with streams[i % 2]:
            x[:, i] = 1
    streams[1].synchronize()


def a_new_stream_per_step(steps: int) -> None:
    x = xp.ones(4, device=GPU)
    for _ in range(steps):
        with sim.Stream(GPU) as side:
            side.wait(MAIN.record())
            x += 1
        MAIN.wait(side.record())


def many_live_readers(steps: int) -> None:
    x, streams = xp.ones(4, device=GPU), [sim.Stream(GPU) for _ in range(steps)]
    ready = MAIN.record()
    for stream in streams:
        stream.wait(ready)
        with stream:
            x * 2
    for stream in streams:
        stream.synchronize()


def microseconds_per_step(program: Callable[[int], None], steps: int) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        program(steps)
        times.append(time.process_time() - start)
        MAIN.synchronize()
    return min(times) / steps * 1e6


if __name__ == "__main__":
    print(f"{'Race checker, us per step':28}{'1,000 steps':>14}{'10,000 steps':>14}{'ratio':>8}")
    for program in (
        one_stream,
        an_event_per_chunk,
        alternating_columns,
        a_new_stream_per_step,
        many_live_readers,
    ):
        small, large = (microseconds_per_step(program, steps) for steps in (1_000, 10_000))
        print(f"{program.__name__.replace('_', ' '):28}{small:14.1f}{large:14.1f}{large / small:8.1f}")
