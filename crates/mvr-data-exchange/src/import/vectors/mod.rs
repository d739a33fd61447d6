//! Vectors from arrays, sets of arrays and tables.
//!
//! Each `file` goes to one of three readers: `arrays` cuts arrays into objects, `bundles` finds the arrays in npz and
//! safetensors files, and `tables` reads a column. Each object then goes to the `sink`, which takes its ID from `ids`
//! and its tokens from `tokens`, and stores it in the `destination`.

mod arrays;
mod bundles;
mod cells;
mod destination;
mod file;
mod ids;
mod lengths;
mod options;
mod padding;
mod sink;
mod tables;
#[cfg(test)]
mod tests;
mod tokens;

use std::path::{Path, PathBuf};

use destination::Destination;
use file::VectorFile;
use mvr_data::checksum::verify_listed;
use mvr_data::format::names::{holds_judgments, is_within};
use mvr_data::index::KeyIndex;
use mvr_data::text::listed;
use mvr_data::{DataReader, DatasetPackage, Doubt, Error, Notice, PackageSource, Result, TableRole};
use mvr_data::{progress, spelling};
pub use options::{VectorFiles, VectorSet};
use sink::TableSink;

use super::judgments::JudgmentSources;
use super::topics::TopicNumbers;
use super::{ImportOptions, report_mixed_splits, require_present};
use crate::import::report::{ImportReport, finish_import};
use mvr_data_files::Notes;
use mvr_data_files::Source;
use mvr_data_files::Tally;
use mvr_data_files::paths::{data_files_in, extension, in_order};

/// Imports vectors as an Embedded package.
pub fn import_vectors(out: impl AsRef<Path>, set: &VectorSet, options: &ImportOptions) -> Result<ImportReport> {
    let out = out.as_ref();
    let notes = options.notes();
    let tables = [(TableRole::base(), &set.base), (TableRole::query(), &set.query)];
    for (role, files) in tables {
        files.check(role)?;
    }
    require_present(set.qrels.iter().map(|file| &file.path))?;
    let judged = set.judgments_from.as_ref().map(PackageSource::to_reader).transpose()?;
    if let Some(source) = &judged {
        source.files().refuse_inside(out)?;
        source.checked_shards(TableRole::ground_truth())?;
        // Its IDs are compared with the vectors', and its digest is recorded.
        let is_read =
            |path: &str| holds_judgments(path) || TableRole::OBJECTS.iter().any(|role| is_within(path, role.name()));
        notes.extend(verify_listed(source.files(), is_read)?);
    }
    let mut qrels = Vec::new();
    for file in &set.qrels {
        qrels.extend(file.inputs(&notes)?);
    }
    let judgments = JudgmentSources::new(judged.as_ref(), qrels, options, &notes)?;
    let topics = TopicNumbers::new(options.topic_numbers);

    let mut destination = Destination::new(out, set, options, judged.as_ref(), &notes)?;
    for (role, files) in tables {
        progress::begin("importing", "objects", None);
        let mut sink = TableSink::new(&mut destination, role, files, &topics)?;
        files.read(&mut sink)?;
        sink.finish()?;
    }
    let package = destination.finish()?;
    if let (Some(source), Some(package)) = (&judged, &package) {
        notes.extend(doubt_other_ids(package, source, &topics)?);
    }
    judgments.import(package.as_ref(), &topics)?;
    finish_import(package.as_ref(), out, &notes)
}

/// A doubt if the new package has other objects or queries than the one whose judgments it takes.
fn doubt_other_ids(package: &DatasetPackage, source: &DataReader, topics: &TopicNumbers) -> Result<Option<Notice>> {
    let mut differences = Vec::new();
    for role in TableRole::OBJECTS {
        let mut source_ids = KeyIndex::default();
        let mut only_in_source = Tally::default();
        source.visit_ids(role, |id| {
            let id = topics.stored_id(role, id)?;
            source_ids.insert(id.as_bytes())?;
            if package.written_row(role, id.as_bytes())?.is_none() {
                only_in_source.add(id);
            }
            Ok(())
        })?;
        let mut only_in_vectors = Tally::default();
        package.visit_written_ids(role, |id| {
            if source_ids.find(id.as_bytes()).is_none() {
                only_in_vectors.add(id);
            }
        })?;
        differences
            .extend(only_in_source.describe("ID").map(|ids| format!("its {role} has {ids} that the vectors lack")));
        differences.extend(only_in_vectors.describe("ID").map(|ids| format!("its {role} lacks {ids} of the vectors")));
    }
    let cure = format!(
        "name the package that the vectors were made from, or give the judgments with {}",
        spelling::option("qrels")
    );
    let doubt =
        || Notice::new(Doubt::IdsDiffer, format!("{}; {cure}", differences.join(", and "))).in_file(source.root_path());
    Ok((!differences.is_empty()).then(doubt))
}

/// The option for one of a table's lists, such as `--base-lengths`.
fn option(role: TableRole, list: &str) -> String {
    spelling::option(&format!("{role}-{list}"))
}

