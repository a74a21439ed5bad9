//! Keeps a partially weighted rotation from jumping when its target passes behind the joint.

use super::fade;
use crate::math::rotation;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use std::f32::consts::TAU;

/// Beyond this angle, a small move of the target can swing the axis of the shortest rotation a long way.
const UNSTEADY: f32 = 2.1;
/// A target is followed up to this angle before the rotation switches to the other side.
const CHANGE_OF_SIDE: f32 = 3.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct TurnMemory {
    /// The last requested and the last applied rotation vector.
    last: Option<(Vec3, Vec3)>,
}

impl TurnMemory {
    /// Returns the rotation vector to apply, given the shortest one. A switch of sides takes at least
    /// `swing_time`.
    #[inline]
    pub(super) fn steady(&mut self, shortest: Vec3, seconds: f32, swing_time: f32) -> Vec3 {
        let (mut asked, mut given) = (shortest, shortest);
        if let Some((last_asked, last_given)) = self.last {
            asked = rotation::unwrap(shortest, last_asked, CHANGE_OF_SIDE);
            let is_unsteady = asked.length_squared().min(last_asked.length_squared()) > UNSTEADY * UNSTEADY;
            let (way, most) = (asked - last_given, TAU * fade::steps(seconds, swing_time));
            let lags = (is_unsteady || last_given != last_asked) && way.length() > most;
            given = if lags { last_given + way * (most / way.length()) } else { asked };
        }
        self.last = Some((asked, given));
        given
    }

    pub(super) fn is_valid(&self) -> bool {
        self.last.is_none_or(|(asked, given)| asked.is_finite() && given.is_finite())
    }
}
