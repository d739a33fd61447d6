//! Judgments into a package whose objects are written: stored once, or set aside.

use std::path::Path;

use mvr_data::internal::format::rows::Judgment;
use mvr_data::internal::index::KeyIndex;
use mvr_data::internal::progress;
use mvr_data::internal::text::{counted, quoted};
use mvr_data::{DataReader, DatasetPackage, Error, JudgmentOptions, Result, RuleCode, TableRole};

use crate::QrelsFile;
use crate::qrels::Distinct;
use crate::report::Tally;
use crate::source::record::Place;

pub(crate) struct JudgmentSink<'a> {
    package: &'a DatasetPackage,
    strict: bool,
    distinct: Distinct,
    judged_queries: KeyIndex,
    set_aside: usize,
    absent_queries: Tally,
    absent_objects: Tally,
    negative_labels: Tally,
}

impl<'a> JudgmentSink<'a> {
    pub(crate) fn new(package: &'a DatasetPackage, strict: bool) -> Self {
        progress::begin("importing", "judgments", None);
        Self {
            package,
            strict,
            distinct: Distinct::default(),
            judged_queries: KeyIndex::default(),
            set_aside: 0,
            absent_queries: Tally::default(),
            absent_objects: Tally::default(),
            negative_labels: Tally::default(),
        }
    }

    pub(crate) fn add_file(&mut self, file: &QrelsFile, warnings: &mut Vec<String>) -> Result<()> {
        let (default, mut is_unnamed) = (JudgmentOptions::default().split_type, file.split.is_none());
        file.visit(warnings, &mut |place, judgment| {
            is_unnamed &= judgment.split_type == default;
            self.add(&file.path, place, judgment)
        })?;
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(split) = name.split('.').find(|word| is_unnamed && ["train", "dev", "validation"].contains(word)) {
            let path = file.path.display();
            warnings.push(format!("{path} is stored as the split \"{default}\"; {split}=FILE names its split"));
        }
        Ok(())
    }

    /// Takes a package's judgments, with those it set aside, which may fit here.
    pub(crate) fn add_package(&mut self, source: &DataReader) -> Result<()> {
        let mut row = 0;
        source.visit_judgments(|judgment| {
            row += 1;
            let (path, place) = (source.root_path(), Place::Row(row));
            self.add(path, place, judgment).map_err(|error| place.blame(path, error))
        })
    }

    fn add(&mut self, path: &Path, place: Place, judgment: Judgment<'_>) -> Result<()> {
        progress::advance(1)?;
        if !self.distinct.is_new(path, place, &judgment)? {
            return Ok(());
        }
        self.judged_queries.insert(judgment.query_id.as_bytes())?;
        let is_absent = |role, id: &str| self.package.written_row(role, id.as_bytes()).map(|row| row.is_none());
        let (query, object, label) = (judgment.query_id, judgment.object_id, judgment.relevance);
        let mut fault = None;
        if label < 0 {
            self.negative_labels.add(&label.to_string());
            fault = Some((RuleCode::RelevanceNegative, format!("the label {label} is negative")));
        }
        if is_absent(TableRole::base(), object)? {
            self.absent_objects.add(object);
            fault =
                Some((RuleCode::JudgmentUnknownObject, format!("the object {} is not in the corpus", quoted(object))));
        }
        if is_absent(TableRole::query(), query)? {
            self.absent_queries.add(query);
            fault =
                Some((RuleCode::JudgmentUnknownQuery, format!("the query {} is not among the queries", quoted(query))));
        }
        match fault {
            None => self.package.append_judgment(judgment),
            Some((code, cause)) if self.strict => {
                Err(Error::refused(code, cause + "; without --strict it is set aside"))
            }
            Some(_) => {
                self.set_aside += 1;
                self.package.set_aside(judgment)
            }
        }
    }

    pub(crate) fn finish(self, warnings: &mut Vec<String>) -> Result<()> {
        warnings.extend(self.distinct.warning());
        let causes = [
            (&self.absent_queries, "an absent query"),
            (&self.absent_objects, "an absent object"),
            (&self.negative_labels, "a negative label"),
        ];
        let causes: Vec<_> =
            causes.iter().filter_map(|(tally, cause)| Some(format!("{cause} in {}", tally.describe("row")?))).collect();
        if self.set_aside > 0 {
            let (count, causes) = (counted(self.set_aside, "judgment"), causes.join("; "));
            warnings.push(format!("{count} set aside, which evaluation and export still use: {causes}"));
        }
        let mut unjudged = Tally::default();
        self.package.visit_written_ids(TableRole::query(), |id| {
            if self.judged_queries.find(id.as_bytes()).is_none() {
                unjudged.add(id);
            }
        })?;
        if let Some(queries) = unjudged.describe("query").filter(|_| self.absent_queries.count > 0) {
            warnings.push(format!(
                "the judgments do not fit the queries: some name absent queries, while there is none for {queries}; \
                 the columns or IDs are probably not what they seem"
            ));
        }
        Ok(())
    }
}
