//! Gives a package the indexes of the earlier one whose shards it has kept.

use std::collections::{BTreeSet, HashMap};

use super::index::write_table_index;
use super::side_tables::{write_description, write_side_file};
use super::{EarlierPackage, Writer};
use crate::error::Result;
use crate::format::TableRole;
use crate::format::index::{INDEX, KeyedTable};
use crate::format::names::{Digest, shard_path};
use crate::format::side_table::Description;
use crate::format::side_table::vector_index::{IndexFile, Segment, VECTOR_INDEX};
use crate::read::{Survey, VectorIndex, indexed_batches};

impl Writer {
    /// Call it after the last object. `has_lost_objects` says whether any object of `source` was dropped or replaced.
    pub(crate) fn keep_indexes(&mut self, source: &EarlierPackage, has_lost_objects: bool) -> Result<()> {
        TableRole::OBJECTS.into_iter().try_for_each(|role| self.flush_and_close(role))?;
        let is_of_source = |root: &std::path::Path| root == source.reader.root_path();
        let kept = self.kept_shards.iter().filter(|kept| is_of_source(&kept.root));
        let new_paths: HashMap<_, _> = kept.map(|kept| (kept.old_path.clone(), kept.new_path.clone())).collect();
        self.poison_on_failure(|writer| {
            if source.reader.contents().side_table(&INDEX)?.is_present() {
                writer.write_id_index(source, &new_paths)?;
            }
            match source.reader.vector_index()? {
                Some(index) => writer.keep_vector_index(source, index, &new_paths, has_lost_objects),
                None => Ok(()),
            }
        })
    }

    /// The keys are sorted across all shards, so they are written anew. Only new shards are hashed.
    fn write_id_index(&mut self, source: &EarlierPackage, new_paths: &HashMap<String, String>) -> Result<()> {
        self.payloads.flush(&mut self.sealer)?;
        self.payloads.packs.close_filling(&mut self.sealer)?;
        for table in KeyedTable::ALL {
            let folder =
                self.tables.iter().find(|folder| folder.name == table.folder()).unwrap_or(&self.payloads.packs);
            let shards = Vec::from_iter((0..folder.shards).map(|number| shard_path(table.folder(), number)));
            let Some(first) = shards.first() else { continue };
            INDEX.files_of(first).into_iter().try_for_each(|path| self.side_files.reserve(path).map(drop))?;
            shards.iter().for_each(|shard| self.side_files.describe(&INDEX, INDEX.version, shard));
            let earlier = indexed_batches(&source.reader, table)?.into_iter();
            let described =
                earlier.filter_map(|(old, batches)| Some((new_paths.get(&old)?.clone(), batches))).collect();
            let survey = Survey::of_shards(&self.sealer.files, &self.manifest, table, shards, &described)?;
            write_table_index(self.staging.path(), table, &survey)?;
        }
        Ok(())
    }

    /// The kept shards keep their sections. The others get none, and so are searched exactly: the recall that the index
    /// has measured says nothing of objects that it never saw.
    fn keep_vector_index(
        &mut self,
        source: &EarlierPackage,
        index: &VectorIndex,
        new_paths: &HashMap<String, String>,
        has_lost_objects: bool,
    ) -> Result<()> {
        let sections = source.reader.contents().side_table(&VECTOR_INDEX)?;
        let kept = Vec::from_iter(index.current.iter().filter(|shard| new_paths.contains_key(&shard.path)));
        let Some(earlier) = sections.description().filter(|_| !kept.is_empty()) else { return Ok(()) };
        let mut description =
            Description { earlier_digest: None, other_files_digest: None, shards: earlier.shards.clone(), ..*earlier };
        let [centroids, lists, recall] =
            [IndexFile::Centroids, IndexFile::Lists, IndexFile::Recall].map(IndexFile::path);
        let [new_centroids, new_lists] =
            [self.side_files.reserve(centroids.clone())?, self.side_files.reserve(lists.clone())?];
        self.side_files.reserve(recall.clone())?;
        self.take_file(source, &recall, &recall)?;
        if has_lost_objects {
            let mut is_kept = vec![false; index.object_count()];
            kept.iter().for_each(|shard| is_kept[shard.objects.clone()].fill(true));
            let mut is_used = vec![false; index.head.coarse.count()];
            let mut rest = &is_kept[..];
            let segments = index.segments.iter().map(|segment| {
                let own = rest.split_off(..segment.object_count()).unwrap_or_default();
                let segment = segment.keeping(|object| own.get(object) == Some(&true));
                is_used
                    .iter_mut()
                    .enumerate()
                    .for_each(|(centroid, is_used)| *is_used |= !segment.list(centroid).is_empty());
                segment.into_batch()
            });
            write_side_file(&new_lists, &Segment::schema(), segments)?;
            let head = index.head.keeping(&is_used).to_batch(source.reader.codec(TableRole::base())?)?;
            write_side_file(&new_centroids, &head.schema(), [Ok(head)])?;
            // If one of those shards comes back, its section must not be taken for current.
            let current = BTreeSet::from_iter(kept.iter().filter_map(|shard| sections.section_of(&shard.path)));
            let emptied = description.shards.iter_mut().filter(|(section, _)| !current.contains(section.as_str()));
            emptied.for_each(|(_, digest)| *digest = hex::encode(Digest::default()));
        } else {
            [centroids, lists].iter().try_for_each(|path| self.take_file(source, path, path))?;
        }
        write_description(self.staging.path(), &VECTOR_INDEX.description_file(), &description)
    }
}
