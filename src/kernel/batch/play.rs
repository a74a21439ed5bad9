//! Samples and blends characters that all play the same clips, with characters in the lanes throughout.

use super::frames::{Frames, Words, words_for};
use super::gather::VaryingJoints;
use super::{Rows, WIDEST};
use crate::asset::Binding;
use crate::asset::packed;
use crate::error::Result;
use crate::kernel::wide::{Part, Wide, each};
use crate::math::lanes::{lerp, nlerp};
use crate::math::{Channel, JointGroup, LANES};
use crate::memory;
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

/// Room for the frames of two clips in which all that a rig has may move.
pub(super) fn frame_room(joints: usize) -> Result<Box<[Words]>> {
    memory::filled(2 * words_for(9 * joints * usize::from(packed::MAX_KEY_BITS) / 8), Words::default)
}

pub(super) struct ClipSampler<'a, S: Simd> {
    clips: ArrayVec<Frames<'a, S>, 2>,
    weight: Wide<S>,
}

impl<'a, S: Simd> ClipSampler<'a, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(simd: S, played: Played<'a>, room: &'a mut [Words]) -> Self {
        let Played { from, to, times, weights } = played;
        let (mut clips, rooms) = (ArrayVec::new(), room.chunks_mut(room.len() / 2));
        for (clip, room) in rooms.enumerate() {
            let Some(binding) = [Some(from), to][clip] else { break };
            clips.push(Frames::new(simd, &binding.motion.packed, &times[clip], room));
        }
        Self { clips, weight: Wide::<S>::from_slice(simd, &weights[..Part::<S>::WIDTH]) }
    }

    /// Fills the first rows with the channels in which characters differ. Gives those, and a group that has
    /// the others.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn play(
        &self,
        part: Part<S>,
        kept: u16,
        rows: &mut [Rows; 2],
    ) -> (VaryingJoints, &'a JointGroup) {
        for (clip, rows) in self.clips.iter().zip(&mut *rows) {
            each!(at in [1, 0, 2] => {
                let slot = &clip.packed.slots[part.group][at];
                for joint in JointGroup::lanes(slot.moving >> part.lane & kept) {
                    let lane = slot.lanes[(part.lane + joint) % LANES] as usize % LANES;
                    let block = &clip.packed.blocks[usize::from(slot.block)];
                    clip.decode(part.simd, block, lane, Channel::ALL[at], &mut rows[joint % LANES]);
                }
            });
        }
        let (is_blend, weight) = (self.clips.len() > 1, self.weight);
        let clips = [self.clips[0].packed, self.clips[usize::from(is_blend)].packed];
        let bases = each!(clip in [0, 1] => &clips[clip].base[part.group]);
        let slots = each!(clip in [0, 1] => &clips[clip].slots[part.group]);
        let mut differing = [0; 3];
        macro_rules! channel {
            ($at:literal, $rows:tt, |$from:ident, $to:ident| $mix:expr) => {
                let mut lanes = (slots[0][$at].moving | slots[1][$at].moving) >> part.lane;
                if is_blend {
                    // Equal rotations are normalised all the same.
                    let equal = each!(row in $rows => part.load(&bases[0].rows[row]).simd_eq(part.load(&bases[1].rows[row])).all_true());
                    lanes |= if $at == 1 || equal.contains(&false) { !0 } else { 0 };
                }
                differing[$at] = lanes & kept;
                for joint in JointGroup::lanes(if differing[$at] == 0 { 0 } else { kept }) {
                    let lane = (part.lane + joint) % LANES;
                    let [$from, $to] = each!(clip in [0, 1] => match slots[clip][$at].moving >> lane & 1 {
                        0 => each!(row in $rows => part.splat(bases[clip].rows[row][lane])),
                        _ => each!(row in $rows => rows[clip][joint % LANES][row].load(part.simd)),
                    });
                    let mixed = if is_blend { $mix } else { $from };
                    each!(row in $rows => rows[0][joint % LANES][row].store::<S>(mixed[row - Channel::ALL[$at].rows().start]));
                }
            };
        }
        channel!(0, [0, 1, 2], |a, b| each!(axis in [0, 1, 2] => lerp(a[axis], b[axis], weight)));
        channel!(1, [3, 4, 5, 6], |a, b| nlerp(a, b, weight));
        channel!(2, [7, 8, 9], |a, b| each!(axis in [0, 1, 2] => lerp(a[axis], b[axis], weight)));
        (differing, bases[0])
    }
}
