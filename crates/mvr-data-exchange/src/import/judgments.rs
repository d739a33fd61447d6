//! Writes judgments into a package that has its objects. Each is stored once, or set aside.

use std::path::Path;

use mvr_data::format::rows::Judgment;
use mvr_data::text::{counted, quoted};
use mvr_data::{DataReader, DatasetPackage, Error, Note, Notice, Result, RuleCode, TableRole, progress, spelling};
use mvr_data_files::record::Place;
use mvr_data_files::table::stop_reading;
use mvr_data_files::{Notes, Reading, Tally};

use super::ImportOptions;
use super::fit::Fit;
use super::topics::TopicNumbers;
use crate::qrels::{Distinct, QrelsInput, QrelsReader};

/// An import's judgments, from files and from another package.
pub(super) struct JudgmentSources<'a> {
    package: Option<&'a DataReader>,
    files: Vec<QrelsInput>,
    reader: QrelsReader<'a>,
    options: &'a ImportOptions,
    notes: &'a Notes,
}

impl<'a> JudgmentSources<'a> {
    /// Checks the options. It is called before the objects are read, so that a mistyped option shows at once.
    pub(super) fn new(
        package: Option<&'a DataReader>,
        mut files: Vec<QrelsInput>,
        options: &'a ImportOptions,
        reading: &'a Reading,
        notes: &'a Notes,
    ) -> Result<Self> {
        if files.is_empty() {
            options.qrels.refuse_if_set()?;
        }
        QrelsInput::name_splits(&mut files);
        Ok(Self { package, files, reader: QrelsReader::new(&options.qrels, reading, notes)?, options, notes })
    }

    /// Adds the judgments to `destination` or, in a dry run, where there is none, to the preview.
    pub(super) fn import(&self, destination: Option<&DatasetPackage>, topics: &TopicNumbers) -> Result<()> {
        let mut sink = destination.map(|package| JudgmentSink::new(package, self.options.strict));
        if let Some(source) = self.package {
            self.notes.show_file(source.root_path(), "judgments", "a package");
            if let Some(sink) = &mut sink {
                sink.add_package(source, topics, |_| false)?;
            }
        }
        for file in &self.files {
            self.reader.visit(file, &mut |place, judgment| {
                let judgment = with_stored_query_id(judgment, topics)?;
                match &mut sink {
                    Some(sink) => sink.add(&file.input.path, place, judgment),
                    None => self.preview(&judgment),
                }
            })?;
        }
        self.reader.finish()?;
        if let Some(sink) = sink {
            topics.refuse_if_unused()?;
            sink.report_set_aside(self.notes);
            let doubts = sink.fit.doubts(sink.package, &sink.absent_queries, !self.options.topic_numbers)?;
            let in_first_miss = |doubt: Notice| match &sink.fit.first_miss {
                Some(file) => doubt.in_file(file),
                None => doubt,
            };
            self.notes.extend(doubts.into_iter().map(in_first_miss));
        }
        Ok(())
    }

    fn preview(&self, judgment: &Judgment<'_>) -> Result<()> {
        self.notes.show_record(|| {
            let [query, object, split, pool] =
                [judgment.query_id, judgment.object_id, judgment.split_type, judgment.pool_id].map(quoted);
            format!("query {query}, object {object}, label {}, split {split}, pool {pool}", judgment.relevance)
        });
        if self.notes.has_shown_enough() { stop_reading() } else { Ok(()) }
    }
}

fn with_stored_query_id<'a>(judgment: Judgment<'a>, topics: &TopicNumbers) -> Result<Judgment<'a>> {
    Ok(Judgment { query_id: topics.stored_id(TableRole::query(), judgment.query_id)?, ..judgment })
}

pub(crate) struct JudgmentSink<'a> {
    package: &'a DatasetPackage,
    strict: bool,
    distinct: Distinct,
    set_aside: usize,
    absent_queries: Tally,
    absent_objects: Tally,
    negative_labels: Tally,
    fit: Fit,
}

