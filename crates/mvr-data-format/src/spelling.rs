//! How messages name an option: as a flag of the command, or as an argument in Python.
//!
//! Options are given here by their flags' names, such as `id-column`.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// The way in which a front end's users write options.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// `--id-column`. This is the default.
    Flags,
    /// `id_column=`.
    PythonArguments,
}

/// The spelling holds for the whole process, since a process has one front end and messages are made on any thread.
static IS_PYTHON: AtomicBool = AtomicBool::new(false);

impl Spelling {
    /// Makes later messages use this spelling, and returns the one that they used before.
    pub fn apply(self) -> Self {
        let was_python = IS_PYTHON.swap(self == Self::PythonArguments, Relaxed);
        if was_python { Self::PythonArguments } else { Self::Flags }
    }
}

/// Chooses between two wordings, for advice that is more than one option.
pub fn either<T>(for_command: T, for_python: T) -> T {
    if IS_PYTHON.load(Relaxed) { for_python } else { for_command }
}

fn keyword(name: &str) -> String {
    name.replace('-', "_")
}

/// An option that takes a value: `--id-column` or `id_column=`.
pub fn option(name: &str) -> String {
    either(format!("--{}", name.replace('_', "-")), format!("{}=", keyword(name)))
}

/// An option with a value: `--folder-as files` or `folder_as="files"`.
pub fn option_with(name: &str, value: &str) -> String {
    either(format!("--{name} {}", shell_word(value)), format!("{}={value:?}", keyword(name)))
}

/// An option that is repeated: `--text-column a --text-column b` or `text_column=["a", "b"]`.
pub fn option_with_each(name: &str, values: &[&str]) -> String {
    let flags: Vec<_> = values.iter().map(|value| option_with(name, value)).collect();
    either(flags.join(" "), format!("{}={values:?}", keyword(name)))
}

/// Options that are given together.
pub fn together(options: &[String]) -> String {
    options.join(either(" ", ", "))
}

/// A value as it can be pasted into a shell. It may be a column's name from a stranger's file.
fn shell_word(value: &str) -> String {
    let is_plain = !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || "-_.,:=/+@%".contains(c));
    if is_plain { value.into() } else { format!("'{}'", value.replace('\'', "'\\''")) }
}

/// An option that is on or off: `--strict` or `strict=True`.
pub fn switch(name: &str) -> String {
    either(format!("--{name}"), format!("{}=True", keyword(name)))
}

/// A command: `` `import collection` `` or `import_collection()`.
pub fn command(name: &str) -> String {
    let (words, switch) =
        name.split_once(" --").map_or((name, String::new()), |(words, switch)| (words, format!("{switch}=True")));
    either(format!("`{name}`"), format!("{}({switch})", words.replace(' ', "_")))
}
