//! Keeps the root's velocity through a switch, as the decaying gap does the pose's.

use crate::math::RootTransform;
use glam::DVec3;
use serde::{Deserialize, Serialize};

/// What is added to the clips' root motion until the old velocity has died away. Travel only slows, since a
/// character that slid back would show it. A turn is given back, so the heading ends as the clips have it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct RootInertia {
    /// Linear, then angular.
    velocity: [DVec3; 2],
    /// The turn that has yet to be given back.
    turn: DVec3,
    seconds_left: f64,
}

impl RootInertia {
    /// With a further gap in velocity, and so many seconds from now to close all of it.
    pub(super) fn extended(self, velocity_change: [DVec3; 2], seconds: f64) -> Self {
        Self {
            velocity: [0, 1].map(|part| self.velocity[part] + velocity_change[part]),
            seconds_left: seconds,
            ..self
        }
    }

    /// The step that it adds in so many seconds, and what is then left of it.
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
