//! Leg IK that keeps the target's feet on the source's paths.
//!
//! Each foot follows the source's path, scaled by the legs' lengths, at every moment. So a foot that stands
//! still in the source does so in the target, and no contact need be found, or can be missed.

use super::plan::{AlignedRest, Plan, ratio};
use super::position;
use super::toes::UnmappedToe;
use crate::anatomy::Joints;
use crate::error::Result;
use crate::ik::{Chain, Reach, SolveOptions};
use crate::math::{quat, rotation};
use crate::pose::Pose;
use glam::{Affine3A, Quat, Vec3};

/// A leg may straighten to this share of its length, or as far as the source's does. Beyond it a knee snaps.
const MAX_EXTENSION: f32 = 0.995;
/// A human ankle's height as a share of the leg's length, for a rig that does not stand on the ground at rest.
const DEFAULT_ANKLE_HEIGHT: f32 = 0.09;

#[derive(Debug)]
pub(super) struct Leg {
    /// The hip, knee and ankle of the source, then of the target.
    pub(super) joints: [[usize; 3]; 2],
    foot: Foot,
    pub(super) unmapped_toe: Option<UnmappedToe>,
}

/// How the target's ankle is set off from the scaled source's.
#[derive(Debug)]
enum Foot {
    /// A biped's foot rolls about its own heel and ball.
    Rolling {
        /// The inverse of the source foot's rest rotation.
        inverse_rest: Quat,
        /// From the ankle towards the toes, along the ground. Zero without toes.
        forward: Vec3,
        /// How much further from the ankle the scaled source's heel is than the target's, and its ball.
        pivots: [Vec3; 2],
        /// How much wider the target's hip is set, and how much higher its ankle than the others.
        stance: Vec3,
    },
    /// A quadruped's keeps the offset that it has at rest, turned with the source's hips.
    Offset { hips: usize, inverse_rest: Quat, offset: Vec3 },
}

/// A rotation's turn about the vertical, and how far that counts: what is upside down has no heading.
fn heading(turn: Quat) -> (Quat, f32) {
    let heading = Quat::from_xyzw(0.0, turn.y, 0.0, turn.w);
    (quat::unit(heading).unwrap_or(Quat::IDENTITY), quat::dot(heading, heading))
}

fn length(joints: [Vec3; 3]) -> f32 {
    joints[0].distance(joints[1]) + joints[1].distance(joints[2])
}

fn ankle_height(joints: [Vec3; 3]) -> f32 {
    let stands = (0.0..=0.5 * length(joints)).contains(&joints[2].y);
    if stands { joints[2].y } else { DEFAULT_ANKLE_HEIGHT * length(joints) }
}

impl Leg {
    /// With the target's scale, and how much higher its ankles are than the scaled source's.
    pub(super) fn of_biped(
        chains: &[[[usize; 3]; 2]],
        toes: &[Option<[usize; 2]>],
        rests: &[AlignedRest; 2],
    ) -> (f32, f32, Vec<Self>) {
        let at = |leg: &[[usize; 3]; 2], rig: usize| leg[rig].map(|joint| rests[rig].at(joint));
        let count = chains.len() as f32;
        let scale = ratio([0, 1].map(|rig| chains.iter().map(|leg| length(at(leg, rig))).sum()));
        let excess = |[source, target]: [Vec3; 2]| source * scale - target;
        let heel = |leg| excess([0, 1].map(|rig| Vec3::NEG_Y * ankle_height(at(leg, rig))));
        let hip = |leg| excess([0, 1].map(|rig| at(leg, rig)[0]));
        let lift = chains.iter().map(|leg| heel(leg).y).sum::<f32>() / count;
        let centre = chains.iter().map(hip).sum::<Vec3>() / count;
        let leg = |(leg, toe): (_, &Option<[usize; 2]>)| {
            let to_toe = toe.map(|toe| [0, 1].map(|rig| rests[rig].at(toe[rig]) - at(leg, rig)[2]));
            let foot = Foot::Rolling {
                inverse_rest: rests[0].rotation(leg[0][2]).conjugate(),
                forward: to_toe.map_or(Vec3::ZERO, |[source, _]| source.with_y(0.0).normalize_or_zero()),
                pivots: [heel(leg), to_toe.map_or(heel(leg), excess)],
                stance: (centre - hip(leg)).with_y(heel(leg).y - lift),
            };
            Self { joints: *leg, foot, unmapped_toe: None }
        };
        (scale, lift, chains.iter().zip(toes).map(leg).collect())
    }

