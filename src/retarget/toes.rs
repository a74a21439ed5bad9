//! Keeps the target's toes above the ground when the source has no toe joint to follow.

use super::plan::AlignedRest;
use super::set_if_finite;
use crate::anatomy::Joints;
use crate::error::Result;
use crate::math::{quat, rotation};
use crate::pose::Pose;
use glam::{Affine3A, Quat, Vec3};
use std::f32::consts::FRAC_PI_2;

/// The toes' length, as a share of the foot's from ankle to ball and of the leg's. The larger counts.
const LENGTH_SHARES: [f32; 2] = [0.6, 0.1];
/// The furthest that toes bend up, in radians.
const MAX_BEND: f32 = 1.3;

/// A toe joint of the target. Vectors are in the aligned rest pose.
#[derive(Debug)]
pub(super) struct UnmappedToe {
    pub(super) joint: usize,
    ankle: usize,
    /// The inverse of the ankle's rest rotation.
    inverse_rest: Quat,
    /// From the ankle to the toe joint, which is at the ball of the foot.
    to_ball: Vec3,
    /// While the foot is flat on the ground.
    ankle_height: f32,
    length: f32,
}

impl UnmappedToe {
    /// `None` unless only the target has a toe. The arrays hold the source's value, then the target's.
    pub(super) fn find(
        joints: &[Joints; 2],
        ankles: [usize; 2],
        rest: &AlignedRest,
        ankle_height: f32,
        leg_length: f32,
    ) -> Option<Self> {
        let ([source, target], ankle) = (joints, ankles[1]);
        let is_toe = |&joint: &usize| source.toe(ankles[0]).is_none() && !target.has_word(joint, &["heel"]);
        let joint = target.toe(ankle).filter(is_toe)?;
        let to_ball = rest.at(joint) - rest.at(ankle);
        let foot_length = to_ball.with_y(0.0).length();
        (foot_length > 0.02 * leg_length).then(|| Self {
            joint,
            ankle,
            inverse_rest: rest.rotation(ankle).conjugate(),
            to_ball,
            ankle_height,
            length: (LENGTH_SHARES[0] * foot_length).max(LENGTH_SHARES[1] * leg_length),
        })
    }

    /// The foot's rotation from lying flat, and how far that lowers its ball.
    fn tilt(&self, target: &[Affine3A]) -> (Quat, f32) {
        let turn = quat::mul(rotation::of_matrix(&target[self.ankle]), self.inverse_rest);
        (turn, self.to_ball.y - quat::rotate(turn, self.to_ball).y)
    }

    /// How far an ankle at this height must rise to keep the ball above the ground. Only the foot's tilt is made up
    /// for, so a clip can still go below the ground.
    pub(super) fn ankle_lift(&self, target: &[Affine3A], height: f32) -> f32 {
        let drop = self.tilt(target).1;
        (self.ankle_height + drop - height).min(drop).max(0.0)
    }

    /// Bends the toes up as far as keeps their tip above the ground, with the ankle at this height.
    pub(super) fn bend(&self, target: &[Affine3A], height: f32, pose: &mut Pose) -> Result<()> {
        let (turn, drop) = self.tilt(target);
        let [forward, up] =
            [self.to_ball.with_y(0.0).normalize(), Vec3::Y].map(|axis| quat::rotate(turn, axis));
        let pitch = libm::atan2f(-forward.y, up.y);
        let clearance = (height - drop - self.ankle_height).max(0.0);
        let needed = (pitch.min(FRAC_PI_2) - clearance / self.length).clamp(0.0, MAX_BEND);
        // A foot that lies on its instep or on its side does not stand on its toes.
        let weight = (1.0 - rotation::smooth_step(FRAC_PI_2, 1.5 * FRAC_PI_2, pitch))
            * rotation::smooth_step(0.05, 0.3, forward.y * forward.y + up.y * up.y);
        let parent = pose.rig().skeleton().parent(self.joint).unwrap_or(self.ankle);
        let axis = quat::rotate(rotation::of_matrix(&target[parent]).conjugate(), forward.cross(up));
        let mut local = pose.local(self.joint);
        local.rotation = quat::mul(rotation::from_vector(axis * (needed * weight)), local.rotation);
        set_if_finite(pose, self.joint, &local)
    }
}
