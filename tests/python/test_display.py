"""Users' text stays text in a notebook, a repr and a terminal."""

import base64
from html.parser import HTMLParser

import pytest

import mvr_data
from support import command, raw

HOSTILE = "<script>alert(1)</script>\x1b[2J\x9b\u202e"
GIF = b"GIF89a\x01\x00\x01\x00\x00\x00\x00;"
WAV = b"RIFF\x24\x00\x00\x00WAVEfmt "


class Page(HTMLParser):
    def __init__(self, shown):
        super().__init__()
        self.tags, self.text = {}, ""
        self.feed(shown._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags[tag] = dict(attributes)

    def handle_data(self, text):
        self.text += text


@pytest.fixture
def package(out):
    with mvr_data.DatasetPackage.create(out, mvr_data.Manifest.raw(HOSTILE, description=HOSTILE)) as package:
        drawing = {"component_id": "drawing", "content": b"<svg onload=x>", "media_type": "image/svg+xml"}
        parts = {HOSTILE: HOSTILE, "picture": GIF, "sound": WAV}
        package.base_table.append_object(
            HOSTILE, [*({"component_id": k, "content": v} for k, v in parts.items()), drawing]
        )
        package.query_table.append_object("q", HOSTILE)
        package.ground_truth_table.append_judgments({"q": {HOSTILE: 1}}, split_type=HOSTILE)
    return package


def is_inert(text):
    return "alert(1)" in text and not set(text) & set("\x1b\x9b\u202e")


def test_a_notebook_shows_text_pictures_and_sound(package):
    whole, one = Page(package), Page(package.base_table.object(HOSTILE))
    assert set(whole.tags) == set(one.tags) - {"img", "audio"} == {"table", "tr", "th", "td", "pre"}
    assert is_inert(whole.text) and is_inert(one.text)
    assert one.tags["img"]["src"] == "data:image/gif;base64," + base64.b64encode(GIF).decode()
    assert one.tags["audio"]["src"].endswith(base64.b64encode(WAV).decode())


def test_reprs_name_their_subject(package):
    item = package.base_table.object(HOSTILE)
    for shown in (package, package.manifest(), package.base_table, item, item.components[0]):
        assert is_inert(repr(shown))


def test_the_command_escapes_what_a_terminal_acts_on(package, out):
    for arguments in (["show"], ["inspect", "--stats"], ["inspect", "--json"]):
        assert is_inert(command(*arguments, out).stdout)
    assert is_inert(command("show", out, "q").stdout)


def test_messages_escape_it_too(out):
    with pytest.raises(KeyError) as caught:
        mvr_data.DatasetPackage.open(raw(out, {"a": "text"})).base_table.components(HOSTILE)
    assert is_inert(caught.value.args[0])
    assert is_inert(command("show", out, HOSTILE, code=2).stderr)
