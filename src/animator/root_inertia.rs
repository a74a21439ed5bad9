//! Inertializes root motion: keeps the root's velocity continuous when the state changes.

use crate::math::RootTransform;
use glam::DVec3;
use serde::{Deserialize, Serialize};

/// The motion added to the clips' root motion until the old velocity has decayed. The extra translation only
/// slows down, because sliding back would be visible. The extra rotation is undone, so that the final heading
/// matches the clips'.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct RootInertia {
    /// Linear, then angular.
    velocity: [DVec3; 2],
    /// The extra rotation that has yet to be undone.
    turn: DVec3,
    seconds_left: f64,
}

impl RootInertia {
    /// Adds another velocity difference, and restarts the decay of the total over `seconds`.
    pub(super) fn extended(self, velocity_change: [DVec3; 2], seconds: f64) -> Self {
        Self {
            velocity: [0, 1].map(|part| self.velocity[part] + velocity_change[part]),
            seconds_left: seconds,
            ..self
        }
    }

    /// Returns the root motion that it adds in `seconds`, and the inertia that remains.
    pub(super) fn after(self, seconds: f64) -> (RootTransform, Option<Self>) {
        let Self { velocity: [speed, spin], turn, seconds_left: whole } = self;
        let done = (seconds / whole).min(1.0);
        let left = 1.0 - done;
        let shift = speed * (whole * (1.0 - left * left * left) / 3.0);
        let turned = (turn * (1.0 + 2.0 * done) + spin * (done * whole)) * (left * left);
        let spin = (spin * (1.0 - 3.0 * done) - turn * (6.0 * done / whole)) * left;
        let rest = Self { velocity: [speed * (left * left), spin], turn: turned, seconds_left: whole * left };
        (RootTransform::from_parts(shift, turned - turn), Some(rest).filter(Self::is_valid))
    }

    pub(super) fn is_valid(&self) -> bool {
        let [speed, spin] = self.velocity;
        [speed, spin, self.turn].iter().all(|part| part.as_vec3().is_finite()) && self.seconds_left > 0.0
    }
}
