//! Searches a window of objects through the 8-bit filter, if that pays.

use std::cell::OnceCell;

use mvr_data::Result;
use rayon::prelude::*;

use super::pass::Pass;
use super::payoff::Payoff;
use super::rescore::rescore;
use super::window::{ITEMS_PER_TASK, Object, advance_past, stored_vectors};
use crate::filter::{Int8Filter, Int8Scratch, Kernel};
use crate::maxsim::{Real, object_groups};

/// A pass, with the filter for its queries.
pub(super) struct FilteredPass<'a, T> {
    pass: &'a Pass<'a, T>,
    kernel: &'static Kernel,
    payoff: Payoff<'a, T>,
    /// Made for the first window on which it pays.
    filter: OnceCell<Int8Filter>,
}

impl<'a, T: Real> FilteredPass<'a, T> {
    pub(super) fn new(pass: &'a Pass<'a, T>, kernel: &'static Kernel) -> Self {
        Self { pass, kernel, payoff: Payoff::new(pass, kernel), filter: OnceCell::new() }
    }

    /// Offers a window's objects to each query's top k. Returns how many pairs the exact kernel was given.
    pub(super) fn search(&self, window: &[Object<'_>]) -> Result<usize> {
        let pass = self.pass;
        if !self.payoff.filter_pays(window)? {
            return pass.search_all(window).map(|()| window.len() * pass.queries.len());
        }
        let filter = self.filter.get_or_init(|| Int8Filter::new(self.kernel, pass.space, pass.queries));
        rescore(pass, window, &bound_in_groups(filter, pass, window)?)
    }
}

/// The bounds of a window, by object and then by query.
fn bound_in_groups<T>(filter: &Int8Filter, pass: &Pass<'_, T>, window: &[Object<'_>]) -> Result<Vec<f32>> {
    let query_count = pass.queries.len();
    let mut bounds = vec![0.0; window.len() * query_count];
    let mut rest = &mut bounds[..];
    let mut groups_with_bounds = Vec::new();
    for group in object_groups::<f32>(window.len(), pass.space.dimension, |at| window[at].stored.rows()) {
        let (of_group, later) = rest.split_at_mut(group.len() * query_count);
        rest = later;
        groups_with_bounds.push((&window[group], of_group));
    }
    let groups_with_bounds = groups_with_bounds.into_par_iter().with_max_len(ITEMS_PER_TASK);
    groups_with_bounds.try_for_each_init(Int8Scratch::default, |scratch, (group, bounds)| {
        filter.bound(&stored_vectors(group), scratch, bounds)?;
        advance_past(group)
    })?;
    Ok(bounds)
}
