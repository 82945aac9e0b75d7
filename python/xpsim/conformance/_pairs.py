"""Moves data between every two installed frameworks, all loaded in one child process."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from xpsim import frameworks

from ._case import expect, lines
from ._grading import Finding
from ._library import declaration_source, environment_source
from ._process import CannotRunError, Process, one_line

ROUTES = {"from_dlpack": "target.from_dlpack(x)", "convert": "convert(x, target)"}
_LINK = "https://data-apis.org/array-api/2025.12/design_topics/data_interchange.html"

_IMPORTS = """\
from importlib import import_module
import numpy as np
from xpsim.frameworks import convert
from xpsim.frameworks._convert import shares_memory"""

# Some frameworks share only aligned memory, and the answer should not depend on the allocator's luck.
_GIVEN = """\
host = np.empty(128, dtype="float32")
host = host[-host.ctypes.data % 256 // 4 :][:3]
host[:] = 1, 2, 3
x = source.from_numpy(host, source.device({device!r}))"""

_THEN = f"""\
try:
    y = {{route}}
except Exception as error:
    answer = "refused", type(error).__name__ + ": " + str(error)
else:
    place = target.device_of(y)
    target.synchronize(target.device(place))
    values = target.to_numpy(y).tolist()
    {expect("values == [1, 2, 3]", "the values change", "{values}")}
    answer = "shared" if shares_memory(x, y) else "copied", "on " + place"""


@dataclass(frozen=True)
class Move:
    """What became of one array on its way to another framework."""

    route: str
    source: str
    device: str
    target: str
    outcome: str  # shared, copied, refused or failed
    detail: str


@dataclass
class Pairs:
    versions: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # framework: why
    moves: list[Move] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def table(self, route: str) -> list[list[Move | None]]:
        """A row per source and device, and a column per target; None where they are one framework."""
        rows: dict[tuple[str, str], dict[str, Move]] = {}
        for move in self.moves:
            if move.route == route:
                rows.setdefault((move.source, move.device), {})[move.target] = move
        return [[row.get(target) for target in self.versions] for row in rows.values()]


def move_between_pairs(names: Sequence[str], devices: Sequence[str], timeout: float) -> Pairs:
    """Try each route from each device of each framework (by default all) to each other framework."""
    pairs = Pairs()
    try:
        chosen = list(dict.fromkeys(map(frameworks.get, names))) or list(frameworks.declared())
        for framework in chosen if names else ():
            framework._require()
    except (ValueError, ImportError) as error:
        raise CannotRunError(str(error)) from None
    for framework in chosen:
        if not framework.is_installed():
            pairs.left_out[framework.name] = f"not installed ({framework._install_command})"
    present = [framework for framework in chosen if framework.name not in pairs.left_out]
    prelude = lines(*environment_source(present), _IMPORTS)
    declarations = {framework.name: declaration_source(framework) for framework in present}

    with closing(Process(prelude, timeout)) as process:
        places = _find_devices(process, declarations, devices, pairs)
        if len(places) < 2:
            reasons = "".join(f"; {name}: {why}" for name, why in pairs.left_out.items())
            raise CannotRunError(f"pairs need two frameworks, and {len(places)} can be used{reasons}")
        load_all = lines(*(f"{declarations[name]}.devices()" for name in places))
        loaded = False
        for route in ROUTES:
            for source, device, target in (
                (s, d, t) for s in places for d in places[s] for t in places if t != s
            ):
                if not loaded:
                    process.ask(load_all, slow=True)
                program = lines(
                    f"source = {declarations[source]}",
                    f"target = {declarations[target]}",
                    _GIVEN.format(device=device),
                    _THEN.format(route=ROUTES[route]),
                )
                result = process.ask(program)
                loaded = not result.fatal
                outcome, detail = result.answer or ("failed", result.describe())
                pairs.moves.append(Move(route, source, device, target, outcome, one_line(detail)))
                if outcome == "failed":
                    pairs.findings.append(_finding(pairs.moves[-1], lines(prelude, program)))
    return pairs


def _find_devices(
    process: Process, declarations: dict[str, str], wanted: Sequence[str], pairs: Pairs
) -> dict[str, list[str]]:
    """The source devices of each framework that loads and has a device."""
    places: dict[str, list[str]] = {}
    missing = set(wanted)
    for name, declaration in declarations.items():
        result = process.ask(
            f"framework = {declaration}\n"
            "framework.device()\n"
            f"found = {{n: framework.find_device(n) for n in {list(wanted)!r} or framework.devices()}}\n"
            "answer = str(getattr(framework.module(), '__version__', '')), "
            "{n: framework.device_name(d) for n, d in found.items() if d is not None}",
            slow=True,
        )
        if result.ending != "finished":
            pairs.left_out[name] = result.describe()
            continue
        version, found = result.answer
        pairs.versions[name] = one_line(version)
        places[name] = list(dict.fromkeys(found.values()))
        missing -= found.keys()
    if missing:
        raise CannotRunError(f"no installed framework has the device {min(missing)!r}")
    return places


def _finding(move: Move, program: str) -> Finding:
    return Finding(
        library=f"{move.source} to {move.target}",
        check="pairs",
        level="required",
        link=_LINK,
        function=move.route,
        cause=move.detail.partition(": ")[0],
        message=move.detail,
        devices=((move.device,),),
        calls=(),
        reproduce=program + "\n",
    )
