//! The pose and palette stages for a lane group: characters of one rig, one to a SIMD lane.
//!
//! Sampling, blending and the hierarchy are then plain arithmetic on whole registers, with no shuffle and no
//! wait for a parent. What it costs is two transpositions: of keys or poses on the way in, and of the matrices on
//! the way out.

mod clip_cache;
mod combine;
mod frames;
mod lane_table;
mod pose;
mod registers;
mod scatter;
mod square;
mod transpose;
mod walk;

pub(crate) use lane_table::{LaneTable, MAX_FIELDS, read_squares, write_squares};
pub(crate) use pose::LanePose;

use super::{Kernels, Row};
use crate::asset::{Binding, Rig, Skeleton};
use crate::error::Result;
use crate::math::{JointGroup, LANES};
use crate::memory;
use clip_cache::ClipCache;
use combine::BlendInput;
use fearless_simd::{Level, dispatch, prelude::*};
use registers::Registers;
use std::sync::Arc;
use walk::WalkScratch;

/// The most characters that any level holds in a register.
pub(crate) const WIDEST: usize = LANES;

/// As `each!`, over the lanes of the widest register.
macro_rules! each_lane {
    ($lane:ident => $body:expr) => {
        each!($lane in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] => $body)
    };
}
use each_lane;

/// Which joints a level of detail leaves out, and whose palette entries they take.
#[derive(Debug)]
pub(crate) struct Reduction {
    /// For each joint, itself if it is kept, and otherwise its nearest ancestor that is.
    pub(crate) stand_ins: Box<[u16]>,
    /// For each group, a bit for each joint that is kept.
    pub(crate) kept: Box<[u16]>,
    /// For each joint, the next that has the same stand-in, or zero.
    pub(crate) followers: Box<[u16]>,
}

impl Reduction {
    /// A bit for each joint of a group that exists and is kept.
    #[inline(always)]
    fn kept_in(reduction: Option<&Self>, joints: usize, group: usize) -> u16 {
        reduction
            .map_or_else(|| u16::MAX >> (LANES - LANES.min(joints - group * LANES)), |set| set.kept[group])
    }
}

/// A clip that every character plays. It is packed, and complete for their skeleton.
#[derive(Clone, Copy)]
pub(crate) struct LaneClip<'a> {
    pub(crate) binding: &'a Arc<Binding>,
    pub(crate) times: &'a [f64; WIDEST],
    /// Its share of its blend.
    pub(crate) weights: &'a [f32; WIDEST],
}

/// A factor for each character, times a mask that they all have.
#[derive(Clone, Copy)]
pub(crate) struct LaneWeights<'a> {
    pub(crate) factors: &'a [f32; WIDEST],
    pub(crate) mask: Option<&'a [Row]>,
}

/// Where a lane group's palettes go.
pub(crate) struct LanePalettes<'a> {
    /// By lane.
    pub(crate) palettes: [Option<&'a mut [f32]>; WIDEST],
    /// 16 for column-major 4x4, or 12 for row-major 3x4.
    pub(crate) floats: usize,
    /// Whether to write past the caches, where the palettes are made of whole cache lines.
    pub(crate) streams: bool,
}

/// The pose of one lane group, and the scratch memory that makes it and its palettes. Every call gives each
/// character the bits that the kernels for one character give.
#[derive(Debug)]
pub(crate) struct LaneGroup {
    pub(crate) pose: LanePose,
    layer: LanePose,
    sampler: Sampler,
    /// For each group, a bit for each joint that is posed, and for each of those that the current layer touches.
    kept: Vec<u16>,
    masked: Vec<u16>,
    walk: WalkScratch,
    /// What [`LaneGroup::separate`] last wrote: for each group of joints, that group of each character.
    separated: Box<[JointGroup]>,
}

#[derive(Debug)]
struct Sampler {
    level: Level,
    input: LanePose,
    decoder: Decoder,
    sums: Registers,
}

#[derive(Debug)]
struct Decoder {
    clips: ClipCache,
    words: Registers,
}

impl Kernels {
    /// The characters that a register holds.
    pub(crate) fn width(self) -> usize {
        #[inline(always)]
        fn of<S: Simd>(_: S) -> usize {
            S::f32s::LEN
        }
        self.token().map_or(1, |level| dispatch!(level, simd => of(simd)))
    }
}

impl LaneGroup {
    /// For rigs of up to so many joints. `None` at the plain level, which has no lanes.
    pub(crate) fn new(kernels: Kernels, joints: usize) -> Result<Option<Self>> {
        let (Some(level), width) = (kernels.token(), kernels.width()) else { return Ok(None) };
        Ok(Some(Self {
            pose: LanePose::new(joints, width)?,
            layer: LanePose::new(joints, width)?,
            sampler: Sampler {
                level,
                input: LanePose::new(joints, width)?,
                decoder: Decoder {
                    clips: ClipCache::new(level, joints, width)?,
                    words: frames::word_scratch(joints, width)?,
                },
                sums: Registers::new(joints * combine::SUM_ROWS, width)?,
            },
            kept: memory::reserved(joints.div_ceil(LANES))?,
            masked: memory::reserved(joints.div_ceil(LANES))?,
            walk: WalkScratch::new(joints, width)?,
            separated: memory::filled(joints.div_ceil(LANES) * width, || JointGroup::IDENTITY)?,
        }))
    }

