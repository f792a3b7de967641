"""From what a ring ends with to the front of its search, and the subset to recommend."""

import numpy as np
from msgspec.structs import replace

from ...records import Member, Path
from ...searches.base import Search
from ...searches.choice import CLEAR, choose, within
from ...searches.evidence import optimism_at, settled
from ...searches.scored import SIZE, Scored, front_of
from ...searches.space import Memo, SearchSpace, Tally


def final_front(
    search: Search, populations: Scored, archives: Scored, tally: Tally
) -> tuple[tuple[Member, ...], int]:
    space = search.space
    front, choice = search.conclude(populations, archives, tally)
    members = [
        Member(features=space.features(mask), score=score, loss=loss, size=size)
        for mask, (score, loss, size) in zip(front.masks, front.scores.tolist(), strict=True)
    ]
    if space.brief.path:
        members, choice = _with_path(members, space.brief.path, space)
    elif search.follows_paths and members and (whole := space.unscreened()):
        members, choice = _with_all_features(members, choice, whole, tally)
    if search.follows_paths and members:
        members, choice = _with_evidence(members, choice, search.memo, tally)
    return tuple(
        _explained(member, space) if space.learner.explainer else member for member in members
    ), choice


def _with_evidence(members: list[Member], choice: int, memo: Memo, tally: Tally) -> tuple[list[Member], int]:
    """The other points were picked for their scores, and so are charged any luck by which smaller ones beat it."""
    chosen, path = members[choice].features, memo.space.brief.path
    if not np.isin(chosen, memo.space.columns).all():
        memo = memo.widened(chosen)
    space = memo.space
    if not (found := settled(memo, space.mask(chosen), tally)):
        return members, choice
    mask, probe = found
    features, size = space.features(mask), space.size(space.features(mask))
    if not (space.priced or space.learner.size.counts_features):
        size = float(memo.score(mask[None], tally).scores[0, SIZE])
    score = probe.score + (optimism_at(size, path, space) if path else 0)
    smaller = [member for member in members if member.size < size]
    charge = max(0.0, score + 1e-9 * (abs(score) or 1) - smaller[-1].score) if smaller else 0.0
    larger = [member for member in members if member.size > size and member.score + charge < score]
    smaller, larger = ([replace(m, score=m.score + charge) for m in part] for part in (smaller, larger))
    return [*smaller, Member(features=features, score=score, loss=probe.loss, size=size), *larger], len(
        smaller
    )


def _explained(member: Member, space: SearchSpace) -> Member:
    """Without the features that its model of the search's rows never uses and, on all rows, with that model."""
    features = member.features
    while True:
        text, size, used = space.learner.explain(space.part(features))
        needed = space.features(space.mask([features[place] for place in used]))
        if needed in (features, ()):
            break
        features = needed
    return (
        replace(member, features=features)
        if space.brief.search
        else replace(member, features=features, tree=text, test_size=size)
    )


def _with_all_features(
    members: list[Member], choice: int, whole: SearchSpace, tally: Tally
) -> tuple[list[Member], int]:
    """If the choice is clearly worse than keeping everything, the smallest subset that is not takes its place."""
    memo, everything = whole.memo(whole.inner_splits()), np.ones(whole.genes, bool)
    score, loss, size = memo.score(everything[None], tally).scores[0].tolist()
    if score >= members[choice].score:
        return members, choice
    if score < members[-1].score:
        smaller = [member for member in members if member.size < size]
        members = [*smaller, Member(features=whole.features(everything), score=score, loss=loss, size=size)]
    standard = memo.parts(everything)
    sound = (
        place
        for place, member in list(enumerate(members))[choice:]
        if member.score <= score or within(memo.parts(whole.mask(member.features)), standard, CLEAR)
    )
    return members, next(sound, len(members) - 1)


def _with_path(members: list[Member], path: Path, space: SearchSpace) -> tuple[list[Member], int]:
    """The path has the subsets, all features among them, that a screened ring cannot spell."""
    members = members + [
        Member(
            features=tuple(sorted(s.features)),
            score=s.score + s.optimism,
            loss=s.loss,
            size=space.size(s.features),
        )
        for s in path.steps
        if space.allows(s.features)
    ]
    if not members:
        return [], 0
    scores = np.array([(member.score, member.loss, member.size) for member in members])
    kept = front_of(scores, np.zeros(len(members), np.int64))
    return [members[place] for place in kept], choose(scores[kept, 0], scores[kept, 2], path, space)
