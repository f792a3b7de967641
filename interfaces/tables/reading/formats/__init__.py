"""One reader for each format, and the choice among them. A reader's libraries are imported only when it is chosen."""

import re

from .....selection.errors import InputError
from ..grid import Grid, Wanted
from ..options import ReadOptions
from ..source import Source, encoding_of

_PACKAGES = {
    ".dta": "dta",
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
_NO_TARGET = (".mtx", ".npz", ".npy")
_NO_TABLES = {
    "a PDF": re.compile(rb"%PDF-\d"),
    "a picture": re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a"),
    "a document": re.compile(rb"(?s){\\rtf|PK\x03\x04(?!.*xl/).*(word/document|ppt/presentation)\.xml"),
}
_ARFF = re.compile(rb"(?i)(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s")
_SVMLIGHT = re.compile(
    rb"(\s|#[^\r\n]*+)*+([-+.\d]++\s++)*?[-+.,\deE]++([ \t]++(\d++|qid):[-+.\deE]++)++[ \t]*+[#\r\n]"
)


def parsed(source: Source, options: ReadOptions, verbatim: bool, wanted: Wanted) -> Grid:
    start = source.start
    if source.is_folder or (
        start.startswith(b"PAR1") and (source.suffix == ".parquet" or b"\x15" in start[4:8])
    ):
        from .parquet import read_parquet

        return read_parquet(source, wanted)
    if not start:
        raise InputError("It is empty.")
    for kind, signature in _NO_TABLES.items():
        if signature.match(start):
            raise InputError(f"It is {kind}, not a table. Save the table as CSV or Excel, and use that file.")
    if source.suffix in _NO_TARGET:
        raise InputError(
            "It holds a bare matrix, with no target. Save both with sklearn.datasets.dump_svmlight_file, or give them "
            "to skerry.IslandSelector."
        )
    if source.is_workbook:
        from .workbook import read_workbook

        return read_workbook(source, options)
    if source.suffix in _PACKAGES:
        from .statistical import read_statistical

        return read_statistical(source, _PACKAGES[source.suffix], options, wanted)
    if source.suffix in (".svm", ".svmlight", ".libsvm") or (
        not options.delimiter and _SVMLIGHT.match(start)
    ):
        from .svmlight import read_svmlight

        return read_svmlight(source, wanted)
    encoding = options.encoding or encoding_of(start)
    try:
        try:
            grid = _text(source, encoding, options, verbatim, wanted)
        except UnicodeDecodeError as error:
            if options.encoding or encoding != "utf-8":
                raise
            encoding = encoding_of(error.object)  # The start of the file did not show it.
            grid = _text(source, encoding, options, verbatim, wanted)
    except (UnicodeError, LookupError) as error:
        if isinstance(error, KeyError | IndexError):
            raise
        if b"\1" in start and not options.encoding:
            raise InputError("It is not a table in any format that Skerry reads.") from error
        raise InputError(f"It cannot be read as {encoding}: {error}. Give its --encoding.") from error
    if not encoding.startswith("utf") and not options.encoding:
        grid.notes.append(f"The text is read as {encoding}. If names look wrong, give its --encoding.")
    return grid


def _text(source: Source, encoding: str, options: ReadOptions, verbatim: bool, wanted: Wanted) -> Grid:
    if source.suffix == ".arff" or _ARFF.match(source.start):
        from .weka import read_arff

        return read_arff(source, encoding, wanted)
    from .delimited import read_delimited

    return read_delimited(source, encoding, options, verbatim, wanted)
