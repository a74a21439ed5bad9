//! Skinning on the CPU. A vertex's blended transform lies in the lanes, so no level changes a sum's order.

use super::Kernels;
use crate::asset::Mesh;
use crate::math::lanes::each;
use fearless_simd::{dispatch, f32x4, f32x8, prelude::*};
use glam::{Affine3A, Mat4, Vec3, Vec3A, Vec4};

/// A 4x4 matrix as its columns X and Z, then Y and the translation. Adding the two halves then makes the first
/// two sums of a product at once.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct SkinMatrix([[f32; 8]; 2]);

impl From<Affine3A> for SkinMatrix {
    #[inline]
    fn from(matrix: Affine3A) -> Self {
        let [x, y, z, origin] = Mat4::from(matrix).to_cols_array_2d();
        Self([[x, z], [y, origin]].map(|[[a, b, c, d], [e, f, g, h]]| [a, b, c, d, e, f, g, h]))
    }
}

impl From<SkinMatrix> for Affine3A {
    #[inline]
    fn from(SkinMatrix([xz, y_origin]): SkinMatrix) -> Self {
        let [x, y, z, origin] = [&xz[..4], &y_origin[..4], &xz[4..], &y_origin[4..]];
        let column = |values| Vec3A::from_vec4(Vec4::from_slice(values));
        Self::from_cols(column(x), column(y), column(z), column(origin))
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
    /// How many of a vertex's influences count. Its weights are sorted in descending order, with padding last.
    #[inline(always)]
    fn count(self, weights: &[f32]) -> usize {
        weights.iter().take_while(|&&weight| weight > 0.0 || self == Self::AsGiven && weight != 0.0).count()
    }
}

/// The positions or the normals of a mesh, on their way through linear blend skinning.
pub(crate) struct SkinStream<'a> {
    pub(crate) palette: &'a [SkinMatrix],
    /// `None` transforms `out` in place.
    pub(crate) source: Option<&'a [Vec3]>,
    pub(crate) out: &'a mut [Vec3],
}

impl SkinStream<'_> {
    #[inline(always)]
    fn input(&self, vertex: usize) -> &Vec3 {
        // With equal lengths, the two share one bounds check.
        &self.source.map_or(&*self.out, |source| &source[..self.out.len()])[vertex]
    }
}

impl Kernels {
    /// Transforms each vertex's vector in one or two streams by the weighted sum of its joints' matrices.
    pub(crate) fn skin_linear<const STREAMS: usize>(
        self,
        mesh: &Mesh,
        weighting: Weighting,
        streams: [SkinStream; STREAMS],
    ) {
        match self.token() {
            Some(level) => dispatch!(level, simd => linear(simd, mesh, weighting, streams)),
            None => streams.into_iter().for_each(|stream| plain_linear(mesh, weighting, stream)),
        }
    }

    /// Gives each vector unit length, or makes it zero if it has no direction.
    pub(crate) fn normalize_vectors(self, vectors: &mut [Vec3]) {
        match self.token() {
            Some(level) => dispatch!(level, _simd => normalize_all(vectors)),
            None => normalize_all(vectors),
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
        match self.token() {
            Some(level) => dispatch!(level, simd => dual(simd, mesh, palette, positions, normals)),
            None => plain_dual(mesh, palette, positions, normals),
        }
    }
}

#[inline(always)]
fn linear<S: Simd, const STREAMS: usize>(
    simd: S,
    mesh: &Mesh,
    weighting: Weighting,
    streams: [SkinStream; STREAMS],
) {
    // With equal lengths, one bounds check serves every stream.
    let (vertices, entries) = (mesh.positions().len(), mesh.joints.len());
    let mut streams = streams;
    for stream in &mut streams {
        let out = &mut std::mem::take(&mut stream.out)[..vertices];
        *stream = SkinStream { palette: &stream.palette[..entries], source: stream.source, out };
    }
    for run in mesh.influence_runs() {
        macro_rules! fixed_count {
            ($count:literal) => {{
                let influences =
                    run.joints.as_chunks::<$count>().0.iter().zip(run.weights.as_chunks::<$count>().0);
                for (&vertex, (joints, weights)) in run.vertices.iter().zip(influences) {
                    skin_vertex(simd, vertex as usize, joints, weights, &mut streams);
                }
            }};
        }
        match (run.count, run.has_negative_weights) {
            (1, false) if run.has_unit_weights => {
                for (&vertex, &joint) in run.vertices.iter().zip(&run.joints) {
                    skin_vertex(simd, vertex as usize, &[joint], &[1.0], &mut streams);
                }
            }
            (2, false) => fixed_count!(2),
            (3, false) => fixed_count!(3),
            (4, false) => fixed_count!(4),
            (stride, has_negative_weights) => {
                for (index, &vertex) in run.vertices.iter().enumerate() {
                    let (joints, weights) =
                        (&run.joints[index * stride..], &run.weights[index * stride..][..stride]);
                    let count = if has_negative_weights { weighting.count(weights) } else { stride };
                    skin_vertex(simd, vertex as usize, &joints[..count], &weights[..count], &mut streams);
                }
            }
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn skin_vertex<S: Simd, const STREAMS: usize>(
    simd: S,
    vertex: usize,
    joints: &[u16],
    weights: &[f32],
    streams: &mut [SkinStream; STREAMS],
) {
    // Adding to -0 changes nothing, so the compiler leaves the first addition out.
    let mut sums = [[f32x8::splat(simd, -0.0); 2]; STREAMS];
    for (&joint, &weight) in joints.iter().zip(weights) {
        each!(at in [0, 1] => if at < STREAMS {
            let matrix = &streams[at].palette[usize::from(joint)].0;
            sums[at] = each!(half in [0, 1] => sums[at][half] + f32x8::load_array_ref(simd, &matrix[half]) * weight);
        });
    }
    each!(at in [0, 1] => if at < STREAMS {
        let input = streams[at].input(vertex);
        let [x, y, z, one] = each!(axis in [0, 1, 2, 3] => f32x4::splat(simd, [input.x, input.y, input.z, 1.0][axis]));
        let (first, second) = (sums[at][0] * x.combine(z) + sums[at][1] * y.combine(one)).split();
        streams[at].out[vertex] = Vec3::from_slice((first + second).as_slice());
    });
}

fn plain_linear(mesh: &Mesh, weighting: Weighting, stream: SkinStream) {
    for (vertex, (joints, weights)) in mesh.influences.rows().enumerate() {
        let mut sum = [-0.0; 16];
        for (&joint, &weight) in joints.iter().zip(&weights[..weighting.count(weights)]) {
            sum.iter_mut()
                .zip(stream.palette[usize::from(joint)].0.as_flattened())
                .for_each(|(sum, element)| *sum += element * weight);
        }
        let [x, z, y, origin] = [0, 4, 8, 12].map(|column| Vec3::from_slice(&sum[column..]));
        let input = stream.input(vertex);
        stream.out[vertex] = (x * input.x + y * input.y) + (z * input.z + origin);
    }
}

/// Without branches, so that the compiler vectorises it.
#[inline(always)]
fn normalize_all(vectors: &mut [Vec3]) {
    for vector in vectors {
        let factor = 1.0 / vector.length();
        // Only 0, infinity and NaN lie outside these bounds, and comparing with those takes longer.
        let is_valid = (factor > 1e-30) & (factor < 1e30);
        *vector = Vec3::from(each!(axis in [0, 1, 2] => if is_valid { vector[axis] * factor } else { 0.0 }));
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
