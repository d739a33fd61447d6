//! Whether a difference between two runs is more than chance.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::comparison::Interval;

const CONFIDENCE: f64 = 0.95;

/// The mean of some values, its standard error, and Student's distribution for them. `None` for a single value, which
/// has no degree of freedom.
fn estimate(values: &[f64]) -> Option<(f64, f64, StudentsT)> {
    let count = values.len() as f64;
    let distribution = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    Some((mean, (variance / count).sqrt(), distribution))
}

/// The confidence interval of the queries' mean.
pub(super) fn interval(values: &[f64]) -> Option<Interval> {
    let (mean, error, distribution) = estimate(values)?;
    let margin = error * distribution.inverse_cdf(0.5 + CONFIDENCE / 2.0);
    Some(Interval { low: mean - margin, high: mean + margin })
}

/// The two-sided p-value for the mean of the queries' differences being zero.
pub(super) fn paired_t_test(differences: &[f64]) -> f64 {
    match estimate(differences) {
        None | Some((0.0, ..)) => 1.0,
        Some((_, 0.0, _)) => 0.0,
        Some((mean, error, distribution)) => 2.0 * distribution.sf(mean.abs() / error),
    }
}

/// Holm's step-down correction of p-values, in their own order.
pub(super) fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut ascending: Vec<_> = (0..p_values.len()).collect();
    ascending.sort_by(|&left, &right| p_values[left].total_cmp(&p_values[right]));
    let mut corrected = vec![0.0; p_values.len()];
    let mut so_far: f64 = 0.0;
    for (rank, test) in ascending.into_iter().enumerate() {
        so_far = so_far.max((p_values.len() - rank) as f64 * p_values[test]);
        corrected[test] = so_far.min(1.0);
    }
    corrected
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_one_degree_of_freedom_it_is_cauchys_distribution() {
        // The mean is 2 and its standard error 1.
        let expected = 1.0 - 2.0 * 2f64.atan() / std::f64::consts::PI;
        assert!((paired_t_test(&[1.0, 3.0]) - expected).abs() < 1e-12);
        assert!((paired_t_test(&[-1.0, -3.0]) - expected).abs() < 1e-12);
    }

    #[test]
    fn an_interval_of_two_values_has_cauchys_quantile() {
        let margin = (0.475 * std::f64::consts::PI).tan();
        let Interval { low, high } = interval(&[1.0, 3.0]).unwrap();
        assert!((low - (2.0 - margin)).abs() < 1e-9 && (high - (2.0 + margin)).abs() < 1e-9);
        assert_eq!(interval(&[0.5]), None);
    }

    #[test]
    fn without_any_spread_the_answer_is_still_a_number() {
        assert_eq!(paired_t_test(&[0.0, 0.0]), 1.0);
        assert_eq!(paired_t_test(&[0.5, 0.5]), 0.0);
        assert_eq!(paired_t_test(&[0.5]), 1.0);
    }

    #[test]
    fn holm_never_falls_below_a_smaller_value_or_passes_one() {
        assert_eq!(holm(&[0.25, 0.125, 0.1875, 0.75]), [0.5625, 0.5, 0.5625, 0.75]);
        assert_eq!(holm(&[0.75, 0.75]), [1.0, 1.0]);
    }
}
