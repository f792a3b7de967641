"""A small table, and ways to save and load it."""

import argparse

import numpy as np
import pandas as pd
import xlsxwriter

from skerry.interfaces.cli.table_options import add_split_options, add_table_options, load_table


def clinic(rows=40):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 80, rows),
            "income": rng.normal(30_000, 9_000, rows).round(2),
            "größe": rng.normal(size=rows).round(4),
            "city": rng.choice(["Zürich", "São Paulo", "Paris, Texas"], rows),
            "outcome": rng.choice(["sick", "well"], rows),
        }
    )
    frame.loc[[4, 9], "größe"] = np.nan
    return frame


def saved(folder, content, name="table.csv"):
    path = folder / name
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def arguments(path, *options):
    parser = argparse.ArgumentParser()
    add_table_options(parser)
    add_split_options(parser)
    parser.add_argument("--keep", action="append")
    parser.add_argument("--metric")
    return parser.parse_args([str(path), *options])


def loaded(path, *options):
    return load_table(arguments(path, *options))


def assert_same_table(found, expected):
    assert (found.names, found.categories, found.classes) == (
        expected.names,
        expected.categories,
        expected.classes,
    )
    np.testing.assert_array_equal(found.values, expected.values)
    np.testing.assert_array_equal(found.target, expected.target)


def told(result):
    return "\n".join(note.text for note in result.notes)


def workbook(folder, rows, name="book.xlsx"):
    """Text that is a number goes in as one, as if it had been typed."""
    with xlsxwriter.Workbook(
        folder / name, {"strings_to_numbers": True, "strings_to_formulas": False}
    ) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(rows):
            sheet.write_row(place, 0, row)
    return folder / name
