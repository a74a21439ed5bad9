//! Skinning on the CPU. A vertex's blended transform lies in the lanes, so no level changes a sum's order.

use super::Kernels;
use crate::asset::Mesh;
use fearless_simd::{dispatch, f32x8, f32x16, prelude::*};
use glam::{Affine3A, Mat4, Vec3};

/// A 4x4 matrix by columns.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct SkinMatrix([f32; 16]);

impl From<Affine3A> for SkinMatrix {
    fn from(matrix: Affine3A) -> Self {
        Self(Mat4::from(matrix).to_cols_array())
    }
}

/// Which influences count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Weighting {
    AsGiven,
    /// Only those of positive weight.
    Positive,
}

impl Weighting {
    /// Weights are sorted in descending order with padding last, so the first one that does not count ends a
    /// vertex's list.
    #[inline(always)]
    fn counts(self, weight: f32) -> bool {
        weight > 0.0 || self == Self::AsGiven && weight != 0.0
    }
}

impl Kernels {
    /// Transforms each vertex's vector, in place, by the weighted sum of its joints' matrices.
    pub(crate) fn skin_linear(
        self,
        mesh: &Mesh,
        palette: &[SkinMatrix],
        weighting: Weighting,
        vectors: &mut [Vec3],
    ) {
        match self.token {
            Some(level) => dispatch!(level, simd => linear(simd, mesh, palette, weighting, vectors)),
            None => plain_linear(mesh, palette, weighting, vectors),
        }
    }

    /// Applies the weighted sum of the joints' dual quaternions to vertices that the [`Weighting::Positive`]
    /// pass has already stretched. Either list may be empty.
    pub(crate) fn skin_dual(
        self,
        mesh: &Mesh,
        palette: &[[f32; 8]],
        positions: &mut [Vec3],
        normals: &mut [Vec3],
    ) {
        match self.token {
            Some(level) => dispatch!(level, simd => dual(simd, mesh, palette, positions, normals)),
            None => plain_dual(mesh, palette, positions, normals),
        }
    }
}

#[inline(always)]
fn linear<S: Simd>(simd: S, mesh: &Mesh, palette: &[SkinMatrix], weighting: Weighting, vectors: &mut [Vec3]) {
    for (vector, (joints, weights)) in vectors.iter_mut().zip(mesh.influences.rows()) {
        let mut sum = f32x16::splat(simd, 0.0);
        for (&joint, &weight) in joints.iter().zip(weights) {
            if !weighting.counts(weight) {
                break;
            }
            sum += f32x16::load_array_ref(simd, &palette[usize::from(joint)].0) * weight;
        }
        let (first, second) = sum.split();
        let ((x, y), (z, origin)) = (first.split(), second.split());
        let [x, y, z, _] = ((x * vector.x + y * vector.y) + (z * vector.z + origin)).to_array();
        *vector = Vec3::new(x, y, z);
    }
}

fn plain_linear(mesh: &Mesh, palette: &[SkinMatrix], weighting: Weighting, vectors: &mut [Vec3]) {
    for (vector, (joints, weights)) in vectors.iter_mut().zip(mesh.influences.rows()) {
        let mut sum = [0.0; 16];
        for (&joint, &weight) in
            joints.iter().zip(weights).take_while(|(_, weight)| weighting.counts(**weight))
        {
            sum.iter_mut()
                .zip(palette[usize::from(joint)].0)
                .for_each(|(sum, element)| *sum += element * weight);
        }
        let [x, y, z, origin] = [0, 4, 8, 12].map(|column| Vec3::from_slice(&sum[column..]));
        *vector = (x * vector.x + y * vector.y) + (z * vector.z + origin);
    }
}

#[inline(always)]
fn dual<S: Simd>(simd: S, mesh: &Mesh, palette: &[[f32; 8]], positions: &mut [Vec3], normals: &mut [Vec3]) {
    for (vertex, (joints, weights)) in mesh.influences.rows().enumerate() {
        let pivot = &palette[usize::from(joints[0])];
        let (mut sum, mut total) = (f32x8::splat(simd, 0.0), 0.0);
        for (&joint, &weight) in joints.iter().zip(weights) {
            if weight <= 0.0 {
                break;
            }
            let entry = &palette[usize::from(joint)];
            sum += f32x8::load_array_ref(simd, entry) * towards(pivot, entry, weight);
            total += weight;
        }
        move_vertex(sum.to_array(), total, positions.get_mut(vertex), normals.get_mut(vertex));
    }
}

fn plain_dual(mesh: &Mesh, palette: &[[f32; 8]], positions: &mut [Vec3], normals: &mut [Vec3]) {
    for (vertex, (joints, weights)) in mesh.influences.rows().enumerate() {
        let pivot = &palette[usize::from(joints[0])];
        let (mut sum, mut total) = ([0.0; 8], 0.0);
        for (&joint, &weight) in joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
            let entry = &palette[usize::from(joint)];
            sum.iter_mut()
                .zip(entry)
                .for_each(|(sum, element)| *sum += element * towards(pivot, entry, weight));
            total += weight;
        }
        move_vertex(sum, total, positions.get_mut(vertex), normals.get_mut(vertex));
    }
}

/// The weight, with the sign that takes the short arc from the strongest joint's rotation.
#[inline(always)]
fn towards(pivot: &[f32; 8], entry: &[f32; 8], weight: f32) -> f32 {
    let dot = (pivot[0] * entry[0] + pivot[1] * entry[1]) + (pivot[2] * entry[2] + pivot[3] * entry[3]);
    if dot < 0.0 { -weight } else { weight }
}

/// `sum` need not have unit length, and the position is still scaled by the `total` of its weights.
#[inline(always)]
fn move_vertex(sum: [f32; 8], total: f32, position: Option<&mut Vec3>, normal: Option<&mut Vec3>) {
    let [x, y, z, w, dual_x, dual_y, dual_z, dual_w] = sum;
    let (axis, dual) = (Vec3::new(x, y, z), Vec3::new(dual_x, dual_y, dual_z));
    let length_squared = axis.length_squared() + w * w;
    if length_squared < f32::MIN_POSITIVE {
        return;
    }
    let twice = 2.0 / length_squared;
    if let Some(position) = position {
        let at = *position * (1.0 / total);
        *position = at + (axis.cross(axis.cross(at) + at * w + dual) + (dual * w - axis * dual_w)) * twice;
    }
    if let Some(normal) = normal {
        *normal += axis.cross(axis.cross(*normal) + *normal * w) * twice;
    }
}
