//! Local transforms to model transforms to the palette.
//!
//! Local matrices are made with joints in the lanes. The hierarchy then takes one joint at a time, with its
//! whole matrix in the lanes. By rows, a product needs the fewest loads, but a 4x4 result must be transposed,
//! which only AVX-512 does in one step; so narrower levels go by columns.

#![allow(unsafe_code, reason = "for speed, scratch memory is not cleared and the walk is not checked")]

use super::wide::{Part, SCALE, TRANSLATION, each, transpose};
use crate::asset::walk::Step;
use crate::asset::{Skeleton, SkinBinds};
use crate::math::lanes::local_matrix;
use crate::math::{JointGroup, LANES};
use fearless_simd::{f32x4, f32x16, prelude::*, u8x64, u32x16};
use glam::{Affine3A, Mat4};
use std::mem::MaybeUninit;

/// Rigs up to this size keep their matrices on the stack, which stays in cache across a crowd.
const STACK_JOINTS: usize = 256;

/// A 4x4 matrix, or four rows of others.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct CacheLine([f32; 16]);

/// The number of cache lines for the local matrices of `joints` joints, and the number for the identity and
/// their model transforms.
const fn lines(joints: usize) -> (usize, usize) {
    (joints.div_ceil(LANES) * 12, 1 + joints)
}

/// Room for the matrices that do not go on the stack.
#[derive(Debug)]
pub(crate) struct MatrixScratch {
    large: Vec<CacheLine>,
    pub(super) plain: Vec<Affine3A>,
}

impl MatrixScratch {
    pub(crate) fn new(kernels: super::Kernels, joints: usize) -> Self {
        let (is_plain, (locals, models)) = (kernels.token().is_none(), lines(joints));
        Self {
            large: Vec::with_capacity(if joints > STACK_JOINTS && !is_plain { locals + models } else { 0 }),
            plain: Vec::with_capacity(if is_plain { joints } else { 0 }),
        }
    }
}

/// A layout in which callers take matrices.
pub(crate) trait OutputMatrix {
    const IS_ROW_MAJOR: bool;
    fn from_columns(columns: [f32; 16]) -> Self;
    fn store<S: Simd>(&mut self, rows: f32x16<S>);
}

/// Column-major 4x4.
impl OutputMatrix for [f32; 16] {
    const IS_ROW_MAJOR: bool = false;

