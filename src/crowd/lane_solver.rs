//! Runs the constraint solvers on the pose of a lane group, at the batch's SIMD level.

use crate::asset::Rig;
use crate::constraints::{Constraints, LanePose, LaneStack, PosedJoints};
use crate::kernel::batch::{self, LaneGroup, LaneTable, WIDEST};
use crate::math::fields::{AllLanes, FieldRow, Fields, OneLane};
use crate::math::lanes::each;
use crate::math::real::{F32s, Mask};
use crate::math::spatial::{Quaternion, Similarity, Trs, Vector};
use crate::math::{Channel, LANES, Transform};
use arrayvec::ArrayVec;
use fearless_simd::{dispatch, prelude::*};

/// A bit for each joint of a group whose channel has been corrected in some lane.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Corrected {
    pub(super) translations: u16,
    pub(super) rotations: u16,
}

struct GroupPose<'a, S> {
    simd: S,
    pose: &'a mut batch::LanePose,
    corrected: &'a mut [Corrected],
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
    fn is_scaled_uniformly(&self, joints: usize) -> bool {
        self.pose.shares_uniform_scales(joints)
    }

    #[inline(always)]
    fn turn(&mut self, joint: usize, Quaternion { xyz, w }: Quaternion<F32s<S>>) {
        self.pose.write(self.simd, joint, Channel::Rotation, [xyz.x.0, xyz.y.0, xyz.z.0, w.0]);
        self.corrected[joint / LANES].rotations |= 1 << (joint % LANES);
    }

    #[inline(always)]
    fn shift(&mut self, joint: usize, Vector { x, y, z }: Vector<F32s<S>>) {
        self.pose.write(self.simd, joint, Channel::Translation, [x.0, y.0, z.0]);
        self.corrected[joint / LANES].translations |= 1 << (joint % LANES);
    }
}

/// Solves those of the stacks whose joints are scaled uniformly, and returns a bit for each one's lane. They have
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
                || solve_at(GroupPose { simd: $simd, pose, corrected }, rig, stacks, table),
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

/// One character of a lane group.
pub(super) struct LaneJoints<'a>(pub(super) &'a mut batch::LanePose, pub(super) usize);

impl PosedJoints for LaneJoints<'_> {
    fn local(&self, joint: usize) -> Transform {
        let [x, y, z, _] = self.0.get_lane(self.1, joint, Channel::Translation);
        let rotation = glam::Quat::from_array(self.0.get_lane(self.1, joint, Channel::Rotation));
        let [scale @ .., _] = self.0.get_lane(self.1, joint, Channel::Scale);
        Transform { translation: [x, y, z].into(), rotation, scale: scale.into() }
    }

    fn set_local(&mut self, joint: usize, local: &Transform) {
        self.0.set_lane(self.1, joint, local);
    }

    fn gather(&self, joints: &[u16], locals: &mut [FieldRow; 10]) {
        for (lane, joint) in (0..LANES).zip(joints.iter().map(|&joint| usize::from(joint))) {
            each!(at in [0, 1, 2] => {
                let channel = Channel::ALL[at];
                let values = self.0.get_lane(self.1, joint, channel);
                locals[channel.rows()].iter_mut().zip(values).for_each(|(row, value)| row.0[lane] = value);
            });
        }
    }

    fn scatter(&mut self, joints: &[u16], [x, y, z, w]: &[FieldRow; 4]) {
        for (lane, &joint) in (0..LANES).zip(joints) {
            self.0.set_channel(
                self.1,
                joint.into(),
                Channel::Rotation,
                [x.0[lane], y.0[lane], z.0[lane], w.0[lane]],
            );
        }
    }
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
