//! Proxy shapes on joints, and the coarse set that replaces them at a distance.

use super::solid::{Face, Solid};
use crate::asset::Skeleton;
use crate::constraints::Name;
use crate::math::{Transform, affine};
use crate::sort;
use glam::{Affine3A, Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// A shape smaller than this fraction of the body's largest gets no coarse shape of its own.
const SMALL: f32 = 0.2;

/// A simple solid that stands for a part of a body or a prop.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shape {
    /// Unique among the shapes.
    pub name: String,
    /// Other names by which it can be found, unless a shape has that name or an earlier shape has that tag.
    pub tags: Vec<String>,
    /// The joint that carries it, whose space and units it is in. `None` is the host's transform.
    pub joint: Option<usize>,
    /// Its centre.
    pub position: Vec3,
    /// Its axes.
    pub rotation: Quat,
    /// Its form and size.
    pub solid: Solid,
}

impl Shape {
    /// At the joint's origin, along the joint's axes.
    pub fn new(name: impl Into<String>, joint: Option<usize>, solid: Solid) -> Self {
        Self {
            name: name.into(),
            tags: Vec::new(),
            joint,
            position: Vec3::ZERO,
            rotation: Quat::IDENTITY,
            solid,
        }
    }

    pub(crate) fn in_joint(&self) -> Affine3A {
        rigid(self.position, self.rotation)
    }

    /// How far it extends along a vector, when `transform` places it.
    pub(crate) fn extent(&self, transform: &Affine3A, along: Vec3) -> f32 {
        let inside =
            [transform.x_axis, transform.y_axis, transform.z_axis].map(|axis| along.dot(axis.into()));
        self.solid.extent(inside.into()) + along.dot(transform.translation.into())
    }
}

pub(crate) fn rigid(translation: Vec3, rotation: Quat) -> Affine3A {
    Transform { translation, rotation, scale: Vec3::ONE }.to_affine()
}

/// A place on a shape that carries over to shapes of other sizes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SurfacePoint {
    /// The shape's name, or one of its tags.
    pub shape: Name,
    /// One of the shape's faces.
    pub face: Face,
    /// From 0 to 1 across the face. On a round face, `u` wraps.
    pub uv: Vec2,
}

/// The coarse shapes: one for each joint that has a large shape, enclosing that shape and the small ones
/// below it.
#[derive(Debug, Default)]
pub(super) struct CoarseSet {
    pub(super) shapes: Vec<Shape>,
    /// For each fine shape, the index of its coarse shape and, unless they are the same, the transform into
    /// that one's space.
    pub(super) stand_ins: Vec<(usize, Option<Affine3A>)>,
}

impl CoarseSet {
    /// `at_rest` places a joint in character space.
    pub(super) fn new(
        fine: &[Shape],
        skeleton: &Skeleton,
        at_rest: impl Fn(Option<usize>) -> Affine3A,
    ) -> Self {
        let placed: Vec<_> =
            fine.iter().map(|shape| affine::mul(&at_rest(shape.joint), &shape.in_joint())).collect();
        let size = |at: usize| {
            (Vec3::AXES.map(|axis| fine[at].solid.extent(axis))[..].iter().sum::<f32>())
                * affine::largest_scale(&placed[at])
        };
        let sizes: Vec<f32> = (0..fine.len()).map(size).collect();
        let least = SMALL * sizes.iter().copied().fold(0.0, f32::max);
        // By joint, with the host's transform last.
        let (mut largest, slot) = (vec![None; skeleton.joint_count() + 1], |joint: Option<usize>| {
            joint.unwrap_or(skeleton.joint_count())
        });
        for (at, shape) in fine.iter().enumerate() {
            let best: &mut Option<usize> = &mut largest[slot(shape.joint)];
            *best = best.filter(|&best| sizes[best] >= sizes[at]).or(Some(at));
        }
        let leader = |shape: &Shape| {
            let above = shape.joint.into_iter().flat_map(|joint| skeleton.lineage(joint));
            above
                .filter_map(|joint| largest[joint])
                .find(|&at| sizes[at] >= least)
                .or(largest[slot(shape.joint)])
        };
        let mut members: Vec<_> =
            fine.iter().enumerate().map(|(at, shape)| (leader(shape).unwrap_or(at), at)).collect();
        sort::by(&mut members, Ord::cmp);

        let mut set = Self { shapes: Vec::new(), stand_ins: vec![(0, None); fine.len()] };
        for group in members.chunk_by(|a, b| a.0 == b.0) {
            let mut shape = fine[group[0].0].clone();
            let inward = affine::invert(&placed[group[0].0]).unwrap_or_default();
            let parts = group.iter().map(|&(_, at)| (at, affine::mul(&inward, &placed[at])));
            let bound = |side: f32| {
                let furthest = |axis| {
                    parts
                        .clone()
                        .map(|(at, place)| fine[at].extent(&place, axis * side))
                        .fold(f32::MIN, f32::max)
                };
                Vec3::from_array(Vec3::AXES.map(furthest)) * side
            };
            let (low, high, is_merged) = (bound(-1.0), bound(1.0), group.len() > 1);
            let centre = (low + high) * 0.5;
            if is_merged {
                (shape.solid, shape.position) =
                    (Solid::Box { size: high - low }, affine::point(&shape.in_joint(), centre.into()).into());
            }
            for (at, mut place) in parts {
                place.translation -= glam::Vec3A::from(centre);
                set.stand_ins[at] = (set.shapes.len(), is_merged.then_some(place));
            }
            set.shapes.push(shape);
        }
        set
    }
}
