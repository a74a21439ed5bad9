//! Writes one joint's entry into each character's palette.

#![allow(
    unsafe_code,
    reason = "stores that pass the caches take pointers, and save a fifth of a crowd's time"
)]

use super::registers::load;
use super::square::transposed;
use super::{LanePalettes, WIDEST, each_lane};
use crate::kernel::wide::{Wide, each};
use crate::math::lanes::{TopRows, dot3};
use fearless_simd::prelude::*;
use std::hint::black_box;
use std::marker::PhantomData;

#[cfg(target_arch = "x86")]
use std::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

const CACHE_LINE: usize = 64;

/// The palettes, checked once so that no store needs to be.
pub(super) struct Scatter<'a> {
    /// A lane without a palette writes to scratch memory, which costs less than a test in every store.
    starts: [*mut f32; WIDEST],
    joints: usize,
    floats: usize,
    streams: bool,
    palettes: PhantomData<&'a mut [f32]>,
}

impl<'a> Scatter<'a> {
    #[inline(always)]
    pub(super) fn new(targets: &'a mut LanePalettes, spare: &'a mut [f32], joints: usize) -> Self {
        let (floats, streams) = (targets.floats, targets.streams);
        assert!(floats == 12 || floats == 16);
        let mut starts = [spare[..joints * floats].as_mut_ptr(); WIDEST];
        for (start, palette) in starts.iter_mut().zip(&mut targets.palettes) {
            *start = palette.as_mut().map_or(*start, |palette| palette[..joints * floats].as_mut_ptr());
        }
        // Sixteen palettes of partly written lines would overflow the processor's write-combining buffers.
        let has_whole_lines =
            floats == 16 && starts.iter().all(|start| start.addr().is_multiple_of(CACHE_LINE));
        let streams = streams && has_whole_lines && cfg!(any(target_arch = "x86", target_arch = "x86_64"));
        Self { starts, joints, floats, streams, palettes: PhantomData }
    }

    /// Writes the product of the model transforms, which are twelve registers, and a bind matrix.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write<S: Simd>(&mut self, simd: S, joint: usize, model: &[f32], bind: &TopRows) {
        assert!(joint < self.joints);
        let width = Wide::<S>::LEN;
        // A register's worth of each entry is finished and stored before the next is begun, which saves spills.
        macro_rules! each_piece {
            ($floats:literal, $row_step:literal, $column_step:literal, $streams:literal) => {
                each!(first in [0, 4, 8, 12] => if first % width == 0 && first < $floats {
                    // Loading the model transform again is cheaper than the spills that keeping it would cause.
                    let model = if first == 0 { model } else { &black_box(model)[..12 * width] };
                    let mut elements = [Wide::<S>::splat(simd, 0.0); WIDEST];
                    each!(row in [0, 1, 2, 3] => each!(column in [0, 1, 2, 3] => {
                        let at = row * $row_step + column * $column_step;
                        if at / width == first / width {
                            elements[at % width] = element(simd, model, bind, row, column);
                        }
                    }));
                    let (pieces, length) = (transposed(simd, elements), width.min($floats - first));
                    let offset = joint * $floats + first;
                    if $streams {
                        // SAFETY: `new` found room for every joint. Each entry is a cache line, so each of its
                        // pieces is aligned to its size.
                        each_lane!(lane => if lane < width { unsafe { stream(simd, pieces[lane], self.starts[lane].add(offset)) } });
                    } else {
                        each_lane!(lane => if lane < width {
                            // SAFETY: `new` found room for every joint, and the piece ends within this one's entry.
                            unsafe { self.starts[lane].add(offset).copy_from_nonoverlapping(pieces[lane].as_slice().as_ptr(), length) }
                        });
                    }
                })
            };
        }
        if self.streams {
            each_piece!(16, 1, 4, true);
        } else if self.floats == 16 {
            each_piece!(16, 1, 4, false);
        } else {
            each_piece!(12, 4, 1, false);
        }
    }
}

/// One element of a 4x4 entry. Adding zero takes out -0. The last column has none: it descends from the
/// identity's by sums.
#[cfg_attr(not(debug_assertions), inline(always))]
fn element<S: Simd>(simd: S, model: &[f32], bind: &TopRows, row: usize, column: usize) -> Wide<S> {
    if row == 3 {
        return Wide::<S>::splat(simd, f32::from(column == 3));
    }
    let [x, y, z, w] = load(simd, model, 4 * row);
    let sum = dot3([x, y, z], each!(axis in [0, 1, 2] => Wide::<S>::splat(simd, bind[axis][column])));
    if column == 3 { sum + w } else { sum + 0.0 }
}

impl Drop for Scatter<'_> {
    /// Puts streamed stores in order with all that follows, as ordinary ones are.
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if self.streams {
            // SAFETY: every x86 level has SSE.
            unsafe { _mm_sfence() }
        }
    }
}

/// # Safety
/// `to` has room for a register and is aligned as one, and nothing reads it before a fence.
#[inline(always)]
unsafe fn stream<S: Simd>(simd: S, value: Wide<S>, to: *mut f32) {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    // SAFETY: `to` is aligned and has room for `value`, and the token proves that the machine has the level.
    unsafe {
        let from = value.as_slice().as_ptr();
        match simd.level() {
            fearless_simd::Level::Avx512(_) => _mm512_stream_ps(to, _mm512_loadu_ps(from)),
            fearless_simd::Level::Avx2(_) => _mm256_stream_ps(to, _mm256_loadu_ps(from)),
            _ => _mm_stream_ps(to, _mm_loadu_ps(from)),
        }
    }
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    // SAFETY: `to` has room for `value`.
    unsafe {
        let _ = simd;
        to.copy_from_nonoverlapping(value.as_slice().as_ptr(), Wide::<S>::LEN);
    }
}
