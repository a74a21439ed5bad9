//! Local transforms to model transforms to the palette, in one pass.

use super::wide::{WideGroup, each};
use crate::asset::Skeleton;
use crate::math::{JointGroup, LANES};
use arrayvec::ArrayVec;
use fearless_simd::{f32x4, f32x8, f32x16, prelude::*, u8x64};
use glam::Affine3A;

/// Rigs up to this size keep their model transforms on the stack, which stays in cache across a crowd.
const STACK_JOINTS: usize = 255;

/// A 4x4 matrix by columns.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct Columns([[f32; 4]; 4]);

const IDENTITY: Columns =
    Columns([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]]);

/// Room for the model transforms that do not go on the stack.
#[derive(Debug)]
pub(crate) struct MatrixScratch {
    large: Vec<Columns>,
    pub(super) plain: Vec<Affine3A>,
}

impl MatrixScratch {
    pub(crate) fn new(kernels: super::Kernels, joints: usize) -> Self {
        let is_plain = kernels.token.is_none();
        Self {
            large: Vec::with_capacity(if joints > STACK_JOINTS && !is_plain { joints + 1 } else { 0 }),
            plain: Vec::with_capacity(if is_plain { joints } else { 0 }),
        }
    }
}

/// A layout in which callers take matrices.
pub(crate) trait OutputMatrix {
    fn from_columns(columns: [f32; 16]) -> Self;
    fn store<S: Simd>(&mut self, columns: f32x16<S>);
}

/// Column-major 4x4.
impl OutputMatrix for [f32; 16] {
    fn from_columns(columns: [f32; 16]) -> Self {
        columns
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, columns: f32x16<S>) {
        columns.store_array(self);
    }
}

/// Row-major 3x4.
impl OutputMatrix for [f32; 12] {
    fn from_columns(columns: [f32; 16]) -> Self {
        std::array::from_fn(|index| columns[index % 4 * 4 + index / 4])
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, columns: f32x16<S>) {
        let rows = f32x4::load_four_interleaved(columns.simd, columns.as_slice());
        each!(row in [0, 1, 2] => rows[row].store_slice(&mut self[4 * row..][..4]));
    }
}

/// Model transforms so far, after the identity that roots hang from.
trait Models: std::ops::Deref<Target = [Columns]> {
    fn add(&mut self, model: Columns);
}

impl Models for Vec<Columns> {
    #[inline(always)]
    fn add(&mut self, model: Columns) {
        self.push(model);
    }
}

impl Models for ArrayVec<Columns, { STACK_JOINTS + 1 }> {
    #[inline(always)]
    fn add(&mut self, model: Columns) {
        self.push(model);
    }
}

#[inline(always)]
pub(super) fn write<S: Simd>(
    simd: S,
    skeleton: &Skeleton,
    local: &[JointGroup],
    binds: Option<&[Affine3A]>,
    scratch: &mut MatrixScratch,
    out: &mut [impl OutputMatrix],
) {
    if skeleton.joint_count() <= STACK_JOINTS {
        walk(simd, skeleton, local, binds, &mut ArrayVec::new(), out);
    } else {
        scratch.large.clear();
        walk(simd, skeleton, local, binds, &mut scratch.large, out);
    }
}

#[inline(always)]
fn walk<S: Simd>(
    simd: S,
    skeleton: &Skeleton,
    local: &[JointGroup],
    binds: Option<&[Affine3A]>,
    models: &mut impl Models,
    out: &mut [impl OutputMatrix],
) {
    models.add(IDENTITY);
    let groups = local.iter().zip(skeleton.parent_slots().chunks(LANES)).zip(out.chunks_mut(LANES));
    for (index, ((group, parents), out)) in groups.enumerate() {
        let mut elements = [[0.0; LANES]; 12];
        let wide = local_matrices(&WideGroup::load(simd, group));
        each!(at in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] => wide[at].store_array(&mut elements[at]));
        for (lane, (&parent, out)) in parents.iter().zip(out).enumerate().take(LANES) {
            let parent = &models[usize::from(parent)].0;
            let parent = each!(column in [0, 1, 2, 3] => f32x4::load_array_ref(simd, &parent[column]));
            let mut model = each!(column in [0, 1, 2, 3] => {
                let [x, y, z] = each!(row in [0, 1, 2] => elements[3 * column + row][lane]);
                (parent[0] * x + parent[1] * y) + parent[2] * z
            });
            model[3] += parent[3];
            models.add(Columns(each!(column in [0, 1, 2, 3] => model[column].to_array())));
            out.store(match binds {
                Some(binds) => skin(simd, &model, &binds[index * LANES + lane]),
                None => model[0].combine(model[1]).combine(model[2].combine(model[3])) + 0.0,
            });
        }
    }
}

/// The twelve elements of eight matrices, column by column.
#[inline(always)]
fn local_matrices<S: Simd>(group: &WideGroup<S>) -> [f32x8<S>; 12] {
    let ([x, y, z, w], [sx, sy, sz], [tx, ty, tz]) = (group.rotation, group.scale, group.translation);
    let one = f32x8::splat(x.simd, 1.0);
    let (x2, y2, z2) = (x + x, y + y, z + z);
    let (xx, yy, zz) = (x * x2, y * y2, z * z2);
    let (xy, xz, yz) = (x * y2, x * z2, y * z2);
    let (wx, wy, wz) = (w * x2, w * y2, w * z2);
    let [a, b, c] = [(one - (yy + zz)) * sx, (xy + wz) * sx, (xz - wy) * sx];
    let [d, e, f] = [(xy - wz) * sy, (one - (xx + zz)) * sy, (yz + wx) * sy];
    let [g, h, i] = [(xz + wy) * sz, (yz - wx) * sz, (one - (xx + yy)) * sz];
    [a, b, c, d, e, f, g, h, i, tx, ty, tz]
}

/// A byte shuffle that fills each column with one of its elements.
const fn spread_element(element: u8) -> [u8; 64] {
    let mut bytes = [0; 64];
    let mut at = 0;
    while at < bytes.len() {
        bytes[at] = 4 * element + at as u8 % 4;
        at += 1;
    }
    bytes
}

const SPREAD_ELEMENT: [[u8; 64]; 3] = [spread_element(0), spread_element(1), spread_element(2)];

#[inline(always)]
fn skin<S: Simd>(simd: S, model: &[f32x4<S>; 4], bind: &Affine3A) -> f32x16<S> {
    let columns = [bind.x_axis, bind.y_axis, bind.z_axis, bind.translation];
    let [a, b, c, d] =
        each!(at in [0, 1, 2, 3] => f32x4::load_array(simd, glam::Vec4::from((columns[at], 0.0)).to_array()));
    let bind = a.combine(b).combine(c.combine(d));
    let [x, y, z] = each!(row in [0, 1, 2] => {
        f32x16::block_splat(model[row]) * bind.swizzle_dyn_within_blocks(u8x64::load_array(simd, SPREAD_ELEMENT[row]))
    });
    // Adding zero also turns a bottom row of -0 into 0.
    let zero = f32x4::splat(simd, 0.0);
    ((x + y) + z) + zero.combine(zero).combine(zero.combine(model[3]))
}
