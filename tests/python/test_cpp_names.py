"""The C++ surface changes only on purpose. Run this file as a script to print today's."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
DECLARATION = re.compile(
    r"^(?:class|struct|enum class|using|concept) (\w+)|^(?:[A-Za-z\[][\w:<>,&*\[\] ]*[ &*])(\w+)(?:\(| =|\{)",
    re.M,
)


def cpp_names():
    """What each public header declares outside a class, read from its formatted text."""
    for header in ROOT.glob("*/include/xpsim/**/*.hpp"):
        path = header.as_posix().rpartition("/include/")[2]
        if "detail" in path:
            continue
        text = header.read_text(encoding="utf-8")
        text = re.sub(r"^namespace ([\w:]*detail) \{.*?^\}  // namespace \1$", "", text, flags=re.M | re.S)
        text = re.sub(r"^(class \w+;|using \w+::.*)$", "", text, flags=re.M)  # Declared elsewhere.
        yield f"<{path}>"
        for names in DECLARATION.findall(text):
            yield f"<{path}> {''.join(names)}"


def test_no_public_name_goes_or_comes_unlisted():
    listed = set(Path(__file__).with_name("cpp_names.txt").read_text(encoding="utf-8").splitlines())
    today = set(cpp_names())
    assert sorted(listed - today) == [], "Programs may rely on these."
    assert sorted(today - listed) == [], "Make these private, or list them and keep them for ever."


if __name__ == "__main__":
    print(*sorted(set(cpp_names())), sep="\n")
