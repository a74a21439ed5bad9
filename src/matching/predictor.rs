//! Predicts a trajectory from a stick.

use super::{Feature, FeatureChannel};
use crate::math::ground::{GroundPose, direction, turned_to, wrapped};
use crate::math::real::Real;
use glam::Vec2;
use serde::{Deserialize, Serialize};

/// A point on the ground whose velocity and heading follow their goals on critically damped springs. Vectors hold X and
/// Z, and angles turn about +Y. The springs are in closed form, so any division into steps gives the same motion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Predictor {
    /// In metres.
    pub position: Vec2,
    /// In metres a second.
    pub velocity: Vec2,
    /// In metres a second squared.
    pub acceleration: Vec2,
    /// In radians.
    pub heading: f32,
    /// In radians a second.
    pub turn_rate: f32,
}

impl Predictor {
    /// The smoothing time of a `match` state in seconds, unless it gives another.
    pub const DAMPING: f32 = 0.3;

    /// As it will be after `seconds`, with a smoothing time of `damping` seconds.
    #[inline]
    #[must_use]
    pub fn after(&self, velocity: Vec2, heading: f32, damping: f32, seconds: f32) -> Self {
        let (frequency, lag) = (2.0 / damping, 0.5 * damping);
        let decay = (frequency * seconds).decay();
        let offset = self.velocity - velocity;
        let drift = self.acceleration + offset * frequency;
        let angle = wrapped(self.heading - heading);
        let angle_drift = (self.turn_rate + angle * frequency) * seconds;
        let caught_up = (offset + drift * lag) * (1.0 - decay) - drift * (seconds * decay);
        // A spring that has settled must not go on into subnormal numbers, which are slow.
        let is_settled = offset.length_squared() + drift.length_squared() < 1e-12;
        let [linear, angular] = [is_settled, angle.abs() + self.turn_rate.abs() < 1e-6]
            .map(|stops| if stops { 0.0 } else { decay });
        Self {
            position: self.position + velocity * seconds + caught_up * lag,
            velocity: velocity + (offset + drift * seconds) * linear,
            acceleration: (self.acceleration - drift * (frequency * seconds)) * linear,
            heading: heading + (angle + angle_drift) * angular,
            turn_rate: (self.turn_rate - angle_drift * frequency) * angular,
        }
    }

    #[inline]
    pub(crate) fn pose(&self) -> GroundPose {
        GroundPose { position: self.position, heading: self.heading }
    }

    /// The same motion in the space of a character that has taken a step.
    #[inline]
    pub(crate) fn seen_after(&self, step: GroundPose) -> Self {
        let back = direction(-step.heading);
        Self {
            position: turned_to(self.position - step.position, back),
            velocity: turned_to(self.velocity, back),
            acceleration: turned_to(self.acceleration, back),
            heading: wrapped(self.heading - step.heading),
            turn_rate: self.turn_rate,
        }
    }
}

/// Writes the features of a trajectory, and leaves those of the joints. The rig faces the heading `forward`.
pub(crate) fn write_trajectory(
    channels: &[FeatureChannel],
    forward: f32,
    at: impl Fn(f32) -> GroundPose,
    mut features: &mut [f32],
) {
    for FeatureChannel { feature, .. } in channels {
        let own = features.split_off_mut(..feature.size()).unwrap_or_default();
        for (&time, out) in feature.times().iter().zip(own.as_chunks_mut::<2>().0) {
            let pose = at(time);
            let is_facing = matches!(feature, Feature::Facing(_));
            *out = if is_facing { direction(forward + pose.heading) } else { pose.position }.into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_form_agrees_with_small_euler_steps() {
        let start =
            Predictor { velocity: Vec2::X, acceleration: Vec2::Y, turn_rate: -2.0, ..Default::default() };
        let (goal, mut stepped, step) = (Vec2::new(-1.0, 3.0), start, 1e-4);
        for _ in 0..7000 {
            stepped.acceleration += ((goal - stepped.velocity) * 25.0 - stepped.acceleration * 10.0) * step;
            stepped.velocity += stepped.acceleration * step;
            stepped.position += stepped.velocity * step;
            stepped.turn_rate += ((2.0 - stepped.heading) * 25.0 - stepped.turn_rate * 10.0) * step;
            stepped.heading += stepped.turn_rate * step;
        }
        let closed = start.after(goal, 2.0, 0.4, 0.7);
        assert!(closed.position.abs_diff_eq(stepped.position, 2e-3), "{closed:?} {stepped:?}");
        assert!(closed.velocity.abs_diff_eq(stepped.velocity, 2e-3));
        assert!(closed.acceleration.abs_diff_eq(stepped.acceleration, 5e-3));
        assert!(
            (closed.heading - stepped.heading).abs() + (closed.turn_rate - stepped.turn_rate).abs() < 5e-3
        );
    }
}
