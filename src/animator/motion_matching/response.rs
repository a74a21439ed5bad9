//! Makes the root respond to a sharp change of the stick at least as soon as its target does.
//!
//! A plan only says where to be a little later. It would wait for a start that comes late in the clip, or that begins
//! with a shift of weight the other way.

use super::trajectory::Goal;
use crate::math::ground::{GroundPose, turned};
use crate::math::real::Real;
use glam::Vec2;
use serde::{Deserialize, Serialize};

/// The seconds for which it acts, and the last of those in which it fades out.
const SECONDS: f32 = 0.33;
const FADE_SECONDS: f32 = 0.15;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Response {
    seconds_left: f32,
    /// The change of velocity that is asked for.
    change: Vec2,
    /// How much faster than its target the root was going in that direction.
    lead: f32,
}

impl Response {
    /// `velocities` are the target's and the root's.
    pub(super) fn new(goal: &Goal, [target, root]: [Vec2; 2]) -> Self {
        let change = goal.velocity - target;
        Self { seconds_left: SECONDS, change, lead: (root - target).dot(change.normalize_or_zero()) }
    }

    /// What to add to a tick's step. `target` is the target's velocity, and `steer` the most as a share of the change.
    #[inline]
    pub(super) fn advance(&mut self, seconds: f32, step: GroundPose, target: Vec2, steer: f32) -> Vec2 {
        if self.seconds_left <= 0.0 {
            return Vec2::ZERO;
        }
        let (along, size) = (self.change.normalize_or_zero(), self.change.length());
        let missing = (target.dot(along) + self.lead) * seconds - step.position.dot(along);
        let most = steer * size * seconds.min(SECONDS);
        let added = along * (missing.clamped(0.0, most) * self.seconds_left.smooth_step(0.0, FADE_SECONDS));
        (self.seconds_left, self.change) = (self.seconds_left - seconds, turned(self.change, -step.heading));
        added
    }

    #[inline]
    pub(super) fn is_finite(&self) -> bool {
        (self.change * (self.seconds_left + self.lead)).is_finite()
    }
}
