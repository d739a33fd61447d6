//! The ranks that a file gives one query's rows.

/// Ranks that count up by one, as most do, take no memory. NaN stands for a row without a rank.
#[derive(Default)]
pub(super) struct Ranks {
    first: f64,
    /// The number of rows from the first whose ranks count up.
    counted: usize,
    /// The ranks of the rows after those.
    others: Vec<f64>,
}

impl Ranks {
    /// Adds the next rank of the query that has this number.
    #[inline]
    pub(super) fn push(by_query: &mut Vec<Self>, query: usize, rank: f64) {
        if by_query.len() <= query {
            by_query.resize_with(query + 1, Self::default);
        }
        let ranks = &mut by_query[query];
        if ranks.counted == 0 {
            ranks.first = rank;
        }
        let expected = ranks.first + ranks.counted as f64;
        if ranks.others.is_empty() && (rank == expected || (rank.is_nan() && expected.is_nan())) {
            ranks.counted += 1;
        } else {
            ranks.others.push(rank);
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = f64> {
        (0..self.counted).map(|row| self.first + row as f64).chain(self.others.iter().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_ranks_come_back() {
        let nan = f64::NAN;
        for given in [&[1.0, 2.0, 3.0][..], &[0.0, 1.0, 1.0, 3.0], &[nan, nan, 1.0], &[0.5, 1.5, nan, 3.5]] {
            let mut by_query = Vec::new();
            given.iter().for_each(|&rank| Ranks::push(&mut by_query, 1, rank));
            assert_eq!(format!("{:?}", Vec::from_iter(by_query[1].iter())), format!("{given:?}"));
        }
    }
}
