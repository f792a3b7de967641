import io
import random
import zipfile

import pytest

from skerry import read_table
from skerry.selection.errors import InputError

NOISE = random.Random(0).randbytes(3000)


def zipped(name):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, "<a/>")
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pdf", b"%PDF-1.7\n" + NOISE, "a PDF, not a table"),
        ("a.csv", b"%PDF-1.4\n1 0 obj\n2 0 obj\n", "a PDF, not a table"),
        ("a.png", b"\x89PNG\r\n" + NOISE, "a picture, not a table"),
        ("a.docx", zipped("word/document.xml"), "a document, not a table"),
        ("a.bin", NOISE, "not a table in any format"),
    ],
    ids=["pdf", "pdf of plain text", "png", "docx", "noise"],
)
def test_a_file_that_is_no_table_is_called_so(name, content, words, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=words):
        read_table(tmp_path / name)
