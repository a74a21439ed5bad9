//! Plays one rig's motion on another, whose joints differ in name, axes, rest pose and length.
//!
//! It transfers each joint's model-space rotation from the rest pose, so local joint axes do not matter, nor do
//! joints that only one rig has.

mod clip;
mod coverage;
mod guess;
mod helper_joints;
mod legs;
mod map;
mod plan;
mod reference_pose;
mod reparent;
mod tips;
mod toes;
mod twist;

pub use map::{HelperJoint, HelperKind, JointMap, JointPair, JointRole};
#[cfg(feature = "cook")]
pub(crate) use reference_pose::standing_rig;

use crate::anatomy::{Anatomy, Joints};
use crate::asset::Rig;
use crate::error::{Error, Result, require_index};
use crate::math::{Transform, affine, quat, rotation};
use crate::pose::{Pose, PoseOptions};
use crate::warning::Warning;
use glam::{Affine3A, Vec3};
use plan::{JointLink, Plan};
use reference_pose::reference_pose;
use reparent::Reparented;
use std::sync::Arc;
use twist::Twist;

/// How long the target's bones are while it plays the source's motion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BoneLengths {
    /// As they are at rest.
    #[default]
    Keep,
    /// They stretch and shrink by the share that the source's do.
    Stretch,
    /// In the source's proportions, at the target's size.
    Source,
}

/// How a [`Retargeter`] works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RetargetOptions {
    /// How long the target's bones are.
    pub bone_lengths: BoneLengths,
    /// Whether the legs bend by IK so that the feet follow the source's paths. If not, they only copy its angles.
    pub keep_feet: bool,
}

impl Default for RetargetOptions {
    fn default() -> Self {
        Self { bone_lengths: BoneLengths::Keep, keep_feet: true }
    }
}

/// Turns poses and clips of one rig into those of another. It is for one thread at a time.
#[derive(Debug)]
pub struct Retargeter {
    solver: Solver,
    /// The pose of the reparented target, if there is one.
    reparented_pose: Option<Pose>,
}

/// What the clones of a retargeter share.
#[derive(Debug)]
struct Shared {
    target: Arc<Rig>,
    /// If there is one, it is the target of the plan and of the twists.
    reparented: Option<Reparented>,
    plan: Plan,
    twists: Vec<Twist>,
    options: RetargetOptions,
    warnings: Vec<Warning>,
}

#[derive(Clone, Debug)]
struct Solver {
    shared: Arc<Shared>,
    /// Each joint of the source, and of the target, in Y-up metres.
    source: Vec<Affine3A>,
    target: Vec<Affine3A>,
}

impl Clone for Retargeter {
    fn clone(&self) -> Self {
        Self::with_solver(self.solver.clone()).expect("only memory can run out")
    }
}

impl Retargeter {
    /// Both rigs are taken to stand on the ground at rest, in any pose of the arms and legs. If a biped does not, a
    /// standing pose is derived from its clips.
    pub fn new(
        source: &Arc<Rig>,
        target: &Arc<Rig>,
        map: &JointMap,
        options: RetargetOptions,
    ) -> Result<Self> {
        check_map(source, target, map)?;
        let joints = [source, target].map(|rig| Joints::new(rig));
        let anatomies = joints.each_ref().map(Anatomy::find);
        let warnings = coverage::warnings([source, target], &joints[0], &anatomies, map);
        let (from, to) = (reference_pose(source, &anatomies[0])?, reference_pose(target, &anatomies[1])?);

        let reparented = Reparented::new(target, map)?;
        let (posed, map) =
            reparented.as_ref().map_or((target, map.clone()), |it| (&it.rig, it.reindexed(map)));
        let real = |joint: usize| reparented.as_ref().map_or(joint, |it| it.real[joint]);
        let poses = [from, (0..to.len()).map(|joint| to[real(joint)]).collect()];
        let tips = tips::BoneTips::new([source, target], &joints[0]);
        let plan = Plan::new([source, posed], &map, poses, &|pair| tips.of(pair.source, real(pair.target)))?;
        let twists = Twist::all(posed, &map)?;
        let shared = Arc::new(Shared { target: target.clone(), reparented, plan, twists, options, warnings });
        Self::with_solver(Solver { shared, source: source.placed_rest(), target: target.placed_rest() })
    }

