"""Writing a results folder: ``report.md`` with its tables and figures."""

import contextlib
import json
import logging
import shlex
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from grainlab.report import claims, formats, spec
from grainlab.report import record as records
from grainlab.report import statistics as st
from grainlab.report.samples import Pictures
from grainlab.report.tables import Table, averaged_over, build_table
from grainlab.report.text import for_markdown

logger = logging.getLogger(__name__)

_DRAFT = ".grainlab-draft-"


@dataclass
class Report:
    """What was written. `main` is the first table."""

    folder: Path
    trials: pd.DataFrame
    files: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    main: tuple[str, Table] | None = None
    curves: spec.Curves = field(default_factory=dict)

    @property
    def complete(self) -> bool:
        """Whether no trial failed."""
        return bool((self.trials["status"] == "ok").all())


def write_report(
    folder: Path,
    record: records.Record,
    trials: pd.DataFrame,
    pictures: Pictures,
    attachments: dict[str, str] | None = None,
) -> Report:
    """Replace a folder's report. Files that grainlab did not write are left alone.

    `attachments` are further text files by name. Without them the report counts as a redrawing
    of the same trials, which keeps the earlier attachments and any montage it cannot draw again.
    """
    folder.mkdir(parents=True, exist_ok=True)
    earlier: list[str] = []
    with contextlib.suppress(ValueError):
        earlier = [Path(name).name for name in (records.read_record(folder) or record).files]
    for abandoned in folder.glob(f"{_DRAFT}*/"):
        shutil.rmtree(abandoned)
    # Everything is written beside the folder's files first, so a full disk leaves them whole.
    with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=folder) as name:
        draft = Path(name)
        if attachments is None:
            montages = [f"{f.name}.png" for f in record.presentation.figures if f.kind == "montage"]
            for kept in earlier:
                if (kept in montages or kept.endswith(".yaml")) and (folder / kept).is_file():
                    shutil.copy(folder / kept, draft)
        for file, content in (attachments or {}).items():
            (draft / file).write_text(content, "utf-8")
        records.write_csv(trials, draft / "trials.csv")
        report = Report(folder, trials)
        page = _Page(draft, record, report, pictures).render()
        (draft / "report.md").write_text(page, "utf-8")
        report.files = [*sorted(file.name for file in draft.iterdir()), "run.json"]
        update = {"files": report.files, "text_columns": records.text_columns(trials)}
        fields = record.model_copy(update=update).model_dump(exclude_defaults=True)
        stored = json.dumps({"format": records.FORMAT} | fields, ensure_ascii=False)
        (draft / "run.json").write_text(stored + "\n", "utf-8")
        for file in report.files:
            (draft / file).replace(folder / file)
    for stale in set(earlier) - set(report.files):
        (folder / stale).unlink(missing_ok=True)
    return report


