//! Sampling, blending, hierarchy and palettes: in SIMD, and plainly in [`reference`].
//!
//! Both do the same operations in the same order, with no fused multiply-add and no approximate
//! reciprocal, so they give the same bits. A kernel that puts something else in the lanes does too if it
//! takes these steps, whose arithmetic is in `math/keys.rs` and `math/lanes.rs`:
//!
//! 1. `Grid::locate` gives a frame and a fraction, and `Between::new` takes the fraction.
//! 2. A key is four bytes of a frame, masked and converted to a float, as in `Packed::value`.
//!    `Between::vector` and `Between::rotation` turn keys into a channel. One that does not move is
//!    `Packed::constant_value`.
//! 3. Raw tracks replace their channels by `Track::value_at`; then comes `Binding::fill_undriven`.
//! 4. A blend is `lerp` of translations and scales and `nlerp` of rotations, in every joint, moving or not.
//!    At a weight of 0 or 1 there is no blend: one clip is sampled. Layers, larger blends and inertialization
//!    are in `operators.rs`.
//! 5. A model transform is `product(parent, local_matrix(..))`, and a root's parent is the identity.
//! 6. A skinning matrix is `product(model, bind)`. Adding zero to each element that is written removes -0.
//!
//! Whatever takes a `Simd` token must be `#[inline(always)]`: only code inlined under `dispatch!` is
//! compiled for the level. Large functions are so only without debug assertions, for an unoptimised build gives
//! each inlined copy its own stack, and a frame would take a megabyte.

pub(crate) mod batch;
mod blend;
mod capture;
mod combine;
mod level;
mod matrices;
mod operators;
mod prefetch;
mod reference;
mod rows;
mod sample;
mod search;
mod skin;
mod wide;

pub use blend::RotationBlend;
pub(crate) use combine::{BlendAccumulator, DecayTime, Weights};
pub use level::SimdLevel;
pub(crate) use matrices::{MatrixScratch, OutputMatrix};
pub(crate) use prefetch::{prefetch, prefetch_object};
pub(crate) use rows::Row;
pub(crate) use search::Search;
pub(crate) use skin::{SkinMatrix, SkinStream, Weighting};

use crate::asset::{Binding, Skeleton, SkinBinds};
use crate::error::Result;
use crate::math::{Channel, JointGroup, LANES, Transform};
use fearless_simd::{Level, dispatch};
use glam::{Quat, Vec4};

/// A clip to sample at a given time, for a skeleton that its binding fits.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub(crate) skeleton: &'a Skeleton,
    pub(crate) binding: &'a Binding,
    pub(crate) time: f64,
}

