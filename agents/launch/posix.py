"""Agents are forked, and are stopped by signals. Nothing else in Skerry needs either."""

import os

from ...selection.errors import InputError

LACKING = "Agents need Linux or macOS (on Windows, WSL)."


def agents_can_run() -> bool:
    return hasattr(os, "fork")


def require_agents() -> None:
    if not agents_can_run():
        raise InputError(f"{LACKING} Here, use skerry run --local or IslandSelector: the answer is the same.")
