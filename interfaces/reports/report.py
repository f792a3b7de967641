"""The report: one HTML file that opens offline, made from a run's journal."""

import shlex
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ...agents import run_folder
from ...agents.files.whole_file import write_whole
from ...protocols.journal import Ended, Event, Found, Noted, Origin, Started
from ...selection.analysis.result import Result
from ...selection.analysis.worth import Substitute, Swap, Worth
from ...selection.learners import learner_named
from ...selection.metrics import metric_named
from ...selection.records import Checkpoint, Ranking
from ...selection.run.ledger import Ledger
from ..text import counted, duration
from . import evidence, sentences
from .document import standalone
from .model_facts import model_facts
from .plain_words import plain_answer

_RANKED = 10
_MOST_NOTES = 200
_NOWHERE = Origin()


class Words(msgspec.Struct, frozen=True):
    headline: str
    verdict: str
    alarms: list[str]
    loss: str
    size: str
    stability: str
    learner: str
    search_score: str
    caveats: list[str]
    effort: str
    plain: str
    related: str
    q_value: str
    rise: str
    rivals: str
    unlisted: str


class Change(msgspec.Struct, frozen=True):
    """What it did to the loss to drop a feature or its group or, among `swaps`, to put this one in its place."""

    features: tuple[str, ...]
    rise: str
    interval: str
    folds: int
    works: bool = False
    swaps: tuple["Change", ...] = ()


class Facts(msgspec.Struct, frozen=True):
    """All that the report shows. It holds nothing of the table but names and trees."""

    name: str
    version: str
    time: str
    command: str
    reading: tuple[str, ...]
    result: Result
    percent: bool
    words: Words
    substitutes: tuple[Substitute, ...]
    traces: list[tuple[tuple[int, float, float], ...]]  # Of each island of the search on all rows.
    learners: tuple[str, ...]  # Likewise, if the journal names them.
    rankings: dict[str, list[tuple[str, float]]]
    notes: list[tuple[float, str]]
    offered: tuple[str, ...]  # The features of the front, in the table's order.
    resume: str  # The command that goes on with an unfinished run.
    apply: str  # The start of the command that cuts the table, if the run has a folder.
    dates: tuple[str, ...]  # The chosen features that hold dates.


def report_html(ledger: Ledger, origin: Origin = _NOWHERE) -> str:
    return render(facts_of(ledger, origin))


def render(facts: Facts) -> str:
    return standalone("report", for_page(facts))


def for_page(facts: Facts) -> dict[str, Any]:
    """With the result's long lists of names in shorter forms, and its figures of worth in words."""
    result = facts.result
    shares = result.stability.frequency if result.stability else {}
    subsets = (set(point.features) for point in result.front)
    return msgspec.structs.asdict(facts) | {
        "result": replace(
            result,
            stability=result.stability and replace(result.stability, frequency={}),
            front=tuple(replace(point, features=()) for point in result.front),
            folds=tuple(replace(fold, selected=()) for fold in result.folds),
            worth=None,
            related=None,
        ),
        "frequency": [(name, share) for name, share in shares.items() if share],
        "members": ["".join("01"[name in subset] for name in facts.offered) for subset in subsets],
        "foldSizes": [len(fold.selected) for fold in result.folds],
        "worth": result.worth
        and [_change(entry, result.metric) for entry in evidence.by_group(result.worth)],
        "related": list((result.related or {}).items()),
        "model": model_facts(result, facts.version),
        "forced": sentences.forced(result),
        "priced": result.settings.priced,
        "groups": sentences.groups(result),
        "models": [sentences.model(result, point) for point in range(len(result.front))],
    }


def facts_of(ledger: Ledger, origin: Origin = _NOWHERE, folder: Path | None = None) -> Facts:
    """Of a run in memory."""
    whole = ledger.accounts[0]
    found = [Found(at=0.0, finding=ranking) for ranking in whole.rankings.values()]
    found += [Found(at=0.0, finding=whole.checkpoint, brief=whole.brief)] if whole.checkpoint else []
    return _read(run_folder.opening(ledger.problem, origin), [*found, run_folder.ending(ledger, 0.0)], folder)


def facts_in(path: Path) -> Facts:
    """Of the run in a folder, whether it is complete, interrupted, killed or still going."""
    return _read(run_folder.read_started(path), run_folder.read_to_an_end(path), path)


