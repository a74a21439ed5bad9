//! Scratch memory for SIMD registers of the level's own width, with no gaps between them.

use crate::error::Result;
use crate::kernel::wide::{Part, Wide, each};
use crate::memory;
use fearless_simd::prelude::*;

const CACHE_LINE_FLOATS: usize = 16;

#[derive(Debug)]
pub(super) struct Registers {
    floats: Box<[f32]>,
    /// The first float that starts a cache line.
    start: usize,
}

impl Registers {
    pub(super) fn new(count: usize, width: usize) -> Result<Self> {
        let floats = memory::filled(count * width + CACHE_LINE_FLOATS, || 0.0)?;
        Ok(Self { start: floats.as_ptr().addr().wrapping_neg() / 4 % CACHE_LINE_FLOATS, floats })
    }

    #[inline(always)]
    pub(super) fn floats(&self) -> &[f32] {
        &self.floats[self.start..]
    }

    #[inline(always)]
    pub(super) fn floats_mut(&mut self) -> &mut [f32] {
        &mut self.floats[self.start..]
    }
}

/// Up to four registers, from the one at `first` on.
#[inline(always)]
pub(super) fn load<S: Simd, const N: usize>(simd: S, floats: &[f32], first: usize) -> [Wide<S>; N] {
    let width = Part::<S>::WIDTH;
    let (floats, mut values) =
        (&floats[first * width..(first + N) * width], [Wide::<S>::splat(simd, 0.0); N]);
    each!(at in [0, 1, 2, 3] => if at < N {
        values[at] = Wide::<S>::from_slice(simd, &floats[at * width..][..width]);
    });
    values
}

#[inline(always)]
pub(super) fn store<S: Simd, const N: usize>(values: [Wide<S>; N], floats: &mut [f32], first: usize) {
    let width = Part::<S>::WIDTH;
    let floats = &mut floats[first * width..(first + N) * width];
    each!(at in [0, 1, 2, 3] => if at < N {
        values[at].store_slice(&mut floats[at * width..][..width]);
    });
}
