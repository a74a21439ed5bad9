//! Moves a large struct of floats between characters and SIMD lanes, a square of floats at a time.

use super::square::transposed;
use super::{WIDEST, each_lane};
use crate::kernel::wide::{Wide, each};
use crate::math::fields::FieldRow;
use fearless_simd::prelude::*;

/// The most fields in a struct. It is a multiple of every register's width.
pub(crate) const MAX_FIELDS: usize = 64;

/// The same floats in two layouts.
#[derive(Debug)]
#[repr(C, align(64))]
pub(crate) struct LaneTable {
    pub(crate) by_lane: [[f32; MAX_FIELDS]; WIDEST],
    pub(crate) by_field: [FieldRow; MAX_FIELDS],
}

impl Default for LaneTable {
    fn default() -> Self {
        Self { by_lane: [[0.0; MAX_FIELDS]; WIDEST], by_field: [FieldRow::default(); MAX_FIELDS] }
    }
}

impl LaneTable {
    /// Copies at least the first `count` fields from `by_lane` to `by_field`.
    #[inline(always)]
    pub(crate) fn fill_fields<S: Simd>(&mut self, simd: S, count: usize) {
        let width = Wide::<S>::LEN;
        for first in (0..count.min(MAX_FIELDS)).step_by(width) {
            let lanes =
                each_lane!(lane => Wide::<S>::from_slice(simd, &self.by_lane[lane][first..][..width]));
            let (fields, rows) = (transposed(simd, lanes), &mut self.by_field[first..][..width]);
            each_lane!(field => if field < width { fields[field].store_slice(&mut rows[field].0[..width]) });
        }
    }

    /// The other way.
    #[inline(always)]
    pub(crate) fn fill_lanes<S: Simd>(&mut self, simd: S, count: usize) {
        let width = Wide::<S>::LEN;
        for first in (0..count.min(MAX_FIELDS)).step_by(width) {
            let rows = &self.by_field[first..][..width];
            let lanes = transposed(
                simd,
                each_lane!(field => Wide::<S>::from_slice(simd, &rows[field % width].0[..width])),
            );
            each_lane!(lane => if lane < width { lanes[lane].store_slice(&mut self.by_lane[lane][first..][..width]) });
        }
    }
}

/// Fills each square with a register of floats from each lane's own list, a float to a register. The first are at `at`,
/// and the others follow `stride` apart. A lane whose list is too short gives zeros.
#[inline(never)]
pub(crate) fn read_squares<S: Simd>(
    simd: S,
    lists: &[&mut [f32]; WIDEST],
    (at, stride): (usize, usize),
    squares: &mut [[Wide<S>; WIDEST]],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            for (square, at) in squares.iter_mut().zip((at..).step_by(stride)) {
                let width = Wide::<S>::LEN;
                let lanes = each_lane!(lane => match lists[lane % width].get(at..at + width) {
                    Some(floats) => Wide::<S>::from_slice(simd, floats),
                    None => Wide::<S>::splat(simd, 0.0),
                });
                let floats = transposed(simd, lanes);
                each_lane!(float => if float < width { square[float] = floats[float] });
            }
        },
    )
}

/// The other way, for the lanes that have a bit in `wanted`.
#[inline(never)]
pub(crate) fn write_squares<S: Simd>(
    simd: S,
    squares: &[[Wide<S>; WIDEST]],
    lists: &mut [&mut [f32]; WIDEST],
    (at, stride): (usize, usize),
    wanted: u32,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            for (square, at) in squares.iter().zip((at..).step_by(stride)) {
                let width = Wide::<S>::LEN;
                let lanes = transposed(simd, each_lane!(float => square[float % width]));
                each_lane!(lane => if lane < width && wanted >> lane & 1 == 1
                    && let Some(floats) = lists[lane].get_mut(at..at + width)
                {
                    lanes[lane].store_slice(floats);
                });
            }
        },
    )
}
