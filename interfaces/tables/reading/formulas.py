"""Text that a spreadsheet would run as a formula. An apostrophe before it keeps it text in a CSV."""

import re
from typing import Any

import pyarrow.compute as pc

_START = r"\s*[-+=@]"
_FORMULA = re.compile(rf"'*{_START}.*\w", re.DOTALL)
_NUMBER = re.compile(r"\s*[-+][$€£¥₹]?[.,]?\d[\d.,]*([eE][-+]?\d+)?%?\s*")
_GUARDED = rf"(?s)^'('*{_START}.*)"


def guarded(text: str) -> str:
    """Numbers, and labels of signs alone such as + and +/-, stay as they are."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    return re.sub(_GUARDED, r"\1", text) if text.startswith("'") else text


def unguarded_cells(cells: Any) -> Any:
    """The same for Arrow's strings."""
    return (
        pc.replace_substring_regex(cells, _GUARDED, r"\1")
        if pc.any(pc.starts_with(cells, "'")).as_py()
        else cells
    )
