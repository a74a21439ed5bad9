//! Follows the character's acceleration, so that a step between two frames sees a curved path.
//!
//! Straight lines between frames would kick the springs at each frame, and the more the lower the frame rate.

use crate::math::fields::{are_finite, lane_struct};
use crate::math::real::Real;
use crate::math::spatial::{Quaternion, Similarity, Vector};
use serde::{Deserialize, Serialize};

/// In metres or radians a second cubed. Between these jerks a path stops counting as smooth, and gets straight lines.
const JERK: [f32; 2] = [150.0, 400.0];
/// The jerk of the first acceleration is unknown, so that acceleration is taken to have built up over these seconds.
const FIRST_RISE: f32 = 0.15;
/// Frames that are longer say nothing about the acceleration.
const LONGEST_FRAME: f32 = 0.15;

lane_struct! {
    /// The derivatives of a position or of a rotation, in the world.
    struct Rates<L> {
        velocity: Vector<L>,
        acceleration: Vector<L>,
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Path {
    /// The last frame's world transform and length.
    pub(super) world: Similarity,
    seconds: f32,
    /// Linear, then angular.
    rates: [Rates; 2],
    has_acceleration: bool,
}

impl Path {
    pub(super) fn starting_at(world: Similarity) -> Self {
        Self { world, ..Self::default() }
    }

    /// Takes a frame, and returns the linear and the angular acceleration in the middle of it.
    #[inline]
    pub(super) fn follow(&mut self, world: &Similarity, seconds: f32) -> [Vector; 2] {
        let (last, mut result) = (std::mem::replace(&mut self.world, *world), [Vector::default(); 2]);
        if seconds == 0.0 {
            return result;
        }
        // The sine of half a small turn is half its angle.
        let turn = (world.rotation * last.rotation.conjugate()).shortest().xyz;
        let moves = [(world.translation - last.translation, world.scale.abs()), (turn + turn, 1.0)];
        let (is_known, per_second) = (self.seconds > 0.0, 1.0 / seconds);
        let per_interval = 2.0 / (seconds + self.seconds);
        for ((rates, result), (moved, unit)) in self.rates.iter_mut().zip(&mut result).zip(moves) {
            let velocity = moved * per_second;
            let acceleration = (velocity - rates.velocity) * per_interval;
            let change =
                if self.has_acceleration { acceleration - rates.acceleration } else { Vector::default() };
            let jerk = match self.has_acceleration {
                true => change.length() * per_interval,
                false => acceleration.length() / FIRST_RISE,
            };
            if is_known && jerk < JERK[1] * unit {
                *result = (acceleration + change * 0.5) * (1.0 - (jerk / unit).smooth_step(JERK[0], JERK[1]));
            }
            *rates = Rates { velocity, acceleration };
        }
        (self.seconds, self.has_acceleration) = (seconds, is_known);
        if seconds > LONGEST_FRAME || !self.rates.iter().all(are_finite) {
            (*self, result) = (Self::starting_at(*world), Default::default());
        }
        result
    }
}

/// Bends a transform that lies `before` seconds after the start of a straight line, and `after` seconds before its end.
#[inline]
pub(super) fn curved(
    straight: Similarity,
    [linear, angular]: [Vector; 2],
    before: f32,
    after: f32,
) -> Similarity {
    let lag = -0.5 * before * after;
    Similarity {
        translation: straight.translation + linear * lag,
        rotation: (Quaternion::new(angular * (0.5 * lag), 1.0) * straight.rotation).renormalized(),
        scale: straight.scale,
    }
}
