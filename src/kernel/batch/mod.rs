//! Local transforms to palettes, with one character to a lane.
//!
//! The hierarchy is then plain arithmetic on whole registers, with no shuffle and no wait for a parent. What
//! it costs is two transpositions: of the poses on the way in, and of the matrices on the way out.

mod frames;
mod gather;
mod play;
mod scatter;
mod square;
mod walk;

pub(crate) use play::Played;

use super::Kernels;
use crate::asset::Rig;
use crate::error::Result;
use crate::math::{JointGroup, LANES};
use crate::memory;
use fearless_simd::{dispatch, prelude::*};

/// The most characters that any level holds in a register.
pub(crate) const WIDEST: usize = LANES;

/// As `each!`, over the lanes of the widest register.
macro_rules! each_lane {
    ($lane:ident => $body:expr) => {
        each!($lane in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] => $body)
    };
}
use each_lane;

/// One number of each character.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
struct LaneValues([f32; WIDEST]);

impl LaneValues {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> S::f32s {
        S::f32s::from_slice(simd, &self.0[..S::f32s::LEN])
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, value: S::f32s) {
        value.store_slice(&mut self.0[..S::f32s::LEN]);
    }
}

/// The rows of a [`JointGroup`], for each of its joints.
type Rows = [[LaneValues; 10]; LANES];

/// What the walk does at one joint.
#[derive(Clone, Copy, Debug, Default)]
struct Step {
    /// The slot that holds its parent's model transform.
    parent: u16,
    /// The slot for its own. Most joints share one, which keeps the walk in the first-level cache.
    slot: u16,
}

const ROOT_SLOT: u16 = 0;
const TEMPORARY_SLOT: u16 = 1;

/// The scratch memory of [`Kernels::palettes`].
#[derive(Debug)]
pub(crate) struct LaneScratch {
    steps: Box<[Step]>,
    /// The hierarchy that the steps are for.
    parent_slots: Vec<u16>,
    /// The top rows of a model transform in each slot.
    models: Box<[[[LaneValues; 4]; 3]]>,
    /// Those of either clip. It is in a list because that can be allocated without aborting.
    locals: Box<[[Rows; 2]]>,
    frames: Box<[frames::Words]>,
}

impl LaneScratch {
    pub(crate) fn new(joints: usize) -> Result<Self> {
        Ok(Self {
            parent_slots: memory::reserved(joints)?,
            steps: memory::filled(joints, Step::default)?,
            models: memory::filled(joints + 2, Default::default)?,
            locals: memory::filled(1, Default::default)?,
            frames: play::frame_room(joints)?,
        })
    }

    fn plan(&mut self, parent_slots: &[u16]) {
        if self.parent_slots == parent_slots {
            return;
        }
        parent_slots.clone_into(&mut self.parent_slots);
        let steps = &mut self.steps[..parent_slots.len()];
        steps.fill(Step { parent: ROOT_SLOT, slot: TEMPORARY_SLOT });
        let mut last_slot = TEMPORARY_SLOT;
        for (joint, &parent) in parent_slots.iter().enumerate() {
            let Some(parent) = usize::from(parent).checked_sub(1) else { continue };
            if parent + 1 != joint && steps[parent].slot == TEMPORARY_SLOT {
                last_slot += 1;
                steps[parent].slot = last_slot;
                if steps[parent + 1].parent == TEMPORARY_SLOT {
                    steps[parent + 1].parent = last_slot;
                }
            }
            steps[joint].parent = steps[parent].slot;
        }
    }
}

/// Which joints the walk leaves out, and whose entries they take.
#[derive(Debug)]
pub(crate) struct Reduction {
    /// For each joint, itself if it is kept, and otherwise its nearest ancestor that is.
    pub(crate) stand_ins: Box<[u16]>,
    /// For each group, a bit for each joint that is kept.
    pub(crate) kept: Box<[u16]>,
    /// For each joint, the next that has the same stand-in, or zero.
    pub(crate) followers: Box<[u16]>,
}

/// Where the characters' local transforms come from. Lanes without a palette must repeat the first.
#[derive(Clone, Copy)]
pub(crate) enum Poses<'a> {
    Posed(&'a [&'a [JointGroup]; WIDEST]),
    Played(Played<'a>),
}

/// Characters of one rig, no more than [`Kernels::width`], and where their palettes go.
pub(crate) struct LaneBatch<'a, 'b> {
    pub(crate) rig: &'a Rig,
    pub(crate) reduction: Option<&'a Reduction>,
    pub(crate) poses: Poses<'a>,
    pub(crate) palettes: &'a mut [&'b mut [f32]],
    /// 16 for column-major 4x4, or 12 for row-major 3x4.
    pub(crate) floats: usize,
    /// Whether to write past the caches, where the palettes are made of whole cache lines.
    pub(crate) streams: bool,
}

impl Kernels {
    /// The characters that a register holds.
    pub(crate) fn width(self) -> usize {
        #[inline(always)]
        fn of<S: Simd>(_: S) -> usize {
            S::f32s::LEN
        }
        self.token.map_or(1, |level| dispatch!(level, simd => of(simd)))
    }

    /// Writes the palettes with the bits that [`Kernels::matrices`] gives. The level is not the plain one.
    pub(crate) fn palettes(self, characters: LaneBatch, scratch: &mut LaneScratch) {
        let level = self.token.expect("the plain level has no lanes");
        scratch.plan(characters.rig.skeleton().parent_slots());
        dispatch!(level, simd => walk::walk(simd, characters, scratch));
    }
}
