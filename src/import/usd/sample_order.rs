//! openusd keeps time samples in the order in which they were written.

/// Sorts by time. Of samples at one time the last written counts, as in Pixar's reader.
pub(super) fn sort<T>(samples: &mut Vec<(f64, T)>) {
    samples.reverse();
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    samples.dedup_by_key(|sample| sample.0);
}
