//! The objects, queries and judgments that a conversion keeps.

use std::collections::BinaryHeap;

use mvr_data::checksum::sha256;
use mvr_data::error::InFile;
use mvr_data::format::names::Digest;
use mvr_data::format::rows::Judgment;
use mvr_data::index::KeyIndex;
use mvr_data::read::choose_split;
use mvr_data::text::counted;
use mvr_data::{DataReader, DatasetPackage, Note, Notice, Result, TableRole};
use mvr_data_files::{Notes, Reading};
use serde_json::{Map, Value};

use super::convert_options::ConvertOptions;
use super::copy::copy_judgments;
use super::id_list::IdList;

/// A row's place in a draw: judged rows go first, and then those whose hashes are lowest (bottom-k sampling). A hash
/// depends only on the seed and the ID, so a Raw package and its Embedded one give the same sample.
type SortKey = (bool, Digest);

/// A draw of some of a table's rows.
struct Draw {
    seed: u64,
    judged: KeyIndex,
    /// The sort key of the last row that was drawn, if any was.
    last_key: Option<SortKey>,
}

impl Draw {
    fn sort_key(&self, id: &str) -> SortKey {
        let is_unjudged = self.judged.find(id.as_bytes()).is_none();
        (is_unjudged, sha256(&[&self.seed.to_be_bytes(), id.as_bytes()].concat()))
    }

    fn has(&self, id: &str) -> bool {
        Some(self.sort_key(id)) <= self.last_key
    }
}

#[derive(Default)]
pub(super) struct Sample {
    seed: u64,
    split: Option<String>,
    /// The queries that the split judges or, once there are any, those that were drawn.
    chosen_queries: Option<KeyIndex>,
    kept: IdList,
    dropped: IdList,
    object_draw: Option<Draw>,
    record: Map<String, Value>,
}

impl Sample {
    /// Applies the lists and the split, then draws the queries, and then the objects.
    pub(super) fn draw(reader: &DataReader, options: &ConvertOptions, notes: &Notes) -> Result<Self> {
        let mut sample = Self { seed: options.seed, ..Self::default() };
        if let Some(split) = &options.split {
            choose_split(&reader.splits()?, Some(split)).in_file(reader.root_path())?;
            sample.split = Some(split.clone());
            sample.chosen_queries = Some(sample.judged_ids(reader, TableRole::query())?);
            sample.record.insert("split".into(), split.as_str().into());
        }
        sample.read_lists(reader, options, notes)?;
        if let Some(size) = options.queries {
            sample.chosen_queries = Some(sample.draw_queries(reader, size)?);
            sample.record.insert("queries".into(), size.into());
        }
        if let Some(size) = options.sample {
            sample.object_draw = Some(sample.draw_objects(reader, size, notes)?);
            sample.record.insert("objects".into(), size.into());
        }
        if options.queries.is_some() || options.sample.is_some() {
            sample.record.insert("seed".into(), options.seed.into());
        }
        Ok(sample)
    }

    fn read_lists(&mut self, reader: &DataReader, options: &ConvertOptions, notes: &Notes) -> Result<()> {
        let reading = Reading::new(&options.read);
        if let Some(path) = &options.keep_ids {
            self.kept = IdList::read_kept(reader, path, &reading, notes)?;
        }
        self.dropped =
            IdList::read_dropped(std::slice::from_ref(reader), options.drop_ids.as_slice(), &reading, notes)?;
        for (verb, list) in [("kept", &self.kept), ("dropped", &self.dropped)] {
            for (noun, ids) in [("objects", &list.objects), ("queries", &list.queries)] {
                if let Some(ids) = ids {
                    self.record.insert(format!("{verb}_{noun}"), ids.next_number().into());
                }
            }
        }
        reading.refuse_if_unused()
    }

    /// The IDs of one table in the judgments that are kept so far.
    fn judged_ids(&self, reader: &DataReader, role: TableRole) -> Result<KeyIndex> {
        let mut judged = KeyIndex::default();
        reader.visit_judgments(|judgment| {
            if self.keeps_query_of(&judgment) {
                let id = if role == TableRole::query() { judgment.query_id } else { judgment.object_id };
                judged.insert(id.as_bytes())?;
            }
            Ok(())
        })?;
        Ok(judged)
    }

