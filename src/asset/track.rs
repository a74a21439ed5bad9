//! Keys as their source gave them.

use crate::math::{Channel, quat};
use glam::Quat;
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
}

/// Checked keys: one for each time, or a single one for all time.
#[derive(Clone, Debug)]
pub(crate) struct Timeline<T> {
    /// Seconds from the clip's start. Timelines with equal times share them.
    pub(crate) times: Arc<[f64]>,
    pub(crate) values: Arc<[T]>,
    pub(crate) interpolation: Interpolation,
}

impl<T: Copy> Timeline<T> {
    pub(crate) fn constant(value: T) -> Self {
        Self { times: Arc::default(), values: Arc::new([value]), interpolation: Interpolation::Linear }
    }

    /// The first and last keys hold outside their span. Of keys at one time, the last counts from then on.
    fn sample(&self, time: f64, mix: impl FnOnce(T, T, f32) -> T) -> T {
        let next = self.times.partition_point(|&key| key <= time);
        let Some(previous) = next.checked_sub(1) else { return self.values[0] };
        let since = time - self.times[previous];
        if next == self.times.len() || since == 0.0 || self.interpolation == Interpolation::Step {
            return self.values[previous];
        }
        let fraction = since / (self.times[next] - self.times[previous]);
        mix(self.values[previous], self.values[next], fraction as f32)
    }
}

impl Timeline<f32> {
    pub(crate) fn value_at(&self, time: f64) -> f32 {
        self.sample(time, lerp)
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
        self.keys.sample(time, |from, to, t| match self.channel {
            Channel::Rotation => quat::slerp(Quat::from_array(from), Quat::from_array(to), t).into(),
            _ => std::array::from_fn(|component| lerp(from[component], to[component], t)),
        })
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.keys.values.iter().all(|value| *value == self.keys.values[0])
    }
}

/// In double precision, where the difference of two finite keys cannot overflow.
fn lerp(from: f32, to: f32, t: f32) -> f32 {
    let [from, to, t] = [from, to, t].map(f64::from);
    (from + (to - from) * t) as f32
}