impl<'a> JudgmentSink<'a> {
    fn new(package: &'a DatasetPackage, strict: bool) -> Self {
        progress::begin("importing", "judgments", None);
        Self {
            package,
            strict,
            distinct: Distinct::default(),
            set_aside: 0,
            absent_queries: Tally::default(),
            absent_objects: Tally::default(),
            negative_labels: Tally::default(),
            fit: Fit::default(),
        }
    }

    /// Gives `package` the judgments of all `sources`.
    ///
    /// A judgment is left out if `is_left_out` holds for its source's position and for it.
    pub(crate) fn merge<'s>(
        package: &'a DatasetPackage,
        sources: impl IntoIterator<Item = &'s DataReader>,
        is_left_out: impl Fn(usize, &Judgment<'_>) -> bool,
        notes: &Notes,
    ) -> Result<()> {
        let mut sink = Self::new(package, false);
        for (number, source) in sources.into_iter().enumerate() {
            sink.add_package(source, &TopicNumbers::new(false), |judgment| is_left_out(number, judgment))?;
        }
        sink.report_set_aside(notes);
        Ok(())
    }

    /// Takes a package's judgments, with those it set aside, which may fit here.
    fn add_package(
        &mut self,
        source: &DataReader,
        topics: &TopicNumbers,
        is_left_out: impl Fn(&Judgment<'_>) -> bool,
    ) -> Result<()> {
        let path = source.root_path();
        let mut rows = 0;
        source.visit_judgments(|judgment| {
            rows += 1;
            if is_left_out(&judgment) {
                return Ok(());
            }
            let place = Place::Row(rows);
            let added = with_stored_query_id(judgment, topics).and_then(|judgment| self.add(path, place, judgment));
            added.map_err(|error| place.blame(path, error))
        })
    }

    fn add(&mut self, path: &Path, place: Place, judgment: Judgment<'_>) -> Result<()> {
        progress::advance(1)?;
        if !self.distinct.is_new(path, place, &judgment)? {
            return Ok(());
        }
        match self.broken_rule(path, &judgment)? {
            None => self.package.append_judgment(judgment),
            Some((code, cause)) if self.strict => {
                Err(Error::refused(code, format!("{cause}; without {} it is set aside", spelling::switch("strict"))))
            }
            Some(_) => {
                self.set_aside += 1;
                self.package.set_aside(judgment)
            }
        }
    }

    /// Counts every rule that a judgment breaks, and returns one of them.
    fn broken_rule(&mut self, path: &Path, judgment: &Judgment<'_>) -> Result<Option<(RuleCode, String)>> {
        let is_absent = |role, id: &str| self.package.written_row(role, id.as_bytes()).map(|row| row.is_none());
        let Judgment { query_id, object_id, relevance, .. } = *judgment;
        let mut broken = None;
        if relevance < 0 {
            self.negative_labels.add(&relevance.to_string());
            broken = Some((RuleCode::RelevanceNegative, format!("the label {relevance} is negative")));
        }
        let lacks_object = is_absent(TableRole::base(), object_id)?;
        if lacks_object {
            self.absent_objects.add(object_id);
            let cause = format!("the object {} is not in the corpus", quoted(object_id));
            broken = Some((RuleCode::JudgmentUnknownObject, cause));
        }
        let lacks_query = is_absent(TableRole::query(), query_id)?;
        if lacks_query {
            self.absent_queries.add(query_id);
            let cause = format!("the query {} is not among the queries", quoted(query_id));
            broken = Some((RuleCode::JudgmentUnknownQuery, cause));
        }
        self.fit.add(path, judgment, lacks_query, lacks_object)?;
        Ok(broken)
    }

    fn report_set_aside(&self, notes: &Notes) {
        self.distinct.report_repeats(notes);
        if self.set_aside == 0 {
            return;
        }
        let tallies = [
            (&self.absent_queries, "an absent query"),
            (&self.absent_objects, "an absent object"),
            (&self.negative_labels, "a negative label"),
        ];
        let causes: Vec<_> = tallies
            .iter()
            .filter_map(|(tally, cause)| Some(format!("{cause} in {}", tally.describe("row")?)))
            .collect();
        let count = counted(self.set_aside, "judgment");
        notes.add(
            Note::JudgmentsSetAside,
            format!("{count} set aside, which evaluation and export still use: {}", causes.join("; ")),
        );
    }
}
