//! Finds sockets, surface points and places along limbs, each as a transform in the space of one joint.

use super::shape::rigid;
use super::{Limb, RestPose, Setup, SurfacePoint, Trajectory, in_part};
use crate::asset::Skeleton;
use crate::constraints::Name;
use crate::error::{Result, require};
use crate::ik::chain::link_count;
use crate::math::{affine, rotation};
use glam::{Affine3A, Vec3};

#[derive(Clone, Copy)]
pub(crate) enum Site<'a> {
    Socket(Name),
    /// With the trajectory that may move it, and the phase.
    Surface(SurfacePoint, Option<(&'a Trajectory, f32)>),
    Limb(Name, f32),
}

#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// `None` is character space.
    pub(crate) joint: Option<usize>,
    pub(crate) transform: Affine3A,
    /// Whether it lies on a coarse shape that replaces the requested one.
    pub(crate) is_stand_in: bool,
}

/// A part of a limb.
#[derive(Debug)]
pub(super) struct Bone {
    joint: usize,
    /// The fractions of the limb at which it starts and ends.
    span: [f32; 2],
    /// At its end: Y runs along it, and Z is what faces forwards at rest.
    tip: Affine3A,
}

impl Limb {
    pub(super) fn bones(&self, skeleton: &Skeleton, rest: &RestPose) -> Result<Box<[Bone]>> {
        let links = link_count(skeleton, self.root, self.end).map_err(in_part("limb", &self.name))?;
        let mut joints: Vec<_> = skeleton.lineage(self.end).take(links).collect();
        joints.reverse();
        let (mut bones, mut length) = (Vec::new(), 0.0);
        for &[joint, child] in joints.array_windows() {
            let (placed, tip) = (rest.of(Some(joint)), skeleton.rest_pose()[child].translation);
            let (Some(y), Some(inward)) = (tip.try_normalize(), affine::invert(&placed)) else { continue };
            let (start, z) =
                (length, rotation::perpendicular(y, Vec3::from(inward.z_axis).normalize_or_zero()));
            length += Vec3::from(affine::vector(&placed, tip.into())).length();
            let tip = Affine3A::from_cols(y.cross(z).into(), y.into(), z.into(), tip.into());
            bones.push(Bone { joint, span: [start, length], tip });
        }
        require(length > 0.0, "its bones", "of non-zero length").map_err(in_part("limb", &self.name))?;
        Ok(bones.into_iter().map(|bone| Bone { span: bone.span.map(|at| at / length), ..bone }).collect())
    }
}

impl Setup {
    /// `None` if the body has no such name, or the shape no such face.
    pub(crate) fn locate(&self, site: Site, lod: u32) -> Option<Place> {
        let exactly = |joint, transform| Place { joint, transform, is_stand_in: false };
        match site {
            Site::Socket(name) => {
                self.socket(name).map(|socket| exactly(socket.joint, rigid(socket.position, socket.rotation)))
            }
            Site::Limb(name, fraction) => {
                let Bone { joint, span: [start, end], tip } =
                    *self.bones[self.limbs.find(name)?].iter().find(|bone| fraction <= bone.span[1])?;
                let share = ((fraction - start) / (end - start)).min(1.0);
                Some(exactly(Some(joint), Affine3A { translation: tip.translation * share, ..tip }))
            }
            Site::Surface(SurfacePoint { shape, face, uv }, motion) => {
                let at = self.find_shape(shape)?;
                let (mut shape, (coarse, to_coarse)) = (&self.parts.shapes[at], &self.coarse.stand_ins[at]);
                let moved = motion.and_then(|(trajectory, phase)| {
                    trajectory.surface_point_at(phase, shape.solid.is_round())
                });
                let mut patch = shape
                    .solid
                    .faces()
                    .contains(&face)
                    .then(|| shape.solid.patch(face, moved.unwrap_or(uv)))?;
                let to_coarse = to_coarse.as_ref().filter(|_| self.is_coarse(lod));
                if let Some(to_coarse) = to_coarse {
                    // The position moves to the coarse shape's surface, but the axes are kept, so that a hand
                    // does not turn.
                    shape = &self.coarse.shapes[*coarse];
                    patch = patch.transformed(to_coarse);
                    patch.position = shape.solid.project(patch.position).2.position;
                }
                let transform = affine::mul(&shape.in_joint(), &patch.frame());
                Some(Place { joint: shape.joint, transform, is_stand_in: to_coarse.is_some() })
            }
        }
    }
}
