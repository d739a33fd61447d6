//! The crate's top-level modules form layers, so there is no cycle among them.

use std::fs;
use std::path::Path;

/// A module may use only those before it. The first seven are the format crate's. ARCHITECTURE.md gives the same order.
const LAYERS: [&str; 20] = [
    "format", "error", "limits", "numbers", "spelling", "text", "cpu", "pooling", "progress", "threads", "index",
    "storage", "shard", "checksum", "read", "options", "validate", "inspect", "write", "package",
];

/// A file's code without its comments and its tests, which come last.
fn product_code(source: &str) -> String {
    let lines = source.lines().take_while(|line| *line != "#[cfg(test)]");
    lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

fn first_name(path: &str) -> &str {
    path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

/// The names that follow `prefix` in paths, such as `a` and `b` for `prefix{a::{X, Y}, b}`.
fn names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for path in code.split(prefix).skip(1) {
        if !path.starts_with('{') {
            names.push(first_name(path));
            continue;
        }
        let mut depth = 0;
        for (position, c) in path.char_indices() {
            match c {
                '{' => depth += 1,
                '}' if depth == 1 => break,
                '}' => depth -= 1,
                _ => {}
            }
            if depth == 1 && matches!(c, '{' | ',') {
                names.push(first_name(&path[position + 1..]));
            }
        }
    }
    // A trailing comma is followed by no name.
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn uses_are_found_in_groups_but_not_in_comments_or_tests() {
    let source = "use crate::a::X;\nuse crate::{b::{Y, Z}, c,};\n/// crate::d\nfn f() { crate::e::g() }\n\
                  #[cfg(test)]\nuse crate::h;";
    assert_eq!(names_after(&product_code(source), "crate::"), ["a", "b", "c", "e"]);
}

#[test]
fn each_module_uses_only_lower_layers() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in walkdir::WalkDir::new(&sources) {
        let entry = entry.unwrap();
        let file = entry.path().strip_prefix(&sources).unwrap().to_str().unwrap();
        let module = first_name(file);
        // `lib` only re-exports.
        if !file.ends_with(".rs") || module == "lib" || file.ends_with("tests.rs") {
            continue;
        }
        let layer = LAYERS.iter().position(|name| *name == module);
        let allowed = &LAYERS[..=layer.expect("each top-level module needs a place in LAYERS")];

        let code = product_code(&fs::read_to_string(entry.path()).unwrap());
        // Enough `super`s reach the crate's root too.
        let depth = entry.depth() - usize::from(file.ends_with("/mod.rs"));
        for prefix in ["crate::".to_owned(), "super::".repeat(depth)] {
            for used in names_after(&code, &prefix) {
                // The macros that `options` exports live at the root.
                let used = if used == "request" { "options" } else { used };
                assert!(allowed.contains(&used), "{file} uses `{used}`, which is not a layer below `{module}`");
            }
        }
    }
}
