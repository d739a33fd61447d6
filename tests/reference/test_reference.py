"""Programs that were written against Rust or C++ keep working. The names come from `make reference`."""

import html
import re
from xml.etree import ElementTree

from snapshots import check_surface
from support import CHECKOUT, TARGET


def plain(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split()).replace("( ", "(").replace(", )", ")")


def rust_lines(crate):
    for page in (TARGET / "doc" / crate).glob("*.*.html"):
        name, text = f"{crate}::{page.stem.partition('.')[2]}", page.read_text()
        # What follows these headings is the compiler's and other crates'.
        own = re.split('id="(?:synthetic|blanket)-implementations"|id="deref-methods', text)[0]
        inherent, _, traits = own.partition('id="trait-implementations"')
        if page.name.startswith(("fn.", "type.")):
            yield f"{name}: {plain(re.search('<pre class=.rust item-decl.>(.*?)</pre>', text, re.DOTALL)[1])}"
        members = re.findall(r'<h4 class="code-header">(.*?)</h4>', inherent, re.DOTALL)
        members += re.findall(r'<span id="structfield\..*?<code>(.*?)</code>', inherent, re.DOTALL)
        members += re.findall(r'<h3 class="code-header">(.*?)</h3>', inherent + traits, re.DOTALL)
        yield from (
            f"{name}: {plain(member)}" for member in members if not re.search(">(StructuralPartialEq|Drop)<", member)
        )


def test_rust():
    crates = ("mvr_data", "mvr_data_exchange", "mvr_data_search")
    check_surface("rust", (line for crate in crates for line in rust_lines(crate)))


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
