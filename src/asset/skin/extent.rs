//! Per-joint bounding boxes, from which a posed mesh's bounds are computed without skinning it.

use super::influences::InfluenceTable;
use super::shapes::ShapeTarget;
use glam::Vec3;
use std::collections::BTreeMap;

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least of each coordinate.
    pub min: Vec3,
    /// The greatest of each coordinate.
    pub max: Vec3,
}

impl Bounds {
    pub(crate) const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };
    pub(crate) const ORIGIN: Self = Self::at(Vec3::ZERO);

    pub(crate) const fn at(point: Vec3) -> Self {
        Self { min: point, max: point }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

/// The vertices whose strongest joint is `pivot`, and which `joint` moves too. The two may be the same.
#[derive(Debug)]
pub(crate) struct Overlap {
    pub(crate) pivot: u16,
    pub(crate) joint: u16,
    pub(crate) bounds: Bounds,
    /// The most weight that `joint` has on one of them, as a share of the pivot's.
    pub(crate) share: f32,
}

/// All in the mesh's space, with joints counted in its joint map.
#[derive(Debug)]
pub(crate) struct Extent {
    /// Boxes around the vertices that each joint moves, for the joints that move any.
    pub(crate) joints: Box<[(u16, Bounds)]>,
    /// By pivot. Negative weights are left out.
    pub(crate) overlaps: Box<[Overlap]>,
    /// The least and the most that a vertex's positive weights add up to.
    pub(crate) positive_weight: [f32; 2],
    /// The most that its negative weights take away.
    pub(crate) negative_weight: f32,
    /// A box around each shape target's offsets, and zero.
    pub(crate) targets: Box<[Bounds]>,
}

impl Extent {
    pub(super) fn new(positions: &[Vec3], influences: &InfluenceTable, targets: &[ShapeTarget]) -> Self {
        let (mut by_joint, mut by_pair) = (BTreeMap::new(), BTreeMap::new());
        let (mut least, mut most, mut negative_weight) = (f32::INFINITY, 0.0_f32, 0.0_f32);
        for (&position, (joints, weights)) in positions.iter().zip(influences.rows()) {
            let (here, pivot) = (Bounds::at(position), joints[0]);
            let (mut positive, mut negative) = (0.0, 0.0);
            for (&joint, &weight) in joints.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
                let bounds = by_joint.entry(joint).or_insert(here);
                *bounds = here.union(*bounds);
                if weight < 0.0 {
                    negative -= weight;
                    continue;
                }
                positive += weight;
                let overlap = by_pair.entry((pivot, joint)).or_insert(Overlap {
                    pivot,
                    joint,
                    bounds: here,
                    share: 0.0,
                });
                overlap.bounds = overlap.bounds.union(here);
                overlap.share = overlap.share.max(weight / weights[0]);
            }
            (least, most) = (least.min(positive), most.max(positive));
            negative_weight = negative_weight.max(negative);
        }
        let reach = |target: &ShapeTarget| {
            target.offsets.iter().map(|&offset| Bounds::at(offset)).fold(Bounds::ORIGIN, Bounds::union)
        };
        Self {
            joints: by_joint.into_iter().collect(),
            overlaps: by_pair.into_values().collect(),
            positive_weight: [least, most],
            negative_weight,
            targets: targets.iter().map(reach).collect(),
        }
    }
}
