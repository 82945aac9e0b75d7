import re

import pytest

import xpsim as xp

SUITE_FOR_STRICT = """
    import array_api_strict as xp

    def test_double_precision():
        xp.ones(2, dtype=xp.float64, device=xp.Device("device1"))

    def test_device1_is_still_a_device_of_its_own(tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        devices = xp.__array_namespace_info__().devices()
        assert len(set(devices)) == 5 and xp.Device("device1") in devices
"""


def test_an_unmodified_suite_runs_on_the_named_profile(project):
    project.write(SUITE_FOR_STRICT, header="")
    output = project.run("--xpsim-device", "mps_like", status=1)
    assert "device1 behaves as mps_like" in output
    assert "UnsupportedDTypeError" in output
    assert "1 failed, 1 passed" in output
    assert "2 passed" in project.run("--xpsim-device=cuda_like")


def test_a_projects_device_reaches_xdist_workers(project):
    project.write(SUITE_FOR_STRICT, header="")
    project.write('[tool.xpsim.devices.tiny]\nmemory = "8 B"\n', "pyproject.toml", header="")
    output = project.run("--xpsim-device=tiny", "-n2", status=1)
    assert "OutOfMemoryError" in output
    assert "1 failed, 1 passed" in output


def test_a_device_from_conftest_can_be_named(project):
    project.write(SUITE_FOR_STRICT, header="")
    project.write("from xpsim import sim\nsim.define_device('mine', memory=8)\n", "conftest.py", header="")
    assert "OutOfMemoryError" in project.run("--xpsim-device=mine", status=1)


def test_an_unknown_device_stops_the_run_with_the_nearest_name(project):
    assert 'Did you mean "mps_like"?' in project.run("--xpsim-device=mps", status=4)


def test_the_fixture_runs_a_test_on_each_listed_device(project):
    project.write("def test_on(xpsim_device):\n    xp.ones(1, dtype=xp.float64, device=xpsim_device)\n")
    outcomes = re.findall(r"test_on\[(\w+)\] ([A-Z]+)", project.run("-v", status=1))
    passing, failing = ["cpu", "device1", "device2"], ["no_float64", "no_x64"]
    assert outcomes == [(name, "PASSED") for name in passing] + [(name, "FAILED") for name in failing]


@pytest.mark.parametrize("xpsim_device", ["hostile"], indirect=True)
def test_a_test_may_name_its_own_devices(xpsim_device):
    assert xpsim_device == xp.Device("hostile")


def test_the_marker_limits_the_test_and_not_its_fixtures(project):
    project.write("""
        pytestmark = pytest.mark.xpsim_budget(syncs=1, to_device=0)

        @pytest.fixture
        def total():
            return sum(float(value) for value in x)

        def test_within(total):
            float(x[0])

        def test_over():
            float(x[0])
            float(x[1])

        @pytest.mark.xpsim_budget(syncs=2)
        def test_nearest_marker():
            float(x[0]) + float(x[1])

        def test_swallowed():
            try:
                xp.asarray([1], device=x.device)
            except Exception:
                pass

        @pytest.mark.xpsim_budget(sync=2)
        def test_misspelt():
            pass
    """)
    output = project.run(status=1)
    assert re.findall(r"FAILED test_it.py::(\w+)", output) == ["test_over", "test_swallowed", "test_misspelt"]
    assert re.search(r"test_it.py:16 goes over the budget of syncs=1", output)
    assert 'Did you mean "syncs"?' in output


def test_a_failing_test_prints_the_seed_that_repeats_it_alone(project):
    project.write("""
        @pytest.mark.parametrize("turn", [1, 2])
        def test_order(turn):
            order = xp.argsort(xp.zeros(12, device=xp.Device("hostile")), stable=False)
            raise ValueError([int(i) for i in order])

        def test_unrelated():
            assert False
    """)
    among_others = project.run("--show-capture=no", status=1, XPSIM_SEED="41")
    alone = project.run("test_it.py::test_order[2]", status=1, XPSIM_SEED="41")
    assert among_others.count("XPSIM_SEED=41") == 2
    orders = [re.findall(r"ValueError: (\[.*\])", output)[-1] for output in (among_others, alone)]
    assert orders[0] == orders[1]
    assert "XPSIM_SEED must be a whole number" in project.run(status=4, XPSIM_SEED="soon")
