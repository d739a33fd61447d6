//! What `show` prints.

use mvr_data::numbers::widen;
use mvr_data::text::counted;
use mvr_data::{Matrix, Result, TableRole};
use mvr_data_exchange::commands::Show;
use mvr_data_exchange::{Command, Host};

use crate::outcome::Outcome;

const SHOWN_VECTORS: usize = 5;
const SHOWN_VALUES: usize = 6;

pub(crate) fn show(request: Show, host: &Host<'_>) -> Result<Outcome> {
    let (view, warnings) = request.run(host)?;
    let mut outcome = Outcome { warnings, ..Outcome::default() };
    outcome.line(format!("{} {}", view.role, view.object_id));
    for part in &view.parts {
        let component = &part.component;
        let size = counted(part.bytes.len(), "byte");
        outcome.line(format!("{} ({}, {}, {size})", component.component_id, component.modality, component.media_type));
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
