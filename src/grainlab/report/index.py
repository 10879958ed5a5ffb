"""``README.md`` in a results folder: every report's findings, and every claim's verdict."""

import contextlib
import csv
import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

from grainlab.report import formats
from grainlab.report.text import Prose, for_markdown, from_csv

_MARK = "<!-- Written by grainlab. Without this line, the file is left alone. -->"
_KEY = (
    "Each report's findings, and whether each claim that it tests **holds**, **fails** or is "
    "**mixed**. The reports give the margins and the rule."
)


def write_index(root: Path) -> None:
    """Index the reports directly in `root`, and link the results folders inside it."""
    path = root / "README.md"
    if path.exists() and not _is_ours(path):
        return
    parts = [_MARK, "# Results", _KEY * any(root.glob("*/claims.csv"))]
    if inner := [page.parent.name for page in sorted(root.glob("*/README.md")) if _is_ours(page)]:
        links = (f"[{for_markdown(name)}]({quote(name)}/README.md)" for name in inner)
        parts.append(f"More results, in folders of their own: {', '.join(links)}.")
    for record in sorted(root.glob("*/run.json")):
        with contextlib.suppress(OSError):
            parts += _entry(record.parent)
    draft = root / ".README.md"
    draft.write_text("\n\n".join(filter(None, parts)) + "\n", "utf-8")
    draft.replace(path)


def _is_ours(path: Path) -> bool:
    return path.read_bytes().startswith(_MARK.encode())


def _entry(folder: Path) -> list[str]:
    """A report's title, findings, count of trials and verdicts."""
    page = (folder / "report.md").read_text("utf-8")
    title, findings, *_ = [*page.split("\n\n"), ""]
    return [
        f"## [{title.removeprefix('# ')}]({quote(folder.name)}/report.md)",
        findings if findings.startswith("- ") else "",
        *re.findall(r"(?m)^[\d,]+ trials?[.,] .*", page)[:1],
        _verdicts(folder / "claims.csv") if (folder / "claims.csv").exists() else "",
    ]


def _verdicts(path: Path) -> str:
    verdicts = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            verdict = ": ".join(filter(None, [from_csv(row.get("under")), row["verdict"]]))
            verdicts[row.get("section", ""), row["claim"]].append(verdict)
    cells: dict[str, list[str]] = {
        "section": [section for section, _ in verdicts],
        "claim": [Prose(from_csv(claim)) for _, claim in verdicts],
        "verdict": ["; ".join(each) for each in verdicts.values()],
    }
    return formats.markdown({name: column for name, column in cells.items() if any(column)})