    #[inline(always)]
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
    const IS_ROW_MAJOR: bool = true;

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

#[inline(always)]
pub(super) fn write<S: Simd, M: OutputMatrix>(
    simd: S,
    skeleton: &Skeleton,
    local: &[JointGroup],
    binds: Option<&SkinBinds>,
    scratch: &mut MatrixScratch,
    out: &mut [M],
) {
    let steps = skeleton.walk.steps();
    let (joints, (locals, models)) = (steps.len(), lines(steps.len()));
    let mut stack = [MaybeUninit::<CacheLine>::uninit(); lines(STACK_JOINTS).0 + lines(STACK_JOINTS).1];
    let room = if joints <= STACK_JOINTS { &mut stack } else { scratch.large.spare_capacity_mut() };
    let (locals, models) = room[..locals + models].split_at_mut(locals);
    write_locals(simd, joints, local, locals);
    models[0].write(CacheLine(Mat4::IDENTITY.to_cols_array()));

    let out = &mut out[..joints];
    let by_rows = M::IS_ROW_MAJOR || Part::<S>::WIDTH == 16;
    let row_binds = binds.map(|binds| &binds.rows[..joints]);
    let spreader = row_spreader(simd);
    for &Step { joint, parent_slot, local } in steps {
        let joint = usize::from(joint);
        // SAFETY: the step's joint is below `joints`, so `write_locals` has written its three rows. Its parent
        // had an earlier step, or is the identity. Both are promises of `Walk`.
        let (local, parent) = unsafe {
            let rows = locals.as_ptr().cast::<[f32; 4]>().add(local as usize);
            let local = each!(row in [0, 1, 2] => f32x4::load_array_ref(simd, &*rows.add(row * LANES)));
            (local, models.get_unchecked(usize::from(parent_slot)).assume_init_ref())
        };
        let model = match by_rows {
            true => rows_times(f32x16::load_array_ref(simd, &parent.0), local),
            false => columns_times(
                simd,
                parent,
                each!(row in [0, 1, 2] => f32x16::block_splat(local[row]).swizzle_dyn_within_blocks(spreader)),
                -0.0,
            ),
        };
        // SAFETY: the joint is below `joints`; `models` is one longer, and the other two are that long.
        unsafe {
            models.get_unchecked_mut(joint + 1).write(CacheLine(model.to_array()));
            if by_rows {
                out.get_unchecked_mut(joint).store(match row_binds {
                    Some(binds) => {
                        let bind = binds.get_unchecked(joint);
                        rows_times(model, each!(row in [0, 1, 2] => f32x4::load_array_ref(simd, &bind[row])))
                    }
                    None => model,
                });
            }
        }
    }
    if !by_rows {
        // SAFETY: every joint has had its step.
        let models = unsafe { std::slice::from_raw_parts(models[1..].as_ptr().cast::<CacheLine>(), joints) };
        write_columns(simd, models, binds, out);
    }
}

/// Writes the rows of each joint's local matrix where its [`Step`] looks for them.
#[inline(always)]
fn write_locals<S: Simd>(simd: S, joints: usize, local: &[JointGroup], out: &mut [MaybeUninit<CacheLine>]) {
    let (out, _) = out.as_chunks_mut::<12>();
    for part in Part::all(simd, joints) {
        let (group, out) = (&local[part.group], &mut out[part.group]);
        let matrix =
            local_matrix(part.vector(group, TRANSLATION), part.rotation(group), part.vector(group, SCALE));
        each!(row in [0, 1, 2] => {
            let quads = transpose(simd, matrix[row]);
            each!(at in [0, 1, 2, 3] => {
                let line = out[4 * row + at].as_mut_ptr().cast::<f32>();
                // SAFETY: a part's lanes lie within the sixteen floats of a line.
                unsafe { line.add(part.lane).copy_from_nonoverlapping(quads[at].as_slice().as_ptr(), Part::<S>::WIDTH) };
            });
        });
    }
}

#[inline(always)]
fn write_columns<S: Simd, M: OutputMatrix>(
    simd: S,
    models: &[CacheLine],
    binds: Option<&SkinBinds>,
    out: &mut [M],
) {
    let Some(binds) = binds else {
        for (model, out) in models.iter().zip(out) {
            *out = M::from_columns((f32x16::load_array_ref(simd, &model.0) + 0.0).to_array());
        }
        return;
    };
    for ((model, bind), out) in models.iter().zip(&binds.columns).zip(out) {
        let bind = f32x16::load_array_ref(simd, &bind.0);
        let rows = each!(row in [0, 1, 2] => spread_elements(bind, row));
        *out = M::from_columns(columns_times(simd, model, rows, 0.0).to_array());
    }
}

/// A byte shuffle that fills each block of four lanes with one of its own.
const fn picking(elements: [u8; 4]) -> [u8; 64] {
    let mut bytes = [0; 64];
    let mut at = 0;
    while at < bytes.len() {
        bytes[at] = 4 * elements[at / 16] + at as u8 % 4;
        at += 1;
    }
    bytes
}

/// Each block of four lanes, filled with its element at one index.
#[inline(always)]
fn spread_elements<S: Simd>(matrix: f32x16<S>, index: usize) -> f32x16<S> {
    const SHUFFLES: [[u8; 64]; 3] = [picking([0; 4]), picking([1; 4]), picking([2; 4])];
    // Both branches give the same result. Each compiles to the fastest shuffle at its SIMD levels.
    if Part::<S>::WIDTH == 16 {
        let [a, b, c, d] = each!(block in [0, 1, 2, 3] => matrix[4 * block + index]);
        f32x16::load_array(matrix.simd, [a, a, a, a, b, b, b, b, c, c, c, c, d, d, d, d])
    } else {
        matrix.swizzle_dyn_within_blocks(u8x64::load_array(matrix.simd, SHUFFLES[index]))
    }
}

/// The shuffle that gives a block of four lanes to each element of a row that every block holds.
#[inline(always)]
fn row_spreader<S: Simd>(simd: S) -> u8x64<S> {
    let bytes = const { &picking([0, 1, 2, 3]) };
    // On AVX2, the compiler splits this shuffle into two if it can see the bytes, so hide them.
    u8x64::load_array_ref(simd, if Part::<S>::WIDTH == 8 { std::hint::black_box(bytes) } else { bytes })
}

/// The product of two affine matrices, all by rows.
#[cfg_attr(not(debug_assertions), inline(always))]
fn rows_times<S: Simd>(left: f32x16<S>, right: [f32x4<S>; 3]) -> f32x16<S> {
    const LAST_COLUMN: [u32; 16] = [0, 0, 0, !0, 0, 0, 0, !0, 0, 0, 0, !0, 0, 0, 0, !0];
    let [x, y, z] =
        each!(axis in [0, 1, 2] => spread_elements(left, axis) * f32x16::block_splat(right[axis]));
    // No element is -0 after this: the last column descends from the identity's, and the others add 0.
    ((x + y) + z) + f32x16::from_bits(left.to_bits() & u32x16::load_array(left.simd, LAST_COLUMN))
}

/// The same product by columns, with the right factor's rows broadcast. `zero` is added to the first three
/// columns: pass 0 to turn -0 into 0, or -0 to make the addition free.
#[cfg_attr(not(debug_assertions), inline(always))]
fn columns_times<S: Simd>(simd: S, left: &CacheLine, right: [f32x16<S>; 3], zero: f32) -> f32x16<S> {
    let columns = each!(at in [0, 1, 2, 3] => f32x4::from_slice(simd, &left.0[4 * at..][..4]));
    let [x, y, z] = each!(axis in [0, 1, 2] => f32x16::block_splat(columns[axis]) * right[axis]);
    let zero = f32x4::splat(simd, zero);
    ((x + y) + z) + zero.combine(zero).combine(zero.combine(columns[3]))
}
