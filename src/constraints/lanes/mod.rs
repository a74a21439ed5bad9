//! Solves the usual goals without arbitration, on quaternions: feet, pelvis, two-bone limbs, orientations and aims.
//!
//! It takes a plan in which every chain has one goal and none disturbs an earlier one. The code is generic over
//! the lane count, so one character and a batch get the same bits. All other plans go through `pass`, which calls
//! the same solvers and agrees up to rounding.

mod aim;
mod feet;
mod limb;
mod members;
mod step;

pub(super) use feet::{FeetTargets, place_feet};
pub(super) use members::{Alone, Member};
pub(super) use step::plan_shape;

use super::ancestry::Ancestry;
use super::feet::LegSetup;
use super::held::JointDelta;
use super::{Constraints, Freedom};
use crate::asset::{Rig, Skeleton};
use crate::ik::links::LinkStorage;
use crate::ik::reach::Span;
use crate::ik::state::{ClampSide, FlipMemory};
use crate::ik::{Limits, Method, TOLERANCE};
use crate::kernel::batch::LaneTable;
use crate::math::fields::lane_struct;
use crate::math::real::{Choose, F32s, Mask, Real};
use crate::math::spatial::{Quaternion, Similarity, Trs, Vector};
use crate::math::{Channel, LANES};
use crate::pose::Pose;
use arrayvec::ArrayVec;
use fearless_simd::Simd;
use members::{Members, Together};
use step::Step;

/// The longest chain, and the most legs.
const MAX_LINKS: usize = 8;
const MAX_LEGS: usize = 4;

/// The local transforms of one character, or of one in each lane.
pub(crate) trait LanePose<L> {
    fn local(&self, joint: usize) -> Trs<L>;
    /// True only if every joint's scale is uniform in every lane. It may be false without a reason.
    fn is_scaled_uniformly(&self, joints: usize) -> bool;
    fn turn(&mut self, joint: usize, rotation: Quaternion<L>);
    fn shift(&mut self, joint: usize, translation: Vector<L>);
}

impl LanePose<f32> for Pose {
    #[inline(always)]
    fn local(&self, joint: usize) -> Trs {
        Pose::local(self, joint).into()
    }

    #[inline(always)]
    fn is_scaled_uniformly(&self, _: usize) -> bool {
        let mut is_uniform = true;
        for group in self.groups() {
            is_uniform &= group.has_uniform_scales();
        }
        is_uniform
    }

    #[inline(always)]
    fn turn(&mut self, joint: usize, Quaternion { xyz, w }: Quaternion) {
        self.correct_channel(joint, Channel::Rotation, [xyz.x, xyz.y, xyz.z, w]);
    }

    #[inline(always)]
    fn shift(&mut self, joint: usize, Vector { x, y, z }: Vector) {
        self.correct_channel(joint, Channel::Translation, [x, y, z, 0.0]);
    }
}

lane_struct! {
    /// A goal's target in character space. For an additive goal, `position` is its shift or rotation vector.
    pub(super) struct Target<L> {
        pub(super) position: Vector<L>,
        pub(super) rotation: Quaternion<L>,
        /// Its say in the pose.
        pub(super) weight: L,
        /// Whether it is measured, even at no weight.
        pub(super) is_active: L,
    }
}

/// One of the stacks that are solved together.
pub(crate) struct LaneStack<'a> {
    pub(crate) stack: &'a mut Constraints,
    pub(crate) lane: usize,
    /// `None` repeats its last solve.
    pub(crate) seconds: Option<f64>,
    /// The count of cuts of the character's own pose, if it has one.
    pub(crate) cuts: Option<u32>,
}

struct Solver<'a, L, M, P> {
    members: M,
    pose: &'a mut P,
    skeleton: &'a Skeleton,
    limits: Option<&'a Limits>,
    placement: Similarity<L>,
    ancestry: Ancestry<Similarity<L>>,
    seconds: L,
    /// Some member has room for the corrections of held frames.
    holds: bool,
}

impl Constraints {
    /// Where every joint that its goals depend on is scaled uniformly, as a solve on quaternions needs.
    #[inline(always)]
    pub(crate) fn has_uniform_scales<L: Real>(&self, pose: &impl LanePose<L>, like: L) -> L::Mask {
        let (skeleton, mut is_uniform) = (self.rig.skeleton(), !like.all(0.0).is_set());
        if pose.is_scaled_uniformly(skeleton.joint_count()) {
            return is_uniform;
        }
        for task in self.plan.tasks.iter().filter(|task| !task.is_merged) {
            let index = usize::from(self.plan.order[usize::from(task.first)]);
            let ends = [self.goals.key(index).end()].into_iter().chain(self.goals.get(index).0.frame.joint());
            for joint in ends.flat_map(|end| skeleton.lineage(end)) {
                is_uniform = is_uniform & pose.local(joint).scale.is_uniform();
            }
        }
        is_uniform
    }

