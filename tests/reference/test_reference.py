"""Programs that were written against Rust or C++ keep working. The names come from `make rust-api reference`."""

from xml.etree import ElementTree

from snapshots import check_surface
from support import CHECKOUT


def test_rust():
    check_surface("rust", (CHECKOUT / "build" / "rust-api.txt").read_text().splitlines())


def cpp_lines():
    for file in (CHECKOUT / "build" / "reference" / "xml").glob("*mvr__data*.xml"):
        page = ElementTree.parse(file)
        if page.find("compounddef").get("prot") == "private":
            continue
        for member in page.iterfind("compounddef/sectiondef/memberdef[@prot='public']"):
            name = member.findtext("qualifiedname", "")
            if name.startswith("mvr_data::"):
                result = "".join(member.find("type").itertext())
                yield f"{name}{member.findtext('argsstring', '')} -> {result}".replace(" ", "")
                yield from (f"{name}::{value.findtext('name')}" for value in member.iterfind("enumvalue"))


def test_cpp():
    check_surface("cpp", cpp_lines())