    fn with_solver(solver: Solver) -> Result<Self> {
        let pose = solver.shared.reparented.as_ref().map(|it| Pose::new(&it.rig, PoseOptions::default()));
        Ok(Self { reparented_pose: pose.transpose()?, solver })
    }

    /// The length of the target's legs over the source's, by which all travel is multiplied.
    pub fn scale(&self) -> f32 {
        self.solver.shared.plan.scale
    }

    /// One for each limb, neck, head or tail that the source rig's clips move and the target leaves at rest.
    pub fn warnings(&self) -> &[Warning] {
        &self.solver.shared.warnings
    }

    /// What it has derived from the rigs' meshes and clips, as text for a cache key.
    #[cfg(feature = "cook")]
    pub(crate) fn describe(&self) -> String {
        self.solver.shared.plan.describe()
    }

    /// Poses the target as the source is posed. It keeps nothing from one call to the next.
    pub fn pose(&mut self, source: &Pose, target: &mut Pose) -> Result<()> {
        source.require_joints_of(self.solver.shared.plan.source.skeleton(), "source pose")?;
        target.require_joints_of(self.solver.shared.target.skeleton(), "retargeter")?;
        self.solver.pose(source, self.reparented_pose.as_mut().unwrap_or(target))?;
        if let Some((reparented, posed)) =
            self.solver.shared.reparented.as_ref().zip(self.reparented_pose.as_ref())
        {
            target.set_rest();
            reparented.transfer(posed, &mut self.solver.target, target)?;
        }
        Ok(())
    }
}

fn check_map(source: &Rig, target: &Rig, map: &JointMap) -> Result<()> {
    if map.pairs.is_empty() {
        return Err(Error::InvalidJointMap("it pairs no joints".into()));
    }
    let count = target.skeleton().joint_count();
    let (mut is_paired, mut is_helper) = (vec![false; count], vec![false; count]);
    let claim = |claimed: &mut [bool], joint: usize| {
        require_index(joint, count, "target joint")?;
        match std::mem::replace(&mut claimed[joint], true) {
            true => Err(map_error(target, joint, "follows two joints")),
            false => Ok(()),
        }
    };
    for pair in &map.pairs {
        require_index(pair.source, source.skeleton().joint_count(), "source joint")?;
        claim(&mut is_paired, pair.target)?;
    }
    for helper in &map.helpers {
        require_index(helper.driver, count, "target joint")?;
        claim(&mut is_helper, helper.joint)?;
        if helper.kind != HelperKind::Attach {
            claim(&mut is_paired, helper.joint)?;
        }
    }
    Ok(())
}

fn map_error(target: &Rig, joint: usize, reason: &str) -> Error {
    let joint = target.skeleton().joint_path(joint).unwrap_or_default();
    Error::InvalidJointMap(format!("joint '{joint}' {reason}"))
}

impl Solver {
    fn pose(&mut self, source: &Pose, target: &mut Pose) -> Result<()> {
        place(&self.shared.plan.source, source.local_transforms(), &mut self.source);
        target.set_rest();
        self.rotate_joints(target)?;
        self.place_hips_and_feet(target)?;
        self.shared.twists.iter().try_for_each(|twist| twist.apply(target))
    }

