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


ASKS_FOR_THE_DEFAULT = """
    import array_api_strict as xp
    from conftest import HOST

    def test_a_mean_of_integers():
        x = xp.arange(3, device=xp.Device("device1"))
        assert xp.asarray(0.0).device == HOST
        assert float(xp.mean(xp.astype(x, xp.asarray(0.0).dtype))) == 1
"""


def test_the_default_dtype_of_cpu_suits_device1_only_where_the_library_shares_it(project):
    project.write(ASKS_FOR_THE_DEFAULT, header="")
    project.write(
        "import xpsim.sim\nHOST = xpsim.Device('cpu')\nxpsim.sim.define_device('mine', like='mps_like')\n",
        "conftest.py",
        header="",
    )
    assert "1 passed" in project.run("--xpsim-device=mps_like")
    assert "1 passed" in project.run("--xpsim-device=mine")
    assert "UnsupportedDTypeError" in project.run("--xpsim-device=no_float64", status=1)


def test_a_failure_names_the_profile_even_with_no_header(project):
    project.write(SUITE_FOR_STRICT, header="")
    assert "device1 behaves as mps_like" in project.run("-q", "--xpsim-device=mps_like", status=1)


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


def test_the_fixture_serves_a_modules_fixtures_and_hypothesis(project):
    project.write("""
        from hypothesis import given, settings, strategies

        @pytest.fixture(scope="module")
        def data(xpsim_device):
            return xp.ones(3, device=xpsim_device)

        @settings(max_examples=2, deadline=None, derandomize=True)
        @given(strategies.integers(0, 2))
        def test_element(data, xpsim_device, i):
            assert data[i].device == xpsim_device
    """)
    assert "5 passed" in project.run("-p", "_hypothesis_pytestplugin")


def test_a_project_may_choose_the_devices_in_each_of_pytests_ways(project):
    project.write("""
        class TestListed:
            @pytest.fixture(params=["hostile"])
            def xpsim_device(self, request):
                return xp.Device(request.param)

            def test_listed(self, xpsim_device): pass

        class TestFixed:
            @pytest.fixture
            def xpsim_device(self):
                return x.device

            def test_fixed(self, xpsim_device): pass

        class TestWrapped:
            @pytest.fixture
            def xpsim_device(self, xpsim_device):
                return xpsim_device

            def test_wrapped(self, xpsim_device): pass

        class TestHook:
            def pytest_generate_tests(self, metafunc):
                metafunc.parametrize("xpsim_device", ["mps_like"], indirect=True)

            def test_hook(self, xpsim_device):
                assert xpsim_device.name == "mps_like"

        def test_too_late(request):
            request.getfixturevalue("xpsim_device")
    """)
    output = project.run("-v", status=1, XPSIM_DEVICES="cpu,device2")
    passed = ["listed[hostile]", "fixed", "wrapped[cpu]", "wrapped[device2]", "hook[mps_like]"]
    assert sorted(re.findall(r"::test_(\S+) PASSED", output)) == sorted(passed)
    assert "it must be an argument of the test" in output


def test_unittest_cases_are_measured_without_their_set_up_and_also_when_async(project):
    project.write("""
        import unittest

        pytestmark = pytest.mark.xpsim_budget(syncs=1)

        class Plain(unittest.TestCase):
            def setUp(self):
                list(map(float, x))

            def test_within(self):
                float(x[0])

            def test_over(self):
                list(map(float, x))

            @unittest.expectedFailure
            def test_expected(self):
                assert False

        class Async(unittest.IsolatedAsyncioTestCase):
            async def test_async_within(self):
                float(x[0])

            async def test_async_over(self):
                list(map(float, x))
    """)
    output = project.run("--xpsim-baseline=counts.json", "--xpsim-report", status=1)
    assert re.findall(r"FAILED test_it.py::\w+::(\w+)", output) == ["test_over", "test_async_over"]
    assert "2 failed, 2 passed, 1 xfailed" in output
    assert (project.folder / "counts.json").read_text().count('_within": {"syncs": 1,') == 2
    assert " from " not in output.partition("xpsim report")[2].partition("short test summary")[0]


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
