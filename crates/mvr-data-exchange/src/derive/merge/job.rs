//! The steps of a merge.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use mvr_data::checksum::hash_files;
use mvr_data::error::InFile;
use mvr_data::format::rows::Judgment;
use mvr_data::storage::Staging;
use mvr_data::text::{listed, quoted};
use mvr_data::{
    Compression, DataReader, DatasetPackage, Doubt, EarlierPackage, Error, Note, Notice, PackageSource, Result,
    RuleCode, TableRole, WriterOptions, options, spelling,
};
use mvr_data_files::{Notes, ReadOptions, Reading};

use super::encode::{conversion_to, encode};
use super::joint::{
    describe_mixture, first_with_rows, has_rows, joint_manifest, joint_provenance, require_same_vectors,
};
use super::replaced::LastSources;
use crate::Report;
use crate::derive::convert::doubt_unchecked_files;
use crate::derive::copy::{copy_file, own_files};
use crate::derive::id_list::IdList;
use crate::derive::naming::Naming;
use crate::derive::provenance::{Verified, create_derived};
use crate::derive::sample::note_dropped_judgments;
use crate::derive::update::{Copier, compression_of, publish_update};
use crate::import::JudgmentSink;

options! {
    /// How packages are joined.
    #[derive(Debug, Clone)]
    pub struct MergeOptions {
        /// Where packages share an ID or a judgment, keep the later package's.
        pub replace: bool,
        /// Leave out the objects whose IDs this file lists, from every package. For a list of queries, write
        /// query=FILE.
        #[option(value_name = "FILE")]
        pub drop_ids: Vec<PathBuf>,
        /// What the new package is called, if not as the first.
        pub naming: Naming,
        /// How the list of IDs is read.
        pub read: ReadOptions,
        /// none, lz4 or zstd. By default that of the first package, whose shards can then be kept.
        #[option(value_name = "C", heading = "Storage")]
        pub compression: Option<Compression>,
        /// How else the new package is stored. Its payloads are packed if any source's are.
        pub writer: WriterOptions,
    }
}

/// Joins packages of one kind, in order. An ID that is in two of them is refused. Each is verified first.
///
/// A shard that does not change is kept byte for byte, as a clone or link where the file system has those.
pub fn merge(out: impl AsRef<Path>, packages: &[impl PackageSource], options: &MergeOptions) -> Result<Report> {
    let out = out.as_ref();
    let notes = Notes::new(options.writer.allow);
    let verify = |package: &_| Verified::new(PackageSource::to_reader(package)?.keeping_files_beside(out)?, out);
    let given = packages.iter().map(verify).collect::<Result<Vec<_>>>()?;
    let readers = Vec::from_iter(given.iter().map(|source| source.reader.clone()));
    let writer = storage_of(&readers, options)?;
    for source in &given {
        notes.extend(source.note.iter().cloned().chain(source.reader.token_warning()?));
    }
    let dropped = read_dropped(&readers, options, &notes)?;
    notes.settle()?;

    let scratch = Staging::new(out)?;
    let mut sources = readers.clone();
    for (number, reader) in readers.iter().enumerate() {
        if let Some(conversion) = conversion_to(&readers[0], reader, writer)? {
            sources[number] = encode(reader, &scratch.scratch(&number.to_string()), &conversion, &notes)?;
        }
    }
    for (source, reader) in sources.iter().zip(&readers) {
        require_same_vectors(&sources, source).in_file(reader.root_path())?;
    }
    if let Some(mixture) = describe_mixture(&sources) {
        let cure = "embed and transform them all alike";
        notes.add(
            Doubt::ModelsDiffer,
            format!("the vectors come from {mixture}, so their scores cannot be compared; {cure}"),
        );
    }
    notes.settle()?;

    let manifest = options.naming.apply(joint_manifest(&sources)?)?;
    let package = create_derived(out, &manifest, joint_provenance(&given, &sources)?, writer)?;
    let last_of = |role| if options.replace { LastSources::of(&readers, role) } else { Ok(LastSources::default()) };
    let last = [last_of(TableRole::base())?, last_of(TableRole::query())?];
    let is_kept = |source, role: TableRole, id: &str| {
        !dropped.has(role, id) && !last[role.index()].is_replaced(source, id.as_bytes())
    };
    for role in TableRole::OBJECTS {
        package.table(role).store_codebook(first_with_rows(&sources, role)?.codec(role)?)?;
        notes.extend(note_missing_tokens(&readers, role)?);
    }
    let copier = Copier {
        sources: &sources.iter().map(EarlierPackage::new).collect::<Result<Vec<_>>>()?,
        package: &package,
        writer,
        is_kept: &is_kept,
        with_tokens: true,
        is_only_storage: false,
        step: "merging",
    };
    let copied = copier.copy(|source, role, error| explain_duplicate(error, &readers[..=source], role, &dropped))?;
    for (role, copied) in TableRole::OBJECTS.into_iter().zip(copied) {
        if copied.rows == 0 && copied.has_lost_rows {
            notes.add(Doubt::TableEmpty, format!("no row of {role} would be left; drop fewer"));
        }
    }
    copy_own_files(&readers, &package)?;
    merge_judgments(&readers, &last_of(TableRole::ground_truth())?, &dropped, &package, &notes)?;
    publish_update(&package, &readers[0], out, &notes)
}

