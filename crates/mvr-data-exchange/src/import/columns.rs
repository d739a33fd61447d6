//! From a record's fields to an object's ID and components.

use std::path::Path;

use mvr_data::internal::format::media::PLAIN_TEXT;
use mvr_data::internal::text::listed;
use mvr_data::{Error, Result, TableRole};

use super::objects::ObjectSink;
use super::{ObjectFiles, numbered_warning};
use crate::source::json::canonical_object;
use crate::source::names::{self, ByNames};
use crate::source::record::{Field, Place, Value};

struct Plan {
    id: Option<usize>,
    title: Option<usize>,
    texts: Vec<usize>,
    others: Vec<usize>,
}

/// What the user said about a table's columns.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub(super) role: TableRole,
    pub(super) files: &'a ObjectFiles,
    is_beir: bool,
}

pub(super) struct Columns<'a> {
    pub(super) wanted: Wanted<'a>,
    plans: ByNames<Plan>,
    rows: u64,
    /// The columns of the first row, if that had no ID.
    numbered: Option<String>,
}

impl Wanted<'_> {
    /// The flag that names the column of `id` or `text`.
    pub(super) fn flag(self, what: &str) -> String {
        format!("--{}{what}-column", if self.role == TableRole::query() { "query-" } else { "" })
    }

    fn plan(self, columns: &[&str]) -> Result<Plan> {
        let named = |name: &String| names::named(name, columns).ok_or_else(|| names::no_column(name, columns));
        let usual = |usual, what: &str, taken: &[usize]| {
            let free: Vec<_> =
                (0..columns.len()).map(|at| if taken.contains(&at) { "" } else { columns[at] }).collect();
            let advice = if self.is_beir { "use `import collection` and choose one with" } else { "choose one with" };
            names::find(usual, &free, &format!("the {what}"), &format!("{advice} {}", self.flag(what)))
        };
        let mut texts = self.files.text_columns.iter().map(named).collect::<Result<Vec<_>>>()?;
        let id = match &self.files.id_column {
            Some(name) => Some(named(name)?),
            None => usual(names::ids(self.role), "id", &texts)?,
        };
        if texts.is_empty() {
            let beir = names::named("text", columns).filter(|_| self.is_beir);
            texts
                .extend(beir.map_or_else(|| usual(names::texts(self.role), "text", id.as_slice()), |at| Ok(Some(at)))?);
        }
        let taken: Vec<_> = texts.iter().copied().chain(id).collect();
        let title = names::find(names::TITLES, columns, "the title", "rename one")?.filter(|at| !taken.contains(at));
        let others = (0..columns.len()).filter(|at| !taken.contains(at) && title != Some(*at)).collect();
        Ok(Plan { id, title, texts, others })
    }

    fn absent(self, what: &str, fields: &[Field<'_>]) -> Error {
        let (flag, columns) = (self.flag(what), listed(fields.iter().map(|(name, _)| name)));
        let command = if self.is_beir { "`import collection` and " } else { "" };
        Error::invalid(format!("no column holds the {what}; name one with {command}{flag}. The columns are {columns}"))
    }
}

impl<'a> Columns<'a> {
    pub(super) fn new(role: TableRole, files: &'a ObjectFiles, is_beir: bool) -> Self {
        Self { wanted: Wanted { role, files, is_beir }, plans: ByNames::new(), rows: 0, numbered: None }
    }

    pub(super) fn take(
        &mut self,
        path: &Path,
        place: Place,
        fields: &[Field<'_>],
        sink: &mut ObjectSink,
    ) -> Result<()> {
        let wanted = self.wanted;
        let plan = self.plans.get(fields, |columns| wanted.plan(columns))?;
        if self.rows == 0 && plan.id.is_none() && !wanted.is_beir {
            self.numbered = Some(listed(fields.iter().map(|(name, _)| name)));
        }
        let number;
        let id = match (plan.id, &self.numbered) {
            (Some(at), None) => fields[at].1.as_id(&fields[at].0)?,
            (None, Some(_)) => {
                number = self.rows.to_string();
                &number
            }
            (None, None) => return Err(wanted.absent("id", fields)),
            (Some(_), Some(_)) => return Err(Error::invalid("has an ID, and the rows before it have none")),
        };
        self.rows += 1;
        let text = |at: usize| fields[at].1.as_text(&fields[at].0);
        let title = plan.title.map(text).transpose()?.filter(|title| !title.is_empty());
        let others = plan.others.iter().map(|&at| &fields[at]);
        let is_media = |(_, value): &&Field<'_>| matches!(value, Value::Media(_));
        let has_media = others.clone().any(|field| is_media(&field) && !field.1.is_empty());
        let metadata: Vec<_> =
            others.clone().filter(|field| !is_media(field) && !field.1.is_empty()).cloned().collect();
        // With a title alone nothing is overlooked, but another field could be the text.
        if plan.texts.is_empty() && !has_media && (title.is_none() || !metadata.is_empty()) {
            return Err(wanted.absent("text", fields));
        }
        title.inspect(|title| sink.component("title", "text", PLAIN_TEXT, title.as_bytes()));
        match plan.texts[..] {
            _ if has_media && plan.texts.iter().all(|&at| fields[at].1.is_empty()) => {}
            [only] => sink.component("text", "text", PLAIN_TEXT, text(only)?.as_bytes()),
            _ => {
                let mut texts = plan.texts.iter().map(|&at| text(at)).collect::<Result<Vec<_>>>()?;
                texts.retain(|text| !text.is_empty());
                sink.component("text", "text", PLAIN_TEXT, texts.join(" ").as_bytes());
            }
        }
        for (_, value) in others {
            if let Value::Media(parts) = value {
                parts
                    .iter()
                    .for_each(|part| sink.component(&part.component_id, part.modality, part.media_type, part.bytes));
            }
        }
        if !metadata.is_empty() {
            sink.component("metadata", "metadata", "application/json", canonical_object(metadata)?.as_bytes());
        }
        sink.end_object(id, path, place)
    }

    pub(super) fn warning(&self) -> Option<String> {
        let advice = |columns| format!("{} takes them from one of {columns}", self.wanted.flag("id"));
        self.numbered.as_ref().map(|columns| numbered_warning(self.wanted.role, &advice(columns)))
    }
}