@dataclass
class _Page:
    draft: Path
    record: records.Record
    report: Report
    pictures: Pictures

    def render(self) -> str:
        shown, trials, layout = self.record.presentation, self.report.trials, self.record.layout
        for finding in shown.findings:
            with contextlib.suppress(st.IncompleteError):
                self.report.findings.append(claims.state(finding, trials, layout).strip())
        verdicts = claims.judge(shown.claims, trials, layout) if shown.claims else None
        if verdicts:
            counts = Counter(verdicts.cells["verdict"])
            tally = ", ".join(f"{verdict}: {count}" for verdict, count in sorted(counts.items()))
            self.report.findings.append(f"Verdicts on the claims ({tally}) end the report.")
        drawn = [f for f in shown.figures if self.record.pictures or f.kind != "montage"]
        parts = [
            f"# {for_markdown(shown.title or self.record.name)}",
            "\n".join(f"- {finding}" for finding in self.report.findings),
            shown.about.strip(),
            self._scope(),
            *self._failures(),
            *map(self._table, shown.tables[:1]),
            *map(self._figure, drawn),
            *map(self._table, shown.tables[1:]),
        ]
        if verdicts:
            parts += ["## Claims", self._files("claims", verdicts)]
        return "\n\n".join(filter(None, [*parts, *self._provenance()])) + "\n"

    def _scope(self) -> str:
        trials, sentences = self.report.trials, []
        shown = trials
        with contextlib.suppress(st.IncompleteError):
            shown = st.select(trials, self.record.presentation.where)
        for key in self.record.layout.images:
            names = list(shown[key].dropna().unique())
            listed = ", ".join(names) if len(names) <= 12 else f"{len(names)} images"
            sentences.append(f"`{key}`: {for_markdown(listed)}.")
        count = f"{len(trials):,} trial{'s' * (len(trials) != 1)}."
        spread = "± is the standard deviation over seeds." * (trials["seed"].nunique() > 1)
        changed = [
            line
            for line in self.record.overrides
            if line.split("=")[0] not in self.record.layout.images
        ]
        if changed and self.record.presentation.title:
            listed = for_markdown(" ".join(changed))
            sentences.append(
                f"**Overrides apply ({listed}), which the wording here does not reflect.**"
            )
        return " ".join([count, spread, *sentences]).replace("  ", " ")

    def _failures(self) -> list[str]:
        causes = self.report.trials.query("status != 'ok'").get("error", pd.Series()).value_counts()
        if causes.empty:
            return []
        cells = {"trials": list(map(str, causes)), "cause": list(causes.index)}
        return ["## Failed trials", formats.markdown(cells)]

    def _files(self, name: str, table: Table, note: str = "") -> str:
        records.write_csv(pd.DataFrame(table.numbers), self.draft / f"{name}.csv", exact=False)
        (self.draft / f"{name}.tex").write_text(formats.latex(table.cells), "utf-8")
        links = f"[CSV]({name}.csv), [LaTeX]({name}.tex)"
        notes = " ".join([note.strip(), *map(for_markdown, table.notes), links]).strip()
        return f"{formats.markdown(table.cells)}\n\n{notes}"

    def _table(self, item: Any) -> str:
        title = item.title or item.name
        try:
            table = build_table(item, self.report.trials, self.record.layout)
        except st.IncompleteError as error:
            if item is self.record.presentation.tables[0]:
                logger.warning("%s is not shown: %s", title, error)
            return f"## {for_markdown(title)}\n\nNot shown: {for_markdown(str(error))}."
        self.report.main = self.report.main or (title, table)
        return f"## {for_markdown(title)}\n\n{self._files(item.name, table, item.note)}"

    def _figure(self, item: spec.Item) -> str:
        # Matplotlib is slow to import, and a wrong call or an unchanged report needs none of it.
        from grainlab.report import figures

        title, path = for_markdown(item.title or item.name), self.draft / f"{item.name}.png"
        trials, layout, notes = self.report.trials, self.record.layout, [item.note.strip()]
        try:
            self.report.curves |= figures.draw(item, trials, layout, self.pictures, path)
        except st.IncompleteError as error:
            if not path.exists():
                return f"## {title}\n\nNot shown: {for_markdown(str(error))}."
        if not isinstance(item, spec.Montage) and not getattr(item, "data", None):
            notes += map(for_markdown, averaged_over(item, st.select(trials, item.where), layout))
        return f"## {title}\n\n![{title}]({path.name})\n\n{' '.join(notes).strip()}".strip()

    def _provenance(self) -> list[str]:
        record = self.record
        overrides = shlex.join(record.overrides) or "none"
        config = yaml.safe_dump(record.config, sort_keys=False, allow_unicode=True, width=100)
        versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
        return [
            "## How this was made",
            "Overrides:",
            _verbatim(overrides),
            f"Versions: {for_markdown(versions)}.",
            "The first trial's resolved config follows. [trials.csv](trials.csv) has every trial's "
            "settings and the hashes of its images.",
            _verbatim(config),
        ]


def _verbatim(content: str) -> str:
    """An indented code block, which no content can close."""
    return "\n".join(f"    {line}" for line in content.splitlines())
