//! `mvrdata completions`.

use clap::CommandFactory;
use mvr_data::Result;

use crate::outcome::Outcome;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  mvrdata completions bash > ~/.local/share/bash-completion/completions/mvrdata")]
pub(super) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::Cli::command(), "mvrdata", &mut script);
        Ok(Outcome { text: String::from_utf8_lossy(&script).into(), ..Outcome::default() })
    }
}
