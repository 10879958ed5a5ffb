"""``README.md`` in a results folder: every report's findings, and every claim's verdict."""

import contextlib
import csv
import re
from pathlib import Path
from urllib.parse import quote

from grainlab.report import formats
from grainlab.report.text import for_markdown, from_csv

_MARK = "<!-- Written by grainlab. Without this line, the file is left alone. -->"


def write_index(root: Path) -> None:
    """Index the reports directly in `root`, and link the results folders inside it."""
    path = root / "README.md"
    if path.exists() and not _is_ours(path):
        return
    parts = [_MARK, "# Results"]
    for record in sorted(root.glob("*/run.json")):
        with contextlib.suppress(OSError):
            parts += _entry(record.parent)
    if inner := [page.parent.name for page in sorted(root.glob("*/README.md")) if _is_ours(page)]:
        links = (f"- [{for_markdown(name)}]({quote(name)}/README.md)" for name in inner)
        parts += ["## On other images", "\n".join(links)]
    draft = root / ".README.md"
    draft.write_text("\n\n".join(filter(None, parts)) + "\n", "utf-8")
    draft.replace(path)


def _is_ours(path: Path) -> bool:
    return path.read_bytes().startswith(_MARK.encode())


def _entry(folder: Path) -> list[str]:
    title, findings, *_ = (folder / "report.md").read_text("utf-8").split("\n\n")
    link = f"## [{title.removeprefix('# ')}]({quote(folder.name)}/report.md)"
    parts = [link, re.sub(r"(?m)^(?!- ).*\n?|^- Verdicts on the claims.*", "", findings).strip()]
    if (folder / "claims.csv").exists():
        with (folder / "claims.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        verdicts: dict[tuple[str, str], list[str]] = {}
        for row in rows:
            verdict = ": ".join(filter(None, [from_csv(row.get("under")), row["verdict"]]))
            verdicts.setdefault((row.get("section", ""), row["claim"]), []).append(verdict)
        cells = {
            "section": [section for section, _ in verdicts],
            "claim": [from_csv(claim) for _, claim in verdicts],
            "verdict": ["; ".join(each) for each in verdicts.values()],
        }
        parts.append(formats.markdown({name: cell for name, cell in cells.items() if any(cell)}))
    return parts
