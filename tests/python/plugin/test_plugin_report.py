import json
from html.parser import HTMLParser
from importlib.util import find_spec
from pathlib import Path

import pytest

LIBRARY = """
    def read(value):
        return float(value)  # </pre><script>alert(1)</script>
"""
TESTS = """
    from library import read

    def step(i):
        return read(x[i])

    def test_loop():
        for i in range(3):
            step(i)

    @pytest.mark.parametrize("name", ["<img src=x onerror=alert(1)>", "plain"])
    def test_straight(name):
        float(x[0]) + float(x[1])
        x.to_device(xp.Device("cpu"))

    def test_failing():
        xp.ones(100, device=x.device)
        xp.ones(1)
        assert False
"""


@pytest.fixture
def suite(project):
    project.write(LIBRARY, "library.py", header="")
    project.write(TESTS)
    return project


def test_the_report_finds_the_loop_through_its_callers_and_is_the_same_under_xdist(suite):
    output = suite.run("--xpsim-report=out/serial.json", status=1)
    suite.run("--xpsim-report", "out/parallel.json", "-n2", status=1)
    report, parallel = (
        json.loads((suite.folder / f"out/{n}.json").read_text()) for n in ("serial", "parallel")
    )
    assert report == parallel
    assert report["version"] == 1
    assert report["totals"] == {
        "syncs": 9,
        "to_host": 2,
        "to_device": 0,
        "launches": 1,
        "unplaced": 1,
        "peak_bytes": 800,
    }
    assert [(line["file"], line["line"], line["syncs"], line["in_loop"]) for line in report["lines"]] == [
        ("test_it.py", 16, 4, False),
        ("test_it.py", 17, 2, False),
        ("library.py", 3, 3, True),
        ("test_it.py", 21, 0, False),
    ]
    assert report["lines"][1]["bytes"] == 64
    assert "library.py:3  [in a loop at test_it.py:11]" in output
    assert "from test_it.py:8" in output


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, data):
        self.text += data


def test_the_page_loads_nothing_and_keeps_names_and_source_as_text(suite):
    suite.run("--xpsim-report=report.html", status=1)
    page = Page((suite.folder / "report.html").read_text(encoding="utf-8"))
    assert "test_straight[<img src=x onerror=alert(1)>]" in page.text
    assert "return float(value)  # </pre><script>alert(1)</script>" in page.text
    assert "svg" in page.tags
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href", "onerror"}


def test_a_path_after_the_bare_option_is_tested_and_not_overwritten(suite):
    suite.write("def test_nothing(): pass\n", "test_other.py")
    output = suite.run("--xpsim-report", "test_other.py")
    assert "1 passed" in output
    assert "No test used a device" in output


@pytest.mark.parametrize(
    ("file", "reason"), [("test_it.py", "must end in"), ("test_it.py/r.json", "cannot write")]
)
def test_a_file_that_cannot_be_the_report_stops_the_run_before_the_tests(suite, file, reason):
    assert reason in suite.run(f"--xpsim-report={file}", status=4)


def test_the_report_finds_the_copies_in_each_iteration_of_scikit_learns_fit(project):
    if find_spec("sklearn") is None:
        pytest.skip("needs scikit-learn")
    example = Path(__file__).parents[3] / "docs/examples/fit_scikit_learn.py"
    project.write(example.read_text(encoding="utf-8"), header="")
    project.run("--xpsim", "--xpsim-report=report.json", SCIPY_ARRAY_API="1")
    report = json.loads((project.folder / "report.json").read_text())
    regression, pca = (test["counts"] for test in report["tests"])
    assert pca["to_host"] == 0

    places = [place for line in report["lines"] for place in (line, *line["callers"])]
    in_the_loss = [place for place in places if place["file"].endswith("_linear_loss.py")]
    assert sum(place["to_host"] for place in in_the_loss) == regression["to_host"] > 5
    assert sum(place["to_device"] for place in in_the_loss) >= regression["to_host"]
    assert {place["loop"]["file"] for place in in_the_loss} == {"scipy/optimize/_lbfgsb_py.py"}