    fn place_hips_and_feet(&self, target: &mut Pose) -> Result<()> {
        let (plan, keeps_feet) = (&self.shared.plan, self.shared.options.keep_feet);
        let Some(hips) = plan.hips else { return Ok(()) };
        let mut shift = plan.map_point(plan.centre(&self.source, 0)) - plan.centre(&self.target, 1);
        for leg in plan.legs.iter().chain(&plan.legs).filter(|_| keeps_feet) {
            shift += leg.pelvis_correction(plan, &self.source, &self.target, shift);
        }
        let mut local = target.local(hips[1]);
        local.translation += into_space(&self.parent(hips[1]), shift);
        set_if_finite(target, hips[1], &local)?;
        for leg in plan.legs.iter().filter(|_| keeps_feet) {
            leg.solve(plan, &self.source, &self.target, target)?;
        }
        target.keep_corrections();
        Ok(())
    }

    fn parent(&self, joint: usize) -> Affine3A {
        let rig = &self.shared.plan.target;
        rig.skeleton().parent(joint).map_or(rig.placement(), |parent| self.target[parent])
    }

    fn rotate_joints(&mut self, pose: &mut Pose) -> Result<()> {
        for joint in 0..self.target.len() {
            let (parent, mut local) =
                (self.parent(joint), self.shared.plan.target.skeleton().rest_pose()[joint]);
            if let Some(link) = &self.shared.plan.links[joint] {
                let at_rest = affine::mul(&parent, &local.to_affine());
                let facing = quat::mul(self.shared.plan.yaw, rotation::of_matrix(&self.source[link.source]));
                let turn =
                    quat::mul(quat::mul(facing, link.offset), rotation::of_matrix(&at_rest).conjugate());
                // A mirrored parent flips the rotation axis; its extracted rotation flips in the same way.
                let frame = rotation::of_matrix(&parent);
                let turn = quat::mul(quat::mul(frame.conjugate(), turn), frame);
                local.rotation = quat::normalize(quat::mul(turn, local.rotation));
                local.translation += into_space(&parent, self.shift(link, at_rest.translation.into()));
                set_if_finite(pose, joint, &local)?;
            }
            self.target[joint] = affine::mul(&parent, &pose.local(joint).to_affine());
        }
        Ok(())
    }

    /// How far a joint moves from the place that its parent gives it.
    fn shift(&self, link: &JointLink, place: Vec3) -> Vec3 {
        let (plan, from) = (&self.shared.plan, position(&self.source[link.source]));
        if link.role == JointRole::Root {
            return link.rest[1] + quat::rotate(plan.yaw, from - link.rest[0]) * plan.scale - place;
        }
        let Some(([source_above, above], rest_length)) = link.bone.filter(|_| link.role != JointRole::Hips)
        else {
            return Vec3::ZERO;
        };
        let length = from.distance(position(&self.source[source_above]));
        let bone = place - position(&self.target[above]);
        let factor = match self.shared.options.bone_lengths {
            BoneLengths::Keep => 1.0,
            BoneLengths::Stretch => length / rest_length,
            BoneLengths::Source => length * plan.scale / bone.length(),
        };
        if factor.is_finite() { bone * (factor - 1.0) } else { Vec3::ZERO }
    }
}

/// A pose too large for floats leaves the joint as it is, so that no call fails halfway.
fn set_if_finite(pose: &mut Pose, joint: usize, local: &Transform) -> Result<()> {
    if local.checked("").is_ok() { pose.set_local_transform(joint, local) } else { Ok(()) }
}

/// A model-space shift in the parent's space, or zero if the parent is singular.
fn into_space(parent: &Affine3A, shift: Vec3) -> Vec3 {
    let inverse = (shift != Vec3::ZERO).then(|| affine::invert(parent)).flatten();
    inverse.map_or(Vec3::ZERO, |inverse| affine::vector(&inverse, shift.into()).into())
}

fn position(joint: &Affine3A) -> Vec3 {
    joint.translation.into()
}

fn place(rig: &Rig, locals: impl Iterator<Item = Transform>, placed: &mut Vec<Affine3A>) {
    placed.clear();
    for (joint, local) in locals.enumerate() {
        let parent = rig.skeleton().parent(joint).map_or(rig.placement(), |parent| placed[parent]);
        placed.push(affine::mul(&parent, &local.to_affine()));
    }
}
