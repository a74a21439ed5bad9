//! Transposes as many registers as one has lanes.

use super::each_lane;
use crate::kernel::wide::{Wide, each, transpose};
use fearless_simd::prelude::*;

/// Sixteen registers, as one square, or as several one after the other at a narrower level.
pub(super) type Squares<S> = [Wide<S>; 16];

/// Transposes each square. What the caller leaves unused is optimised away, and so are the first shuffles of
/// constant rows.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn transposed<S: Simd>(simd: S, rows: Squares<S>) -> Squares<S> {
    within_blocks(simd, swap_blocks(simd, rows))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn within_blocks<S: Simd>(simd: S, rows: Squares<S>) -> Squares<S> {
    let fours =
        each!(four in [0, 1, 2, 3] => transpose(simd, each!(at in [0, 1, 2, 3] => rows[4 * four + at])));
    each_lane!(row => fours[row / 4][row % 4])
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn swap_blocks<S: Simd>(simd: S, rows: Squares<S>) -> Squares<S> {
    if Wide::<S>::LEN == 4 {
        return rows;
    }
    let blocks =
        each!(at in [0, 1, 2, 3] => across_blocks(simd, each!(four in [0, 1, 2, 3] => rows[4 * four + at])));
    each_lane!(row => blocks[row % 4][row / 4])
}

/// Transposes squares whose elements are blocks of four lanes.
#[cfg_attr(not(debug_assertions), inline(always))]
#[cfg_attr(not(any(target_arch = "x86", target_arch = "x86_64")), expect(unused_variables))]
fn across_blocks<S: Simd>(simd: S, rows: [Wide<S>; 4]) -> [Wide<S>; 4] {
    let blocks = Wide::<S>::LEN / 4;
    let mut out = rows;
    each!(row in [0, 1, 2, 3] => each!(block in [0, 1, 2, 3] => if block < blocks {
        let source = &rows[row / blocks * blocks + block].as_slice()[4 * (row % blocks)..][..4];
        out[row].as_mut_slice()[4 * block..][..4].copy_from_slice(source);
    }));
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        #[cfg(target_arch = "x86")]
        use std::arch::x86::*;
        #[cfg(target_arch = "x86_64")]
        use std::arch::x86_64::*;
        // The compiler finds these eight shuffles only now and then.
        if let fearless_simd::Level::Avx512(token) = simd.level() {
            fearless_simd::kernel!(
                #[inline(always)]
                fn shuffle(token: Avx512, r: [__m512; 4]) -> [__m512; 4] {
                    let (a, b) =
                        (_mm512_shuffle_f32x4::<0x44>(r[0], r[1]), _mm512_shuffle_f32x4::<0xee>(r[0], r[1]));
                    let (c, d) =
                        (_mm512_shuffle_f32x4::<0x44>(r[2], r[3]), _mm512_shuffle_f32x4::<0xee>(r[2], r[3]));
                    [
                        _mm512_shuffle_f32x4::<0x88>(a, c),
                        _mm512_shuffle_f32x4::<0xdd>(a, c),
                        _mm512_shuffle_f32x4::<0x88>(b, d),
                        _mm512_shuffle_f32x4::<0xdd>(b, d),
                    ]
                }
            );
            let rows = shuffle(
                token,
                each!(at in [0, 1, 2, 3] => fearless_simd::f32x16::from_slice(token, rows[at].as_slice()).into()),
            );
            return each!(at in [0, 1, 2, 3] => Wide::<S>::from_slice(simd, fearless_simd::f32x16::simd_from(token, rows[at]).as_slice()));
        }
    }
    out
}
