"""Objects that a user names on the command line as module:name."""

import os
import pkgutil
import sys
from typing import Any

from ..selection.errors import InputError
from .text import cause_of


def imported(name: str, method: str) -> Any:
    """The named object if it has `method`, or else what calling it returns. The module may be in this folder."""
    if ":" not in name:
        raise InputError(f'"{name}" must have the form module:name.')
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        found = pkgutil.resolve_name(name.replace(".py:", ":"))
        made = found if hasattr(found, method) and not isinstance(found, type) else found()
    except Exception as error:
        raise InputError(f"{name} cannot be loaded: {cause_of(error)}") from error
    if not hasattr(made, method):
        raise InputError(f"{name} gives a {type(made).__name__}, which has no {method} method.")
    return made