    /// Lists the queries that are drawn. A set-aside judgment may name an absent query, which must not take a place.
    fn draw_queries(&self, reader: &DataReader, size: usize) -> Result<KeyIndex> {
        let role = TableRole::query();
        let draw = self.draw_rows(reader, role, size, self.judged_ids(reader, role)?)?;
        let mut drawn = KeyIndex::default();
        reader.visit_ids_cheaply(role, |id| {
            if self.keeps(role, id) && draw.has(id) {
                drawn.insert(id.as_bytes())?;
            }
            Ok(())
        })?;
        Ok(drawn)
    }

    fn draw_objects(&self, reader: &DataReader, size: usize, notes: &Notes) -> Result<Draw> {
        let role = TableRole::base();
        let judged = self.judged_ids(reader, role)?;
        let mut judged_count = 0;
        reader.visit_ids_cheaply(role, |id| {
            judged_count += usize::from(judged.find(id.as_bytes()).is_some() && self.keeps(role, id));
            Ok(())
        })?;
        if judged_count > size {
            let objects = counted(judged_count, "object");
            notes.add(
                Note::SampleLarger,
                format!("the sample has {objects}, not {size}, since every judged one is kept"),
            );
        }
        self.draw_rows(reader, role, size.max(judged_count), judged)
    }

    /// Draws from the rows that are kept so far.
    fn draw_rows(&self, reader: &DataReader, role: TableRole, size: usize, judged: KeyIndex) -> Result<Draw> {
        let mut draw = Draw { seed: self.seed, judged, last_key: None };
        let mut lowest_keys = BinaryHeap::new();
        reader.visit_ids_cheaply(role, |id| {
            if self.keeps(role, id) {
                lowest_keys.push(draw.sort_key(id));
            }
            if lowest_keys.len() > size {
                lowest_keys.pop();
            }
            Ok(())
        })?;
        draw.last_key = lowest_keys.pop();
        Ok(draw)
    }

    fn passes_lists(&self, role: TableRole, id: &str) -> bool {
        (self.kept.of_table(role).is_none() || self.kept.has(role, id)) && !self.dropped.has(role, id)
    }

    pub(super) fn keeps(&self, role: TableRole, id: &str) -> bool {
        let is_chosen = if role == TableRole::query() {
            self.chosen_queries.as_ref().is_none_or(|ids| ids.find(id.as_bytes()).is_some())
        } else {
            self.object_draw.as_ref().is_none_or(|draw| draw.has(id))
        };
        is_chosen && self.passes_lists(role, id)
    }

    /// Whether a draw or a list chooses a table's rows, so that they are likely to be few.
    pub(super) fn chooses_from(&self, role: TableRole) -> bool {
        let is_drawn =
            if role == TableRole::query() { self.chosen_queries.is_some() } else { self.object_draw.is_some() };
        is_drawn || self.kept.of_table(role).is_some()
    }

    /// Whether the objects are drawn, or a list keeps under half of them, so that hardly a shard stays whole.
    pub(super) fn keeps_few_objects(&self, reader: &DataReader) -> Result<bool> {
        let Some(listed) = &self.kept.objects else { return Ok(self.object_draw.is_some()) };
        Ok(self.object_draw.is_some() || 2 * listed.next_number() < reader.row_count(TableRole::base())?)
    }

    fn keeps_query_of(&self, judgment: &Judgment<'_>) -> bool {
        self.split.as_ref().is_none_or(|split| split == judgment.split_type)
            && self.keeps(TableRole::query(), judgment.query_id)
    }

    /// Copies the judgments of the queries and objects that are kept. Notes relevant objects that are gone.
    pub(super) fn copy_judgments(&self, source: &DataReader, package: &DatasetPackage) -> Result<Option<Notice>> {
        let mut relevant_left_out = 0;
        copy_judgments(source, package, |judgment| {
            if !self.keeps_query_of(judgment) {
                return false;
            }
            // A draw keeps every judged object, so only a list can leave one out.
            let is_kept = self.passes_lists(TableRole::base(), judgment.object_id);
            relevant_left_out += usize::from(!is_kept && judgment.relevance > 0);
            is_kept
        })?;
        Ok(note_dropped_judgments(relevant_left_out))
    }

    /// How the sample was drawn, for the manifest. `None` if everything is kept.
    pub(super) fn record(&self) -> Option<Value> {
        (!self.record.is_empty()).then(|| self.record.clone().into())
    }
}

/// A note if any relevant objects are gone.
pub(super) fn note_dropped_judgments(relevant: usize) -> Option<Notice> {
    let message = format!("{} left out with the objects, which changes scores", counted(relevant, "relevant judgment"));
    (relevant > 0).then(|| Notice::new(Note::JudgmentsDropped, message))
}
