//! The authored data of one body or prop: limits, shapes, sockets, limbs, trajectories, legs and tag tracks.

mod audit;
mod index;
mod parts;
mod shape;
mod site;
mod solid;
mod surface;
mod text;
mod trajectory;

pub use audit::{AuditOptions, Finding, FindingKind};
pub(super) use parts::merge;
pub use parts::{Footing, Leg, Limb, SetupParts, Socket};
pub(super) use shape::rigid;
pub use shape::{Shape, SurfacePoint};
pub(crate) use site::Site;
pub use solid::{Face, Solid};
pub use surface::{PosedShapes, Projection};
pub use trajectory::{Trajectory, TrajectoryKeys};

use super::feet::LegSetup;
use super::post_solve::Stages;
use super::{Name, Ragdoll, TagTrack};
use crate::asset::{Rig, Skeleton};
use crate::error::{Error, Result, require_finite, require_index};
use crate::ik::{FullBody, Limits};
use crate::math::quat;
use glam::{Affine3A, Quat, Vec3};
pub(crate) use index::Index;
use shape::CoarseSet;
use site::Bone;
use std::ffi::{CStr, CString};
use std::sync::Arc;

/// The checked setup of a body or prop. It is immutable, and shared by all characters with the joints of its
/// rig.
#[derive(Debug)]
pub struct Setup {
    skeleton: Arc<Skeleton>,
    parts: SetupParts,
    limits: Option<Arc<Limits>>,
    full_body: Option<FullBody>,
    pub(super) stages: Option<Stages>,
    rest: RestPose,
    coarse: CoarseSet,
    bones: Box<[Box<[Bone]>]>,
    pub(super) leg_setup: LegSetup,
    /// The goals that place its feet, which all its characters share.
    pub(super) foot_goals: Arc<[super::goals::FootEntry]>,
    shapes: Index,
    /// The fine shapes' names, for C.
    c_names: Box<[CString]>,
    sockets: Index,
    limbs: Index,
    trajectories: Index,
}

/// Each joint at rest, in character space.
#[derive(Debug)]
pub(super) struct RestPose {
    joints: Box<[Affine3A]>,
}

impl RestPose {
    fn new(rig: &Rig) -> Self {
        Self { joints: rig.placed_rest().into() }
    }

    pub(super) fn of(&self, joint: Option<usize>) -> Affine3A {
        joint.map_or(Affine3A::IDENTITY, |joint| self.joints[joint])
    }
}

/// Prefixes an error with the part that it is about.
fn in_part<'a>(kind: &'a str, name: &'a str) -> impl Fn(Error) -> Error + 'a {
    move |cause| Error::InvalidSetup(format!("{kind} '{name}': {cause}"))
}

fn check_mount(joint: Option<usize>, position: Vec3, rotation: &mut Quat, skeleton: &Skeleton) -> Result<()> {
    joint.map(|joint| require_index(joint, skeleton.joint_count(), "joint")).transpose()?;
    require_finite(position.is_finite(), "the position")?;
    *rotation = quat::checked(*rotation, "the rotation")?;
    Ok(())
}

impl Shape {
    fn check(&mut self, skeleton: &Skeleton) -> Result<()> {
        let checked = check_mount(self.joint, self.position, &mut self.rotation, skeleton);
        checked.and(self.solid.check()).map_err(in_part("shape", &self.name))
    }
}

impl Socket {
    fn check(&mut self, skeleton: &Skeleton) -> Result<()> {
        let checked = check_mount(self.joint, self.position, &mut self.rotation, skeleton);
        checked.and(self.check_slide()).map_err(in_part("socket", &self.name))
    }
}

