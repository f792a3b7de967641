"""The sparse format of SVMlight and LIBSVM. Feature 7 is named x7, and the target y."""

import re

import numpy as np
import pyarrow as pa
from sklearn.datasets import load_svmlight_file

from .....selection.errors import InputError
from .. import limits
from ..grid import Grid, Wanted, sparse_columns
from ..source import Source


def read_svmlight(source: Source, wanted: Wanted) -> Grid:
    if re.search(rb"(?m)^[-+.\d]+,[-+.\d]", source.start):
        raise InputError("Its target has several labels in a row, and Skerry needs one class or one number.")
    with source.lines() as stream:
        cells = 0
        while block := stream.read(2**22):
            limits.check_count(
                cells := cells + block.count(b":"), limits.SPARSE_CELLS, "cells that are not 0"
            )
    try:
        with source.lines() as stream:
            matrix, target, queries = load_svmlight_file(stream, zero_based=True, query_id=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"It cannot be read as svmlight: {error}.") from error
    # A file need not mention a feature that is 0 in all of its rows.
    asked = [int(found[1]) for name in wanted or () if (found := re.fullmatch(r"[xX](\d{1,9})", name))]
    first = 0 if 0 in asked or (matrix.indices == 0).any() else 1
    end = max(matrix.shape[1], max(asked, default=0) + 1)
    limits.check_shape(0, end - first)
    limits.check_shape(len(target), 1)
    matrix.resize(len(target), end)
    header = [*(f"x{place}" for place in range(first, end)), "y"]
    columns = [*sparse_columns(matrix.tocsc()[:, first:]), pa.array(target)]
    notes = []
    if len(queries) == len(target) > 0:
        header, columns = ["qid", *header], [pa.array(queries), *columns]
        notes.append('Its query numbers are the column "qid". To keep each query together, add --groups qid.')
    return Grid(header, columns, np.arange(len(target)) + 1, notes, typed=True)
