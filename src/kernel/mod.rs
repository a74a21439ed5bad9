//! Sampling, blending, hierarchy and palettes: in SIMD, and plainly in [`reference`].
//!
//! Both do the same operations in the same order, with no fused multiply-add and no approximate
//! reciprocal, so they give the same bits. Whatever takes a `Simd` token must be `#[inline(always)]`:
//! only code inlined under `dispatch!` is compiled for the level.

mod blend;
mod level;
mod matrices;
mod reference;
mod sample;
mod wide;

pub use blend::RotationBlend;
pub use level::SimdLevel;
pub(crate) use matrices::{MatrixScratch, OutputMatrix};

use crate::asset::{Binding, Skeleton};
use crate::error::Result;
use crate::math::JointGroup;
use fearless_simd::{Level, dispatch};
use glam::Affine3A;

/// A clip at a time, for a skeleton that its binding fits.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub(crate) skeleton: &'a Skeleton,
    pub(crate) binding: &'a Binding,
    pub(crate) time: f64,
}

/// The kernels of one level.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernels {
    level: SimdLevel,
    token: Option<Level>,
}

impl Kernels {
    pub(crate) fn new(forced: Option<SimdLevel>) -> Result<Self> {
        let level = forced.map_or_else(SimdLevel::automatic, SimdLevel::required)?;
        Ok(Self { level, token: level.token() })
    }

    pub(crate) fn level(self) -> SimdLevel {
        self.level
    }

    pub(crate) fn sample(self, clip: Sample, out: &mut [JointGroup]) {
        match self.token {
            Some(level) => dispatch!(level, simd => sample::sample(simd, clip, out)),
            None => reference::sample(clip, out),
        }
    }

    /// Samples two clips and blends them, with `weight` going to the second.
    pub(crate) fn blend(
        self,
        clips: [Sample; 2],
        weight: f32,
        rotations: RotationBlend,
        out: &mut [JointGroup],
    ) {
        match (self.token, rotations) {
            (Some(level), RotationBlend::Nlerp) => {
                dispatch!(level, simd => blend::blend(simd, clips, weight, out))
            }
            _ => reference::blend(clips, weight, rotations, out),
        }
    }

    /// Writes each joint's model transform, times its entry of `binds` if there are any.
    /// `out` is never read: it may be write-combined memory that a GPU maps.
    pub(crate) fn matrices(
        self,
        skeleton: &Skeleton,
        local: &[JointGroup],
        binds: Option<&[Affine3A]>,
        scratch: &mut MatrixScratch,
        out: &mut [impl OutputMatrix],
    ) {
        match self.token {
            Some(level) => {
                dispatch!(level, simd => matrices::write(simd, skeleton, local, binds, scratch, out))
            }
            None => reference::matrices(skeleton, local, binds, scratch, out),
        }
    }
}
