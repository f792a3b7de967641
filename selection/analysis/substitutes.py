"""Substitutes as 0.1.0 stored them: inferred from correlation, and not tested. `worth.py` tests them."""

import msgspec


class Substitute(msgspec.Struct, frozen=True):
    feature: str
    other: str
    association: float  # From 0, unrelated, to 1, each determines the other.
    # How many searches chose `feature` without `other`, `other` without `feature`, and both.
    only_feature: int
    only_other: int
    both: int
