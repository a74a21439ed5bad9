//! Local transforms to model transforms to the palette, in one pass.
//!
//! Local matrices are made with joints in the lanes. The hierarchy then takes one joint at a time, with its
//! matrix in the lanes row after row: so laid out, a product needs no shuffle across blocks of four lanes.

use super::wide::{Part, SCALE, TRANSLATION, each, transpose};
use crate::asset::Skeleton;
use crate::math::lanes::{TopRows, local_matrix};
use crate::math::{JointGroup, LANES};
use arrayvec::ArrayVec;
use fearless_simd::{f32x4, f32x16, prelude::*, u8x64, u32x16};
use glam::Affine3A;

/// Rigs up to this size keep their model transforms on the stack, which stays in cache across a crowd.
const STACK_JOINTS: usize = 255;

/// A 4x4 matrix by rows.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Rows([f32; 16]);

const IDENTITY: Rows = Rows(glam::Mat4::IDENTITY.to_cols_array());

/// Room for the model transforms that do not go on the stack.
#[derive(Debug)]
pub(crate) struct MatrixScratch {
    large: Vec<Rows>,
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
    fn store<S: Simd>(&mut self, rows: f32x16<S>);
}

/// Column-major 4x4.
impl OutputMatrix for [f32; 16] {
    fn from_columns(columns: [f32; 16]) -> Self {
        columns
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, rows: f32x16<S>) {
        let (top, bottom) = rows.split();
        let ((x, y), (z, w)) = (top.split(), bottom.split());
        f32x4::store_four_interleaved([x, y, z, w], self);
    }
}

/// Row-major 3x4.
impl OutputMatrix for [f32; 12] {
    fn from_columns(columns: [f32; 16]) -> Self {
        std::array::from_fn(|index| columns[index % 4 * 4 + index / 4])
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, rows: f32x16<S>) {
        let (top, bottom) = rows.split();
        top.store_slice(&mut self[..8]);
        bottom.split().0.store_slice(&mut self[8..]);
    }
}

/// Model transforms so far, after the identity that roots hang from.
trait Models: std::ops::Deref<Target = [Rows]> {
    fn add(&mut self, model: Rows);
}

impl Models for Vec<Rows> {
    #[inline(always)]
    fn add(&mut self, model: Rows) {
        self.push(model);
    }
}

impl Models for ArrayVec<Rows, { STACK_JOINTS + 1 }> {
    #[inline(always)]
    fn add(&mut self, model: Rows) {
        self.push(model);
    }
}

#[inline(always)]
pub(super) fn write<S: Simd>(
    simd: S,
    skeleton: &Skeleton,
    local: &[JointGroup],
    binds: Option<&[TopRows]>,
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
    binds: Option<&[TopRows]>,
    models: &mut impl Models,
    out: &mut [impl OutputMatrix],
) {
    let parents = skeleton.parent_slots();
    let (out, binds) = (&mut out[..parents.len()], binds.map(|binds| &binds[..parents.len()]));
    let mut locals = [[Rows([0.0; 16]); 3]; 4];
    let mut last = Factor::new(f32x16::load_array(simd, IDENTITY.0));
    models.add(IDENTITY);
    for (joint, &parent) in parents.iter().enumerate() {
        let lane = joint % Part::<S>::WIDTH;
        if lane == 0 {
            let part = Part { simd, group: joint / LANES, lane: joint % LANES };
            let group = &local[part.group];
            let elements = local_matrix(
                part.vector(group, TRANSLATION),
                part.rotation(group),
                part.vector(group, SCALE),
            );
            each!(row in [0, 1, 2] => {
                let wide = transpose(simd, elements[row]);
                each!(at in [0, 1, 2, 3] => wide[at].store_slice(&mut locals[at][row].0[..Part::<S>::WIDTH]));
            });
        }
        // Most joints follow their parent, and need not wait for it to pass through memory.
        if usize::from(parent) != joint {
            last = Factor::new(f32x16::load_array_ref(simd, &models[usize::from(parent)].0));
        }
        let model = last.times(
            each!(row in [0, 1, 2] => f32x4::from_slice(simd, &locals[lane % 4][row].0[lane / 4 * 4..][..4])),
        );
        models.add(Rows(model.to_array()));
        last = Factor::new(model);
        out[joint].store(match binds {
            Some(binds) => {
                last.times(each!(row in [0, 1, 2] => f32x4::load_array_ref(simd, &binds[joint][row])))
            }
            None => model,
        });
    }
}

/// An affine matrix, ready to be the left factor of products.
struct Factor<S: Simd> {
    /// Each of the first three columns, with each element spread over its row.
    axes: [f32x16<S>; 3],
    /// The last column, with zeros in the others.
    translation: f32x16<S>,
}

/// A byte shuffle that fills each row with one of its elements.
const fn spread(element: u8) -> [u8; 64] {
    let mut bytes = [0; 64];
    let mut at = 0;
    while at < bytes.len() {
        bytes[at] = 4 * element + at as u8 % 4;
        at += 1;
    }
    bytes
}

impl<S: Simd> Factor<S> {
    #[inline(always)]
    fn new(rows: f32x16<S>) -> Self {
        const SPREAD: [[u8; 64]; 3] = [spread(0), spread(1), spread(2)];
        const LAST_COLUMN: [u32; 16] = [0, 0, 0, !0, 0, 0, 0, !0, 0, 0, 0, !0, 0, 0, 0, !0];
        Self {
            axes: each!(axis in [0, 1, 2] => rows.swizzle_dyn_within_blocks(u8x64::load_array(rows.simd, SPREAD[axis]))),
            translation: f32x16::from_bits(rows.to_bits() & u32x16::load_array(rows.simd, LAST_COLUMN)),
        }
    }

    /// The product with an affine matrix that is given by its top rows.
    #[inline(always)]
    fn times(&self, right: [f32x4<S>; 3]) -> f32x16<S> {
        let [x, y, z] = each!(axis in [0, 1, 2] => self.axes[axis] * f32x16::block_splat(right[axis]));
        // No element is -0 after this: the last column descends from the identity's, and the others add 0.
        ((x + y) + z) + self.translation
    }
}