impl Sample<'_> {
    /// Whether the packed clip alone gives the pose: no track is raw, and no other rest pose shows through.
    #[inline(always)]
    pub(crate) fn is_all_packed(&self) -> bool {
        self.binding.is_packed() && self.binding.is_whole_on(self.skeleton)
    }

    /// Samples one joint. The result is bit-identical to that joint in a whole sampled pose.
    pub(crate) fn joint(&self, joint: usize) -> Transform {
        let Self { skeleton, binding, time } = *self;
        let mut values = binding.motion.channels(joint, time);
        if !binding.is_whole_on(skeleton) {
            for channel in Channel::ALL.into_iter().filter(|&channel| !binding.drives(joint, channel)) {
                values[channel as usize] =
                    skeleton.rest_groups[joint / LANES].channel(joint % LANES, channel);
            }
        }
        let [translation, rotation, scale] = values.map(Vec4::from);
        Transform {
            translation: translation.truncate(),
            rotation: Quat::from_vec4(rotation),
            scale: scale.truncate(),
        }
    }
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

    /// `None` for the plain level.
    ///
    /// A build for size leaves out the SSE2 kernels, which are the largest, and runs the plain code in their place.
    /// Inlining lets the compiler see that.
    #[inline(always)]
    pub(crate) fn token(self) -> Option<Level> {
        match self.token {
            #[cfg(all(optimised_for_size, any(target_arch = "x86", target_arch = "x86_64")))]
            Some(Level::Sse2(_)) => None,
            token => token,
        }
    }

    /// Samples the groups from `first` on, as many as `out` holds.
    pub(crate) fn sample_from(self, clip: Sample, first: usize, out: &mut [JointGroup]) {
        match self.token() {
            Some(level) => dispatch!(level, simd => sample::sample(simd, clip, first, out)),
            None => reference::sample(clip, first, out),
        }
        if !clip.binding.is_packed() {
            clip.binding.motion.sample_raw(clip.time, first, out);
        }
        clip.binding.fill_undriven(clip.skeleton, first, out);
    }

    /// Samples the joints whose weight is above zero, and leaves the others.
    pub(crate) fn sample_masked(self, clip: Sample, mask: &[Row], out: &mut [JointGroup]) {
        if let Some(level) = self.token().filter(|_| clip.is_all_packed()) {
            return dispatch!(level, simd => sample::sample_masked(simd, clip, mask, out));
        }
        let mut sampled = [JointGroup::IDENTITY];
        for (group, (out, weights)) in out.iter_mut().zip(mask).enumerate() {
            let lanes =
                (0..LANES).filter(|&lane| weights[lane] > 0.0).fold(0, |lanes, lane| lanes | 1 << lane);
            if lanes != 0 {
                self.sample_from(clip, group, &mut sampled);
                Channel::ALL.into_iter().for_each(|channel| out.copy_lanes(&sampled[0], channel, lanes));
            }
        }
    }

    /// Samples two clips and blends them, with `weight` going to the second, in the groups from `first` on. At a
    /// weight of 0 or 1 it samples only one.
    #[inline]
    pub(crate) fn blend(
        self,
        clips: [Sample; 2],
        weight: f32,
        rotations: RotationBlend,
        first: usize,
        out: &mut [JointGroup],
    ) {
        if weight == 0.0 || weight == 1.0 {
            return self.sample_from(clips[weight as usize], first, out);
        }
        let token = self.token().filter(|_| rotations == RotationBlend::Nlerp);
        if token
            .and_then(|level| dispatch!(level, simd => blend::blend_packed(simd, &clips, weight, first, out)))
            .is_none()
        {
            self.blend_by_groups(clips, weight, rotations, first, out);
        }
    }

    /// The general case: exact keys, slerp, or a rig with a binding's joints and another rest pose.
    fn blend_by_groups(
        self,
        clips: [Sample; 2],
        weight: f32,
        rotations: RotationBlend,
        first: usize,
        out: &mut [JointGroup],
    ) {
        const CHUNK: usize = 8;
        self.sample_from(clips[0], first, out);
        let mut sampled = [JointGroup::ZERO; CHUNK];
        for (first, out) in (first..).step_by(CHUNK).zip(out.chunks_mut(CHUNK)) {
            let (sampled, joints) =
                (&mut sampled[..out.len()], clips[0].skeleton.joint_count() - first * LANES);
            self.sample_from(clips[1], first, sampled);
            match (self.token(), rotations) {
                (Some(level), RotationBlend::Nlerp) => {
                    dispatch!(level, simd => blend::blend_groups(simd, sampled, weight, joints, out))
                }
                _ => reference::blend_groups(sampled, weight, rotations, joints, out),
            }
        }
    }

    /// Writes each joint's model transform, times its entry of `binds` if there are any.
    /// `out` is never read: it may be write-combined memory that a GPU maps.
    pub(crate) fn matrices(
        self,
        skeleton: &Skeleton,
        local: &[JointGroup],
        binds: Option<&SkinBinds>,
        scratch: &mut MatrixScratch,
        out: &mut [impl OutputMatrix],
    ) {
        match self.token() {
            Some(level) => {
                // Each arm is compiled without the other's test in its loop.
                dispatch!(level, simd => match binds {
                    Some(binds) => matrices::write(simd, skeleton, local, Some(binds), scratch, out),
                    None => matrices::write(simd, skeleton, local, None, scratch, out),
                })
            }
            None => reference::matrices(skeleton, local, binds.map(|binds| &*binds.rows), scratch, out),
        }
    }
}
