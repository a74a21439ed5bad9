//! Converts splines to linear keys.

use super::track::{Interpolation, Timeline, Track};
use crate::sort;
use std::sync::Arc;

/// The sample rate in Hz at which a spline is converted to linear keys.
const SPLINE_RATE: f64 = 120.0;

/// Sorts times and removes duplicates. Times that differ only by rounding count as one.
pub(super) fn merged_times(times: impl Iterator<Item = f64>) -> Arc<[f64]> {
    let mut times: Vec<f64> = times.collect();
    sort::by(&mut times, f64::total_cmp);
    times.dedup_by(|later, earlier| *later - *earlier < 1e-7);
    times.into()
}

impl<T: Copy> Timeline<T> {
    /// The same keys, or for a spline linear ones along it.
    pub(super) fn without_spline(&self, value_at: impl Fn(f64) -> T) -> Self {
        if self.interpolation != Interpolation::Cubic || self.times.is_empty() {
            return self.clone();
        }
        let divide = |&[from, to]: &[f64; 2]| {
            let pieces = ((to - from) * SPLINE_RATE).round().clamp(4.0, 256.0);
            (0..pieces as u32).map(move |piece| from + (to - from) * f64::from(piece) / pieces)
        };
        let times =
            merged_times(self.times.array_windows().flat_map(divide).chain(self.times.last().copied()));
        let values = times.iter().map(|&time| value_at(time)).collect();
        Self::linear(times, values)
    }
}

impl Track {
    pub(super) fn without_spline(&self) -> Self {
        Self { keys: self.keys.without_spline(|time| self.value_at(time)), ..*self }
    }
}
