import itertools

import numpy as np
import pytest

import xpsim as xp
from xpsim import sim

GPU = xp.Device("device1")
DATA = [[4.0, 1.0], [1.0, 3.0]]


def assign_through_mask(x):
    x[x > 2] = 0.0


def assign_overlapping(x):
    x[:, :] = x.T


def add_in_place(x):
    x += xp.astype(x, xp.float32)


def multiply_in_place(x):
    x @= x


OPERATIONS = [
    *(xp.var, xp.unique_all, xp.argsort, xp.nonzero, xp.linalg.pinv, xp.linalg.slogdet, xp.fft.rfftn),
    *(assign_through_mask, assign_overlapping, add_in_place, multiply_in_place),
    lambda x: xp.concat([x, xp.asarray(DATA, device=x.device)]),
    lambda x: x.T.to_device(xp.Device("device2")),
    lambda x: np.from_dlpack(x.T, device="cpu"),
]


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.__name__)
def test_whichever_step_fails_nothing_leaks_and_the_operand_is_intact(operation):
    failed = 0
    errors = {
        "allocation": sim.OutOfMemoryError,
        "transfer": sim.DeviceLostError,
        "launch": sim.DeviceLostError,
    }
    for step, error in errors.items():
        for number in itertools.count(1):
            x = xp.asarray(DATA, device=GPU)
            before = sim.live_bytes(GPU)
            try:
                with sim.fail(GPU, **{step: number}) as failure:
                    operation(x)
            except error:
                failed += 1
            else:
                assert failure.event is None
                break
            assert sim.live_bytes(GPU) == before
            assert np.from_dlpack(x, device="cpu").tolist() == DATA
    assert failed > 1


def test_only_the_chosen_step_on_the_chosen_device_fails():
    with sim.fail(GPU, allocation=2) as failure:
        xp.ones(3, device=xp.Device("device2"))
        xp.ones(3, device=GPU)
        with pytest.raises(MemoryError, match=r"zeros\(\) at .*test_injected_failures.py.*on purpose"):
            xp.zeros(3, device=GPU)
        xp.ones(3, device=GPU)
    assert (failure.event.op, failure.event.nbytes) == ("zeros", 24)


@pytest.mark.parametrize("steps", [{}, {"launch": 0}, {"transfer": -1}])
def test_a_failure_that_could_never_happen_is_refused(steps):
    with pytest.raises(ValueError):
        sim.fail(GPU, **steps)


def test_a_full_device_has_room_again_once_an_array_goes():
    device = sim.define_device("one_kilobyte", memory=1000)
    x = xp.zeros(100, device=device)
    view = x[:1]
    del x
    with pytest.raises(sim.OutOfMemoryError, match="one_kilobyte"):
        xp.zeros(26, device=device)
    assert sim.live_bytes(device) == 800
    del view
    assert xp.zeros(125, device=device).size == 125
    assert sim.live_bytes(device) == 0


class Model:
    def __init__(self):
        self.checkpoints = []
        self.cache = None

    def leaky_step(self):
        self.checkpoints.append(xp.ones(10, device=GPU))
        xp.sum(self.checkpoints[-1])
        self.checkpoints.pop()

    def safe_step(self):
        if self.cache is None:
            self.cache = xp.ones(10, device=GPU)
        cycle = [self.cache * 2]
        cycle.append(cycle)
        try:
            xp.sum(cycle[0])
        except MemoryError as error:
            raise RuntimeError("The step failed.") from error


def test_failing_each_allocation_reports_the_one_that_leaks():
    [leak] = sim.fail_each_allocation(GPU, Model().leaky_step)
    assert (leak.allocation, leak.nbytes, leak.event.op, leak.event.file) == (2, 80, "sum", __file__)


def test_caches_cycles_and_translated_errors_are_no_leaks():
    assert sim.fail_each_allocation(GPU, Model().safe_step) == []


def test_an_error_may_be_translated_twice():
    step = Model().safe_step

    def train():
        try:
            step()
        except RuntimeError as error:
            raise ValueError("Training failed.") from error

    assert sim.fail_each_allocation(GPU, train) == []


def test_a_bug_in_the_handler_is_not_hidden():
    def step():
        try:
            xp.ones(1, device=GPU)
        except MemoryError:
            {}["fallback"]

    with pytest.raises(KeyError):
        sim.fail_each_allocation(GPU, step)
