//! `mvrdata show`.

use mvr_data::inspect::view_object;
use mvr_data::numbers::widen;
use mvr_data::text::counted;
use mvr_data::{Matrix, PackageSource, Result, TableRole};
use mvr_data_remote::Location;

use crate::outcome::Outcome;

const SHOWN_VECTORS: usize = 5;
const SHOWN_VALUES: usize = 6;

/// Print one object, or a query with its judged objects
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata show scifact 4983
  mvrdata show scifact 1 --role query")]
pub(super) struct Show {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// The ID of an object or a query [default: the first one]
    #[arg(allow_negative_numbers = true)]
    id: Option<String>,
    /// Where to look for the ID: base (the objects) or query [default: base, then query]
    #[arg(long)]
    role: Option<TableRole>,
}

impl Show {
    pub(super) fn run(self) -> Result<Outcome> {
        let reader = self.package.to_reader()?;
        let view = view_object(&reader, self.role, self.id.as_deref())?;
        let mut outcome = Outcome { warnings: Vec::from_iter(reader.index_warning()?), ..Outcome::default() };
        outcome.line(format!("{} {}", view.role, view.object_id));
        for part in &view.parts {
            let component = &part.component;
            let size = counted(part.bytes.len(), "byte");
            outcome
                .line(format!("{} ({}, {}, {size})", component.component_id, component.modality, component.media_type));
            let content = if part.is_text { &part.bytes } else { component.payload_uri.as_bytes() };
            for line in String::from_utf8_lossy(content).lines() {
                outcome.text.push_str("  ");
                outcome.line(line);
            }
        }
        if let Some(vectors) = &view.vectors {
            add_vectors(&mut outcome, vectors.as_matrix());
        }
        if view.role == TableRole::query() {
            outcome.line(counted(view.judged.len(), "judgment"));
        }
        for judged in &view.judged {
            let excerpt = judged.excerpt.as_deref().unwrap_or("(not in the package)");
            outcome.line(format!("  {:>2}  {}  {}  {excerpt}", judged.relevance, judged.split_type, judged.object_id));
        }
        Ok(outcome)
    }
}

fn add_vectors(outcome: &mut Outcome, vectors: Matrix<'_>) {
    outcome.line(format!("{} of dimension {}", counted(vectors.rows(), "vector"), vectors.dimension()));
    let shown_bytes = vectors.dimension().min(SHOWN_VALUES) * vectors.dtype().width();
    for row in 0..vectors.rows().min(SHOWN_VECTORS) {
        let mut values: Vec<f64> = Vec::new();
        widen(&vectors.slice(row..row + 1).bytes()[..shown_bytes], vectors.dtype(), &mut values);
        let line: String = values.iter().map(|value| format!(" {value:9.4}")).collect();
        outcome.line(line + if vectors.dimension() > SHOWN_VALUES { " …" } else { "" });
    }
    if vectors.rows() > SHOWN_VECTORS {
        outcome.line("  …");
    }
}