impl VectorFiles {
    /// The lists that cut arrays into objects, by their options' names.
    fn cuts(&self) -> impl Iterator<Item = &'static str> {
        let lists = [("lengths", &self.lengths), ("offsets", &self.offsets), ("mask", &self.masks)];
        lists.into_iter().filter(|(_, paths)| !paths.is_empty()).map(|(name, _)| name)
    }

    fn check(&self, role: TableRole) -> Result<()> {
        let lists = [&self.lengths, &self.offsets, &self.masks, &self.token_ids, &self.tokens];
        let lists: Vec<_> = lists.into_iter().flatten().chain(&self.ids).collect();
        require_present(self.paths.iter().chain(lists.iter().copied()))?;
        if let [first, second, ..] = self.cuts().collect::<Vec<_>>()[..] {
            return Err(Error::invalid(format!("give {} or {}, not both", option(role, first), option(role, second))));
        }
        if self.paths.is_empty() && (!lists.is_empty() || role == TableRole::base()) {
            return Err(Error::invalid(format!("no file of vectors is given with {}", spelling::option(role.name()))));
        }
        Ok(())
    }

    fn list(&self, notes: &Notes) -> Result<Vec<VectorFile>> {
        let mut files = Vec::new();
        for path in in_order(&self.paths) {
            if path.is_dir() {
                let in_folder = data_files_in(&path, notes)?.into_iter();
                files.extend(in_folder.map(|file| VectorFile { id: Some(file.id), path: file.path }));
            } else {
                files.push(VectorFile { id: None, path });
            }
        }
        Ok(files)
    }

    fn read(&self, sink: &mut TableSink<'_, '_>) -> Result<()> {
        let mut files = self.list(sink.notes)?;
        let is_object_each = sink.ids.listed_count() == Some(files.len());
        sink.has_id_for_each_file = is_object_each;
        if !is_object_each {
            // In a folder of npy files, a name is an object's ID.
            let shards = files.iter().filter(|file| file.id.is_none() || extension(&file.path) != "npy");
            let is_from_folder = files.iter().any(|file| file.id.is_some());
            sink.notes.extend(report_mixed_splits(sink.role, shards.map(|file| file.path.as_path()), is_from_folder));
        }
        if let Some(cut) = self.cuts().next() {
            return self.read_cut_arrays(&files, cut, sink);
        }
        // Files that are named by the listed IDs go in the list's order.
        // Files 0 to n - 1 could be named by position instead, so they stay, and a conflict is refused at the end.
        let position_of = |file: &VectorFile| sink.ids.position_in_list(file.id.as_deref()?);
        let is_counted = files.iter().zip(0..).all(|(file, at): (_, usize)| file.id == Some(at.to_string()));
        if !is_counted && files.iter().all(|file| position_of(file).is_some()) {
            files.sort_by_key(position_of);
        }
        for file in &files {
            file.read(sink).map_err(|error| file.explain(error, sink.role))?;
        }
        let became_an_object_each = sink.ids.objects == files.len() && !is_object_each;
        if became_an_object_each
            && let Some(file) = files.first()
            && files.iter().all(VectorFile::is_named_as_shard)
        {
            sink.notes.add(
                Doubt::FilesAsObjects,
                format!(
                    "each file, such as {}, would become one object; if each holds several, give {}",
                    file.path.display(),
                    option(sink.role, "lengths")
                ),
            );
        }
        Ok(())
    }

    /// Reads arrays that the list `cut` divides into objects.
    fn read_cut_arrays(&self, files: &[VectorFile], cut: &str, sink: &mut TableSink<'_, '_>) -> Result<()> {
        let forms = format!("a plain array, since {} is given", option(sink.role, cut));
        let open = |path: &PathBuf| Source::open(path)?.into_array(path, &forms);
        let arrays = files.iter().map(|file| open(&file.path)).collect::<Result<Vec<_>>>()?;
        let lists = in_order(&[&self.lengths[..], &self.offsets, &self.masks].concat());
        for array in &arrays {
            sink.show_array(array);
        }
        sink.notes.show_choice(|| format!("{cut}: {}", listed(lists.iter().map(|path| path.to_string_lossy()))));
        if arrays.iter().all(|array| array.shape.len() == 3) {
            sink.tokens.expect_padding(arrays.iter().map(|array| array.shape[0] * array.shape[1]).sum());
        }
        if !self.masks.is_empty() {
            return arrays::read_masked(&arrays, &lists.iter().map(open).collect::<Result<Vec<_>>>()?, sink);
        }
        let lengths = if self.offsets.is_empty() {
            lengths::from_length_files(&arrays, &lists, sink.role)?
        } else {
            lengths::from_offset_files(&arrays, &lists, sink.role, sink.ids.listed_count())?
        };
        sink.ids.expect(lengths.len())?;
        arrays::read_with_lengths(&arrays, &lengths, sink)
    }
}
