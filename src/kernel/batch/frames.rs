//! Samples a clip in the format of `asset/packed.rs` with one character to a lane.
//!
//! Each character's two frames are transposed whole, a word at a time. A key then lies at the same bits of
//! the same word in every lane, and no lane is spent on a channel that does not move.

use super::pose::{LanePose, ROWS};
use super::registers::{Registers, load, store};
use super::square::transposed_on_load;
use super::{LaneClip, WIDEST, each_lane};
use crate::asset::blocks::Row;
use crate::asset::layout::MAX_KEY_BITS;
use crate::asset::packed::Packed;
use crate::error::Result;
use crate::kernel::sample::write_constants;
use crate::kernel::wide::{Part, ROTATION, Wide, each};
use crate::math::keys::Between;
use crate::math::{Channel, JointGroup, LANES};
use fearless_simd::prelude::*;

/// The words that hold a frame and the three bytes that may be read past it, in whole registers.
const fn words_for(frame_bytes: usize, width: usize) -> usize {
    (frame_bytes + 3).div_ceil(4).next_multiple_of(width)
}

/// Room for two frames of a clip in which every channel moves.
pub(super) fn word_scratch(joints: usize, width: usize) -> Result<Registers> {
    Registers::new(2 * words_for(9 * joints * usize::from(MAX_KEY_BITS) / 8, width), width)
}

/// Samples the `wanted` joints. The others get values that are valid, but mean nothing.
#[inline(always)]
pub(super) fn sample<S: Simd>(
    simd: S,
    clip: LaneClip,
    wanted: &[u16],
    words: &mut [f32],
    out: &mut LanePose,
) {
    let packed = &clip.binding.motion.packed;
    let between = Between::new(transpose_frames(simd, packed, clip.times, words));
    for (group, &wanted) in wanted.iter().enumerate() {
        let mut out = out.group_mut(simd, group);
        let slots = each!(channel in [0, 1, 2] => packed.tables.slot(group, Channel::ALL[channel]));
        write_constants(simd, packed, group, &mut out.header.uniform);
        out.header.varying = each!(channel in [0, 1, 2] => slots[channel].moving & wanted);
        for channel in Channel::ALL {
            let (slot, moving) = (&slots[channel as usize], out.header.varying[channel as usize]);
            if moving == 0 {
                continue;
            }
            let block = packed.tables.block(slot);
            let rows = each!(axis in [0, 1, 2] => block.row(axis));
            if channel == Channel::Rotation {
                for joint in JointGroup::lanes(moving) {
                    let lane = slot.lanes[joint % LANES] as usize % LANES;
                    let (origin, step, keys) = fields(simd, &rows, lane, words);
                    let (swapped, pole) = (between.swapped(origin, step, keys), rows[0].pole(lane));
                    let first = joint % LANES * ROWS + ROTATION;
                    each!(axis in [0, 1, 2] => {
                        store::<S, 1>([swapped[axis]], out.floats, first + if axis == pole { 3 } else { axis })
                    });
                    store::<S, 1>([swapped[3]], out.floats, first + pole);
                }
            } else {
                for joint in JointGroup::lanes(moving) {
                    let (origin, step, keys) =
                        fields(simd, &rows, slot.lanes[joint % LANES] as usize % LANES, words);
                    out.store(joint, channel, between.vector(origin, step, keys));
                }
            }
        }
    }
}

/// Writes each word of the characters' frames, and after it the same word of their next frames. Returns how far
/// each character is between the two.
#[cfg_attr(not(debug_assertions), inline(always))]
fn transpose_frames<S: Simd>(simd: S, packed: &Packed, times: &[f64; WIDEST], words: &mut [f32]) -> Wide<S> {
    let (width, bytes) = (Part::<S>::WIDTH, packed.frame_bytes);
    let count = words_for(bytes, width);
    let (mut fractions, mut frames) = ([0.0; WIDEST], [&[][..]; WIDEST]);
    for lane in 0..width {
        let (frame, t) = packed.grid.locate(times[lane]);
        (frames[lane], fractions[lane]) = (&packed.keys_from(frame)[..bytes + 4 * count], t);
    }
    for (square, words) in words[..2 * count * width].chunks_exact_mut(2 * width * width).enumerate() {
        for next in 0..2 {
            let start = next * bytes + 4 * width * square;
            let rows = each_lane!(lane => {
                S::u8s::from_slice(simd, &frames[lane % width][start..start + 4 * width]).bitcast::<Wide<S>>()
            });
            let rows = transposed_on_load(simd, rows);
            each_lane!(word => if word < width { store::<S, 1>([rows[word]], words, 2 * word + next) });
        }
    }
    Wide::<S>::from_slice(simd, &fractions[..width])
}

type Vector<S> = [Wide<S>; 3];

/// The origin, the step and the keys in either frame, of the channel that is in a lane of a block.
#[cfg_attr(not(debug_assertions), inline(always))]
fn fields<S: Simd>(
    simd: S,
    rows: &[Row; 3],
    lane: usize,
    words: &[f32],
) -> (Vector<S>, Vector<S>, [Vector<S>; 2]) {
    let keys = each!(axis in [0, 1, 2] => {
        keys(simd, words, rows[axis].start + rows[axis].key_offset(lane), rows[axis].mask(lane))
    });
    (
        each!(axis in [0, 1, 2] => Wide::<S>::splat(simd, rows[axis].origin(lane))),
        each!(axis in [0, 1, 2] => Wide::<S>::splat(simd, rows[axis].step(lane))),
        each!(next in [0, 1] => each!(axis in [0, 1, 2] => keys[axis][next])),
    )
}

/// The four bytes from `byte` on, masked, in either frame.
#[inline(always)]
fn keys<S: Simd>(simd: S, words: &[f32], byte: usize, mask: u32) -> [Wide<S>; 2] {
    // Where they are a whole word, both parts are that word.
    let [low, high] =
        each!(part in [0, 1] => load::<S, 2>(simd, words, 2 * [byte / 4, byte.div_ceil(4)][part]));
    let shift = 8 * byte as u32;
    each!(next in [0, 1] => {
        let (low, high) = (low[next].bitcast::<S::u32s>(), high[next].bitcast::<S::u32s>());
        let bytes = low >> (shift % 32) | high << (shift.wrapping_neg() % 32);
        Wide::<S>::float_from((bytes & mask).bitcast::<S::i32s>())
    })
}
