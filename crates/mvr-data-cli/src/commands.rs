//! The list of commands, and the parser of the whole command line.

use clap::ArgMatches;
use clap::builder::Styles;
use clap_complete::Shell;
use mvr_data::{Error, ErrorKind, Result};
use mvr_data_exchange::commands::{
    Commit, Convert, Embed, ImportBeir, ImportCollection, ImportHub, ImportIrDatasets, ImportVectors, Index, Init,
    Merge, Pack, Pull, Push, Unpack,
};
use mvr_data_exchange::{Command, Host};
use mvr_data_view::View;

use crate::display::written::{self, written};
use crate::display::{ask, checks, inspect, results, show};
use crate::outcome::Outcome;
use crate::subcommand::Subcommand;

/// The headings of `mvrdata --help`, with their commands.
pub(crate) const GROUPS: [(&str, &[&str]); 7] = [
    ("Make a package", &["import", "embed", "init", "commit"]),
    ("Look at it", &["view", "inspect", "show"]),
    ("Search and score", &["ask", "search", "explain", "eval", "compare"]),
    ("Check it", &["validate", "checksum", "diff"]),
    ("Change or export it", &["convert", "merge", "export"]),
    ("Share it", &["index", "push", "pull", "pack", "unpack"]),
    ("Set up", &["cache", "completions"]),
];

/// Every command of `mvrdata`.
pub(crate) struct Commands(Vec<Subcommand>);

impl Commands {
    pub(crate) fn new() -> Self {
        Self(vec![
            Subcommand::new(written::<ImportBeir, _>),
            Subcommand::new(written::<ImportCollection, _>),
            Subcommand::new(written::<ImportVectors, _>),
            Subcommand::new(written::<ImportHub, _>),
            Subcommand::new(written::<ImportIrDatasets, _>),
            Subcommand::new(written::<Embed, _>),
            Subcommand::new(written::<Init, _>),
            Subcommand::new(written::<Commit, _>),
            Subcommand::new(|request: View, host| request.run(host).map(|()| Outcome::default())),
            Subcommand::new(inspect::inspect),
            Subcommand::new(show::show),
            Subcommand::new(ask::ask),
            Subcommand::new(results::search),
            Subcommand::new(results::explain),
            Subcommand::new(results::eval),
            Subcommand::new(results::compare),
            Subcommand::new(checks::validate),
            Subcommand::new(checks::checksum),
            Subcommand::new(checks::diff),
            Subcommand::new(written::<Convert, _>),
            Subcommand::new(written::<Merge, _>),
            Subcommand::new(written::export),
            Subcommand::new(written::<Index, _>),
            Subcommand::new(written::<Push, _>),
            Subcommand::new(written::<Pull, _>),
            Subcommand::new(written::<Pack, _>),
            Subcommand::new(written::<Unpack, _>),
            Subcommand::new(written::cache),
        ])
    }

    pub(crate) fn parser(&self) -> clap::Command {
        let parsers = |are_imports: bool| {
            let chosen = self.0.iter().filter(move |command| command.name.starts_with("import ") == are_imports);
            chosen.map(|command| command.parser.clone())
        };
        let import = clap::Command::new("import")
            .about("Make a package from your files, or from a published collection")
            .subcommands(parsers(true));
        let completions = clap::Command::new("completions")
            .about("Print a shell's completion script")
            .arg(clap::arg!(<SHELL> "The shell.").value_parser(clap::value_parser!(Shell)))
            .after_help("Example:\n  mvrdata completions bash > ~/.local/share/bash-completion/completions/mvrdata");
        let needing_subcommand = |parser: clap::Command| parser.subcommand_required(true).arg_required_else_help(true);
        let parser = clap::Command::new("mvrdata")
            .bin_name("mvrdata")
            .version(env!("CARGO_PKG_VERSION"))
            .about("Package, verify, share, search and score multi-vector retrieval data")
            .max_term_width(120)
            .after_help(include_str!("help.txt"))
            .subcommand(needing_subcommand(import))
            .subcommands(parsers(false))
            .subcommand(completions);
        let template = help_template(&parser);
        needing_subcommand(parser).help_template(template)
    }

    /// Runs the command that [`Self::parser`] has matched.
    pub(crate) fn run(&self, mut matches: &ArgMatches, host: &Host<'_>) -> Result<Outcome> {
        let mut words = Vec::new();
        while let Some((word, inner)) = matches.subcommand() {
            words.push(word);
            matches = inner;
        }
        if let Ok(Some(&shell)) = matches.try_get_one::<Shell>("SHELL") {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut self.parser(), "mvrdata", &mut script);
            return Ok(Outcome { text: String::from_utf8_lossy(&script).into(), ..Outcome::default() });
        }
        let command = self.0.iter().find(|command| command.name == words.join(" "));
        (command.ok_or_else(|| Error::new(ErrorKind::Internal, "the parser took an unknown command"))?.run)(
            matches, host,
        )
    }
}

/// Lists the commands in groups, which clap cannot do. Clap fills in the names between braces.
fn help_template(parser: &clap::Command) -> String {
    let styles = Styles::default();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut text = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        text += &format!("\n{heading}{title}:{heading:#}\n");
        for name in names {
            let about = parser.find_subcommand(name).and_then(clap::Command::get_about).cloned().unwrap_or_default();
            text += &format!("  {literal}{name:<11}{literal:#}  {about}\n");
        }
    }
    text + &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}")
}
