//! Conservative bounds of a posed mesh, computed from per-joint boxes without visiting any vertex.

use super::dual::{self, Split};
use super::{Skin, SkinFrame, mixes_methods};
use crate::asset::{Bounds, Extent, SkinningMethod};
use crate::error::Result;
use crate::math::affine;
use glam::{Affine3A, Mat3A, Vec3, Vec3A};

impl Skin {
    /// A box in model space that holds every vertex that [`Skin::vertices`] would give. Its cost grows with
    /// the mesh's joints and blend shapes, not with its vertices.
    pub fn bounds(&mut self, mesh: usize, frame: SkinFrame) -> Result<Bounds> {
        let (index, mesh, frame) = (mesh, self.rig.mesh(mesh)?, &self.frames[frame as usize]);
        let (mut shift, mut terms) = (Bounds::ORIGIN, 16 + mesh.influences_per_vertex());
        for (target, share) in frame.shares(&self.rig, index) {
            shift = sum(shift, scaled(mesh.extent.targets[target], share));
            terms += 1;
        }
        let rounding = terms as f32 * f32::EPSILON;
        let mut by_method = |method| match method {
            SkinningMethod::Linear => {
                let matrix = |joint: u16| frame.entry(&self.rig, Some(mesh), joint.into()).matrix;
                linear(&mesh.extent, matrix, shift, rounding)
            }
            SkinningMethod::DualQuaternion => {
                self.splits.clear();
                self.splits.extend(dual::split(frame.entries(&self.rig, Some(mesh)), mesh.geometry_bind()));
                dual(&mesh.extent, &self.splits, shift, 4.0 * rounding)
            }
        };
        let bounds = match mixes_methods(self.method, mesh) {
            true => by_method(SkinningMethod::Linear).union(by_method(SkinningMethod::DualQuaternion)),
            false => by_method(self.method.unwrap_or(mesh.method())),
        };
        // Adding zero turns -0 into 0, because `min` and `max` choose between them differently on different
        // platforms.
        Ok(Bounds { min: bounds.min + 0.0, max: bounds.max + 0.0 })
    }
}

/// A skinned vertex is a weighted sum of positions, each within its joint's box.
fn linear(extent: &Extent, matrix: impl Fn(u16) -> Affine3A, shift: Bounds, rounding: f32) -> Bounds {
    let place = |&(joint, bounds): &(u16, Bounds)| transformed(&matrix(joint), sum(bounds, shift), rounding);
    let all = extent.joints.iter().map(place).reduce(Bounds::union).unwrap_or(Bounds::ORIGIN);
    let [least, most] = extent.positive_weight.map(|weight| scaled(all, weight));
    sum(least.union(most), scaled(all, -extent.negative_weight).union(Bounds::ORIGIN))
}

/// Blended dual quaternions can swing a vertex outside the hull of the places that its joints give it. But
/// with `y` those places, `q` the rotations and `r` the sum of `w q`, it lies `sum(w (y - y0) q) / r` from
/// the place `y0` of its strongest joint, and `r` is no shorter than that joint's weight.
fn dual(extent: &Extent, splits: &[Split], shift: Bounds, rounding: f32) -> Bounds {
    let mut all = if extent.positive_weight[0] == 0.0 { Bounds::ORIGIN } else { Bounds::EMPTY };
    for overlaps in extent.overlaps.chunk_by(|a, b| a.pivot == b.pivot) {
        let pivot = &splits[usize::from(overlaps[0].pivot)];
        let others = || overlaps.iter().map(|overlap| (overlap, &splits[usize::from(overlap.joint)]));
        // `uncertainty` bounds how far a blend of these joints' stretches can move a point from where the
        // pivot's stretch puts it.
        let stretched = |bounds: Bounds, uncertainty: Vec3| {
            grown(transformed(&pivot.stretch, bounds, rounding), uncertainty)
        };
        let uncertainty = others().fold(Vec3::ZERO, |uncertainty, (overlap, other)| {
            uncertainty.max(farthest(&pivot.stretch, &other.stretch, sum(overlap.bounds, shift)))
        });
        let (mut own, mut swing) = (Bounds::EMPTY, 0.0);
        for (overlap, other) in others() {
            let bounds = stretched(sum(overlap.bounds, shift), uncertainty);
            own = own.union(bounds);
            swing += overlap.share * farthest(&pivot.motion, &other.motion, bounds).length();
        }
        let reach = own.min.abs().max(own.max.abs()).length() + Vec3::from(pivot.motion.translation).length();
        let margin = swing + rounding * (reach + swing);
        all = all.union(grown(transformed(&pivot.motion, own, 0.0), Vec3::splat(margin)));
    }
    all
}

fn sum(a: Bounds, b: Bounds) -> Bounds {
    Bounds { min: a.min + b.min, max: a.max + b.max }
}

fn scaled(bounds: Bounds, factor: f32) -> Bounds {
    Bounds::at(bounds.min * factor).union(Bounds::at(bounds.max * factor))
}

fn grown(bounds: Bounds, by: Vec3) -> Bounds {
    Bounds { min: bounds.min - by, max: bounds.max + by }
}

/// The bounds of a transformed box, with a margin for rounding that is proportional to the terms summed.
fn transformed(matrix: &Affine3A, bounds: Bounds, rounding: f32) -> Bounds {
    let [min, max] = [bounds.min, bounds.max].map(Vec3A::from);
    let sizes = Affine3A { matrix3: matrix.matrix3.abs(), translation: matrix.translation.abs() };
    let half = affine::vector(&sizes, (max - min) * 0.5);
    let margin = affine::point(&sizes, min.abs().max(max.abs())) * rounding;
    grown(Bounds::at(affine::point(matrix, (min + max) * 0.5).into()), (half + margin).into())
}

/// On each axis, the most by which two transforms disagree on a place within the box.
fn farthest(a: &Affine3A, b: &Affine3A, bounds: Bounds) -> Vec3 {
    let matrix3: Mat3A = a.matrix3 - b.matrix3;
    let apart = transformed(&Affine3A { matrix3, translation: a.translation - b.translation }, bounds, 0.0);
    apart.min.abs().max(apart.max.abs())
}
