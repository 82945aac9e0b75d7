"""The version of each stored format. Each one that was ever released has a sample in tests/python/formats."""

VERSIONS = {
    "xpsim-baseline": 1,
    "xpsim-conformance": 1,
    "xpsim-known-findings": 1,
    "xpsim-pickle": 1,
    "xpsim-report": 1,
    "xpsim-settings": 1,
}


def heading(name: str) -> dict[str, object]:
    """The first keys of a JSON file."""
    return {"format": name, "version": VERSIONS[name]}


def check_version(name: str, version: object, subject: str) -> None:
    """Raises ValueError, with a sentence about `subject`, unless this release reads that version."""
    newest = VERSIONS[name]
    if type(version) is not int or version < 1:
        found = "none" if version is None else repr(version)
        raise ValueError(f"{subject} needs a version, such as the number {newest}, and has {found}.")
    if version > newest:
        raise ValueError(f"{subject} has version {version}, and this xpsim reads {newest}. Upgrade xpsim.")