    /// For three legs or more. The plan has its scale and origins.
    pub(super) fn of_quadruped(
        leg: &[[usize; 3]; 2],
        hips: usize,
        plan: &Plan,
        rests: &[AlignedRest; 2],
    ) -> Self {
        let [from, to] = [0, 1].map(|rig| position(&rests[rig].placed[leg[rig][2]]));
        let offset = quat::rotate(plan.yaw.conjugate(), to - plan.map_point(from));
        let inverse_rest = rests[0].rotation(hips).conjugate();
        Self { joints: *leg, foot: Foot::Offset { hips, inverse_rest, offset }, unmapped_toe: None }
    }

    /// The target's toe, if the source has none. `rest` is the target's.
    pub(super) fn find_unmapped_toe(&self, joints: &[Joints; 2], rest: &AlignedRest) -> Option<UnmappedToe> {
        let own = self.joints[1].map(|joint| rest.at(joint));
        UnmappedToe::find(joints, self.joints.map(|leg| leg[2]), rest, ankle_height(own), length(own))
    }

    /// Where the target's ankle goes.
    fn goal(&self, plan: &Plan, source: &[Affine3A], target: &[Affine3A]) -> Vec3 {
        let ankle = &source[self.joints[0][2]];
        let correction = match self.foot {
            Foot::Rolling { inverse_rest, forward, pivots, stance } => {
                let turn = quat::mul(rotation::of_matrix(ankle), inverse_rest);
                let on_ball = rotation::smooth_step(0.0, 0.1, -quat::rotate(turn, forward).y);
                let (pivot, (heading, upright)) = (pivots[0].lerp(pivots[1], on_ball), heading(turn));
                let correction = quat::rotate(turn, pivot) + quat::rotate(heading, stance - pivot);
                correction * rotation::smooth_step(0.05, 0.3, upright)
            }
            Foot::Offset { hips, inverse_rest, offset } => {
                // The sway of the hips must not move a planted foot, but a body that rolls over takes its feet along.
                let turn = quat::mul(rotation::of_matrix(&source[hips]), inverse_rest);
                let (heading, upright) = heading(turn);
                quat::rotate(quat::nlerp(turn, heading, rotation::smooth_step(0.6, 0.9, upright)), offset)
            }
        };
        let goal = plan.map_point(position(ankle)) + quat::rotate(plan.yaw, correction);
        self.unmapped_toe.as_ref().map_or(goal, |toe| goal + Vec3::Y * toe.ankle_lift(target, goal.y))
    }

    /// How far the hips must follow a foot that they cannot reach after they have moved by `shift`.
    pub(super) fn pelvis_correction(
        &self,
        plan: &Plan,
        source: &[Affine3A],
        target: &[Affine3A],
        shift: Vec3,
    ) -> Vec3 {
        let source_joints = self.joints[0].map(|joint| position(&source[joint]));
        let own = self.joints[1].map(|joint| position(&target[joint]));
        let reach = length(own)
            * (source_joints[0].distance(source_joints[2]) / length(source_joints)).max(MAX_EXTENSION);
        let span = self.goal(plan, source, target) - (own[0] + shift);
        span.normalize_or_zero() * (span.length() - reach).max(0.0)
    }

    /// Bends the leg to its goal, and keeps the foot turned as it is in `target`.
    pub(super) fn solve(
        &self,
        plan: &Plan,
        source: &[Affine3A],
        target: &[Affine3A],
        pose: &mut Pose,
    ) -> Result<()> {
        let [hip, knee, ankle] = self.joints[1];
        let (goal, facing) = (self.goal(plan, source, target), rotation::of_matrix(&target[ankle]));
        if !(goal.is_finite() && facing.is_finite()) {
            return Ok(());
        }
        if let Some(toe) = &self.unmapped_toe {
            toe.bend(target, goal.y, pose)?;
        }
        let reach = Reach { orientation: Some(facing), ..Reach::new(Chain::limb(hip, knee, ankle), goal) };
        let options =
            SolveOptions { world: Some(Affine3A::IDENTITY), tolerance: 1e-6, ..SolveOptions::default() };
        reach.solve(pose, options).map(drop)
    }
}
