import asyncio
import gc

import pytest

import xpsim as xp
from xpsim import sim

pytest_plugins = ["pytester"]

GPU = xp.Device("device1")


@pytest.fixture
def main():
    return sim.current_stream(GPU)


@pytest.fixture
def side():
    return sim.Stream(GPU)


def test_a_consumer_that_never_waited_is_caught_with_both_lines(main, side):
    x = xp.ones(4, device=GPU)
    y = x + 1
    with side, pytest.raises(sim.RaceError) as caught:
        y * 2
    line = caught.tb.tb_lineno
    message = str(caught.value)
    assert f"written by add() on the default stream at test_streams.py:{line - 2}" in message
    assert f"at test_streams.py:{line}\n" in message
    assert f"made by ones() at test_streams.py:{line - 3}" in message


def test_waiting_both_ways_passes(main, side):
    x = xp.ones(4, device=GPU)
    side.wait(main.record())
    with side:
        y = x * 2
    with pytest.raises(sim.RaceError):
        xp.sum(y)
    main.wait(side.record())
    assert float(xp.sum(y)) == 8


def test_work_from_before_the_stream_existed_is_unordered_with_it():
    fresh = sim.define_device("no_streams_yet")
    read = xp.ones(4, device=fresh)
    assert float(read[0]) == 1
    queued = read + 1
    with sim.Stream(fresh) as side:
        read * 2
        with pytest.raises(sim.RaceError, match="written by add"):
            queued * 2
        with pytest.raises(sim.RaceError, match="read by add"):
            read[0] = 0
    side.synchronize()


def test_streams_may_fill_interleaved_views_of_an_empty_array(main, side):
    x = xp.empty((4, 4), device=GPU)
    x[:, ::2] = 0
    with side:
        x[:, 1::2] = 1
        with pytest.raises(sim.RaceError):
            x[3, :] = 2
    side.synchronize()
    assert float(xp.sum(x)) == 8


@pytest.mark.parametrize("declared", [False, True])
def test_freeing_what_another_stream_reads_needs_a_declared_use(main, side, declared):
    x = xp.ones(4, device=GPU)
    side.wait(main.record())
    with side:
        x * 2
    if declared:
        side.declare_use(x[1:])
    del x
    if not declared:
        with pytest.raises(sim.RaceError, match=r"(?s)freed memory.*declare_use"):
            xp.ones(4, device=GPU)
    assert float(xp.ones((), device=GPU)) == 1


def test_streams_nest_and_hold_for_their_own_device_and_task(main, side):
    async def inside(stream):
        with stream:
            await asyncio.sleep(0)
            return sim.current_stream(GPU)

    async def both():
        return await asyncio.gather(inside(side), inside(main))

    assert asyncio.run(both()) == [side, main]
    with side:
        with main:
            assert sim.current_stream("device1") == main
        assert sim.current_stream(GPU) == side
        assert sim.current_stream("device2").handle == 0
    assert len({main, side, sim.current_stream(GPU)}) == 2


def test_synchronising_counts_as_a_sync_and_waiting_does_not(main, side):
    with sim.record() as ledger:
        side.wait(main.record())
        side.synchronize()
        side.record().synchronize()
    assert ledger.syncs == 2


def test_an_array_keeps_the_stream_that_frees_it():
    with sim.Stream(GPU):
        x = xp.ones(4, device=GPU)
    gc.collect()
    with pytest.raises(sim.RaceError):
        x + 1
    before = sim.live_bytes(GPU)
    del x
    assert sim.live_bytes(GPU) == before - 32


def test_streams_on_the_cpu_never_race():
    x = xp.ones(4)
    with sim.Stream("cpu"):
        x += 1
    assert float(x[0]) == 2


def test_wrong_arguments_are_refused(main, side):
    with pytest.raises(TypeError, match=r"other\.record\(\)"):
        side.wait(main)
    with pytest.raises(TypeError, match="arrays"):
        side.declare_use([1])
    with pytest.raises(TypeError, match="record"):
        sim.Event()
    with pytest.raises(TypeError):
        sim.Stream(None)
    with pytest.raises(AttributeError):
        sim.Stream.__new__(sim.Stream).record()
    with pytest.raises(sim.DeviceMismatchError):
        side.wait(sim.Stream("device2").record())
    with pytest.raises(sim.DeviceMismatchError):
        side.declare_use(xp.ones(1, device=xp.Device("device2")))


def test_a_race_in_the_last_free_fails_the_test_that_caused_it(pytester):
    pytester.makepyfile("""
        import gc
        import xpsim as xp
        from xpsim import sim

        def test_frees_too_early():
            x = xp.empty(4, device=xp.Device("device1"))
            with sim.Stream(x.device):
                x[0] = 1

        def test_fails_for_another_reason():
            x = xp.empty(4, device=xp.Device("device1"))
            with sim.Stream(x.device):
                x[0] = 1
            raise KeyError

        def test_innocent():
            gc.collect()
            xp.ones(4, device=xp.Device("device1"))
    """)
    result = pytester.runpytest_subprocess("-p", "no:hypothesispytest")
    result.assert_outcomes(failed=2, passed=1)
    result.stdout.fnmatch_lines(["*_ test_frees_too_early _*", "E*RaceError*freed memory*", "E*KeyError"])