    /// The level of its kernels, for a stage that works on its pose.
    pub(crate) fn level(&self) -> Level {
        self.sampler.level
    }

    /// The characters that it holds.
    pub(crate) fn width(&self) -> usize {
        self.pose.width
    }

    /// Lets go of the clips that it has sampled.
    pub(crate) fn release_clips(&mut self) {
        self.sampler.decoder.clips.clear();
    }

    /// Starts a pose. The joints that `reduction` drops get values that are valid, but mean nothing.
    pub(crate) fn begin(&mut self, skeleton: &Skeleton, reduction: Option<&Reduction>) {
        let joints = skeleton.joint_count();
        self.kept.clear();
        self.kept
            .extend((0..joints.div_ceil(LANES)).map(|group| Reduction::kept_in(reduction, joints, group)));
    }

    /// Sets the pose to one that all characters share.
    pub(crate) fn set_uniform(&mut self, pose: &[JointGroup]) {
        self.pose.fill(pose);
    }

    /// Sets the pose to each character's own.
    pub(crate) fn set_each(&mut self, poses: &[&[JointGroup]; WIDEST]) {
        gather(self.sampler.level, poses, &self.kept, &mut self.pose);
    }

    /// Sets the pose to a blend of one or more clips.
    pub(crate) fn set_blend(&mut self, clips: &[LaneClip]) {
        self.sampler.blend(clips, &self.kept, &mut self.pose);
    }

    /// Lays a blend of clips over the pose. Joints outside the mask are neither sampled nor changed.
    pub(crate) fn layer(&mut self, clips: &[LaneClip], weights: LaneWeights, is_additive: bool) {
        self.masked.clone_from(&self.kept);
        for (joints, row) in self.masked.iter_mut().zip(weights.mask.unwrap_or_default()) {
            *joints &= (0..LANES).fold(0, |bits, lane| bits | u16::from(row[lane] > 0.0) << lane);
        }
        self.sampler.blend(clips, &self.masked, &mut self.layer);
        let (level, layer, wanted, out) = (self.sampler.level, &self.layer, &self.masked, &mut self.pose);
        match is_additive {
            true => dispatch!(level, simd => combine::add(simd, layer, weights, wanted, out)),
            false => overlay(level, layer, weights, wanted, out),
        }
    }

    /// Adds each character's inertialization offsets, as [`Kernels::sum_offsets`] wrote them.
    pub(crate) fn add_offsets(&mut self, offsets: &[&[JointGroup]; WIDEST]) {
        let level = self.sampler.level;
        gather(level, offsets, &self.kept, &mut self.layer);
        dispatch!(level, simd => combine::add_offsets(simd, &self.layer, &self.kept, &mut self.pose));
    }

    /// Takes the pose apart by character, for [`LaneGroup::copy_separated`].
    pub(crate) fn separate(&mut self) {
        let out = &mut self.separated[..self.kept.len() * self.pose.width];
        dispatch!(self.sampler.level, simd => transpose::separate(simd, &self.pose, out));
    }

    pub(crate) fn copy_separated(&self, lane: usize, out: &mut [JointGroup]) {
        out.iter_mut()
            .zip(self.separated[lane..].iter().step_by(self.pose.width))
            .for_each(|(out, group)| *out = *group);
    }

    /// Writes the pose's palettes.
    pub(crate) fn write_palettes(
        &mut self,
        rig: &Rig,
        reduction: Option<&Reduction>,
        out: &mut LanePalettes,
    ) {
        self.walk.plan(rig.skeleton().parent_slots());
        dispatch!(self.sampler.level, simd => walk::walk(simd, rig, reduction, &self.pose, out, &mut self.walk));
    }
}

impl Sampler {
    fn blend(&mut self, clips: &[LaneClip], wanted: &[u16], out: &mut LanePose) {
        let Self { level, input, decoder, sums } = self;
        if let [first] | [first, _] = *clips {
            sample(*level, first, wanted, decoder, out);
            if let Some(&second) = clips.get(1) {
                sample(*level, second, wanted, decoder, input);
                overlay(*level, input, LaneWeights { factors: second.weights, mask: None }, wanted, out);
            }
            return;
        }
        for (index, &clip) in clips.iter().enumerate() {
            sample(*level, clip, wanted, decoder, input);
            let (is_first, is_last) = (index == 0, index + 1 == clips.len());
            let input = BlendInput { pose: input, weights: clip.weights, is_first, is_last };
            dispatch!(*level, simd => combine::accumulate(simd, input, wanted, sums.floats_mut(), out));
        }
    }
}

// Each `dispatch!` compiles its kernel anew, so those with several callers are dispatched once, here.

fn sample(level: Level, clip: LaneClip, wanted: &[u16], decoder: &mut Decoder, out: &mut LanePose) {
    let (expanded, words) = (decoder.clips.get(clip.binding, wanted.len()), decoder.words.floats_mut());
    dispatch!(level, simd => frames::sample(simd, expanded, clip.times, wanted, words, out));
}

fn overlay(level: Level, layer: &LanePose, weights: LaneWeights, wanted: &[u16], out: &mut LanePose) {
    dispatch!(level, simd => combine::overlay(simd, layer, weights, wanted, out));
}

fn gather(level: Level, poses: &[&[JointGroup]; WIDEST], wanted: &[u16], out: &mut LanePose) {
    dispatch!(level, simd => transpose::gather(simd, poses, wanted, out));
}