    /// Solves a stack whose goals have been followed, and whose plan has a shape. If the pose is scaled unevenly,
    /// it does nothing and returns false.
    #[inline(never)]
    pub(super) fn solve_in_one_lane(&mut self, pose: &mut Pose, seconds: f32) -> bool {
        seconds.outlined(
            #[inline(always)]
            || {
                let Some(placement) = pose.rig().placement_parts else { return false };
                if !self.has_uniform_scales(pose, 0.0) {
                    return false;
                }
                let (member, rig, setup, limits) = self.member(pose.rig().placement(), seconds);
                solve(Alone(member), pose, (rig.skeleton(), setup, limits), placement);
                true
            },
        )
    }

    /// Solves stacks that have one [`Constraints::lane_shape`], uniform scales and the joints of `rig`, whose
    /// placement is a similarity. Lanes without a stack are left alone.
    #[inline(always)]
    pub(crate) fn solve_together<S: Simd>(
        simd: S,
        stacks: &mut [LaneStack],
        rig: &Rig,
        pose: &mut impl LanePose<F32s<S>>,
        table: &mut LaneTable,
    ) {
        let Some(placement) = rig.placement_parts else { return };
        let (mut members, mut shared) = (ArrayVec::<_, LANES>::new(), None);
        for LaneStack { stack, lane, seconds, cuts } in stacks.iter_mut() {
            let seconds = stack.start_in_lanes(*seconds, *cuts);
            let (member, rig, setup, limits) = stack.member(rig.placement(), seconds);
            members.push((*lane, member));
            shared.get_or_insert((&**rig.skeleton(), setup, limits));
        }
        if let Some(shared) = shared {
            solve(Together::new(simd, &mut members, table), pose, shared, placement);
        }
        drop(members);
        stacks.iter_mut().for_each(|member| member.stack.finish_solve());
    }
}

