//! Keys as their source gave them.

use crate::math::{Channel, quat};
use glam::{Quat, Vec4};
use std::sync::Arc;

/// How values pass from one key to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// Linearly; rotations by slerp along the short arc.
    #[default]
    Linear,
    /// Each key holds until the next.
    Step,
    /// Along a Hermite spline, as in glTF: a quaternion's components each on their own, then normalised.
    /// [`Keys::cubic`](super::Keys::cubic) gives the tangents.
    Cubic,
}

/// Checked keys: one for each time, or a single one for all time.
#[derive(Clone, Debug)]
pub(crate) struct Timeline<T> {
    /// Seconds from the clip's start. Timelines with equal times share them.
    pub(crate) times: Arc<[f64]>,
    pub(crate) values: Arc<[T]>,
    pub(crate) interpolation: Interpolation,
    /// For cubic keys, the change per second into and out of each. Empty for the others.
    pub(crate) tangents: Arc<[[T; 2]]>,
}

/// Where a time falls among keys.
enum KeySpan<T> {
    Key(T),
    Linear(T, T, f32),
    /// Two values and two tangents, with their weights.
    Cubic([T; 4], [f64; 4]),
}

impl<T: Copy> Timeline<T> {
    pub(crate) fn linear(times: Arc<[f64]>, values: Arc<[T]>) -> Self {
        Self { times, values, interpolation: Interpolation::Linear, tangents: Arc::default() }
    }

    pub(crate) fn constant(value: T) -> Self {
        Self::linear(Arc::default(), Arc::new([value]))
    }

    /// The first and last keys hold outside their span. Of keys at one time, the last counts from then on.
    fn locate(&self, time: f64) -> KeySpan<T> {
        let next = self.times.partition_point(|&key| key <= time);
        let Some(previous) = next.checked_sub(1) else { return KeySpan::Key(self.values[0]) };
        let (since, from) = (time - self.times[previous], self.values[previous]);
        if next == self.times.len() || since == 0.0 || self.interpolation == Interpolation::Step {
            return KeySpan::Key(from);
        }
        let (span, to) = (self.times[next] - self.times[previous], self.values[next]);
        let t = since / span;
        if self.interpolation == Interpolation::Linear {
            return KeySpan::Linear(from, to, t as f32);
        }
        let (arrived, left) = (t * t * (3.0 - 2.0 * t), 1.0 - t);
        KeySpan::Cubic(
            [from, to, self.tangents[previous][1], self.tangents[next][0]],
            [1.0 - arrived, arrived, since * left * left, -since * t * left],
        )
    }
}

impl Timeline<f32> {
    pub(crate) fn value_at(&self, time: f64) -> f32 {
        match self.locate(time) {
            KeySpan::Key(value) => value,
            KeySpan::Linear(from, to, t) => lerp(from, to, t),
            KeySpan::Cubic(terms, weights) => weighted_sum(terms, weights),
        }
    }
}

/// The keys of one channel of one joint. A vector's fourth component is zero.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub(crate) joint: usize,
    pub(crate) channel: Channel,
    pub(crate) keys: Timeline<[f32; 4]>,
}

impl Track {
    pub(crate) fn value_at(&self, time: f64) -> [f32; 4] {
        let is_rotation = self.channel == Channel::Rotation;
        match self.keys.locate(time) {
            KeySpan::Key(value) => value,
            KeySpan::Linear(from, to, t) if is_rotation => {
                quat::slerp(Quat::from_array(from), Quat::from_array(to), t).into()
            }
            KeySpan::Linear(from, to, t) => std::array::from_fn(|at| lerp(from[at], to[at], t)),
            KeySpan::Cubic(terms, weights) => {
                let sum = std::array::from_fn(|at| weighted_sum(terms.map(|term| term[at]), weights));
                if is_rotation { quat::unit(Quat::from_array(sum)).map_or(terms[0], Into::into) } else { sum }
            }
        }
    }

    pub(crate) fn is_constant(&self) -> bool {
        let Timeline { values, tangents, .. } = &self.keys;
        values.iter().all(|value| *value == values[0]) && tangents.iter().all(|pair| *pair == [[0.0; 4]; 2])
    }

    /// Whether it has a discontinuity that is larger than noise: Blender writes a constant
    /// channel as two steps that differ in their last bits.
    pub(crate) fn jumps(&self) -> bool {
        let Timeline { times, values, interpolation, .. } = &self.keys;
        let is_jump = |key: usize| {
            let [from, to] = [values[key - 1], values[key]].map(Vec4::from);
            let is_sudden = *interpolation == Interpolation::Step || times[key - 1] == times[key];
            is_sudden && !from.abs_diff_eq(to, 5e-5 * from.abs().max_element())
        };
        (1..times.len()).any(is_jump)
    }

    /// The track under a linear map of its values, with an offset added. Cubic keys stay exact.
    pub(crate) fn mapped(&self, linear: impl Fn([f64; 4]) -> [f64; 4], offset: [f64; 4]) -> Self {
        let map = |value: [f32; 4], offset: [f64; 4]| {
            let value = linear(value.map(f64::from));
            std::array::from_fn(|at| narrow(value[at] + offset[at]))
        };
        let values = self.keys.values.iter().map(|&value| map(value, offset)).collect();
        let tangents = self.keys.tangents.iter().map(|pair| pair.map(|rate| map(rate, [0.0; 4]))).collect();
        Self { keys: Timeline { values, tangents, ..self.keys.clone() }, ..*self }
    }
}

/// In double precision, where the difference of two finite keys cannot overflow.
fn lerp(from: f32, to: f32, t: f32) -> f32 {
    let [from, to, t] = [from, to, t].map(f64::from);
    (from + (to - from) * t) as f32
}

fn weighted_sum(terms: [f32; 4], weights: [f64; 4]) -> f32 {
    narrow(terms.into_iter().zip(weights).map(|(term, weight)| f64::from(term) * weight).sum())
}

/// Finite keys give finite poses, however far a spline overshoots.
fn narrow(value: f64) -> f32 {
    if value.is_nan() { 0.0 } else { (value as f32).clamp(f32::MIN, f32::MAX) }
}
