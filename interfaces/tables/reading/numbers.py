"""Numbers as people write them: 1,234.5 and 1.234,5, (12) and 12-, $5 and 5 kg."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....selection.arrays import Floats

_UNIT = re.compile(r"[-+(]?\s*([$€£¥₹])?\s*[-+]?\d[\d.,' ]*?\s*((?:[^\W\d]|[%°$€£¥₹/])+)?\)?")
_DIGIT = re.compile(r"\d")
_SIGNS = (("[\u2212\u2013]", "-"), (r"^\((.*)\)$", r"-\1"), (r"^(.*\d)-$", r"-\1"), (r"^\+", ""))


@dataclass(frozen=True)
class Readings:
    """Some texts as numbers under each decimal mark, with NaN for a text that is then no number."""

    point: Floats
    comma: Floats
    unit: str = ""

    @property
    def mark(self) -> str | None:
        """The mark that makes numbers of more of the texts."""
        lead = int(np.isnan(self.comma).sum() - np.isnan(self.point).sum())
        return None if not lead else "." if lead > 0 else ","

    @property
    def disputed(self) -> np.ndarray:
        """The places of texts such as 1,234, which are a number either way, but not the same one."""
        return np.flatnonzero((self.point < self.comma) | (self.point > self.comma))


def plain_number(mark: str) -> str:
    """A pattern. It allows 15 digits before the mark, so that no long identifier is rounded on its way to a float."""
    return rf" *[-+]?(\d{{1,15}}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)? *"


def plain_numbers(texts: Any, mark: str, missing: Collection[str]) -> Any:
    """Arrow's strings as its floats. Raises ArrowInvalid if one is neither missing nor a plain number."""
    texts = pc.utf8_trim_whitespace(texts)
    texts = pc.if_else(pc.is_in(texts, pa.array(missing, texts.type)), None, texts)
    if mark == ",":  # A point may then stand between thousands, and must not pass.
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
    return texts.cast(pa.float64())


def readings(texts: Any, unit: str | None = None) -> Readings:
    """`texts` is an Arrow array of trimmed strings. If their `unit` is known, each may have it or not."""
    if len(texts) < 100 and not _DIGIT.search("".join(texts.to_pylist())):  # Patterns are slow to compile.
        return Readings(np.full(len(texts), np.nan), np.full(len(texts), np.nan))
    texts = pc.utf8_normalize(texts, "NFKC")
    if unit is None:
        texts, unit = _without_unit(texts)
    elif unit:
        texts = pc.replace_substring_regex(texts, _with_unit(unit), r"\1")
    for pattern, replacement in _SIGNS:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return Readings(_parsed(texts, ".", ","), _parsed(texts, ",", "."), unit)


def _without_unit(texts: Any) -> tuple[Any, str]:
    """A unit counts only if nearly every text has the same one. Any other text is then no number."""
    found = (_UNIT.fullmatch(text) for text in texts[:3].to_pylist() if len(text) < 50)
    unit = next((match[1] or match[2] for match in found if match), None)
    if not unit:
        return texts, ""
    pattern = _with_unit(unit)
    has_unit = pc.match_substring_regex(texts, pattern)
    if len(texts) < 3 or pc.mean(has_unit).as_py() < 0.8:
        return texts, ""
    return pc.if_else(has_unit, pc.replace_substring_regex(texts, pattern, r"\1"), ""), unit


def _with_unit(unit: str) -> str:
    return rf"^([-(]?)\s*{re.escape(unit)}\s*|\s*{re.escape(unit)}$"


def _parsed(texts: Any, mark: str, other: str) -> Floats:
    gap = f"[{other} '\u2019]"
    grouped = rf"[1-9]\d{{0,2}}({gap}\d{{3}})+|[1-9]\d?({gap}\d\d)+{gap}\d{{3}}"  # The second is Indian.
    pattern = rf"(?i)^-?((({grouped}|\d+)([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?|inf|infinity)$"
    numbers = pc.if_else(pc.match_substring_regex(texts, pattern), texts, None)
    plain = pc.replace_substring(pc.replace_substring_regex(numbers, gap, ""), ",", ".")
    return plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
