//! Blend shapes and their in-betweens.

use super::{Checked, MAX_ENTRIES, require_finite, require_length, require_points};
use crate::sort;
use glam::Vec3;
use std::ops::Range;

/// The offsets that a blend shape gives at one weight: the full shape, or an in-between.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShapeTarget {
    /// The shape's weight at which just these offsets apply. Not zero, and distinct within a shape.
    pub weight: f32,
    /// What each offset moves. In a builder they count points, and none means every point in order. In a
    /// mesh they count vertices, and rise.
    pub indices: Vec<u32>,
    /// Added to the positions, in the mesh's space.
    pub offsets: Vec<Vec3>,
    /// Added to the normals: one for each offset, or none.
    pub normal_offsets: Vec<Vec3>,
}

impl ShapeTarget {
    /// A target that leaves the normals alone.
    pub fn new(weight: f32, indices: impl Into<Vec<u32>>, offsets: impl Into<Vec<Vec3>>) -> Self {
        Self { weight, indices: indices.into(), offsets: offsets.into(), normal_offsets: Vec::new() }
    }

    fn check(&self, points: usize) -> Checked<()> {
        if !self.weight.is_finite() || self.weight.abs() < 1e-6 {
            return Err("its weight must be finite and not zero".into());
        }
        if !self.indices.is_empty() {
            require_length(self.offsets.len(), self.indices.len(), "offsets", "point indices")?;
        } else if !self.offsets.is_empty() {
            require_length(self.offsets.len(), points, "offsets", "points")?;
        }
        if !self.normal_offsets.is_empty() {
            require_length(self.normal_offsets.len(), self.offsets.len(), "normal offsets", "offsets")?;
        }
        require_points(&self.indices, points, "offset")?;
        require_finite(&self.offsets, Vec3::is_finite, "offset")?;
        require_finite(&self.normal_offsets, Vec3::is_finite, "normal offset")
    }

    /// The offsets that move something, each point once. `copies` lists the later vertices by point.
    fn by_vertex(&self, copies: &[(u32, u32)]) -> Self {
        let entry = |(at, &offset): (usize, &Vec3)| {
            let point = self.indices.get(at).copied().unwrap_or(at as u32);
            (point, offset, self.normal_offsets.get(at).copied().unwrap_or_default())
        };
        let mut entries: Vec<_> = self.offsets.iter().enumerate().map(entry).collect();
        sort::by_key(&mut entries, |entry| entry.0);
        entries.dedup_by(|later, first| {
            if later.0 == first.0 {
                *first = (first.0, first.1 + later.1, first.2 + later.2);
            }
            later.0 == first.0
        });
        entries.retain(|&(_, offset, normal)| offset != Vec3::ZERO || normal != Vec3::ZERO);
        for at in 0..entries.len() {
            let (point, offset, normal) = entries[at];
            let own = copies[copies.partition_point(|copy| copy.0 < point)..].iter();
            entries.extend(own.take_while(|copy| copy.0 == point).map(|copy| (copy.1, offset, normal)));
        }
        sort::by_key(&mut entries, |entry| entry.0);
        let turns_normals = entries.iter().any(|entry| entry.2 != Vec3::ZERO);
        Self {
            weight: self.weight,
            indices: entries.iter().map(|entry| entry.0).collect(),
            offsets: entries.iter().map(|entry| entry.1).collect(),
            normal_offsets: entries.iter().filter(|_| turns_normals).map(|entry| entry.2).collect(),
        }
    }
}

/// A blend shape as a file gives it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BlendShapeKeys {
    /// The clip curve that drives it. Shapes with one name share a weight, across all of a rig's meshes.
    pub name: String,
    /// Its weight while nothing drives it.
    pub default_weight: f32,
    /// The full shape, usually at weight 1, and its in-betweens, in any order. Their indices count points.
    pub targets: Vec<ShapeTarget>,
}

impl BlendShapeKeys {
    /// A shape whose default weight is zero.
    pub fn new(name: impl Into<String>, targets: Vec<ShapeTarget>) -> Self {
        Self { name: name.into(), default_weight: 0.0, targets }
    }
}

/// A mesh's blend shape.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlendShape {
    /// The clip curve that drives it.
    pub name: String,
    /// Its weight while nothing drives it.
    pub default_weight: f32,
    /// Its part of [`Mesh::shape_targets`](super::Mesh::shape_targets), in which the weights rise.
    pub targets: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Shapes {
    pub(crate) shapes: Vec<BlendShape>,
    pub(crate) targets: Vec<ShapeTarget>,
}

impl Shapes {
    /// `source_points` gives the point behind each vertex.
    pub(super) fn new(keys: &[BlendShapeKeys], points: usize, source_points: &[u32]) -> Checked<Self> {
        let mut copies: Vec<(u32, u32)> = source_points.iter().copied().zip(0..).skip(points).collect();
        sort::by(&mut copies, Ord::cmp);
        let (mut all, mut offsets) = (Self::default(), 0);
        for (index, BlendShapeKeys { name, default_weight, targets }) in keys.iter().enumerate() {
            if name.is_empty() || name.contains('\0') {
                return Err(format!("the name of blend shape {index} is empty or holds a NUL"));
            }
            if !default_weight.is_finite() {
                return Err(format!("the default weight of blend shape '{name}' is not finite"));
            }
            let first = all.targets.len();
            for target in targets {
                let fault = |reason| format!("blend shape '{name}' at weight {}: {reason}", target.weight);
                target.check(points).map_err(fault)?;
                let target = target.by_vertex(&copies);
                offsets += target.offsets.len();
                if offsets > MAX_ENTRIES {
                    return Err(format!("its blend shapes have more than {MAX_ENTRIES} offsets"));
                }
                all.targets.push(target);
            }
            let own = &mut all.targets[first..];
            sort::by(own, |a, b| a.weight.total_cmp(&b.weight));
            if let Some(pair) = own.windows(2).find(|pair| pair[1].weight - pair[0].weight < 1e-6) {
                return Err(format!("blend shape '{name}' has two targets at weight {}", pair[0].weight));
            }
            let targets = first..all.targets.len();
            all.shapes.push(BlendShape { name: name.clone(), default_weight: *default_weight, targets });
        }
        Ok(all)
    }

    /// The targets that a shape's weight calls for, each with its share.
    ///
    /// The mesh itself counts as a target at weight zero. The shape passes linearly between neighbours, and
    /// carries on along the first or last stretch beyond them.
    pub(crate) fn shares(
        &self,
        shape: &BlendShape,
        weight: f32,
    ) -> impl Iterator<Item = (usize, f32)> + use<> {
        let own = &self.targets[shape.targets.clone()];
        let negatives = own.partition_point(|target| target.weight < 0.0);
        let stop = |rank: usize| {
            let target = (rank != negatives).then(|| rank - usize::from(rank > negatives));
            (target.map(|at| shape.targets.start + at), target.map_or(0.0, |at| own[at].weight))
        };
        let shares = (!own.is_empty()).then(|| {
            let passed = own.partition_point(|target| target.weight <= weight) + usize::from(weight >= 0.0);
            let upper = passed.clamp(1, own.len());
            let ((low, from), (high, to)) = (stop(upper - 1), stop(upper));
            [(low, (to - weight) / (to - from)), (high, (weight - from) / (to - from))]
        });
        let shares = shares.into_iter().flatten().filter(|&(_, share)| share != 0.0);
        shares.filter_map(|(target, share)| Some((target?, share)))
    }
}