impl Setup {
    /// Checks the parts against a rig. A prop needs none: its parts have no joint.
    pub fn new(rig: Option<&Rig>, mut parts: SetupParts) -> Result<Arc<Self>> {
        let jointless = Rig::without_joints()?;
        let rig = rig.unwrap_or(&jointless);
        let (skeleton, rest) = (rig.skeleton().clone(), RestPose::new(rig));
        parts.shapes.iter_mut().try_for_each(|shape| shape.check(&skeleton))?;
        parts.sockets.iter_mut().try_for_each(|socket| socket.check(&skeleton))?;
        parts.tag_tracks.iter().try_for_each(|track| track.require_fit(&skeleton))?;
        Index::of("tag track for the clip", parts.tag_tracks.iter().map(|track| track.clip_name()))?;
        parts.stages.require_fit(&skeleton)?;
        Index::of("leg", parts.legs.iter().map(|leg| &*leg.name))?;
        let tags =
            (0..).zip(&parts.shapes).flat_map(|(at, shape)| shape.tags.iter().map(move |tag| (&**tag, at)));
        let leg_setup = LegSetup::new(&parts.legs, &parts.footing, &skeleton, &rest)?;
        let foot_goal = |(part, goal): (_, super::Goal)| {
            goal.checked(&skeleton).map(|(goal, key)| super::goals::FootEntry { part, goal, key })
        };
        Ok(Arc::new(Self {
            limits: (!parts.limits.is_empty()).then(|| Limits::new(rig, &parts.limits)).transpose()?,
            full_body: parts.full_body.as_ref().map(|settings| FullBody::new(rig, settings)).transpose()?,
            stages: Stages::new(rig, &parts)?,
            coarse: CoarseSet::new(&parts.shapes, &skeleton, |joint| rest.of(joint)),
            bones: parts.limbs.iter().map(|limb| limb.bones(&skeleton, &rest)).collect::<Result<_>>()?,
            foot_goals: leg_setup.goals().map(foot_goal).collect::<Result<_>>()?,
            leg_setup,
            shapes: Index::of("shape", parts.shapes.iter().map(|shape| &*shape.name))?.with_aliases(tags),
            sockets: Index::of("socket", parts.sockets.iter().map(|socket| &*socket.name))?,
            limbs: Index::of("limb", parts.limbs.iter().map(|limb| &*limb.name))?,
            trajectories: Index::of(
                "trajectory",
                parts.trajectories.iter().map(|trajectory| trajectory.name()),
            )?,
            c_names: parts
                .shapes
                .iter()
                .map(|shape| CString::new(&*shape.name).unwrap_or_default())
                .collect(),
            skeleton,
            rest,
            parts,
        }))
    }

    /// As [`Setup::new`], on top of `base` as [`SetupParts::inherit`] says.
    pub fn extend(rig: Option<&Rig>, base: Option<&Self>, mut parts: SetupParts) -> Result<Arc<Self>> {
        if let Some(base) = base {
            base.require_fit(rig.unwrap_or(&*Rig::without_joints()?).skeleton())?;
            parts.inherit(&base.parts);
        }
        Self::new(rig, parts)
    }

    pub(crate) fn c_name(&self, shape: &Shape) -> &CStr {
        self.find_shape(&*shape.name).map_or(c"", |at| &self.c_names[at])
    }

    /// The parts that it was made from.
    pub fn parts(&self) -> &SetupParts {
        &self.parts
    }

    /// Its joint limits, if it has any.
    pub fn limits(&self) -> Option<&Arc<Limits>> {
        self.limits.as_ref()
    }

    /// Its full-body IK solver, if it has one.
    pub fn full_body(&self) -> Option<&FullBody> {
        self.full_body.as_ref()
    }

    /// Its ragdoll, if it has one.
    pub fn ragdoll(&self) -> Option<&Ragdoll> {
        self.stages.as_ref()?.ragdoll.as_ref()
    }

    /// The shapes that a LOD selects.
    pub fn shapes(&self, lod: u32) -> &[Shape] {
        if self.is_coarse(lod) { &self.coarse.shapes } else { &self.parts.shapes }
    }

    /// The index in the fine set of the shape with this name, or else of the first with this tag.
    pub fn find_shape(&self, name: impl Into<Name>) -> Option<usize> {
        self.shapes.find(name.into())
    }

    /// The socket with this name.
    pub fn socket(&self, name: impl Into<Name>) -> Option<&Socket> {
        self.sockets.find(name.into()).map(|at| &self.parts.sockets[at])
    }

    /// The trajectory with this name.
    pub fn trajectory(&self, name: impl Into<Name>) -> Option<&Arc<Trajectory>> {
        self.trajectories.find(name.into()).map(|at| &self.parts.trajectories[at])
    }

    /// The tags of the clip with this name.
    pub fn tag_track(&self, clip: &str) -> Option<&Arc<TagTrack>> {
        self.parts.tag_tracks.iter().find(|track| track.clip_name() == clip)
    }

    fn is_coarse(&self, lod: u32) -> bool {
        lod >= self.parts.coarse_lod
    }

    /// In character space.
    pub(crate) fn at_rest(&self, joint: Option<usize>) -> Affine3A {
        self.rest.of(joint)
    }

    /// A prop's setup fits every rig.
    pub(crate) fn require_fit(&self, skeleton: &Skeleton) -> Result<()> {
        let fits = self.skeleton.joint_count() == 0 || self.skeleton.has_same_joints(skeleton);
        if fits { Ok(()) } else { Err(Error::WrongRig { what: "setup" }) }
    }
}
