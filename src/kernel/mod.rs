//! Sampling, blending, hierarchy and palettes: in SIMD, and plainly in [`reference`].
//!
//! Both do the same operations in the same order, with no fused multiply-add and no approximate
//! reciprocal, so they give the same bits. Whatever takes a `Simd` token must be `#[inline(always)]`:
//! only code inlined under `dispatch!` is compiled for the level.

mod blend;
mod combine;
mod lanes;
mod level;
mod matrices;
mod reference;
mod sample;
mod skin;
mod wide;

pub use blend::RotationBlend;
pub(crate) use combine::{Tally, Weights};
pub(crate) use lanes::Row;
pub use level::SimdLevel;
pub(crate) use matrices::{MatrixScratch, OutputMatrix};
pub(crate) use skin::{SkinMatrix, Weighting};

use crate::asset::{Binding, Skeleton};
use crate::error::Result;
use crate::math::JointGroup;
use fearless_simd::{Level, dispatch};

/// An affine matrix without its bottom row.
type TopRows = [[f32; 4]; 3];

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
        self.sample_from(clip, 0, out);
    }

    /// Samples the groups from `first` on, as many as `out` holds.
    fn sample_from(self, clip: Sample, first: usize, out: &mut [JointGroup]) {
        match self.token {
            Some(level) => dispatch!(level, simd => sample::sample(simd, clip, first, out)),
            None => reference::sample(clip, first, out),
        }
    }

    /// Samples two clips and blends them, with `weight` going to the second.
    #[inline]
    pub(crate) fn blend(
        self,
        clips: [Sample; 2],
        weight: f32,
        rotations: RotationBlend,
        out: &mut [JointGroup],
    ) {
        let token = self.token.filter(|_| rotations == RotationBlend::Nlerp);
        if token
            .and_then(|level| dispatch!(level, simd => blend::blend_packed(simd, &clips, weight, out)))
            .is_none()
        {
            self.blend_by_groups(clips, weight, rotations, out);
        }
    }

    /// The general case: exact keys, slerp, or a rig with a binding's joints and another rest pose.
    fn blend_by_groups(
        self,
        clips: [Sample; 2],
        weight: f32,
        rotations: RotationBlend,
        out: &mut [JointGroup],
    ) {
        let mut sampled = [JointGroup::IDENTITY; 2];
        for (group, out) in out.iter_mut().enumerate() {
            for (&clip, sampled) in clips.iter().zip(sampled.chunks_mut(1)) {
                self.sample_from(clip, group, sampled);
            }
            match (self.token, rotations) {
                (Some(level), RotationBlend::Nlerp) => {
                    dispatch!(level, simd => blend::blend_group(simd, &sampled, weight, out))
                }
                _ => reference::blend_group(&sampled, weight, rotations, out),
            }
        }
    }

    /// Writes each joint's model transform, times its entry of `binds` if there are any.
    /// `out` is never read: it may be write-combined memory that a GPU maps.
    pub(crate) fn matrices(
        self,
        skeleton: &Skeleton,
        local: &[JointGroup],
        binds: Option<&[TopRows]>,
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
