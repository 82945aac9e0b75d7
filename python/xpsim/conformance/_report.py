"""Everything that one run found, and its JSON form."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from xpsim._formats import heading

from ._case import Check
from ._grading import Finding, Grade
from ._known import Known
from ._pairs import Pairs


@dataclass
class Report:
    checks: list[Check] = field(default_factory=list)
    grades: list[Grade] = field(default_factory=list)
    pairs: Pairs | None = None
    known: Known = field(default_factory=Known)

    def findings(self, *, known: bool = False) -> list[Finding]:
        """The findings that the file of known ones does not list, or those that it does."""
        every = [finding for grade in self.grades for finding in grade.findings]
        every += self.pairs.findings if self.pairs else []
        return [f for f in every if self.known.lists(f.library, f.check, f.function) == known]


def by_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Findings of one library, check and cause together, in their first order."""
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.library, finding.check, finding.cause), []).append(finding)
    return list(groups.values())


def as_json(report: Report) -> str:
    document: dict[str, object] = {
        **heading("xpsim-conformance"),
        "findings": [asdict(finding) for finding in report.findings()],
        "known_findings": [asdict(finding) for finding in report.findings(known=True)],
        "checks": [
            {"name": check.name, "level": check.level, "rule": check.rule, "link": check.link}
            for check in report.checks
        ],
        "libraries": [
            {
                "name": grade.library,
                "version": grade.version,
                "api_version": grade.api_version,
                "devices": grade.devices,
                "checks": {
                    name: {"status": t.status, "passed": t.passed, "failed": t.failed, "not_run": t.not_run}
                    for name, t in grade.checks.items()
                },
            }
            for grade in report.grades
        ],
    }
    if report.pairs:
        document["frameworks"] = report.pairs.versions
        document["left_out"] = report.pairs.left_out
        document["pairs"] = [asdict(move) for move in report.pairs.moves]
    return json.dumps(document, indent=2) + "\n"
