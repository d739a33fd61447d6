//! The text of `mvrdata --help`, which lists the commands in groups. Clap can only list them under one heading.

use clap::Subcommand;
use clap::builder::Styles;

use super::Command;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Make a package", &["import", "embed", "init", "commit"]),
    ("Look at it", &["view", "inspect", "show"]),
    ("Search and score", &["search", "explain", "eval", "compare"]),
    ("Check it", &["validate", "checksum", "diff"]),
    ("Change or export it", &["convert", "merge", "export"]),
    ("Share it", &["index", "push", "pull", "pack", "unpack"]),
    ("Set up", &["cache", "completions"]),
];

fn commands() -> clap::Command {
    Command::augment_subcommands(clap::Command::default())
}

/// A help template, in which clap fills in the names between braces.
pub(super) fn template() -> String {
    let styles = Styles::default();
    let heading = styles.get_header();
    let literal = styles.get_literal();
    let commands = commands();
    let mut text = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        text += &format!("\n{heading}{title}:{heading:#}\n");
        for name in names {
            let about = commands.find_subcommand(name).and_then(clap::Command::get_about).cloned().unwrap_or_default();
            text += &format!("  {literal}{name:<11}{literal:#}  {about}\n");
        }
    }
    text + &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let commands = commands();
        let mut all: Vec<_> = commands.get_subcommands().map(clap::Command::get_name).collect();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        all.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, all);
    }
}
