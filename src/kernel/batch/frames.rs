//! Samples a clip in the format of `asset/packed.rs` with one character to a lane.
//!
//! Each character's two frames are transposed whole, a word at a time. A key then lies at the same bits of
//! the same word in every lane, and no lane is spent on a channel that does not move.

use super::clip_cache::{AnimatedChannel, ExpandedClip, KEYS_PER_JOINT, frame_words};
use super::pose::LanePose;
use super::registers::{Registers, load, store};
use super::square::transposed;
use super::{WIDEST, each_lane};
use crate::asset::layout::MAX_KEY_BITS;
use crate::asset::packed::Packed;
use crate::error::Result;
use crate::kernel::wide::{Part, Wide, align_stack, each};
use crate::math::keys::Between;
use fearless_simd::prelude::*;

/// Room for two frames of a clip in which every channel moves, and every key is split.
pub(super) fn word_scratch(joints: usize, width: usize) -> Result<Registers> {
    let words = frame_words(KEYS_PER_JOINT * joints * usize::from(MAX_KEY_BITS) / 8, width);
    Registers::new(2 * (words + KEYS_PER_JOINT * joints), width)
}

/// Samples the `wanted` joints. The others get values that are valid, but mean nothing.
#[inline(always)]
pub(super) fn sample<S: Simd>(
    simd: S,
    clip: ExpandedClip,
    times: &[f64; WIDEST],
    wanted: &[u16],
    words: &mut [f32],
    out: &mut LanePose,
) {
    align_stack();
    let between = Between::new(transpose_frames(simd, clip.packed, times, words));
    for (word, key) in (frame_words(clip.packed.frame_bytes, Part::<S>::WIDTH)..).zip(clip.split_keys) {
        let parts = load::<S, 4>(simd, words, 2 * key.word as usize);
        let [down, up] = each!(part in [0, 1] => S::u32s::splat(simd, key.shifts[part]));
        let joined = each!(next in [0, 1] => {
            (parts[next].bitcast::<S::u32s>() >> down | parts[2 + next].bitcast::<S::u32s>() << up).bitcast()
        });
        store::<S, 2>(joined, words, 2 * word);
    }
    for (index, (group, &wanted)) in clip.groups.iter().zip(wanted).enumerate() {
        let out = out.group_mut(simd, index);
        each!(row in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] => out.header.uniform.rows[row] = group.constants.rows[row]);
        out.header.varying = each!(channel in [0, 1, 2] => group.animated[channel] & wanted);
        for channel in &clip.channels[group.rotations.clone()] {
            if channel.joint_bit & wanted != 0 {
                let (origin, step, keys) = fields(simd, channel, words);
                let swapped = between.swapped(origin, step, keys);
                each!(axis in [0, 1, 2, 3] => store::<S, 1>([swapped[axis]], out.floats, channel.rows[axis].into()));
            }
        }
        for channel in &clip.channels[group.vectors.clone()] {
            if channel.joint_bit & wanted != 0 {
                let (origin, step, keys) = fields(simd, channel, words);
                store::<S, 3>(between.vector(origin, step, keys), out.floats, channel.rows[0].into());
            }
        }
    }
}

/// Writes each word of the characters' frames, and after it the same word of their next frames. Returns how far
/// each character is between the two.
#[cfg_attr(not(debug_assertions), inline(always))]
fn transpose_frames<S: Simd>(simd: S, packed: &Packed, times: &[f64; WIDEST], words: &mut [f32]) -> Wide<S> {
    let (width, bytes) = (Part::<S>::WIDTH, packed.frame_bytes);
    let count = frame_words(bytes, width);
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
            let rows = transposed(simd, rows);
            each_lane!(word => if word < width { store::<S, 1>([rows[word]], words, 2 * word + next) });
        }
    }
    Wide::<S>::from_slice(simd, &fractions[..width])
}

type Vector<S> = [Wide<S>; 3];

/// A channel's origin, its step, and its keys in either frame.
#[cfg_attr(not(debug_assertions), inline(always))]
fn fields<S: Simd>(
    simd: S,
    channel: &AnimatedChannel,
    words: &[f32],
) -> (Vector<S>, Vector<S>, [Vector<S>; 2]) {
    let fields = &channel.fields;
    let words = each!(axis in [0, 1, 2] => load::<S, 2>(simd, words, 2 * fields[axis].word as usize));
    (
        each!(axis in [0, 1, 2] => Wide::<S>::splat(simd, fields[axis].origin)),
        each!(axis in [0, 1, 2] => Wide::<S>::splat(simd, fields[axis].step)),
        each!(next in [0, 1] => each!(axis in [0, 1, 2] => {
            let key = words[axis][next].bitcast::<S::u32s>() & fields[axis].mask;
            Wide::<S>::float_from(key.bitcast::<S::i32s>())
        })),
    )
}
