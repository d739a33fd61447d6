"""An object for each page of a PDF."""

import io
import json

import numpy as np
import pytest
from PIL import Image

import mvr_data
from support import command, contents_in, doubting, pdf, run_python, written

# Asks for a password that is not the empty one.
LOCK = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>/ID[<00><00>]" % (b"11" * 32, b"22" * 32)


@pytest.fixture
def folder(tmp_path):
    written(tmp_path / "pdfs/2024/report.v2.PDF", pdf(*(f"page {number}" for number in range(1, 12))))
    written(tmp_path / "pdfs/note.pdf", pdf("low tide"))
    return tmp_path / "pdfs"


def test_each_page_is_an_object_with_its_picture_and_text(folder, out):
    command("import", "collection", out, "--corpus", folder, "--pdf-pages", "--dpi", 144)
    pages = contents_in(out)
    assert list(pages) == [*(f"2024/report.v2/{number}" for number in range(1, 12)), "note/1"]
    assert json.loads(pages["2024/report.v2/10"]["metadata"]) == {"dpi": 144, "page": 10, "text": "page 10"}
    pixels = np.asarray(Image.open(io.BytesIO(pages["note/1"]["image"])).convert("L"))
    assert (pixels.shape, pixels[-1, 0], pixels[0, -1]) == ((144, 288), 0, 255)
    page = mvr_data.DatasetPackage.open(out).base_table.object("note/1")
    assert [(part.modality, part.media_type) for part in page.components] == [
        ("image", "image/png"),
        ("metadata", "application/json"),
    ]


def test_python_takes_single_files_and_previews_them(folder, out):
    assert '"note/1"' in mvr_data.import_collection(out, folder / "note.pdf", pdf_pages=True, dry_run=True).preview
    mvr_data.import_collection(out, folder / "note.pdf", pdf_pages=True)
    assert Image.open(io.BytesIO(contents_in(out)["note/1"]["image"])).size == (300, 150)


def test_a_word_that_is_broken_at_a_line_end_keeps_its_hyphen(tmp_path, out):
    mvr_data.import_collection(out, written(tmp_path / "a.pdf", pdf("hyphen-) Tj 0 -12 Td (ated")), pdf_pages=True)
    assert json.loads(contents_in(out)["a/1"]["metadata"])["text"] == "hyphen-\nated"


def test_without_the_flag_there_is_a_hint(folder, out):
    assert "--pdf-pages" in command("import", "collection", out, "--corpus", folder / "note.pdf", code=2).stderr
    assert "--pdf-pages" in command("import", "collection", out, "--corpus", folder).stderr
    assert contents_in(out)["note"] == {"pdf": pdf("low tide")}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf("cut short")[:150], "is damaged"),
        (b"", "is damaged"),
        (pdf(), "has no page"),
        (b"<html>Not found</html>", "is not a PDF"),
        (pdf("secret").replace(b"/Root", LOCK + b"/Root"), "is locked"),
        (pdf("poster", size=(14400, 14400)), "30000 by 30000 pixels"),
    ],
    ids=["cut", "empty", "no page", "html", "locked", "huge"],
)
def test_a_faulty_pdf_is_named_and_nothing_is_written(folder, out, content, cause):
    written(folder / "faulty.pdf", content)
    with pytest.raises(ValueError, match=rf"faulty\.pdf: .*{cause}"):
        mvr_data.import_collection(out, folder, pdf_pages=True)
    assert list(out.parent.iterdir()) == []


def test_without_the_library_the_extra_is_named(folder, out):
    program = "import sys; sys.modules['pypdfium2'] = None; from mvr_data.__main__ import main; sys.exit(main())"
    refused = run_python(program, "import", "collection", out, "--corpus", folder, "--pdf-pages", code=2)
    assert "mvr-data[pdf]" in refused.stderr


def test_a_stray_file_beside_the_pdfs_is_a_doubt(folder, out):
    written(folder / "to-do.txt", "scan the rest")
    with doubting("files-stray", "to-do.txt"):
        mvr_data.import_collection(out, folder, pdf_pages=True)


def test_threads_import_and_preview_at_once(folder, tmp_path):
    program = """
import sys, mvr_data
from concurrent.futures import ThreadPoolExecutor
def work(number):
    options = {"pdf_pages": True, "dry_run": number % 3 == 0, "data_name": "pages", "dpi": 300}
    return mvr_data.import_collection(f"{sys.argv[2]}/{number}", sys.argv[1], **options).digest
print(len(set(filter(None, ThreadPoolExecutor(6).map(work, range(60))))))
"""
    assert run_python(program, folder, tmp_path).stdout == "1\n"
