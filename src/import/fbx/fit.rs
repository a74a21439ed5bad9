//! Cubic keys that follow any function of time.
//!
//! An FBX node's transform comes from Euler curves, pivots and layers, which keys of a quaternion cannot
//! hold as they are. So each stretch between two of the file's keys gets the cubic through four samples,
//! and is halved until that is true to samples in between. A spin thereby keeps all its turns.

use crate::asset::Keys;
use crate::error::Result;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

/// A stretch is halved at most this often, which is enough for a hundred turns between two keys.
const MOST_HALVINGS: usize = 10;
/// Where in a stretch the cubic is tested. No whole number of turns looks still at all three.
const PROBES: [f64; 3] = [0.127_322, 0.5, 0.872_677_9];

pub(super) trait Signal<const N: usize> {
    fn at(&self, time: f64) -> [f64; N];

    /// How far each component may be off, near this value.
    fn tolerance(&self, value: &[f64; N]) -> [f64; N];

    /// Of the values that mean the same, the one nearest to `previous`.
    fn continuing(&self, value: [f64; N], _previous: &[f64; N]) -> [f64; N] {
        value
    }

    /// Is told of each stretch before it is sampled, and may refuse.
    fn charge(&self) -> Result<()>;
}

struct Key<const N: usize> {
    value: [f64; N],
    tangents: [[f64; N]; 2],
}

pub(super) struct Spline<const N: usize> {
    times: Arc<[f64]>,
    keys: Vec<Key<N>>,
    tolerance: [f64; N],
    is_linear: bool,
}

impl<const N: usize> Spline<N> {
    /// `breaks` are the times at which the signal may bend or jump. They rise, and there is at least one.
    pub(super) fn fit(signal: &impl Signal<N>, breaks: &[f64]) -> Result<Self> {
        let first = Key { value: signal.at(breaks[0]), tangents: [[0.0; N]; 2] };
        let tolerance = signal.tolerance(&first.value);
        let mut fitter = Fitter { signal, times: vec![breaks[0]], keys: vec![first] };
        for &[start, end] in breaks.array_windows() {
            fitter.jump_to(start, signal.at(start.next_up()));
            fitter.follow(start, end, 0)?;
        }
        let end = breaks[breaks.len() - 1];
        fitter.jump_to(end, signal.at(end));
        Ok(Self { times: fitter.times.into(), keys: fitter.keys, tolerance, is_linear: false })
    }

    /// Linear keys from one end of `span` to the other, evenly spaced at about `rate` a second.
    pub(super) fn sample(signal: &impl Signal<N>, span: &RangeInclusive<f64>, rate: f64) -> Result<Self> {
        let (start, length) = (*span.start(), span.end() - span.start());
        let intervals = (length * rate).round().max(1.0);
        let (mut times, mut keys, mut value) = (Vec::new(), Vec::new(), signal.at(start));
        for frame in 0..=intervals as u64 {
            signal.charge()?;
            let time = (start + length * frame as f64 / intervals).min(*span.end());
            value = signal.continuing(signal.at(time), &value);
            times.push(time);
            keys.push(Key { value, tangents: [[0.0; N]; 2] });
        }
        Ok(Self { times: times.into(), keys, tolerance: signal.tolerance(&value), is_linear: true })
    }

    /// The keys of some of the components: a constant if they are one.
    pub(super) fn keys<T>(&self, part: Range<usize>, convert: impl Fn(&[f64]) -> T) -> Keys<T> {
        let first = &self.keys[0].value;
        let is_still = |(pair, times): (&[Key<N>], &[f64])| {
            let (span, rates) = (times[1] - times[0], [&pair[0].tangents[1], &pair[1].tangents[0]]);
            part.clone().all(|at| {
                let drift = (pair[1].value[at] - first[at]).abs()
                    + (rates[0][at].abs() + rates[1][at].abs()) * span / 4.0;
                drift <= self.tolerance[at]
            })
        };
        let convert = |all: &[f64; N]| convert(&all[part.clone()]);
        if self.keys.windows(2).zip(self.times.windows(2)).all(is_still) {
            return Keys::constant(convert(first));
        }
        let values: Vec<T> = self.keys.iter().map(|key| convert(&key.value)).collect();
        if self.is_linear {
            return Keys::new(self.times.clone(), values);
        }
        let tangents: Vec<[T; 2]> =
            self.keys.iter().map(|key| key.tangents.each_ref().map(convert)).collect();
        Keys::cubic(self.times.clone(), values, tangents)
    }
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
    fn jump_to(&mut self, time: f64, value: [f64; N]) {
        let value = self.signal.continuing(value, &self.last());
        if !self.is_close(&value, &self.last()) {
            self.times.push(time);
            self.keys.push(Key { value, tangents: [[0.0; N]; 2] });
        }
    }

    /// Adds keys from the last, which is at `start`, to the value that the signal nears at `end`.
    fn follow(&mut self, start: f64, end: f64, halvings: usize) -> Result<()> {
        self.signal.charge()?;
        let span = end - start;
        let mut samples = [self.last(); 4];
        for (at, time) in [(1, start + span / 3.0), (2, end - span / 3.0), (3, end.next_down())] {
            samples[at] = self.signal.continuing(self.signal.at(time), &samples[at - 1]);
        }
        let mix = |weights: [f64; 4]| -> [f64; N] {
            std::array::from_fn(|at| (0..4).map(|sample| weights[sample] * samples[sample][at]).sum())
        };
        let fits = |&t: &f64| {
            // Lagrange's polynomials through 0, 1/3, 2/3 and 1.
            let [a, b, c, d] = [0.0, 1.0, 2.0, 3.0].map(|knot| 3.0 * t - knot);
            let cubic = mix([-b * c * d / 6.0, a * c * d / 2.0, -a * b * d / 2.0, a * b * c / 6.0]);
            self.is_close(&self.signal.continuing(self.signal.at(start + span * t), &cubic), &cubic)
        };
        if halvings < MOST_HALVINGS && !PROBES.iter().all(fits) {
            let middle = start + span / 2.0;
            self.follow(start, middle, halvings + 1)?;
            return self.follow(middle, end, halvings + 1);
        }
        let slope = |weights: [f64; 4]| mix(weights).map(|change| change / span);
        let last = self.keys.len() - 1;
        self.keys[last].tangents[1] = slope([-5.5, 9.0, -4.5, 1.0]);
        self.times.push(end);
        self.keys.push(Key { value: samples[3], tangents: [slope([-1.0, 4.5, -9.0, 5.5]), [0.0; N]] });
        Ok(())
    }
}
