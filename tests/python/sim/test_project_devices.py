"""Devices from pyproject.toml."""

import itertools

import pytest

import xpsim as xp
from xpsim import sim

numbers = itertools.count()


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Saves the text, with a name not yet defined for NAME, and asks for that device from a subfolder."""

    def load(text, encoding="utf-8", newline="\n"):
        name = f"project{next(numbers)}"
        (tmp_path / "pyproject.toml").write_text(text.replace("NAME", name), encoding, newline=newline)
        (tmp_path / "tests").mkdir()
        monkeypatch.chdir(tmp_path / "tests")
        return sim.properties(xp.Device(name))

    return load


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file_is_read_as_people_save_it(load, encoding, newline):
    text = '[tool.xpsim.devices.NAME]\nwithout-dtypes = ["Float64"]  # été\nmemory = "64MB"\n'
    assert load(text, encoding, newline) == sim.properties("no_float64") | {"memory": 64_000_000}


def test_a_device_may_be_like_one_that_comes_later(load):
    text = '[tool.xpsim.devices]\nNAME = {like = "NAME_base"}\nNAME_base = {immutable = true}\n'
    assert load(text)["immutable"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('like = "hostile"\nmemroy = 5', r':8: .*Did you mean "memory"'),
        ('without_dtypes = [\n"int8",\n"float46",\n]', r':9: .*Did you mean "float64"'),
        ('# missing_ops = []\nmissing-ops = ["cholesky"]', r':8: .*Did you mean "linalg.cholesky"'),
        ('like = "cuda-like"', r':7: .*Did you mean "cuda_like"'),
        ('like = "NAME"', ":7: .*circle"),
        ('memory = "64 megs"', ":7: .*not a size"),
        ("immutable = 1", ":7: .*true or false"),
        ("missing_ops = []\nmissing-ops = []", "sets missing_ops twice"),
        ("memory = 64 MiB", r"pyproject.toml: .*line 7"),
        ("[tool.xpsim.device.other]", ':7: .*Did you mean "devices"'),
        ("[[tool.xpsim.devices.listed]]", ":7: .*must be a table"),
    ],
)
def test_a_mistake_gets_its_line_and_the_nearest_name(load, settings, message):
    before = '[project]\nname = "like"\n[tool.xpsim.devices.NAME_first]\nlike = "device2"\nmemory = 1\n'
    with pytest.raises(ValueError, match=message):
        load(f"{before}[tool.xpsim.devices.NAME]\n{settings}\n", newline="\r\n")


def test_a_newer_version_is_refused_before_its_unknown_keys(load):
    with pytest.raises(ValueError, match=r":3: .*version 2.*Upgrade xpsim"):
        load("[tool.xpsim]\nseeds = 5\nversion = 2\n")


def test_another_encoding_is_refused_by_name(load):
    with pytest.raises(ValueError, match="not UTF-8"):
        load("[tool.xpsim.devices.NAME]\n", "utf-16")


def test_a_broken_file_with_no_settings_for_xpsim_is_not_blamed(load):
    with pytest.raises(ValueError, match=r"^There is no device"):
        load("[project\n# tool.xpsim\n")
