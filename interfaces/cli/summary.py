"""The one screen that ends a run."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from rich.columns import Columns
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ...agents.invite import learner_options
from ...agents.run_folder import REPORT, RESULT, result_json
from ...protocols.journal import Origin
from ...selection.analysis.result import Result
from ...selection.learners import learner_named
from ..reports import evidence, model_words, sentences
from ..text import counted, printable

_NAME_LINES, _WORTH_LINES = 7, 8


def show(result: Result, folder: Path, origin: Origin, as_json: bool) -> None:
    """With `as_json`, stdout gets the result alone, and stderr only where it is kept."""
    out = Console(stderr=as_json, highlight=False, markup=False, emoji=False)
    if as_json:
        sys.stdout.buffer.write(result_json(result))
        for line in sentences.alarms(result, origin.alarms):
            out.print(printable(line), soft_wrap=True)
    else:
        _print_answer(result, origin, out)
    for label, step in _next_steps(result, folder, origin):
        out.print(Text.assemble((f"{label:<8}", "bold"), printable(step)), soft_wrap=True)


def _next_steps(result: Result, folder: Path, origin: Origin) -> Iterator[tuple[str, str]]:
    if (folder / REPORT).exists():
        yield "Report", str(folder / REPORT)
    yield "Result", str(folder / RESULT)
    if result.status == "interrupted":
        yield "Go on", sentences.resume_command(folder, result.learner)
    elif result.selected and origin.path:
        yield "Use it", shlex.join(["skerry", "apply", str(folder), origin.path, "--out", "selected.csv"])
        if origin.source:
            options = learner_options(learner_named(result.learner).imports)
            yield (
                "Predict",
                shlex.join(
                    ["skerry", "predict", str(folder), "NEW_ROWS", "--out", "predictions.csv", *options]
                ),
            )
            if not options:
                yield "Export", shlex.join(["skerry", "export", str(folder), "--out", "model.onnx"])


def _print_answer(result: Result, origin: Origin, out: Console) -> None:
    def say(text: str, style: str = "") -> None:
        out.print(printable(text), style=style, soft_wrap=not out.is_terminal)

    sound = result.status == "complete" and result.selected
    out.print()
    say(sentences.headline(result), "bold green" if sound else "bold yellow")
    for line in sentences.alarms(result, origin.alarms):
        say(line, "yellow")
    if result.selected:
        _print_features(result, out)
    for line in model_words.directions(result):
        say(line)
    if cost := evidence.cost(result):
        say(cost)
    if result.estimate:
        out.print()
        title, *rows = _estimate(result)
        say(title, "bold")
        for row in rows:
            say(row)
        say(f"  {sentences.against_all_features(result)}".rstrip())
        if figures := model_words.figures(result):
            say(f"  Also: {figures}.")
    say(sentences.verdict(result))
    for line in filter(None, [sentences.sureness(result), evidence.related(result)]):
        say(line)
    for line in filter(
        None,
        [
            sentences.learner(result),
            sentences.threshold(result),
            *sentences.caveats(result),
            evidence.failing(result),
            sentences.search_score(result),
        ],
    ):
        say(line, "dim")
    out.print()


def _print_features(result: Result, out: Console) -> None:
    names, shown = result.selected, (_print_worth if result.worth else _print_names)(result, out)
    if shown < len(names):
        out.print(f"  and {len(names) - shown:,} more, listed in the report and the result")
    if rivals := evidence.rivals(result):
        out.print(printable(rivals), style="dim", soft_wrap=not out.is_terminal)


def _print_names(result: Result, out: Console) -> int:
    cells = [Text(printable(name)) for name in result.selected]
    across = max(1, out.width // (max(cell.cell_len for cell in cells) + 2))
    shown = cells[: across * _NAME_LINES]
    out.print(
        Padding(Columns(shown, padding=(0, 2), equal=True, column_first=True), (0, 0, 0, 2), expand=False)
    )
    return len(shown)


def _print_worth(result: Result, out: Console) -> int:
    assert result.worth
    assert result.stability
    shown, forced = evidence.by_group(result.worth)[:_WORTH_LINES], sentences.forced(result)
    out.print(
        f"The outer folds that chose each too, and the rise in {evidence.rise_title(result.metric)} without it:",
        style="dim",
    )
    table = Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
    table.add_column("feature", overflow="fold")
    for title in ("folds", "rise", "95% interval"):
        table.add_column(title, justify="right", no_wrap=True)
    swappable = any(entry.substitutes for entry in shown)
    if swappable:
        table.add_column("tested substitutes", overflow="fold")
    for entry in shown:
        share = "forced" if entry.feature in forced else f"{result.stability.frequency[entry.feature]:.0%}"
        figures = (share, evidence.rise(entry, result.metric), evidence.interval(entry, result.metric))
        cells = (entry.name, *figures, ", ".join(entry.substitutes[:2]))
        table.add_row(*(Text(printable(cell)) for cell in cells[: 4 + swappable]))
    out.print(table)
    return sum(1 + len(entry.together) for entry in shown)


def _estimate(result: Result) -> list[str]:
    assert result.estimate
    estimate, metric = result.estimate, result.metric
    low, high = (sentences.loss(bound, metric) for bound in estimate.interval)
    rows = [
        ("selected features", estimate.selected, f"   95% interval {low} to {high}"),
        (f"all {counted(result.data.features, 'feature')}", estimate.all_features, ""),
        ("no features", estimate.no_features, ""),
    ]
    return [
        f"{sentences.loss_title(metric)} on unseen rows ({len(result.folds)} outer folds; lower is better)",
        *(f"  {label:<20}{sentences.loss(value, metric):>8}{more}" for label, value, more in rows),
    ]
