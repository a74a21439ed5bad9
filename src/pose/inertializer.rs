//! Inertialization of a pose that the host drives by hand.

use super::Pose;
use super::offsets::Offsets;
use super::overshoot::{JointRange, Limiter, displacement};
use crate::asset::{Rig, Skeleton};
use crate::error::{Result, require_non_negative};
use crate::kernel::DecayTime;
use crate::math::JointGroup;
use std::sync::Arc;

/// An inertializer, which smooths a cut between two animations without playing both: the offset between them,
/// and its velocity, decay to zero. It does not allocate after creation.
#[derive(Debug)]
pub struct Inertializer {
    skeleton: Arc<Skeleton>,
    offsets: Offsets,
    ranges: Box<[JointRange]>,
    /// The last output pose, and the one before it.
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
            ranges: vec![JointRange::default(); skeleton.joint_count()].into(),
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

    /// Marks the next pose as the start of another animation, which is reached over `seconds`. A decay in
    /// progress is replaced by one that starts from its current result.
    pub fn start(&mut self, seconds: f64) -> Result<()> {
        require_non_negative(seconds, "the duration")?;
        self.requested = Some(seconds);
        Ok(())
    }

    /// Adds the remaining offset to a pose. Call it every frame on the freshly blended pose, before the
    /// constraints.
    pub fn apply(&mut self, pose: &mut Pose, delta_seconds: f64) -> Result<()> {
        require_non_negative(delta_seconds, "the time step")?;
        pose.require_joints_of(&self.skeleton, "inertializer")?;
        let (method, local) = pose.rewrite();
        let [last, before] = &mut self.shown;
        if let (Some(duration), Some(last_step)) = (self.requested.take(), self.last_step) {
            self.offsets.capture(method.kernels, last, local);
            if last_step > 0.0 {
                self.offsets.capture_velocity(method.kernels, [before, local], -last_step as f32);
            }
            self.first_target.copy_from_slice(local);
            (self.elapsed, self.duration, self.lacks_target_velocity) = (0.0, duration, true);
            self.limit_overshoot(local, 1.0);
        } else if self.lacks_target_velocity && delta_seconds > 0.0 && self.elapsed < self.duration {
            before.copy_from_slice(&self.first_target);
            self.offsets.apply(method, DecayTime::new(self.elapsed + delta_seconds, self.duration), before);
            self.offsets.capture(method.kernels, last, &self.first_target);
            self.offsets.capture_velocity(method.kernels, [before, local], delta_seconds as f32);
            (self.elapsed, self.duration) = (0.0, self.duration - self.elapsed);
            self.lacks_target_velocity = false;
            self.limit_overshoot(local, delta_seconds as f32);
        }
        self.elapsed = (self.elapsed + delta_seconds).min(self.duration);
        if self.is_active() {
            self.offsets.apply(method, DecayTime::new(self.elapsed, self.duration), local);
        }
        if delta_seconds > 0.0 || self.last_step.is_none() {
            self.shown.swap(0, 1);
            self.last_step = Some(self.last_step.map_or(0.0, |_| delta_seconds));
        }
        self.shown[0].copy_from_slice(local);
        Ok(())
    }

    /// It cannot see ahead, so it takes the new animation to go on as it went from its first pose to `target`,
    /// in `seconds`.
    fn limit_overshoot(&mut self, target: &[JointGroup], seconds: f32) {
        const SIGHTINGS: u8 = 4;
        let mut limiter = Limiter::new(&self.skeleton, &mut self.ranges, self.duration);
        for later in
            (1..=SIGHTINGS).map(|step| self.duration as f32 * f32::from(step) / f32::from(SIGHTINGS + 1))
        {
            limiter.follow(&mut self.offsets, later, |joint| {
                let first = displacement(&self.shown[0], &self.first_target, joint);
                let moved = displacement(&self.first_target, target, joint);
                [0, 1].map(|channel| first[channel] + moved[channel] * (later / seconds))
            });
        }
    }

    /// Whether an offset is still decaying.
    pub fn is_active(&self) -> bool {
        self.elapsed < self.duration
    }

    /// Clears the offset and the pose history, for a teleport or a cut.
    pub fn reset(&mut self) {
        (self.last_step, self.requested, self.elapsed, self.duration) = (None, None, 0.0, 0.0);
    }
}