def write_report(path: Path) -> Path:
    out = path / run_folder.REPORT
    page = render(facts_in(path)).encode()
    try:
        write_whole(out, page)
    except OSError as error:
        again = f"skerry report {shlex.quote(str(path))}"
        raise OSError(f"Cannot write {out}: {error.strerror}. Mend that, then: {again}") from error
    return out


def _read(started: Started, events: Iterable[Event], folder: Path | None) -> Facts:
    rankings, traces, learners = {}, [], tuple[str, ...]()
    notes: deque[tuple[float, str]] = deque(maxlen=_MOST_NOTES)
    for event in events:
        match event:
            case Found(finding=Ranking(search=0) as ranking) if ranking.features:
                names = [started.names[feature] for feature in ranking.features[:_RANKED]]
                rankings[ranking.filter] = list(zip(names, ranking.scores, strict=False))
            case Found(finding=Checkpoint(search=0) as checkpoint):
                traces = [island.trace for island in checkpoint.islands]
                learners = event.brief.learners if event.brief else learners
            case Noted():
                notes.append((event.at, event.text))
            case Ended():
                ended = event
    result, origin = ended.result, started.origin
    offered = {name for point in result.front for name in point.features}
    forms = (origin.source.conventions or {}).get("forms", {}) if origin.source else {}
    unfinished = result.status != "complete"
    words = _words(result, origin, ended.at)
    if unfinished and notes and notes[-1][1].startswith("Failed: "):
        headline = words.headline.replace("Interrupted", "Failed", 1)
        words = replace(words, headline=headline, alarms=[notes[-1][1], *words.alarms])
    return Facts(
        name=origin.name,
        version=started.version,
        time=started.time,
        command=shlex.join(["skerry", *origin.command]) if origin.command else "",
        reading=tuple(note for note in origin.notes if note not in origin.alarms),
        result=result,
        offered=tuple(name for name in started.names if name in offered),
        percent=metric_named(result.metric).percent,
        words=words,
        substitutes=ended.stand_ins,
        dates=tuple(name for name in result.selected if forms.get(name, {}).get("kind") == "date"),
        traces=traces,
        learners=learners,
        rankings={name: rankings[name] for name in sorted(result.settings.filters or ()) if name in rankings},
        notes=list(notes),
        resume=sentences.resume_command(folder.absolute(), result.learner) if folder and unfinished else "",
        apply=_apply_command(folder, origin) if folder else "",
    )


def _apply_command(folder: Path, origin: Origin) -> str:
    table = origin.source.path if origin.source else origin.path or "YOUR_TABLE"
    return shlex.join(["skerry", "apply", str(folder.resolve()), table, "--out", "selected.csv"])


def _change(entry: Worth | Swap, metric: str) -> Change:
    features = (entry.feature, *entry.together)
    change = Change(features, evidence.rise(entry, metric), evidence.interval(entry, metric), entry.folds)
    if isinstance(entry, Swap):
        return replace(change, works=entry.works)
    return replace(change, swaps=tuple(_change(swap, metric) for swap in entry.swaps))


def _words(result: Result, origin: Origin, seconds: float) -> Words:
    took = f" in {duration(seconds)}" if seconds else ""
    return Words(
        headline=sentences.headline(result),
        verdict=sentences.verdict(result),
        alarms=sentences.alarms(result, origin.alarms),
        loss=metric_named(result.metric).loss_name,
        size=learner_named(result.learner).own_size or "number of features",
        stability=sentences.sureness(result),
        learner=sentences.learner(result),
        search_score=sentences.search_score(result),
        caveats=list(
            filter(
                None,
                [
                    sentences.against_all_features(result),
                    sentences.threshold(result),
                    evidence.cost(result),
                    *sentences.caveats(result),
                    evidence.failing(result),
                ],
            )
        ),
        effort=f"The {result.settings.search} search scored {counted(result.evaluations, 'subset')}{took}.",
        plain=plain_answer(result),
        related=evidence.related(result),
        q_value=evidence.Q_VALUE,
        rise=evidence.rise_title(result.metric),
        rivals=evidence.rivals(result),
        unlisted=evidence.unlisted(result),
    )
