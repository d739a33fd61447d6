"""No source files import each other in a circle, in Rust or in Python."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

from support import CHECKOUT

CRATES = sorted([*CHECKOUT.glob("crates/*/src"), *CHECKOUT.glob("bindings/*/src")])
USE = re.compile(r"^\s*(pub(?:\([^)]*\))? )?use ([^;]+);", re.MULTILINE)


def product_code(path):
    """A Rust file without its strings, its comments and its tests, which come last."""
    code = path.read_text().split("#[cfg(test)]\nmod tests {")[0]
    return re.sub(r"""//.*|'(?:\\.|[^\\'])'|"(?:\\[\s\S]|[^"\\])*\"""", "", code)


def expand(tree):
    """The paths in a use tree: a::{b, c::d} has a::b and a::c::d."""
    tree = re.sub(r" as \w+|\s", "", tree)
    while group := re.search(r"((?:\w+::)*)\{([^{}]*)\}", tree):
        members = ",".join(group[1] + member for member in group[2].split(",") if member)
        tree = tree[: group.start()] + members + tree[group.end() :]
    return [tuple(path.removesuffix("::self").split("::")) for path in tree.split(",") if path]


def rust_imports(source):
    """For each file of a crate, the files that define the names that it uses."""
    files = {}
    for path in source.rglob("*.rs"):
        parts = path.relative_to(source).with_suffix("").parts
        if not re.search("tests$|fixtures$|^main$", parts[-1]):
            files[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = path
    code = {module: product_code(path) for module, path in files.items()}
    uses = {module: [path for _, tree in USE.findall(text) for path in expand(tree)] for module, text in code.items()}

    def defining_module(module, path):
        for position, name in enumerate(path):
            imported = [used for used in uses[module] if used[-1] == name and used != path]
            imported = [used for used in imported if used[0] != name or (*module, name) in files]
            if name in ("crate", "super"):
                module = () if name == "crate" else module[:-1]
            elif (*module, name) in files and not (imported and position == len(path) - 1):
                module = (*module, name)
            elif imported:
                return defining_module(module, imported[0] + path[position + 1 :])
            else:
                # A path that starts with an unknown name is another crate's.
                return module if position else None
        return module

    graph = {}
    for module, text in code.items():
        paths = {tuple(path.split("::")) for path in re.findall(r"(?<![\w:.])\w+(?:::\w+)*", USE.sub("", text))}
        # A re-export counts only if the file's own code names it. A private import counts always: it may be a trait.
        paths = {path for path in paths if len(path) > 1 or (*module, *path) not in files}
        paths.update(path for public, tree in USE.findall(text) if not public for path in expand(tree))
        used = {defining_module(module, path) for path in paths if path != ("crate",) and path != ("super",)}
        graph[files[module]] = {files[other] for other in used - {None, module}}
    return graph


def python_imports(package):
    """For each file of a package, the files that it imports, also for type checkers or inside a function."""
    graph = {}
    for path in [*package.rglob("*.py"), *package.rglob("*.pyi")]:
        imported = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                names = [node.module] if node.module else [alias.name for alias in node.names]
                imported.update(path.parents[node.level - 1].joinpath(*name.split(".")) for name in names)
        graph[path.with_suffix("")] = imported
    return graph


def circle_in(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return [f"{Path(path).parent.name}/{Path(path).name}" for path in error.args[1]]
    return []


@pytest.mark.parametrize("source", CRATES, ids=lambda source: source.parent.name)
def test_no_rust_files_import_each_other(source):
    assert circle_in(rust_imports(source)) == []


def test_no_python_files_import_each_other():
    assert circle_in(python_imports(CHECKOUT / "python/mvr_data")) == []


def test_a_circle_through_a_re_export_is_found(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "lib.rs").write_text("mod a;\nmod inner;\n")
    (tmp_path / "a.rs").write_text("use crate::{inner::{B, C}};\npub struct A;\n")
    (tmp_path / "inner/mod.rs").write_text("mod b;\npub use b::{B, C};\n")
    (tmp_path / "inner/b.rs").write_text("// crate::a::A\npub struct B;\npub struct C;\n")
    assert circle_in(rust_imports(tmp_path)) == []
    (tmp_path / "inner/b.rs").write_text("pub struct B(super::super::a::A);\npub struct C;\n")
    assert set(circle_in(rust_imports(tmp_path))) == {f"{tmp_path.name}/a.rs", "inner/b.rs"}
