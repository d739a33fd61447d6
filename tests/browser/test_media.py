"""Pictures and downloads, judged by the pixels that the browser draws."""

import io

import numpy as np
import pytest
from browsing import link, visit
from PIL import Image
from playwright.sync_api import expect

import mvr_data
from support import pdf, raw
from viewing import viewer

ORIENTATION = 0x0112
# As it is meant to be seen, the picture stands on its short side, and its upper right quarter is blue.
UPRIGHT = Image.new("RGB", (400, 600), "white")
UPRIGHT.paste("blue", (200, 0, 400, 300))


def saved(picture, format_name, **options):
    file = io.BytesIO()
    picture.save(file, format_name, **options)
    return file.getvalue()


def pixels_of(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"), float)


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_boxes_lie_on_what_matched_in_a_picture_that_is_stored_on_its_side(page, tmp_path, format_name):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    stored = saved(UPRIGHT.transpose(Image.Transpose.ROTATE_90), format_name, exif=exif)
    source = raw(tmp_path / "raw", {"scan": {"image": stored}}, {"q": "blue"})

    def encode(objects, role):
        return [mvr_data.Encoded([[1.0, 0.5]], boxes=[[0.55, 0.05, 0.95, 0.45]]) for _ in objects]

    with viewer(source, mvr_data.embed(source, tmp_path / "embedded", encode).path) as address:
        visit(page, address + link("why", query="q", object="scan"))
        for _ in ("fitted", "enlarged"):
            picture = page.locator(".page img").bounding_box()
            assert picture["height"] == pytest.approx(1.5 * picture["width"], abs=2)
            red, _, blue = pixels_of(page.locator(".page rect")).mean(axis=(0, 1))
            # The box itself is orange, and would be far from blue on white.
            assert red < 180 and blue > 80
            page.get_by_label("Enlarge").check()
        assert picture["width"] > 2 * UPRIGHT.width


@pytest.mark.parametrize("ink", ["black", "white"])
def test_a_transparent_picture_shows_in_dark_mode(page, tmp_path, ink):
    drawing = Image.new("RGBA", (200, 200))
    drawing.paste(ink, (0, 0, 100, 200))
    page.emulate_media(color_scheme="dark")
    with viewer(raw(tmp_path / "raw", {"drawing": {"image": saved(drawing, "PNG")}})) as address:
        for view in (link("list", of="objects"), link("object", id="drawing")):
            visit(page, address + view)
            expect(page.locator("main img")).to_have_js_property("naturalWidth", 200)
            left, right = np.array_split(pixels_of(page.locator("main img")), 2, axis=1)
            assert abs(left.mean() - right.mean()) > 40


@pytest.mark.parametrize(
    ("object_id", "name"), [("report 7", "report 7.pdf"), ("2024/été.PDF", "2024_été.PDF"), ("x.exe", "x.exe.pdf")]
)
def test_a_download_has_a_real_name(page, tmp_path, object_id, name):
    with viewer(raw(tmp_path / "raw", {object_id: {"document": pdf("tides")}})) as address:
        visit(page, address + link("object", id=object_id))
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        assert download.value.suggested_filename == name
