//! Runs the constraint solvers on the pose of a lane group, at the batch's SIMD level.

use crate::asset::Rig;
use crate::constraints::{Constraints, LanePose, LaneStack};
use crate::kernel::batch::{self, LaneGroup, WIDEST};
use crate::math::fields::{AllLanes, FieldRow, Fields, OneLane};
use crate::math::real::{F32s, Mask};
use crate::math::spatial::{Quaternion, Similarity, Trs, Vector};
use crate::math::{Channel, LANES};
use arrayvec::ArrayVec;
use fearless_simd::{dispatch, prelude::*};

struct GroupPose<'a, S> {
    simd: S,
    pose: &'a mut batch::LanePose,
    /// For each group of joints, a bit for each that has been corrected.
    corrected: &'a mut [u16],
}

impl<S: Simd> GroupPose<'_, S> {
    #[inline(always)]
    fn vector(&self, joint: usize, channel: Channel) -> Vector<F32s<S>> {
        let [x, y, z] = self.pose.read(self.simd, joint, channel);
        Vector::new(F32s(x), F32s(y), F32s(z))
    }
}

impl<S: Simd> LanePose<F32s<S>> for GroupPose<'_, S> {
    #[inline(always)]
    fn local(&self, joint: usize) -> Trs<F32s<S>> {
        let [x, y, z, w] = self.pose.read(self.simd, joint, Channel::Rotation);
        Trs {
            translation: self.vector(joint, Channel::Translation),
            rotation: Quaternion::new(Vector::new(F32s(x), F32s(y), F32s(z)), F32s(w)),
            scale: self.vector(joint, Channel::Scale),
        }
    }

    #[inline(always)]
    fn correct(&mut self, joint: usize, Trs { translation: t, rotation: r, .. }: &Trs<F32s<S>>) {
        self.pose.write(self.simd, joint, Channel::Translation, [t.x.0, t.y.0, t.z.0]);
        self.pose.write(self.simd, joint, Channel::Rotation, [r.xyz.x.0, r.xyz.y.0, r.xyz.z.0, r.w.0]);
        self.corrected[joint / LANES] |= 1 << (joint % LANES);
    }
}

/// Solves those of the stacks whose joints are scaled uniformly, and returns a bit for each one's lane. They have
/// one lane shape. `corrected` gets a bit for each joint that any of them has changed.
#[inline(never)]
pub(super) fn solve(
    lanes: &mut LaneGroup,
    rig: &Rig,
    stacks: &mut ArrayVec<LaneStack, WIDEST>,
    corrected: &mut [u16],
) -> u32 {
    dispatch!(lanes.level(), simd => solve_at(GroupPose { simd, pose: &mut lanes.pose, corrected }, rig, stacks));
    stacks.iter().fold(0, |lanes, member| lanes | 1 << member.lane)
}

#[inline(always)]
fn solve_at<S: Simd>(mut pose: GroupPose<S>, rig: &Rig, stacks: &mut ArrayVec<LaneStack, WIDEST>) {
    let Some(first) = stacks.first() else { return };
    let uniform = first.stack.has_uniform_scales(&pose, F32s(S::f32s::splat(pose.simd, 0.0))).bits();
    stacks.retain(|member| uniform >> member.lane & 1 == 1);
    Constraints::solve_together(pose.simd, stacks, rig, &mut pose);
}

/// A leg's animated ankle in each lane, for the foot probes.
#[derive(Default)]
pub(super) struct Ankles {
    rows: [FieldRow; <Similarity as Fields<f32>>::COUNT],
    /// A bit for each lane in which it is right.
    known: u32,
}

impl Ankles {
    /// The leg is that of the stack's setup.
    #[inline(never)]
    pub(super) fn new(lanes: &mut LaneGroup, rig: &Rig, stack: &Constraints, leg: usize) -> Self {
        let mut ankles = Self::default();
        if let Some(placement) = rig.placement_parts {
            dispatch!(lanes.level(), simd => {
                let pose = GroupPose { simd, pose: &mut lanes.pose, corrected: &mut [] };
                if let Some((ankle, is_known)) = stack.ankles(leg, placement, &pose) {
                    ankle.store(AllLanes(simd), &mut ankles.rows);
                    ankles.known = is_known.bits();
                }
            });
        }
        ankles
    }

    #[inline(always)]
    pub(super) fn has(&self, lane: usize) -> bool {
        self.known >> lane & 1 == 1
    }

    #[inline(always)]
    pub(super) fn of(&self, lane: usize) -> Similarity {
        Similarity::load(OneLane(lane), &self.rows)
    }
}
