//! Fits cubic keys to a function of time.
//!
//! An FBX node's transform comes from Euler curves, pivots and layers, which keys of a quaternion cannot
//! hold as they are. So each segment between two of the file's keys gets the cubic through four samples,
//! and is subdivided until the cubic matches samples in between. A spin thereby keeps all its turns.

use crate::asset::Keys;
use crate::error::Result;
use std::ops::Range;
use std::sync::Arc;

/// A segment is halved at most this often, which is enough for a hundred turns between two keys.
const MAX_SUBDIVISIONS: usize = 10;
/// Where in a segment the cubic is tested. No whole number of turns aliases to a constant at all three.
const PROBES: [f64; 3] = [0.127_322, 0.5, 0.872_677_9];

pub(super) trait Signal<const N: usize> {
    fn at(&self, time: f64) -> [f64; N];

    /// The allowed error of each component, near this value.
    fn tolerance(&self, value: &[f64; N]) -> [f64; N];

    /// Of equivalent values, such as a quaternion and its negation, the one nearest to `previous`.
    fn nearest_equivalent(&self, value: [f64; N], _previous: &[f64; N]) -> [f64; N] {
        value
    }

    /// Counts a segment against the limit on keys, before it is sampled.
    fn count_keys(&self) -> Result<()>;
}

struct Key<const N: usize> {
    value: [f64; N],
    tangents: [[f64; N]; 2],
}

pub(super) struct Spline<const N: usize> {
    times: Arc<[f64]>,
    values: Vec<[f64; N]>,
    /// Empty for linear keys.
    tangents: Vec<[[f64; N]; 2]>,
    tolerance: [f64; N],
}

impl<const N: usize> Spline<N> {
    /// `key_times` are where the signal may have a corner or a step. They increase, and there is at least one.
    pub(super) fn fit(signal: &impl Signal<N>, key_times: &[f64]) -> Result<Self> {
        let first = Key { value: signal.at(key_times[0]), tangents: [[0.0; N]; 2] };
        let tolerance = signal.tolerance(&first.value);
        let mut fitter = Fitter { signal, times: vec![key_times[0]], keys: vec![first] };
        for &[start, end] in key_times.array_windows() {
            fitter.add_step(start, signal.at(just_inside(start, end)));
            fitter.fit_segment(start, end, 0)?;
        }
        let end = key_times[key_times.len() - 1];
        fitter.add_step(end, signal.at(end));
        let (values, tangents) = fitter.keys.into_iter().map(|key| (key.value, key.tangents)).unzip();
        Ok(Self { times: fitter.times.into(), values, tangents, tolerance })
    }

    /// Linear keys at `times`, which has at least one, with the signal's values at `sample_times`.
    pub(super) fn sample(signal: &impl Signal<N>, times: Arc<[f64]>, sample_times: &[f64]) -> Result<Self> {
        let (mut values, mut value) = (Vec::with_capacity(times.len()), signal.at(sample_times[0]));
        for &time in sample_times {
            signal.count_keys()?;
            value = signal.nearest_equivalent(signal.at(time), &value);
            values.push(value);
        }
        Ok(Self { times, values, tangents: Vec::new(), tolerance: signal.tolerance(&value) })
    }

    /// The keys of some of the components: a single key if they never change.
    pub(super) fn keys<T>(&self, part: Range<usize>, convert: impl Fn(&[f64]) -> T) -> Keys<T> {
        let first = &self.values[0];
        let is_constant = |key: usize| {
            let span = self.times[key] - self.times[key - 1];
            let slopes = |at: usize| match self.tangents.get(key - 1..=key) {
                Some([from, to]) => from[1][at].abs() + to[0][at].abs(),
                _ => 0.0,
            };
            part.clone().all(|at| {
                (self.values[key][at] - first[at]).abs() + slopes(at) * span / 4.0 <= self.tolerance[at]
            })
        };
        let convert = |all: &[f64; N]| convert(&all[part.clone()]);
        if (1..self.times.len()).all(is_constant) {
            return Keys::constant(convert(first));
        }
        let values: Vec<T> = self.values.iter().map(convert).collect();
        if self.tangents.is_empty() {
            return Keys::new(self.times.clone(), values);
        }
        let tangents: Vec<[T; 2]> = self.tangents.iter().map(|pair| pair.each_ref().map(convert)).collect();
        Keys::cubic(self.times.clone(), values, tangents)
    }
}

/// A time beside a segment's end, towards its other. ufbx repeats curves in ticks of 2e-11 s, which would round
/// the very next float back onto the end.
fn just_inside(end: f64, other: f64) -> f64 {
    let moved = end + ((other - end) / 1024.0).clamp(-1e-10, 1e-10);
    if other > end { moved.max(end.next_up()) } else { moved.min(end.next_down()) }
}

struct Fitter<'a, S, const N: usize> {
    signal: &'a S,
    times: Vec<f64>,
    keys: Vec<Key<N>>,
}

impl<S: Signal<N>, const N: usize> Fitter<'_, S, N> {
    fn last(&self) -> [f64; N] {
        self.keys[self.keys.len() - 1].value
    }

    /// A value that is not finite counts as close, so that it reaches the clip's own checks at once.
    fn is_close(&self, value: &[f64; N], to: &[f64; N]) -> bool {
        let tolerance = self.signal.tolerance(value);
        !(0..N).any(|at| (value[at] - to[at]).abs() > tolerance[at])
    }

    /// A second key at one time makes a step.
    fn add_step(&mut self, time: f64, value: [f64; N]) {
        let value = self.signal.nearest_equivalent(value, &self.last());
        if !self.is_close(&value, &self.last()) {
            self.times.push(time);
            self.keys.push(Key { value, tangents: [[0.0; N]; 2] });
        }
    }

    /// Adds keys from the last, which is at `start`, to the signal's limit from the left at `end`.
    fn fit_segment(&mut self, start: f64, end: f64, depth: usize) -> Result<()> {
        self.signal.count_keys()?;
        let span = end - start;
        let mut samples = [self.last(); 4];
        for (at, time) in [(1, start + span / 3.0), (2, end - span / 3.0), (3, just_inside(end, start))] {
            samples[at] = self.signal.nearest_equivalent(self.signal.at(time), &samples[at - 1]);
        }
        let mix = |weights: [f64; 4]| -> [f64; N] {
            std::array::from_fn(|at| (0..4).map(|sample| weights[sample] * samples[sample][at]).sum())
        };
        let fits = |&t: &f64| {
            // Lagrange's polynomials through 0, 1/3, 2/3 and 1.
            let [a, b, c, d] = [0.0, 1.0, 2.0, 3.0].map(|knot| 3.0 * t - knot);
            let cubic = mix([-b * c * d / 6.0, a * c * d / 2.0, -a * b * d / 2.0, a * b * c / 6.0]);
            self.is_close(&self.signal.nearest_equivalent(self.signal.at(start + span * t), &cubic), &cubic)
        };
        if depth < MAX_SUBDIVISIONS && !PROBES.iter().all(fits) {
            let middle = start + span / 2.0;
            self.fit_segment(start, middle, depth + 1)?;
            return self.fit_segment(middle, end, depth + 1);
        }
        let slope = |weights: [f64; 4]| mix(weights).map(|change| change / span);
        let last = self.keys.len() - 1;
        self.keys[last].tangents[1] = slope([-5.5, 9.0, -4.5, 1.0]);
        self.times.push(end);
        self.keys.push(Key { value: samples[3], tangents: [slope([-1.0, 4.5, -9.0, 5.5]), [0.0; N]] });
        Ok(())
    }
}
