//! Searches some shards through the index, each query on one thread.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

use mvr_data::read::{IndexedShard, VectorIndex};
use mvr_data::threads::{for_each_here, on_threads};
use mvr_data::{Matrix, Result, progress};

use super::rounds::Rounds;
use crate::maxsim::Real;
use crate::search::pass::{Pass, Scratch};
use crate::search::scan::Scanner;
use crate::search::top_k::TopK;

impl Scanner<'_> {
    /// Offers each query's top k the objects of `shards` until it has made this effort. A shard that the index does not
    /// describe is searched exactly.
    pub(crate) fn scan_approximately<T: Real>(
        &self,
        shards: &[String],
        ids: &[&str],
        queries: &[Matrix<'_>],
        top_ks: &[TopK],
        effort: f64,
    ) -> Result<()> {
        let Some(index) = self.package.vector_index()? else { return self.scan::<T>(shards, ids, queries, top_ks) };
        let mut unindexed = HashSet::<_>::from_iter(shards);
        let indexed = Vec::from_iter(index.current.iter().filter(|shard| unindexed.remove(&shard.path)));
        if !unindexed.is_empty() {
            let in_order = Vec::from_iter(shards.iter().filter(|shard| unindexed.contains(shard)).cloned());
            self.scan::<T>(&in_order, ids, queries, top_ks)?;
        }
        let allowed = self.allowed_objects(index, &indexed)?;

        progress::begin("searching", "queries", Some(queries.len() as u64));
        let search_one = |scratch: &mut Scratch<T>, query: usize| {
            let (own, top_k) = (query..query + 1, &top_ks[query]);
            let pass = Pass::<T>::new(&self.space, &[], &ids[own.clone()], &queries[own], &[]);
            let mut rounds = Rounds::new(self, index, allowed.as_deref(), &pass)?;
            while rounds.effort(top_k.offers_to_fill()) < effort {
                rounds
                    .score_next(top_k.offers_to_fill(), scratch, |score, id| top_k.offer([(score, id)].into_iter()))?;
            }
            self.scored_pairs.fetch_add(rounds.evidence.count(), Relaxed);
            progress::advance(1)
        };
        let search_all = || for_each_here((0..queries.len()).collect(), search_one);
        if queries.len() == 1 { search_all() } else { on_threads(self.threads, search_all) }
    }

    /// For each of the index's objects, whether it is in these shards and can be found. `None` if all are.
    fn allowed_objects(&self, index: &VectorIndex, shards: &[&IndexedShard]) -> Result<Option<Vec<bool>>> {
        if self.only.is_none() && shards.iter().map(|shard| shard.objects.len()).sum::<usize>() == index.object_count()
        {
            return Ok(None);
        }
        let listed = self.only.as_ref().map(|only| only.rows_in(&self.package)).transpose()?;
        let mut allowed = vec![false; index.object_count()];
        for shard in shards {
            let allowed = &mut allowed[shard.objects.clone()];
            let Some(rows) = listed else {
                allowed.fill(true);
                continue;
            };
            let [start, end] = [0, allowed.len()].map(|at| rows.partition_point(|&row| row < shard.first_row + at));
            rows[start..end].iter().for_each(|row| allowed[row - shard.first_row] = true);
        }
        Ok(Some(allowed))
    }
}
