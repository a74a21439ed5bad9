//! A [`JointGroup`] in registers of the level's own width: whole, or a part at a time.

pub(super) use crate::math::lanes::each;
use crate::math::{Channel, JointGroup, LANES};
use fearless_simd::prelude::*;
#[cfg(target_arch = "x86")]
use std::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

pub(super) type Wide<S> = <S as Simd>::f32s;

/// The joints that one register holds.
#[derive(Clone, Copy)]
pub(super) struct Part<S: Simd> {
    pub(super) simd: S,
    pub(super) group: usize,
    /// Its first lane in the group.
    pub(super) lane: usize,
}

impl<S: Simd> Part<S> {
    pub(super) const WIDTH: usize = Wide::<S>::LEN;

    /// The parts that cover `joints` joints.
    #[inline(always)]
    pub(super) fn all(simd: S, joints: usize) -> impl Iterator<Item = Self> {
        let firsts = (0..joints.div_ceil(Self::WIDTH)).map(|part| part * Self::WIDTH);
        firsts.map(move |joint| Self { simd, group: joint / LANES, lane: joint % LANES })
    }

    /// The parts of one group that cover `joints` joints, or the whole group if it has fewer.
    #[inline(always)]
    pub(super) fn in_group(simd: S, joints: usize) -> impl Iterator<Item = Self> {
        let lanes = (0..LANES / Self::WIDTH).map(|part| part * Self::WIDTH);
        lanes.take_while(move |&lane| lane == 0 || lane < joints).map(move |lane| Self {
            simd,
            group: 0,
            lane,
        })
    }

    /// Whether any of its lanes is in a group's set of lanes.
    #[inline(always)]
    pub(super) fn meets(self, lanes: u16) -> bool {
        (u32::from(lanes) >> self.lane) & ((1 << Self::WIDTH) - 1) != 0
    }

    #[inline(always)]
    pub(super) fn splat(self, value: f32) -> Wide<S> {
        Wide::<S>::splat(self.simd, value)
    }

    #[inline(always)]
    pub(super) fn load(self, row: &[f32; LANES]) -> Wide<S> {
        Wide::<S>::from_slice(self.simd, &row[self.lane..][..Self::WIDTH])
    }

    #[inline(always)]
    pub(super) fn widen(self, row: &[i8; LANES]) -> S::i32s {
        let row = &row[self.lane..][..Self::WIDTH];
        S::i32s::from_fn(
            self.simd,
            #[inline(always)]
            |lane| row[lane].into(),
        )
    }

    /// The translation or the scale, by its first row.
    #[inline(always)]
    pub(super) fn vector(self, group: &JointGroup, row: usize) -> [Wide<S>; 3] {
        each!(axis in [0, 1, 2] => self.load(&group.rows[row + axis]))
    }

    #[inline(always)]
    pub(super) fn rotation(self, group: &JointGroup) -> [Wide<S>; 4] {
        each!(axis in [0, 1, 2, 3] => self.load(&group.rows[ROTATION + axis]))
    }

    #[inline(always)]
    pub(super) fn store<const ROWS: usize>(
        self,
        values: [Wide<S>; ROWS],
        group: &mut JointGroup,
        row: usize,
    ) {
        for (value, row) in values.iter().zip(&mut group.rows[row..]) {
            value.store_slice(&mut row[self.lane..][..Self::WIDTH]);
        }
    }
}

pub(super) const TRANSLATION: usize = Channel::Translation.rows().start;
pub(super) const ROTATION: usize = Channel::Rotation.rows().start;
pub(super) const SCALE: usize = Channel::Scale.rows().start;

/// For each of a part's lanes, the element of `row` that the low four bits of its entry in `lanes` give. Those lie
/// within the eight from `half` on, unless the part is a whole group. `indices` are the part's entries.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn permute<S: Simd>(
    part: Part<S>,
    row: &[f32; LANES],
    half: usize,
    indices: S::i32s,
    lanes: &[i8; LANES],
) -> Wide<S> {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        macro_rules! permute_if {
            ($level:ident, $floats:ident, $integers:ident, $row:expr, |$values:ident: $register:ty, $indices:ident: $index:ty| $body:expr) => {
                if let fearless_simd::Level::$level(token) = part.simd.level() {
                    fearless_simd::kernel!(
                        #[inline(always)]
                        fn pick(token: $level, $values: $register, $indices: $index) -> $register {
                            $body
                        }
                    );
                    let values = fearless_simd::$floats::from_slice(token, $row);
                    let indices = fearless_simd::$integers::from_slice(token, indices.as_slice());
                    let picked =
                        fearless_simd::$floats::simd_from(token, pick(token, values.into(), indices.into()));
                    return Wide::<S>::from_slice(part.simd, picked.as_slice());
                }
            };
        }
        permute_if!(Avx2, f32x8, i32x8, &row[half..][..8], |values: __m256, at: __m256i| {
            _mm256_permutevar8x32_ps(values, at)
        });
        permute_if!(Avx512, f32x16, i32x16, row, |values: __m512, at: __m512i| _mm512_permutexvar_ps(
            at, values
        ));
    }
    let _ = (half, indices);
    Wide::<S>::from_fn(
        part.simd,
        #[inline(always)]
        |lane| row[lanes[part.lane + lane] as usize % LANES],
    )
}

/// Transposes each block of four lanes.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn transpose<S: Simd>(simd: S, [a, b, c, d]: [Wide<S>; 4]) -> [Wide<S>; 4] {
    let ([ac_low, ac_high], [bd_low, bd_high]) = (zip(simd, a, c), zip(simd, b, d));
    let ([first, second], [third, fourth]) = (zip(simd, ac_low, bd_low), zip(simd, ac_high, bd_high));
    [first, second, third, fourth]
}

/// Interleaves within each block of four lanes. fearless_simd only does so across a whole register.
#[inline(always)]
#[cfg_attr(not(any(target_arch = "x86", target_arch = "x86_64")), expect(unused_variables))]
fn zip<S: Simd>(simd: S, a: Wide<S>, b: Wide<S>) -> [Wide<S>; 2] {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        macro_rules! unpack_if {
            ($level:ident, $vector:ident, $register:ty, $low:ident, $high:ident) => {
                if let fearless_simd::Level::$level(token) = simd.level() {
                    fearless_simd::kernel!(
                        #[inline(always)]
                        fn unpack(token: $level, a: $register, b: $register) -> [$register; 2] {
                            [$low(a, b), $high(a, b)]
                        }
                    );
                    let [a, b] = each!(at in [0, 1] => fearless_simd::$vector::from_slice(token, [a, b][at].as_slice()));
                    let halves = unpack(token, a.into(), b.into());
                    return each!(at in [0, 1] => {
                        Wide::<S>::from_slice(simd, fearless_simd::$vector::simd_from(token, halves[at]).as_slice())
                    });
                }
            };
        }
        unpack_if!(Avx2, f32x8, __m256, _mm256_unpacklo_ps, _mm256_unpackhi_ps);
        unpack_if!(Avx512, f32x16, __m512, _mm512_unpacklo_ps, _mm512_unpackhi_ps);
    }
    assert!(Part::<S>::WIDTH == 4);
    a.interleave(b).into()
}

/// Makes the calling kernel align its stack frame. The compiler otherwise spills registers across cache lines.
#[inline(always)]
pub(super) fn align_stack() {
    #[repr(align(64))]
    struct Aligned(#[expect(dead_code, reason = "a type of size zero needs no place on the stack")] u8);
    std::hint::black_box(&std::hint::black_box(Aligned(0)));
}
