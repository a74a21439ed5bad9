//! Samples and blends characters that all play the same clips.
//!
//! Each character's moving channels are decoded as usual, a block at a time, and the blocks are transposed.
//! All else is done with characters in the lanes: a channel that does not move is the same in each.

use super::gather::Differing;
use super::square::transposed;
use super::{Rows, WIDEST, each_lane};
use crate::asset::{Binding, Skeleton};
use crate::kernel::Sample;
use crate::kernel::sample::Cursor;
use crate::kernel::wide::{Part, Wide, each};
use crate::math::lanes::{lerp, nlerp};
use crate::math::{Channel, JointGroup, LANES};
use arrayvec::ArrayVec;
use fearless_simd::prelude::*;

/// One clip, or a blend of two. Each is all packed, and was bound to the characters' skeleton.
#[derive(Clone, Copy)]
pub(crate) struct Played<'a> {
    pub(crate) from: &'a Binding,
    pub(crate) to: Option<&'a Binding>,
    /// Each character's time in either clip.
    pub(crate) times: &'a [[f64; WIDEST]; 2],
    /// Above 0 and below 1.
    pub(crate) weights: &'a [f32; WIDEST],
}

#[derive(Debug)]
pub(super) struct PlayScratch {
    /// Each character's block, as it is decoded.
    decoded: [JointGroup; WIDEST],
    /// For either clip, the last block of each channel, with characters in the lanes.
    moving: [Rows; 2],
}

impl Default for PlayScratch {
    fn default() -> Self {
        Self { decoded: [JointGroup::ZERO; WIDEST], moving: Default::default() }
    }
}

/// For either clip, each character's place in it. Finding them all first keeps that wait out of the decoding.
pub(super) type Cursors<'a, S> = [ArrayVec<Cursor<'a, S>, WIDEST>; 2];

impl<'a> Played<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn locate<S: Simd>(self, simd: S, skeleton: &'a Skeleton, out: &mut Cursors<'a, S>) {
        for ((binding, times), out) in [Some(self.from), self.to].into_iter().zip(self.times).zip(out) {
            let Some(binding) = binding else { break };
            for &time in &times[..Part::<S>::WIDTH] {
                out.push(Cursor::new(simd, Sample { skeleton, binding, time }));
            }
        }
    }
}

pub(super) struct Player<'a, S: Simd> {
    cursors: &'a Cursors<'a, S>,
    scratch: &'a mut PlayScratch,
    /// For either clip and each [`Channel`], the block that was last decoded.
    blocks: [[u16; 3]; 2],
}

impl<'a, S: Simd> Player<'a, S> {
    #[inline(always)]
    pub(super) fn new(cursors: &'a Cursors<'a, S>, scratch: &'a mut PlayScratch) -> Self {
        Self { cursors, scratch, blocks: [[u16::MAX; 3]; 2] }
    }

    /// Fills the rows of the channels in which characters differ. Gives those, and a group that has the others.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn play<'b>(
        &mut self,
        part: Part<S>,
        played: Played<'b>,
        kept: u16,
        rows: &mut Rows,
    ) -> (Differing, &'b JointGroup) {
        let Played { from, to, weights, .. } = played;
        for (clip, binding) in [Some(from), to].into_iter().flatten().enumerate() {
            self.enter(part, clip, binding);
        }
        let clips = [from, to.unwrap_or(from)].map(|binding| &binding.motion.packed);
        let (bases, slots) =
            (clips.map(|clip| &clip.base[part.group]), clips.map(|clip| &clip.slots[part.group]));
        let weight = Wide::<S>::from_slice(part.simd, &weights[..Part::<S>::WIDTH]);
        let (moving, mut differing) = (&self.scratch.moving, [0; 3]);
        macro_rules! channel {
            ($at:literal, $rows:tt, |$from:ident, $to:ident| $mix:expr) => {
                let mut lanes = (slots[0][$at].moving | slots[1][$at].moving) >> part.lane;
                if to.is_some() {
                    // Equal rotations are normalised all the same.
                    let equal = each!(row in $rows => part.load(&bases[0].rows[row]).simd_eq(part.load(&bases[1].rows[row])).all_true());
                    lanes |= if $at == 1 || equal.contains(&false) { !0 } else { 0 };
                }
                differing[$at] = lanes & kept;
                for joint in JointGroup::lanes(if differing[$at] == 0 { 0 } else { kept }) {
                    let lane = (part.lane + joint) % LANES;
                    let [$from, $to] = each!(clip in [0, 1] => match slots[clip][$at].moving >> lane & 1 {
                        0 => each!(row in $rows => part.splat(bases[clip].rows[row][lane])),
                        _ => {
                            let decoded = &moving[clip][slots[clip][$at].lanes[lane] as usize % LANES];
                            each!(row in $rows => decoded[row].load(part.simd))
                        }
                    });
                    let mixed = if to.is_some() { $mix } else { $from };
                    each!(row in $rows => rows[joint % LANES][row].store::<S>(mixed[row - Channel::ALL[$at].rows().start]));
                }
            };
        }
        channel!(0, [0, 1, 2], |a, b| each!(axis in [0, 1, 2] => lerp(a[axis], b[axis], weight)));
        channel!(1, [3, 4, 5, 6], |a, b| nlerp(a, b, weight));
        channel!(2, [7, 8, 9], |a, b| each!(axis in [0, 1, 2] => lerp(a[axis], b[axis], weight)));
        (differing, bases[0])
    }

    /// Decodes the blocks that a part needs.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn enter(&mut self, part: Part<S>, clip: usize, binding: &Binding) {
        let packed = &binding.motion.packed;
        each!(at in [0, 1, 2] => {
            let slot = &packed.slots[part.group][at];
            if part.meets(slot.moving) && slot.block != self.blocks[clip][at] {
                self.blocks[clip][at] = slot.block;
                let block = &packed.blocks[usize::from(slot.block)];
                let decoded = &mut self.scratch.decoded;
                for (cursor, decoded) in self.cursors[clip].iter().zip(&mut *decoded) {
                    cursor.decode(part.simd, block, Channel::ALL[at], decoded);
                }
                turn(part.simd, decoded, block.used.into(), Channel::ALL[at], &mut self.scratch.moving[clip]);
            }
        });
    }
}

/// Transposes the used lanes of one channel of each character's block.
#[cfg_attr(not(debug_assertions), inline(always))]
fn turn<S: Simd>(simd: S, decoded: &[JointGroup; WIDEST], used: usize, channel: Channel, out: &mut Rows) {
    for part in Part::in_group(simd, used) {
        let out = &mut out[part.lane..][..Part::<S>::WIDTH];
        for row in channel.rows() {
            let places = transposed(simd, each_lane!(lane => part.load(&decoded[lane].rows[row])));
            each_lane!(place => if place < Part::<S>::WIDTH { out[place][row].store::<S>(places[place]) });
        }
    }
}
