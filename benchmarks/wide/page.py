"""docs/performance.md, drawn from the stored measurements."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

from wide import library
from wide.jobs import DENSITY, N_CLASSES, SIDES, SIGMA, methods
from wide.library import GOAL, falls_short, fastest_peer, has_peer

_HERE = Path(__file__).parent
_TITLES = {
    "restorer": "Restorers",
    "classifier": "Classifiers",
    "features": "Features",
    "filter": "Filters",
    "segmenter": "Segmenters",
}
_KINDS = {"same": "", "own": " (its own code)", "other": " (another method)"}


def draw(rows: dict[str, dict]) -> str:
    machines = dict.fromkeys(row["machine"] for row in rows.values())
    return (
        (_HERE / "page.md")
        .read_text("utf-8")
        .format(
            machine="; or ".join(machines),
            targets=_table(
                ["Job", "grainlab", "Peer", "Peer's time", "Speed-up", "Target", "Verdict", "Note"],
                _targets(rows),
            ),
            library="\n\n".join(_library(rows, group) for group in SIDES),
            sweeps=_table(
                ["Sweep", "Side", "Trials", "Wall time", "Peak memory", "Overhead per trial"],
                _sweeps(rows),
            ),
            routes="\n\n".join(_routes(rows, group) for group in SIDES),
            failures=_table(["Row", "Cause"], _failures(rows)) or "None.",
            goal=GOAL,
            density=DENSITY,
            sigma=SIGMA,
            n_classes=N_CLASSES,
            timing=library,
        )
    )


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    body = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    lines = [header, ["---"] * len(header), *body] if body else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def _time(seconds: float) -> str:
    units = (("h", 3600), ("s", 1), ("ms", 1e-3))
    unit, length = next((pair for pair in units if seconds >= pair[1]), ("µs", 1e-6))
    return f"{_figure(seconds / length)} {unit}"


def _memory(mb: float) -> str:
    return f"{mb:,.0f} MB" if mb >= 1 else "<1 MB"


def _cell(found: dict) -> str:
    """A measurement's time and memory, or why there is none."""
    if "s" not in found:
        return "failed" if "error" in found else "–"
    time = _time(found["s"] * found.get("times", 1))
    if "scaled_from" in found:
        return f"≈{time} (from {found['scaled_from']})"
    memory = _memory(found["mb"]) if "mb" in found else None
    return ", ".join(filter(None, (time, memory, found.get("quality"))))


def _targets(rows: dict[str, dict]) -> Iterator[list[str]]:
    for key in sorted(key for key in rows if key.startswith("targets/")):
        for row in rows[key].get("comparisons", ()):
            ratio = row["peer_s"] / row["ours_s"]
            yield [
                *(row["job"], _time(row["ours_s"]), row["peer"], _time(row["peer_s"])),
                *(f"{_figure(ratio)}×", f"{_figure(row['target'])}×"),
                *("met" if ratio >= row["target"] else "**missed**", row["note"]),
            ]


def _library(rows: dict[str, dict], group: str) -> str:
    lines, short = [], {}
    for name in methods(group):
        for side in SIDES[group]:
            row = rows.get(f"library/{group}/{name}/{side}", {})
            lines.append([f"`{name}`" * (side == SIDES[group][0]), str(side), *_beside_peer(row)])
            if falls_short(row):
                short.setdefault(name, []).append(row)
    header = ["Method", "Side", "grainlab", "Fastest peer", "Peer's cost", "Speed-up"]
    below = f"\n\nUnder {GOAL}×:\n\n{_shortfalls(group, short)}" if short else ""
    return f"### {_TITLES[group]}\n\n{_table(header, lines)}{below}"


def _beside_peer(row: dict) -> list[str]:
    if not has_peer(row):
        return [_cell(row), "**no peer**" if "s" in row else "–", "–", "–"]
    name, peer, ratio = fastest_peer(row)
    text = f"{'≈' * ('scaled_from' in row | peer)}{_figure(ratio)}×"
    text = f"**{text}**" if falls_short(row) else text
    return [_cell(row), name + _KINDS[peer["kind"]], _cell(peer), text]


def _shortfalls(group: str, short: dict[str, list[dict]]) -> str:
    """The reasons, and each method's profile at the largest size where it falls short."""
    reasons = yaml.safe_load((_HERE.parent / "reasons.yaml").read_text("utf-8"))
    lines, notes = [], {}
    for name, rows in short.items():
        given = (why for key, why in reasons.items() if re.fullmatch(key, f"{group}/{name}"))
        notes.setdefault(next(given, "Not explained yet."), []).append(f"`{name}`")
        for row in [row for row in rows if "profile" in row][-1:]:
            shares = ", ".join(f"`{part}` {share:.0%}" for part, share in row["profile"].items())
            copies = f"{_figure(row['s'] / row['copy_s'])}"
            lines.append([f"`{name}`", str(row["side"]), copies, shares])
    bullets = "\n".join(f"- {', '.join(names)}: {why.strip()}" for why, names in notes.items())
    return f"{bullets}\n\n{_table(['Method', 'Side', 'Copies', 'Profile'], lines)}"


def _sweeps(rows: dict[str, dict]) -> Iterator[list[str]]:
    for group, sides in SIDES.items():
        for side in sides:
            if "s" in (row := rows.get(f"sweep/{group}/{side}", {})):
                costs = _time(row["s"]), _memory(row["mb"]), _time(row["overhead_s"])
                yield [_TITLES[group], str(side), str(len(row["methods"])), *costs]


def _routes(rows: dict[str, dict], group: str) -> str:
    sides = SIDES[group]
    swept = [rows.get(f"sweep/{group}/{side}", {}).get("methods", {}) for side in sides]
    lines = (
        [
            f"`{name}`",
            *(_cell(trials.get(name, {})) for trials in swept),
            *(_cell(rows.get(f"command/{group}/{name}/{side}", {})) for side in sides),
        ]
        for name in methods(group)
    )
    header = [f"{route}, {side}" for route in ("Sweep", "Command") for side in sides]
    return _table([_TITLES[group], *header], lines)


def _failures(rows: dict[str, dict]) -> Iterator[list[str]]:
    for key, row in rows.items():
        for part, found in ({"": row} | row.get("peers", {}) | row.get("methods", {})).items():
            if "error" in found:
                yield [f"`{key}` {part}", found["error"]]
