//! Gives one query's most promising objects their exact scores, a round at a time.

use mvr_data::read::VectorIndex;
use mvr_data::{Error, ErrorKind, Result, TableRole};

use super::effort::{Evidence, FEWEST_EXTRA};
use super::estimate::estimate;
use super::queue::Queue;
use crate::filter::Kernel;
use crate::maxsim::Real;
use crate::search::pass::{Pass, Scratch};
use crate::search::scan::Scanner;
use crate::search::window::Object;

/// The least size of a round. Later ones add a quarter to the objects so far.
const SMALLEST_ROUND: usize = 8;

pub(super) struct Rounds<'a, 'p, T> {
    scanner: &'a Scanner<'a>,
    index: &'a VectorIndex,
    /// A pass of the one query.
    pass: &'a Pass<'p, T>,
    pub(super) queue: Queue,
    /// The value of 1 in an estimate.
    unit: f64,
    pub(super) evidence: Evidence,
}

impl<'a, 'p, T: Real> Rounds<'a, 'p, T> {
    /// Estimates the objects' scores. Only those that are `allowed` will be scored, and the package must have them all.
    pub(super) fn new(
        scanner: &'a Scanner<'a>,
        index: &'a VectorIndex,
        allowed: Option<&[bool]>,
        pass: &'a Pass<'p, T>,
    ) -> Result<Self> {
        let estimates = estimate(index, Kernel::chosen()?, scanner.space.metric, pass.queries[0])?;
        let queue = Queue::new(estimates.values, allowed);
        Ok(Self { scanner, index, pass, queue, unit: estimates.unit, evidence: Evidence::default() })
    }

    /// Scores the next round, which is large enough to judge a top `k`, and calls `visit` with each score and ID.
    pub(super) fn score_next(
        &mut self,
        k: usize,
        scratch: &mut Scratch<T>,
        mut visit: impl FnMut(f64, &str),
    ) -> Result<()> {
        // Rounds end at the same objects for any k, so that one calibration serves them all.
        let mut end = self.evidence.count();
        while end == self.evidence.count() || end < k + FEWEST_EXTRA {
            end += SMALLEST_ROUND.max(end / 4);
        }
        let round = Vec::from_iter((self.evidence.count()..end).map_while(|_| self.queue.pop()));
        let rows: Option<Vec<_>> = round.iter().map(|&(object, _)| self.index.row_of(object)).collect();
        let rows = rows.ok_or_else(|| Error::new(ErrorKind::Internal, "an object of a stale shard was chosen"))?;

        let mut scores = vec![0.0; round.len()];
        self.scanner.package.visit_objects_at(TableRole::base(), &rows, |objects| {
            for (at, found) in objects.iter().enumerate() {
                let upcoming = objects.get(at + 1).map_or(&[][..], |next| next.stored.bytes());
                let object = Object { id: found.id, stored: found.stored, shard: found.shard, progress_bytes: 0 };
                self.pass.score_each(&object, upcoming, [((), 0)].into_iter(), scratch, |(), score| {
                    scores[found.place] = score;
                    visit(score, found.id);
                    Ok(())
                })?;
            }
            Ok(())
        })?;
        self.evidence.extend(round.into_iter().map(|(_, estimate)| f64::from(estimate) * self.unit).zip(scores));
        Ok(())
    }

    /// The effort that has been made for a top `k`. It is infinite once every object has been scored.
    pub(super) fn effort(&mut self, k: usize) -> f64 {
        self.queue.peek().map_or(f64::INFINITY, |next| self.evidence.effort(k, f64::from(next) * self.unit))
    }
}
