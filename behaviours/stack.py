"""SPADE, imported without its embedded server.

That server is never started here, yet it takes three quarters of SPADE's import time and leaves a temporary
folder behind. SPADE only names two of its classes, so it is given empty ones.
"""

import logging
import sys
from importlib import import_module
from types import ModuleType

if "spade" not in sys.modules and "pyjabber" not in sys.modules:
    _blank = ModuleType("pyjabber")
    vars(_blank).update(Server=None, Parameters=None)
    _names = ("pyjabber", "pyjabber.server", "pyjabber.server_parameters")
    sys.modules.update(dict.fromkeys(_names, _blank))
    try:
        import_module("spade")
    finally:
        for _name in _names:
            del sys.modules[_name]

from spade.agent import Agent
from spade.behaviour import CyclicBehaviour, OneShotBehaviour, PeriodicBehaviour
from spade.message import SPADE_X_METADATA, Message

__all__ = ["SPADE_X_METADATA", "Agent", "CyclicBehaviour", "Message", "OneShotBehaviour", "PeriodicBehaviour"]

# Agents report failures themselves, in one line. These would print stanzas.
for _library in ("slixmpp", "spade", "SPADE"):
    logging.getLogger(_library).addHandler(logging.NullHandler())