/// The user's choices, and else the way in which the sources are stored, so that their files can be kept.
fn storage_of(sources: &[DataReader], options: &MergeOptions) -> Result<WriterOptions> {
    let mut writer = options.writer.with_validate(true);
    let first = sources.first().ok_or_else(|| Error::invalid("no package is given"))?;
    writer.compression = match (options.compression, writer.compression) {
        (Some(chosen), _) => chosen,
        (None, Compression::None) => compression_of(first)?,
        (None, chosen) => chosen,
    };
    for source in sources {
        writer.pack_payloads |= source.has_packs()?;
    }
    Ok(writer)
}

fn read_dropped(sources: &[DataReader], options: &MergeOptions, notes: &Notes) -> Result<IdList> {
    let reading = Reading::new(&options.read);
    let dropped = IdList::read_dropped(sources, &options.drop_ids, &reading, notes)?;
    if !options.drop_ids.is_empty() {
        for source in sources {
            notes.extend(doubt_unchecked_files(&own_files(source)?).map(|doubt| doubt.in_file(source.root_path())));
        }
    }
    reading.refuse_if_unused().map(|()| dropped)
}

fn merge_judgments(
    sources: &[DataReader],
    last: &LastSources,
    dropped: &IdList,
    package: &DatasetPackage,
    notes: &Notes,
) -> Result<()> {
    let relevant_dropped = Cell::new(0);
    let is_left_out = |source, judgment: &Judgment<'_>| {
        if last.is_replaced(source, &judgment.key()) || dropped.has(TableRole::query(), judgment.query_id) {
            return true;
        }
        let is_dropped = dropped.has(TableRole::base(), judgment.object_id);
        relevant_dropped.update(|count| count + usize::from(is_dropped && judgment.relevance > 0));
        is_dropped
    };
    JudgmentSink::merge(package, sources, is_left_out, notes)?;
    notes.extend(note_dropped_judgments(relevant_dropped.get()));
    Ok(())
}

/// Keeps each source's own files, such as a licence. One whose name an earlier source has taken for other content
/// goes below `merged/N`, where N counts the sources from 1.
fn copy_own_files(sources: &[DataReader], package: &DatasetPackage) -> Result<()> {
    let mut copied = HashMap::new();
    for (reader, number) in sources.iter().zip(1..) {
        let paths = own_files(reader)?;
        for (path, digest) in paths.iter().zip(hash_files(reader.files(), &paths, |_| None)?) {
            let mut new_path = path.to_string();
            while copied.get(&new_path).is_some_and(|earlier| *earlier != digest) {
                new_path = format!("merged/{number}/{new_path}");
            }
            if copied.insert(new_path.clone(), digest).is_none() {
                copy_file(reader, path, package, &new_path)?;
            }
        }
    }
    Ok(())
}

fn note_missing_tokens(sources: &[DataReader], role: TableRole) -> Result<Option<Notice>> {
    let mut any_has_tokens = false;
    let mut without = Vec::new();
    for reader in sources {
        if reader.has_tokens(role)? {
            any_has_tokens = true;
        } else if has_rows(reader, role) {
            without.push(reader.root_path().to_string_lossy());
        }
    }
    let is_mixed = any_has_tokens && !without.is_empty();
    let message = format!("only some rows of {role} have tokens, since there are none in {}", listed(without));
    Ok(is_mixed.then(|| Notice::new(Note::TokensPartial, message)))
}

/// Blames the last of `sources`. For a duplicate ID, it also names the earlier source that has the ID.
fn explain_duplicate(error: Error, sources: &[DataReader], role: TableRole, dropped: &IdList) -> Error {
    let Some((last, earlier)) = sources.split_last() else { return error };
    let mut explained = None;
    if error.code() == Some(RuleCode::IdDuplicate) {
        // If this fails, the first error is good enough.
        let _ = last.visit_ids(role, |id| {
            let has_id = |source: &&DataReader| !dropped.has(role, id) && source.row_of(role, id).is_ok();
            explained =
                explained.take().or_else(|| Some((quoted(id), earlier.iter().find(has_id)?.root_path().display())));
            Ok(())
        });
    }
    let cure = format!("{} keeps the later one", spelling::switch("replace"));
    let refusal =
        |(id, root)| Error::refused(RuleCode::IdDuplicate, format!("the {role} ID {id} is already in {root}; {cure}"));
    explained.map_or(error, refusal).in_file(last.root_path())
}