#[inline(always)]
fn solve<'a, 'm, L: Real>(
    mut members: impl Members<'m, L>,
    pose: &'a mut impl LanePose<L>,
    (skeleton, legs, limits): (&'a Skeleton, Option<&'a LegSetup>, Option<&'a Limits>),
    placement: Similarity,
) {
    let seconds: L = members.gather(|member| member.seconds);
    let (placement, ancestry) = (Similarity::splat(seconds, placement), Ancestry::new());
    let has_room: L = members.gather(|member| f32::from(member.held.deltas.capacity() > 0));
    let mut solver = Solver {
        members,
        pose,
        skeleton,
        limits,
        placement,
        ancestry,
        seconds,
        holds: has_room.is_set().any(),
    };
    let mut feet = FeetTargets::<L, MAX_LEGS>::new();
    if let Some(legs) = legs {
        let Solver { members, pose, ancestry, .. } = &mut solver;
        place_feet(
            members,
            legs,
            &mut feet,
            #[inline(always)]
            |joint, parent| match parent {
                Some(parent) => child(&parent, &**pose, joint),
                None => model(ancestry, skeleton, &placement, &**pose, Some(joint)),
            },
        );
    }
    let tasks = solver.members.first().tasks;
    for (at, task) in tasks.iter().enumerate().filter(|(_, task)| !task.is_merged) {
        let step = Step::of(solver.members.first(), at);
        if step.frame_joint.is_some() {
            let Solver { members, pose, ancestry, .. } = &mut solver;
            let frame = model(ancestry, skeleton, &placement, &**pose, step.frame_joint);
            members.scatter(&frame, |member, frame| member.joint_frame = frame);
        }
        let mut turn = None;
        if let Some(at) = task.turn {
            turn = Some(Step::of(solver.members.first(), at.into()));
        }
        seconds.outlined(
            #[inline(always)]
            || match step.freedom {
                Freedom::Aim => solver.aim(&step),
                Freedom::Position => solver.limb(Some(&step), turn.as_ref(), &feet),
                Freedom::Orientation => solver.limb(None, Some(&step), &feet),
            },
        );
    }
}

/// A joint in character space, or the rig's placement for no joint.
#[inline(always)]
fn model<L: Real>(
    ancestry: &mut Ancestry<Similarity<L>>,
    skeleton: &Skeleton,
    placement: &Similarity<L>,
    pose: &impl LanePose<L>,
    joint: Option<usize>,
) -> Similarity<L> {
    match joint.map_or(Some(placement), |joint| ancestry.last_if(joint)) {
        Some(&known) => known,
        None => placement.scale.outlined(
            #[inline(always)]
            || {
                ancestry.get(
                    skeleton,
                    joint,
                    placement,
                    #[inline(always)]
                    |parent, joint| child(parent, pose, joint),
                )
            },
        ),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn child<L: Real>(parent: &Similarity<L>, pose: &impl LanePose<L>, joint: usize) -> Similarity<L> {
    let Trs { translation, rotation, scale } = pose.local(joint);
    parent.child(&Similarity::of_parts(translation, rotation, scale).0)
}

impl<'a, 'm, L: Real, M: Members<'m, L>, P: LanePose<L>> Solver<'a, L, M, P> {
    /// Copies a chain out of the pose. Returns the transform from chain space to character space, and the
    /// tolerance in chain space.
    #[inline(always)]
    fn load(&mut self, span: Span, storage: &mut LinkStorage<'a, L, MAX_LINKS>) -> (Similarity<L>, L) {
        let mut joints = [0; MAX_LINKS];
        for (place, joint) in joints[..span.links].iter_mut().rev().zip(self.skeleton.lineage(span.end)) {
            *place = joint;
        }
        for &joint in &joints[..span.links] {
            storage.push(joint, self.pose.local(joint));
            if let Some(range) = self.limits.and_then(|limits| limits.range(joint)) {
                let side: ClampSide<L> = self.members.gather(|member| member.limit_memory[range.index].side);
                storage.limit_last(range, side);
                if joint == span.root && span.method == Method::TwoBone {
                    let flip: FlipMemory<L> =
                        self.members.gather(|member| member.limit_memory[range.index].flip);
                    storage.flip = Some(flip);
                }
            }
        }
        let parent = self.skeleton.parent(span.root);
        let space = model(&mut self.ancestry, self.skeleton, &self.placement, &*self.pose, parent);
        (space, self.seconds.all(TOLERANCE) / space.scale.abs())
    }

    /// Writes one link back in the lanes of `mask`, with the memory of its limit. `turns` and `shifts` say which
    /// parts of its transform can have changed.
    #[inline(always)]
    fn store(
        &mut self,
        storage: &LinkStorage<L, MAX_LINKS>,
        index: usize,
        mask: L::Mask,
        [turns, shifts]: [bool; 2],
    ) {
        let (link, mask) = (&storage.links[index], mask & self.members.mask());
        if !mask.any() {
            return;
        }
        let (joint, before) = (link.joint, self.pose.local(link.joint));
        if turns {
            let rotation = link.local.rotation.when(mask, before.rotation);
            if self.holds {
                self.hold(joint, rotation * before.rotation.conjugate(), mask, false);
            }
            self.pose.turn(joint, rotation);
        }
        let shift = link.local.translation - before.translation;
        if shifts && (mask & !shift.is_zero()).any() {
            let mask = mask & !shift.is_zero();
            if self.holds {
                self.hold(joint, Quaternion::new(shift, shift.x.all(0.0)), mask, true);
            }
            self.pose.shift(joint, link.local.translation.when(mask, before.translation));
        }
        self.ancestry.forget_from(joint);

        let Some(limit) = storage.limits.iter().find(|limit| turns && limit.range.limit.joint == joint)
        else {
            return;
        };
        let at = limit.range.index;
        self.members.scatter_where(mask, &limit.side, |member, side| member.limit_memory[at].side = side);
        if let (0, Some(flip)) = (index, &storage.flip) {
            self.members.scatter_where(mask, flip, |member, flip| member.limit_memory[at].flip = flip);
        }
    }

    /// Keeps a change for the frames that are held.
    #[inline(always)]
    fn hold(&mut self, joint: usize, value: Quaternion<L>, mask: L::Mask, is_shift: bool) {
        self.members.scatter_where(mask, &value, |member, value: Quaternion| {
            member.held.push(JointDelta {
                value: glam::Quat::from(value).to_array(),
                joint: joint as u16,
                is_shift,
            })
        });
    }
}

/// Where extreme input has not left a chain without finite values.
#[inline(always)]
fn is_finite<L: Real>(storage: &LinkStorage<L, MAX_LINKS>, like: L) -> L::Mask {
    let mut sum = like.all(0.0);
    for link in &storage.links {
        sum = sum + (link.local.rotation.w + link.local.translation.x);
    }
    sum.finite()
}
