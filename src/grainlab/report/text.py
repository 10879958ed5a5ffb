"""Values as text, and text made safe for CSV, Markdown and LaTeX."""

import math
import re
from collections.abc import Iterable
from typing import Any

BLANK = "–"

_NAMES = {"psnr": "PSNR (dB)", "ssim": "SSIM", "mse": "MSE", "mae": "MAE"}
_DECIMALS = {"psnr": 2, "mse": 1, "mae": 2, "iterations": 1, "accuracy": 4, "misclassified": 4}
_FORMULA = re.compile(r"^(?=[=+\-@\t\r'])")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}", "\n": " "},
    **{"[": "{[}", "]": "{]}", "*": "{*}", "±": r"$\pm$", "×": r"$\times$", "–": "--"},
    **{"α": r"$\alpha$", "β": r"$\beta$", "σ": r"$\sigma$", "ρ": r"$\rho$", "∞": r"$\infty$"},
}


def plain(value: Any) -> str:
    """A setting as text, the same whether it came from YAML, from an override or from CSV."""
    if value is None or value != value:
        return BLANK
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def label(keys: Iterable[str], values: Iterable[str]) -> str:
    """Some settings as a heading, such as ``tasom, 20%`` or ``median, size=5``."""
    parts = []
    for key, value in zip(keys, values, strict=True):
        if value == BLANK or (key, value) == ("features", "none"):
            continue
        if "." in key or key in ("seed", "window", "n_classes"):
            shown = cell(key, value)
            value = shown if shown != value else f"{key.rpartition('.')[2]}={value}"
        parts.append(value)
    return ", ".join(parts) or BLANK


def cell(key: str, value: str) -> str:
    """A setting in its own column, where a density reads as a percentage."""
    return f"{100 * float(value):.6g}%" if key == "noise.density" and value != BLANK else value


def heading(metric: str) -> str:
    """A metric's name for people."""
    name = f"{metric[:-2]} time (s)" if metric.endswith("_s") else metric
    return _NAMES.get(metric, name.replace("_", " "))


def number(metric: str, mean: float, spread: float = math.nan, *, sign: str = "") -> str:
    """A mean with its spread, rounded to suit the metric."""
    if not math.isfinite(mean):
        return BLANK if math.isnan(mean) else "∞" if mean > 0 else "-∞"
    decimals = _DECIMALS.get(metric, 4 if 0 < abs(mean) < 0.01 else 3)
    text = f"{mean:{sign}.{decimals}f}"
    return f"{text} ± {spread:.{decimals}f}" if math.isfinite(spread) else text


def for_csv(value: Any) -> Any:
    """Quote text that a spreadsheet would run as a formula."""
    return _FORMULA.sub("'", value) if isinstance(value, str) else value


def from_csv(value: Any) -> Any:
    """Undo `for_csv`."""
    return value.removeprefix("'") if isinstance(value, str) else value


def for_markdown(text: str) -> str:
    """Escape what Markdown would read as markup."""
    escaped = re.sub(r"[\\|*`\[\]<>&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return " ".join(escaped.splitlines())


def for_latex(text: str) -> str:
    """Escape what LaTeX would read as markup."""
    return "".join(_LATEX.get(character, character) for character in text)
