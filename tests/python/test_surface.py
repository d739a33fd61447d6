"""Programs that were written against Python, the command or the C header keep working."""

import re

import mvr_data
from snapshots import check_surface, python_lines
from support import CHECKOUT, command


def test_python():
    check_surface("python", python_lines(mvr_data))


def command_lines(*words):
    text = command(*words, "-h").stdout
    sections = dict(re.findall(r"^(\w[\w ]*):\n((?:  .*\n)+)", text, re.MULTILINE))
    # The first page lists the commands under several headings, which come before its options.
    commands = sections.get("Commands", "") if words else text.split("Options:")[0]
    for name in re.findall(r"^  (\w[\w-]*)", commands, re.MULTILINE):
        if name != "help":
            yield from command_lines(*words, name)
    arguments = re.findall(r"^  ([<\[]\S+)", sections.get("Arguments", ""), re.MULTILINE)
    flags = re.findall(r"^ {2,6}(?:(-\w),? )?(--[\w-]+)?", text, re.MULTILINE)
    yield " ".join(["mvrdata", *words, *arguments])
    yield from (" ".join(["mvrdata", *words, flag]) for pair in flags for flag in pair if flag)


def test_command():
    check_surface("command", command_lines())


def test_c():
    header = re.sub(r"/\*.*?\*/|//.*?\n", "", (CHECKOUT / "include/mvr_data/c_api.h").read_text(), flags=re.DOTALL)
    declarations = re.findall(
        r"^#define MVR_\w+ \S+|^ +MVR_\w+ = \d+|^typedef struct [^;{]*(?:\{.*?\})?[^;]*;|^\w[^;{#]*\);",
        header,
        re.MULTILINE | re.DOTALL,
    )
    check_surface("c", (" ".join(text.split()) for text in declarations))
