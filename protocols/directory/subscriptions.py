"""Subscriptions to the directory's list of agents. Like a registration, each is a lease."""

from collections.abc import Callable
from dataclasses import dataclass

from ..wire import contents as c
from ..wire.acl import Acl, account_of
from ..wire.limits import LEASE, MOST_AGENTS

Lister = Callable[[str | None, str | None], tuple[c.Listing, ...]]  # Given a role and an offer.


@dataclass
class _Subscription:
    request: Acl
    query: c.Subscribe
    heard: float
    told: object = None


class Subscriptions:
    def __init__(self, listings: Lister, invited: Callable[[str], bool]):
        self._listings, self._invited = listings, invited
        self._held: dict[tuple[str, str], _Subscription] = {}

    def renew(self, request: Acl, query: c.Subscribe, now: float) -> Acl:
        key = request.peer, request.conversation
        if key not in self._held and len(self._held) >= MOST_AGENTS:
            return request.reply(c.Refuse(f"There are {MOST_AGENTS} subscriptions already."))
        self._held.setdefault(key, _Subscription(request, query, now)).heard = now
        return request.reply(c.Agree())

    def cancel(self, request: Acl) -> Acl:
        self._held.pop((request.peer, request.conversation), None)
        return request.reply(c.Done())

    def changes(self, now: float) -> list[Acl]:
        informs = []
        for key, subscription in list(self._held.items()):
            if now > subscription.heard + LEASE or not self._invited(account_of(key[0])):
                del self._held[key]
                continue
            listings = self._listings(subscription.query.role, subscription.query.offer)
            told = [(each.address, each.offers, each.state == "paused") for each in listings]
            if told != subscription.told:
                subscription.told = told
                informs.append(subscription.request.reply(c.Agents(listings)))
        return informs
