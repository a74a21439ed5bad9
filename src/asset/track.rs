//! Keys as their source gave them.

use crate::math::keys::{Between, LONGEST_EXACT_CHORD};
use crate::math::{Channel, quat};
use glam::{Quat, Vec4};
use std::ops::{Add, Mul, Sub};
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

/// Where a time falls among key times.
#[derive(Clone, Copy)]
struct KeyPosition {
    /// The last key that is not after it, or else the first.
    key: usize,
    /// Seconds since that key. Zero before the first key and after the last, which hold.
    since: f64,
    /// The fraction of the way to the next key.
    t: f64,
}

impl KeyPosition {
    const FIRST: Self = Self { key: 0, since: 0.0, t: 0.0 };

    /// Of keys at one time, the last counts from then on.
    #[inline]
    fn new(times: &[f64], time: f64) -> Self {
        let next = times.partition_point(|&key| key <= time);
        let Some(key) = next.checked_sub(1) else { return Self::FIRST };
        let Some(&end) = times.get(next) else { return Self { key, ..Self::FIRST } };
        let since = time - times[key];
        Self { key, since, t: since / (end - times[key]) }
    }
}

/// The last search among key times. Tracks that share their times share its result.
struct Search<'a> {
    times: &'a [f64],
    position: KeyPosition,
}

impl<'a> Search<'a> {
    const NONE: Self = Self { times: &[], position: KeyPosition::FIRST };

    /// Returns whether it had to search.
    #[inline(always)]
    fn update(&mut self, times: &'a [f64], time: f64) -> bool {
        let is_new = !std::ptr::eq(self.times, times);
        if is_new {
            *self = Self { times, position: KeyPosition::new(times, time) };
        }
        is_new
    }
}

impl<T: Copy> Timeline<T> {
    pub(crate) fn linear(times: Arc<[f64]>, values: Arc<[T]>) -> Self {
        Self { times, values, interpolation: Interpolation::Linear, tangents: Arc::default() }
    }

    pub(crate) fn constant(value: T) -> Self {
        Self::linear(Arc::default(), Arc::new([value]))
    }

    /// Whether the value is that of the position's key.
    #[inline(always)]
    fn holds_at(&self, position: KeyPosition) -> bool {
        position.since == 0.0 || self.interpolation == Interpolation::Step
    }

    /// The Hermite spline, in double precision.
    #[inline(always)]
    fn spline<V>(&self, KeyPosition { key, since, t }: KeyPosition, widen: impl Fn(T) -> V) -> V
    where
        V: Add<Output = V> + Mul<f64, Output = V>,
    {
        let (arrived, left) = (t * t * (3.0 - 2.0 * t), 1.0 - t);
        widen(self.values[key]) * (1.0 - arrived)
            + widen(self.values[key + 1]) * arrived
            + widen(self.tangents[key][1]) * (since * left * left)
            + widen(self.tangents[key + 1][0]) * (-since * t * left)
    }
}

impl Timeline<f32> {
    pub(crate) fn value_at(&self, time: f64) -> f32 {
        let position @ KeyPosition { key, t, .. } = KeyPosition::new(&self.times, time);
        match self.interpolation {
            _ if self.holds_at(position) => self.values[key],
            Interpolation::Cubic => narrow(self.spline(position, f64::from)),
            _ => lerp(f64::from(self.values[key]), self.values[key + 1].into(), t) as f32,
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

/// Samples tracks at one time.
pub(crate) struct TrackSampler<'a> {
    time: f64,
    /// For linear rotations, which also share the weights of slerp.
    rotations: Search<'a>,
    between: Between<f32>,
    others: Search<'a>,
}

impl<'a> TrackSampler<'a> {
    #[inline]
    pub(crate) fn new(time: f64) -> Self {
        Self { time, rotations: Search::NONE, between: Between::new(0.0), others: Search::NONE }
    }

    #[inline(always)]
    pub(crate) fn sample(&mut self, track: &'a Track) -> Vec4 {
        let keys = &track.keys;
        let value = |key: usize| Vec4::from(keys.values[key]);
        if track.channel == Channel::Rotation && keys.interpolation == Interpolation::Linear {
            if self.rotations.update(&keys.times, self.time) {
                self.between = Between::new(self.rotations.position.t as f32);
            }
            let KeyPosition { key, since, t } = self.rotations.position;
            let rotation = |key| Quat::from_vec4(value(key));
            return if since == 0.0 {
                value(key)
            } else {
                self.slerp(rotation(key), rotation(key + 1), t as f32).into()
            };
        }
        self.others.update(&keys.times, self.time);
        let position @ KeyPosition { key, t, .. } = self.others.position;
        match keys.interpolation {
            _ if keys.holds_at(position) => value(key),
            Interpolation::Cubic => track.spline(position),
            _ => lerp(value(key).as_dvec4(), value(key + 1).as_dvec4(), t).as_vec4(),
        }
    }

    /// Keys are seldom far apart, and then a series takes the place of the sines.
    #[inline(always)]
    fn slerp(&self, from: Quat, to: Quat, t: f32) -> Quat {
        let to = quat::nearest_to(to, from);
        let chord = quat::dot(to - from, to - from);
        if chord > LONGEST_EXACT_CHORD {
            return quat::slerp(from, to, t);
        }
        let [from_weight, to_weight] = self.between.slerp_weights(chord);
        from * from_weight + to * to_weight
    }
}

impl Track {
    pub(crate) fn value_at(&self, time: f64) -> [f32; 4] {
        TrackSampler::new(time).sample(self).into()
    }

    #[inline(never)]
    fn spline(&self, position: KeyPosition) -> Vec4 {
        let sum = self.keys.spline(position, |value| Vec4::from(value).as_dvec4());
        let sum = Some(sum.as_vec4())
            .filter(|sum| sum.is_finite())
            .unwrap_or_else(|| sum.to_array().map(narrow).into());
        match self.channel {
            Channel::Rotation => {
                quat::unit(Quat::from_vec4(sum)).map_or(self.keys.values[position.key].into(), Into::into)
            }
            _ => sum,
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
#[inline(always)]
fn lerp<V: Copy + Add<Output = V> + Sub<Output = V> + Mul<f64, Output = V>>(from: V, to: V, t: f64) -> V {
    from + (to - from) * f64::from(t as f32)
}

/// Finite keys give finite poses, however far a spline overshoots.
fn narrow(value: f64) -> f32 {
    if value.is_nan() { 0.0 } else { (value as f32).clamp(f32::MIN, f32::MAX) }
}
