//! Runs the constraint solvers on the pose of a lane group, at the batch's SIMD level.

use crate::asset::Rig;
use crate::constraints::{Constraints, Corrected, GroupJoints, LanePose, LaneStack};
use crate::kernel::batch::{LaneGroup, LaneTable, WIDEST};
use crate::math::fields::{AllLanes, FieldRow, Fields, OneLane};
use crate::math::real::{F32s, Mask};
use crate::math::spatial::{Quaternion, Similarity, Trs, Vector};
use arrayvec::ArrayVec;
use fearless_simd::{dispatch, prelude::*};

struct GroupPose<'a, S> {
    simd: S,
    joints: GroupJoints<'a>,
}

impl<S: Simd> LanePose<F32s<S>> for GroupPose<'_, S> {
    #[inline(always)]
    fn local(&self, joint: usize) -> Trs<F32s<S>> {
        self.joints.local(self.simd, joint)
    }

    #[inline(always)]
    fn is_scaled_uniformly(&self, joints: usize) -> bool {
        self.joints.pose.shares_uniform_scales(joints)
    }

    #[inline(always)]
    fn turn(&mut self, joint: usize, rotation: Quaternion<F32s<S>>) {
        self.joints.turn(self.simd, joint, rotation);
    }

    #[inline(always)]
    fn shift(&mut self, joint: usize, translation: Vector<F32s<S>>) {
        self.joints.shift(self.simd, joint, translation);
    }
}

/// Solves those of the stacks whose joints are scaled uniformly, runs their stages, and returns a bit for each one's lane. They have
/// one lane shape. `corrected` gets a bit for each joint that any of them has changed.
#[inline(never)]
pub(super) fn solve(
    lanes: &mut LaneGroup,
    rig: &Rig,
    stacks: &mut ArrayVec<LaneStack, WIDEST>,
    (corrected, table): (&mut [Corrected], &mut LaneTable),
) -> u32 {
    let (level, pose) = (lanes.level(), &mut lanes.pose);
    macro_rules! solve_at {
        ($simd:expr) => {
            $simd.vectorize(
                #[inline(always)]
                || {
                    solve_at(
                        GroupPose { simd: $simd, joints: GroupJoints { pose, corrected } },
                        rig,
                        stacks,
                        table,
                    )
                },
            )
        };
    }
    // The solvers are large and gain little from SSE4.2, so that level shares the code of SSE2.
    #[cfg(target_arch = "x86_64")]
    match level {
        fearless_simd::Level::Avx512(simd) => solve_at!(simd),
        fearless_simd::Level::Avx2(simd) => solve_at!(simd),
        _ => level.as_sse2().into_iter().for_each(|simd| solve_at!(simd)),
    }
    #[cfg(not(target_arch = "x86_64"))]
    dispatch!(level, simd => solve_at!(simd));
    if stacks.iter().any(|member| member.stack.has_stages()) {
        Constraints::run_stages_together(stacks, rig, &mut GroupJoints { pose, corrected }, level);
    }
    stacks.iter().fold(0, |lanes, member| lanes | 1 << member.lane)
}

#[inline(always)]
fn solve_at<S: Simd>(
    mut pose: GroupPose<S>,
    rig: &Rig,
    stacks: &mut ArrayVec<LaneStack, WIDEST>,
    table: &mut LaneTable,
) {
    let Some(first) = stacks.first() else { return };
    let uniform = first.stack.has_uniform_scales(&pose, F32s(S::f32s::splat(pose.simd, 0.0))).bits();
    stacks.retain(|member| uniform >> member.lane & 1 == 1);
    Constraints::solve_together(pose.simd, stacks, rig, &mut pose, table);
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
                let pose = GroupPose { simd, joints: GroupJoints { pose: &mut lanes.pose, corrected: &mut [] } };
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
