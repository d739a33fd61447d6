//! `mvrdata show`.

use std::path::PathBuf;

use mvr_data::internal::show::{ObjectView, view_object};
use mvr_data::internal::text::counted;
use mvr_data::{PackageSource, Result, TableRole};

use crate::outcome::Outcome;

const SHOWN_VECTORS: usize = 5;
const SHOWN_VALUES: usize = 6;
const EXCERPT_CHARS: usize = 100;

/// Print an object and, for a query, the objects that were judged for it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata show scifact 4983
  mvrdata show scifact 1 --role query")]
pub(super) struct Show {
    /// The package
    #[arg(value_name = "PKG")]
    package: PathBuf,
    /// The object's ID [default: the first]
    #[arg(allow_negative_numbers = true)]
    id: Option<String>,
    /// base or query [default: the first that has the ID]
    #[arg(long)]
    role: Option<TableRole>,
}

impl Show {
    pub(super) fn run(self) -> Result<Outcome> {
        let view = view_object(&self.package.to_reader()?, self.role, self.id.as_deref())?;
        let mut outcome = Outcome::default();
        outcome.line(format!("{} {}", view.role, view.object_id));
        for part in &view.parts {
            let component = &part.component;
            let size = counted(part.bytes, "byte");
            outcome
                .line(format!("{} ({}, {}, {size})", component.component_id, component.modality, component.media_type));
            let content = part.text.as_ref().unwrap_or(&component.payload_uri);
            for line in content.lines() {
                outcome.line(format!("  {line}"));
            }
        }
        add_vectors(&mut outcome, &view);
        if view.role == TableRole::query() {
            outcome.line(counted(view.judged.len(), "judgment"));
        }
        for judged in &view.judged {
            let content = judged.content.as_deref().unwrap_or("(not in the package)");
            let excerpt = excerpt(content);
            outcome.line(format!("  {:>2}  {}  {}  {excerpt}", judged.relevance, judged.split_type, judged.object_id));
        }
        Ok(outcome)
    }
}

fn excerpt(content: &str) -> String {
    match content.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", &content[..end]),
        None => content.into(),
    }
}

fn add_vectors(outcome: &mut Outcome, view: &ObjectView) {
    let Some(first) = view.vectors.first() else { return };
    outcome.line(format!("{} of dimension {}", counted(view.vectors.len(), "vector"), first.len()));
    for vector in view.vectors.iter().take(SHOWN_VECTORS) {
        let values: String = vector.iter().take(SHOWN_VALUES).map(|value| format!(" {value:9.4}")).collect();
        outcome.line(values + if vector.len() > SHOWN_VALUES { " …" } else { "" });
    }
    if view.vectors.len() > SHOWN_VECTORS {
        outcome.line("  …");
    }
}
