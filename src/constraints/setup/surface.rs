//! From surface points to the world and back.

use super::{Setup, Shape, Site, SurfacePoint};
use crate::constraints::Name;
use crate::error::{Error, Result, require_finite, require_index};
use crate::math::affine;
use crate::pose::Pose;
use glam::{Affine3A, Vec3};

/// A setup's shapes in the world. Each is posed only when a call needs it.
#[derive(Clone, Copy, Debug)]
pub struct PosedShapes<'a> {
    setup: &'a Setup,
    pose: Option<&'a Pose>,
    world: Affine3A,
}

/// The point of a surface that is nearest to another.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Projection {
    /// The shape's index in the fine set.
    pub shape: usize,
    /// The point, as goals take it.
    pub point: SurfacePoint,
    /// The same in the world.
    pub position: Vec3,
    /// Out of the shape, in the world.
    pub normal: Vec3,
    /// In world units; negative from inside.
    pub distance: f32,
}

impl Setup {
    /// Its shapes on a pose, or without one at rest. `world` is the host's transform of the character or prop.
    pub fn posed<'a>(&'a self, pose: Option<&'a Pose>, world: Affine3A) -> Result<PosedShapes<'a>> {
        require_finite(world.is_finite(), "the world transform")?;
        pose.map(|pose| self.require_fit(pose.rig().skeleton())).transpose()?;
        Ok(PosedShapes { setup: self, pose, world })
    }
}

impl PosedShapes<'_> {
    fn joint(&self, joint: Option<usize>) -> Affine3A {
        let in_character =
            self.pose.map_or_else(|| self.setup.at_rest(joint), |pose| pose.in_character(joint));
        affine::mul(&self.world, &in_character)
    }

    pub(crate) fn transform_of(&self, shape: &Shape) -> Affine3A {
        affine::mul(&self.joint(shape.joint), &shape.in_joint())
    }

    /// The transform of one of the shapes that a LOD selects.
    pub fn shape_transform(&self, lod: u32, shape: usize) -> Result<Affine3A> {
        require_index(shape, self.setup.shapes(lod).len(), "shape")?;
        Ok(self.transform_of(&self.setup.shapes(lod)[shape]))
    }

    /// A surface frame: X runs along `u`, Y along `v`, and Z out of the shape.
    pub fn surface_frame(&self, point: SurfacePoint, lod: u32) -> Result<Affine3A> {
        require_finite(point.uv.is_finite(), "a surface point")?;
        let missing = Error::InvalidArgument {
            what: "a surface point",
            expected: "on a shape and face that the setup has",
        };
        let place = self.setup.locate(Site::Surface(point, None), lod).ok_or(missing)?;
        Ok(affine::mul(&self.joint(place.joint), &place.transform))
    }

    /// The nearest point on the fine shapes that `is_wanted` accepts, or the deepest if it is inside any.
    pub fn project(&self, position: Vec3, mut is_wanted: impl FnMut(&Shape) -> bool) -> Option<Projection> {
        let onto = |(index, shape): (usize, &Shape)| {
            let transform = self.transform_of(shape);
            let inside = affine::point(&affine::invert(&transform)?, position.into());
            let (face, uv, patch, is_inside) = shape.solid.project(inside.into());
            let (point, patch) =
                (SurfacePoint { shape: Name::new(&shape.name), face, uv }, patch.transformed(&transform));
            let distance = patch.position.distance(position) * if is_inside { -1.0 } else { 1.0 };
            distance.is_finite().then_some(Projection {
                shape: index,
                point,
                position: patch.position,
                normal: patch.normal,
                distance,
            })
        };
        let wanted = self.setup.parts.shapes.iter().enumerate().filter(|(_, shape)| is_wanted(shape));
        wanted.filter_map(onto).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}

impl Pose {
    /// A joint's transform after placement. `None` is the character itself.
    pub(crate) fn in_character(&self, joint: Option<usize>) -> Affine3A {
        joint.map_or(Affine3A::IDENTITY, |joint| affine::mul(&self.rig().placement(), &self.model(joint)))
    }
}
