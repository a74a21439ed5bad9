//! Inertialization of a pose that the host drives by hand.

use super::Pose;
use super::offsets::{Offsets, decay, decay_rate};
use crate::asset::{Rig, Skeleton};
use crate::error::{Result, require_non_negative};
use crate::math::JointGroup;
use std::sync::Arc;

/// Hides a switch from one animation to another without playing both: the gap between them, and its
/// velocity, decay to nothing. It allocates nothing once made.
#[derive(Debug)]
pub struct Inertializer {
    skeleton: Arc<Skeleton>,
    offsets: Offsets,
    /// The last pose that it gave, and the one before.
    shown: [Box<[JointGroup]>; 2],
    /// The seconds between those two: zero if there is only one, and `None` if there is none.
    last_step: Option<f64>,
    /// The new animation's first pose, kept until its second shows how fast it moves.
    first_target: Box<[JointGroup]>,
    lacks_target_velocity: bool,
    requested: Option<f64>,
    elapsed: f64,
    duration: f64,
}

impl Inertializer {
    /// For one character, on any rig with the joints of `rig`.
    pub fn new(rig: &Rig) -> Self {
        let (skeleton, rest) = (rig.skeleton().clone(), || rig.skeleton().rest_groups.clone());
        Self {
            offsets: Offsets::new(&skeleton),
            skeleton,
            shown: [rest(), rest()],
            last_step: None,
            first_target: rest(),
            lacks_target_velocity: false,
            requested: None,
            elapsed: 0.0,
            duration: 0.0,
        }
    }

    /// Says that the next pose belongs to another animation, which is to be reached in so many seconds. A
    /// decay that is under way is replaced by one from where it has come to.
    pub fn start(&mut self, seconds: f64) -> Result<()> {
        require_non_negative(seconds, "the duration")?;
        self.requested = Some(seconds);
        Ok(())
    }

    /// Adds what is left of the gap to a pose. Call it every frame on the freshly blended pose, before the
    /// constraints.
    pub fn apply(&mut self, pose: &mut Pose, delta_seconds: f64) -> Result<()> {
        require_non_negative(delta_seconds, "the time step")?;
        pose.require_joints_of(&self.skeleton, "inertializer")?;
        let (method, local) = pose.rewrite();
        let [last, before] = &mut self.shown;
        if let (Some(duration), Some(last_step)) = (self.requested.take(), self.last_step) {
            self.offsets.capture(last, local);
            if last_step > 0.0 {
                self.offsets.capture_velocity(before, local, -last_step as f32);
            }
            self.first_target.copy_from_slice(local);
            (self.elapsed, self.duration, self.lacks_target_velocity) = (0.0, duration, true);
        } else if self.lacks_target_velocity && delta_seconds > 0.0 && self.elapsed < self.duration {
            let (now, rate) = (decay(self.elapsed, self.duration), decay_rate(self.elapsed, self.duration));
            before.copy_from_slice(&self.first_target);
            self.offsets.apply(
                method,
                [0, 1].map(|part| now[part] + rate[part] * delta_seconds as f32),
                before,
            );
            self.offsets.capture(last, &self.first_target);
            self.offsets.capture_velocity(before, local, delta_seconds as f32);
            (self.elapsed, self.duration) = (0.0, self.duration - self.elapsed);
            self.lacks_target_velocity = false;
        }
        self.elapsed = (self.elapsed + delta_seconds).min(self.duration);
        if self.is_active() {
            self.offsets.apply(method, decay(self.elapsed, self.duration), local);
        }
        if delta_seconds > 0.0 || self.last_step.is_none() {
            self.shown.swap(0, 1);
            self.last_step = Some(self.last_step.map_or(0.0, |_| delta_seconds));
        }
        self.shown[0].copy_from_slice(local);
        Ok(())
    }

    /// Whether some of a gap is left.
    pub fn is_active(&self) -> bool {
        self.elapsed < self.duration
    }

    /// Forgets the gap and the poses that it has seen, for a teleport or a cut.
    pub fn reset(&mut self) {
        (self.last_step, self.requested, self.elapsed, self.duration) = (None, None, 0.0, 0.0);
    }
}
