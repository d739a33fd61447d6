//! Prints the public API, an item a line, of the crates whose rustdoc JSON files are the arguments.

use std::collections::BTreeSet;

use public_api::tokens::Token;
use public_api::{Builder, Error, PublicItem};

/// Lines with these promise users nothing: negative impls, the compiler's unstable markers, and destructors.
const IGNORED: [&str; 6] =
    [" !core::", "core::Freeze", "core::UnsafeUnpin", "core::StructuralPartialEq", "core::Drop", "::drop(&mut self)"];

/// Writes each path as `crate::Item`. Rustdoc names another crate's item by its private module, which may move.
fn without_modules(item: &PublicItem) -> String {
    let mut line = String::new();
    let mut tokens = item.tokens().peekable();
    while let Some(token) = tokens.next() {
        let is_inner_name = matches!(token, Token::Identifier(_)) && line.ends_with("::");
        let is_lowercase = token.text().starts_with(char::is_lowercase);
        if is_inner_name && is_lowercase && tokens.next_if(|next| next.text() == "::").is_some() {
            continue;
        }
        line.push_str(token.text());
    }
    line
}

fn main() -> Result<(), Error> {
    let mut lines = BTreeSet::new();
    for json in std::env::args_os().skip(1) {
        let api = Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
        lines.extend(api.items().map(without_modules));
    }
    for line in lines {
        if !IGNORED.iter().any(|ignored| line.contains(ignored)) {
            println!("{line}");
        }
    }
    Ok(())
}
