//! Reading only the batches that hold some objects.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::DataReader;
use crate::error::Result;
use crate::format::TableRole;
use crate::format::rows::object_ids;
use crate::progress;
use crate::shard::Shard;

impl DataReader {
    /// Calls `visit`, on all threads, with each batch of these shards that holds any of `ids`.
    ///
    /// A stored index says which those are. Without one, each batch's IDs are read, and no other column.
    pub fn visit_batches_with(
        &self,
        role: TableRole,
        shards: &[String],
        ids: &HashSet<&str>,
        visit: impl Fn(Arc<Shard>, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        if !self.has_index()? {
            return self.visit_batches_of(role, shards, |shard, index| {
                let is_wanted = object_ids(&shard.keys(index)?).iter().flatten().any(|id| ids.contains(id));
                if is_wanted { visit(shard, index) } else { Ok(()) }
            });
        }
        let finder = self.row_finder(role)?;
        let mut batches = Vec::new();
        self.look_up_each(role, ids, |_, row| batches.push(finder.batch_of_row(row)))?;
        batches.sort_unstable();
        batches.dedup();
        for (path, numbers) in finder.batches_by_shard(shards) {
            let start = batches.partition_point(|&number| number < numbers.start);
            let wanted = &batches[start..batches.partition_point(|&number| number < numbers.end)];
            // Servers ration requests, so a shard that is mostly wanted is fetched in one.
            if wanted.len() * 2 > numbers.len() {
                self.visit_batches_of(role, std::slice::from_ref(path), |shard, index| {
                    if wanted.contains(&(numbers.start + index)) { visit(shard, index) } else { Ok(()) }
                })?;
            } else {
                wanted.par_iter().try_for_each(|&number| {
                    let (shard, index) = finder.open_shard_of(number, None)?;
                    visit(shard, index)
                })?;
            }
        }
        Ok(())
    }

    /// Calls `visit` with each of `ids` that the table has, and perhaps with others. With an index, it reads no shard.
    pub fn visit_present_ids(&self, role: TableRole, ids: &HashSet<&str>, mut visit: impl FnMut(&str)) -> Result<()> {
        if self.has_index()? {
            return self.look_up_each(role, ids, |id, _| visit(id));
        }
        self.visit_ids(role, |id| {
            visit(id);
            Ok(())
        })
    }
}

impl DataReader {
    /// Calls `visit` with each of `ids` that the stored index has, and its row.
    fn look_up_each(&self, role: TableRole, ids: &HashSet<&str>, mut visit: impl FnMut(&str, usize)) -> Result<()> {
        // In this order, each page of the index is read once.
        let mut sorted = Vec::from_iter(ids);
        sorted.sort_unstable();
        for id in sorted {
            progress::check_cancelled()?;
            if let Some(row) = self.find_row(role, id)? {
                visit(id, row);
            }
        }
        Ok(())
    }

    fn visit_batches_of(
        &self,
        role: TableRole,
        shards: &[String],
        visit: impl Fn(Arc<Shard>, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let batches = self.open_shards(role, shards)?.flat_map(|shard| match shard.map(Arc::new) {
            Ok(shard) => (0..shard.batch_count()).map(|index| Ok((shard.clone(), index))).collect(),
            Err(error) => vec![Err(error)],
        });
        batches.par_bridge().try_for_each(|batch| {
            progress::check_cancelled()?;
            let (shard, index) = batch?;
            visit(shard, index)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::package::add_index;
    use crate::{DatasetPackage, Manifest, NewComponent, WriterOptions};

    const BASE: TableRole = TableRole::base();

    /// The IDs of each batch that is visited.
    fn visited_batches(reader: &DataReader, shards: &[String], ids: &HashSet<&str>) -> Vec<Vec<String>> {
        let visited = Mutex::new(Vec::new());
        let record = |shard: Arc<Shard>, index| {
            let keys = shard.keys(index)?;
            visited.lock().unwrap().push(object_ids(&keys).iter().flatten().map(String::from).collect());
            Ok(())
        };
        reader.visit_batches_with(BASE, shards, ids, record).unwrap();
        visited.into_inner().unwrap()
    }

    #[test]
    fn only_batches_with_a_wanted_id_are_visited_with_and_without_an_index() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("package");
        let options = WriterOptions::default().with_shard_bytes(1000);
        let package = DatasetPackage::create(&root, Manifest::raw("toy").unwrap(), options).unwrap();
        for number in 0..100 {
            package.base_table().append_object(&number.to_string(), &[NewComponent::text("text", "same")]).unwrap();
        }
        package.finish().unwrap();

        let wanted = HashSet::from(["0", "99", "absent"]);
        for has_index in [false, true] {
            if has_index {
                add_index(&root).unwrap();
            }
            let reader = DataReader::open(&root).unwrap();
            let shards = reader.checked_shards(BASE).unwrap();
            assert!(shards.len() > 2);
            let visited = visited_batches(&reader, &shards, &wanted);
            assert_eq!(visited.len(), 2);
            assert_eq!(visited.concat().iter().filter(|id| wanted.contains(id.as_str())).count(), 2);
            assert_eq!(visited_batches(&reader, &shards[1..], &wanted).len(), 1);
        }
    }
}
