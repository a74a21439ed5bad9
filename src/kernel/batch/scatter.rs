//! Writes one joint's entry into each character's palette.

#![allow(
    unsafe_code,
    reason = "stores that pass the caches take pointers, and save a fifth of a crowd's time"
)]

use super::square::{Squares, transposed};
use super::{LanePalettes, WIDEST, each_lane};
use crate::kernel::wide::{Wide, each};
use crate::math::lanes::TopRows;
use fearless_simd::prelude::*;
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

    /// Turns an entry with characters in the lanes into each character's matrix, and takes out -0. The last
    /// column has none: it descends from the identity's by sums.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn matrices<S: Simd>(&self, simd: S, entry: TopRows<Wide<S>>) -> Squares<S> {
        let [zero, one] = each!(value in [0, 1] => Wide::<S>::splat(simd, value as f32));
        let rows = each!(row in [0, 1, 2] => [entry[row][0] + zero, entry[row][1] + zero, entry[row][2] + zero, entry[row][3]]);
        let rows = [rows[0], rows[1], rows[2], [zero, zero, zero, one]];
        match self.floats {
            16 => transposed(simd, each_lane!(at => rows[at % 4][at / 4])),
            _ => transposed(simd, each_lane!(at => rows[at / 4][at % 4])),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write<S: Simd>(&mut self, simd: S, joint: usize, matrices: &Squares<S>) {
        assert!(joint < self.joints);
        let width = Wide::<S>::LEN;
        macro_rules! each_piece {
            ($floats:literal, |$to:ident, $piece:ident, $length:ident| $store:expr) => {
                each_lane!(lane => if lane < width {
                    each!(at in [0, 4, 8, 12] => if at % width == 0 && at < $floats {
                        let ($piece, $length) = (matrices[(at + lane) % WIDEST], width.min($floats - at));
                        // SAFETY: `new` found room for every joint, and the piece ends within this one's entry.
                        let $to = unsafe { std::slice::from_raw_parts_mut(self.starts[lane].add(joint * $floats + at), $length) };
                        $store
                    });
                })
            };
        }
        if self.streams {
            // SAFETY: each entry is a cache line, so each of its pieces is aligned to its size.
            each_piece!(16, |to, piece, length| unsafe { stream(simd, piece, to) });
        } else if self.floats == 16 {
            each_piece!(16, |to, piece, length| piece.store_slice(to));
        } else {
            each_piece!(12, |to, piece, length| to.copy_from_slice(&piece.as_slice()[..length]));
        }
    }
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
/// `to` is as long as a register and aligned as one, and nothing reads it before a fence.
#[inline(always)]
unsafe fn stream<S: Simd>(simd: S, value: Wide<S>, to: &mut [f32]) {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    // SAFETY: the caller's promise; the token proves the level, whose register `value` is.
    unsafe {
        let (to, from) = (to.as_mut_ptr(), value.as_slice().as_ptr());
        match simd.level() {
            fearless_simd::Level::Avx512(_) => _mm512_stream_ps(to, _mm512_loadu_ps(from)),
            fearless_simd::Level::Avx2(_) => _mm256_stream_ps(to, _mm256_loadu_ps(from)),
            _ => _mm_stream_ps(to, _mm_loadu_ps(from)),
        }
    }
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    {
        let _ = simd;
        value.store_slice(to);
    }
}
