//! Fits a state's rate, stride and direction to the movement that the host asks for.

use super::graph::matching::Matching;
use super::graph::space::ClipWeights;
use crate::math::RootTransform;
use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};
use std::f64::consts::{PI, TAU};

/// The steps of a stride's scale in 1, and of its angle in half a turn.
const SCALE_STEPS: f64 = 8192.0;
const ANGLE_STEPS: f64 = 32768.0;
/// Clips that are slower than this, in metres a second, match no speed.
const SLOWEST: f64 = 1e-3;
/// The fastest that the legs turn, in radians a second.
const TURN_RATE: f64 = 10.0;

/// The warp of a playing state's steps and of its root motion. It is in fixed point, so that it fits in the state's
/// padding and costs other graphs no memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Stride {
    extra_scale: i16,
    angle: i16,
}

impl Stride {
    #[inline]
    pub(super) fn new(scale: f64, angle: f64) -> Self {
        let rounded = |steps: f64| (steps + 0.5f64.copysign(steps)) as i16;
        Self { extra_scale: rounded((scale - 1.0) * SCALE_STEPS), angle: rounded(angle * (ANGLE_STEPS / PI)) }
    }

    pub(super) fn scale(self) -> f64 {
        1.0 + f64::from(self.extra_scale) / SCALE_STEPS
    }

    /// In radians about +Y.
    pub(super) fn angle(self) -> f64 {
        f64::from(self.angle) * (PI / ANGLE_STEPS)
    }

    /// The same scale, with an angle that has had `seconds` to turn from that of `before`.
    pub(super) fn turned_from(self, before: Self, seconds: f64) -> Self {
        let (from, most) = (f64::from(before.angle), libm::ceil(TURN_RATE * seconds * (ANGLE_STEPS / PI)));
        Self { angle: f64::from(self.angle).clamp(from - most, from + most) as i16, ..self }
    }

    #[inline]
    pub(super) fn applied_to(self, step: RootTransform) -> RootTransform {
        if self == Self::default() {
            return step;
        }
        let (DVec3 { x, y, z }, scale) = (step.translation, self.scale());
        let (sine, cosine) = if self.angle == 0 { (0.0, 1.0) } else { libm::sincos(self.angle()) };
        let translation = DVec3::new((x * cosine + z * sine) * scale, y, (z * cosine - x * sine) * scale);
        RootTransform { translation, ..step }
    }
}

/// The angle of a velocity along X and Z, about +Y from +Z.
pub(super) fn heading(velocity: DVec2) -> f64 {
    if velocity.x == 0.0 && velocity.y >= 0.0 { 0.0 } else { libm::atan2(velocity.x, velocity.y) }
}

impl Matching {
    /// The blend's velocity along X and Z, at the rate 1.
    pub(super) fn velocity(&self, weights: ClipWeights) -> DVec2 {
        weights.iter().map(|(point, weight)| self.velocities[point] * f64::from(weight)).sum()
    }

    /// The factor for a state's rate, and its stride.
    pub(super) fn fit(&self, weights: ClipWeights, rate: f64, parameters: &[f64]) -> (f64, Stride) {
        let velocity = self.velocity(weights);
        let (speed, mut stride, mut factor) = ((velocity * rate).length(), Stride::default(), 1.0);
        // A blend that hardly travels has no steady direction, so its warp fades out.
        let travel = (velocity.length() / self.full_warp_speed).min(1.0);
        let weight = travel * travel * (3.0 - 2.0 * travel);
        if let Some(wanted) =
            self.speed.filter(|_| speed > SLOWEST).map(|speed_by| parameters[speed_by].abs())
        {
            // The rate and the stride take equal shares, and each takes what the other's bounds leave.
            let (ratio, [slowest, fastest], [shortest, longest]) =
                (wanted / speed, self.rate_range, self.stride_range());
            let share = ratio.sqrt().clamp(slowest, fastest).max(1e-9);
            stride.extra_scale =
                libm::round(((ratio / share).clamp(shortest, longest) - 1.0) * weight * SCALE_STEPS) as i16;
            factor = (ratio / stride.scale().max(1e-9)).clamp(slowest, fastest);
        }
        if let Some(wanted) = self.direction.map(|direction_by| parameters[direction_by]) {
            let velocity = if rate < 0.0 { -velocity } else { velocity };
            let (angle, most) = (wanted - heading(velocity), self.max_angle);
            let angle = if angle.abs() > PI { libm::remainder(angle, TAU) } else { angle };
            // Beyond its bound the turn falls back to nothing, so that it does not flip as the direction passes behind.
            let size = angle.abs().min(most * (PI - angle.abs()) / (PI - most));
            stride.angle = libm::round(size.copysign(angle) * weight * (ANGLE_STEPS / PI)) as i16;
        }
        (factor, stride)
    }
}
