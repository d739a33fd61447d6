//! One pass over a file of judgments.

use mvr_data::format::rows::Judgment;
use mvr_data::text::counted;
use mvr_data::{Doubt, Error, Result, spelling};
use mvr_data_files::Notes;
use mvr_data_files::record::Place;
use mvr_data_files::roles::{ColumnRole, ColumnRoles};
use mvr_data_files::table::Table;

use super::columns::{JudgmentRows, VisitJudgment};
use super::file::QrelsInput;
use super::labels::LabelReader;
use super::layout::QrelsTable;
use super::options::QrelsOptions;

const HIGHEST_USUAL_LABEL: i16 = 100;

/// Reads files of judgments under one set of options.
pub(crate) struct QrelsReader<'a> {
    roles: Option<ColumnRoles>,
    labels: LabelReader<'a>,
    notes: &'a Notes,
}

impl<'a> QrelsReader<'a> {
    pub(crate) fn new(options: &'a QrelsOptions, notes: &'a Notes) -> Result<Self> {
        let parse = |text| ColumnRoles::parse(text, "qrels-columns", &[ColumnRole::Label, ColumnRole::Pool]);
        let roles = options.columns.as_deref().map(parse).transpose()?;
        Ok(Self { roles, labels: LabelReader::new(&options.labels), notes })
    }

    pub(crate) fn visit(&self, file: &QrelsInput, visit: VisitJudgment<'_>) -> Result<()> {
        let path = &file.input.path;
        let mut count = 0u64;
        let mut has_nonzero_label = false;
        let mut highest_label = 0;
        let mut counting = |place: Place, judgment: Judgment<'_>| {
            count += 1;
            has_nonzero_label |= judgment.relevance != 0;
            highest_label = highest_label.max(judgment.relevance);
            visit(place, judgment)
        };
        let kind = QrelsTable { roles: self.roles.as_ref(), labels: &self.labels };
        let mut rows = JudgmentRows::new(file, &kind, self.notes, &mut counting);
        let mut are_columns_guessed = false;
        file.input.read(|source| {
            let table = Table::open(source, path, &kind, self.notes)?;
            are_columns_guessed = self.roles.is_none() && table.lacks_header();
            self.notes.show_file(path, "judgments", table.form());
            table.visit(&kind, self.notes, &mut |place, fields| rows.take(place, fields))
        })?;
        let cure = format!("{} says what the columns are", spelling::option("qrels-columns"));
        if count == 0 {
            self.notes.add_in(path, Doubt::TableEmpty, "holds no judgment; name the right file, or leave it out");
        } else if !has_nonzero_label && self.roles.is_none() && !self.notes.is_dry_run() {
            let evidence = format!(
                "the labels of all {} are 0, so the columns are probably not what they seem",
                counted(count, "judgment")
            );
            self.notes.add_in(path, Doubt::LabelsImplausible, format!("{evidence}; {cure}"));
        } else if are_columns_guessed && highest_label > HIGHEST_USUAL_LABEL {
            let evidence = format!("the labels go up to {highest_label}, so they may be IDs, as in training triples");
            self.notes.add_in(path, Doubt::LabelsImplausible, format!("{evidence}; {cure}"));
        }
        Ok(())
    }

    /// Called after the last file.
    pub(crate) fn finish(&self) -> Result<()> {
        if self.labels.was_given_in_vain() && !self.notes.is_dry_run() {
            return Err(Error::unused_option("labels", "no judgment has any of those labels"));
        }
        Ok(())
    }
}
