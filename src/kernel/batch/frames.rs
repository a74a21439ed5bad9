//! Decodes the format of `asset/packed.rs` with one character to a lane.
//!
//! Each character's two frames are transposed whole, a word at a time. A key then lies at the same bits of
//! the same word in every lane, and no lane is spent on a channel that does not move.

use super::square::transposed;
use super::{LaneValues, WIDEST, each_lane};
use crate::asset::blocks::Block;
use crate::asset::packed::Packed;
use crate::kernel::wide::{Part, Wide, each};
use crate::math::Channel;
use crate::math::keys::Between;
use fearless_simd::prelude::*;

/// Four bytes of each character's frame, and the same four of its next.
pub(super) type Words = [LaneValues; 2];

/// The words that hold a frame of so many bytes and the three that may be read past it.
pub(super) const fn words_for(frame_bytes: usize) -> usize {
    (frame_bytes + 3).div_ceil(4).next_multiple_of(WIDEST)
}

/// A packed clip, with each character between two of its frames.
pub(super) struct Frames<'a, S: Simd> {
    pub(super) packed: &'a Packed,
    words: &'a [Words],
    between: Between<Wide<S>>,
}

impl<'a, S: Simd> Frames<'a, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(simd: S, packed: &'a Packed, times: &[f64; WIDEST], words: &'a mut [Words]) -> Self {
        let (width, bytes) = (Part::<S>::WIDTH, packed.frame_bytes);
        let words = &mut words[..(bytes + 3).div_ceil(4).next_multiple_of(width)];
        let (mut fractions, mut frames) = (LaneValues::default(), [&[][..]; WIDEST]);
        for lane in 0..width {
            let (frame, t) = packed.grid.locate(times[lane]);
            (frames[lane], fractions.0[lane]) = (packed.keys_from(frame), t);
        }
        for next in 0..2 {
            for (square, words) in words.chunks_exact_mut(width).enumerate() {
                let start = next * bytes + 4 * width * square;
                let rows = each_lane!(lane => {
                    S::u8s::from_slice(simd, &frames[lane % width][start..start + 4 * width]).bitcast::<Wide<S>>()
                });
                let rows = transposed(simd, rows);
                each_lane!(word => if word < width { words[word][next].store::<S>(rows[word]) });
            }
        }
        Self { packed, words, between: Between::new(fractions.load(simd)) }
    }

    /// Writes the rows of the channel that is in a lane of a block.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn decode(
        &self,
        simd: S,
        block: &Block,
        lane: usize,
        channel: Channel,
        out: &mut [LaneValues; 10],
    ) {
        let keys =
            each!(axis in [0, 1, 2] => self.keys(simd, block.byte(axis, lane), block.rows[axis].masks[lane]));
        let keys = each!(next in [0, 1] => each!(axis in [0, 1, 2] => keys[axis][next]));
        let origin = each!(axis in [0, 1, 2] => Wide::<S>::splat(simd, block.rows[axis].origins[lane]));
        let step = each!(axis in [0, 1, 2] => Wide::<S>::splat(simd, block.rows[axis].steps[lane]));
        let out = &mut out[channel.rows()];
        if channel == Channel::Rotation {
            let (swapped, pole) = (self.between.swapped(origin, step, keys), block.poles[lane] as usize % 4);
            each!(axis in [0, 1, 2] => out[if axis == pole { 3 } else { axis }].store::<S>(swapped[axis]));
            out[pole].store::<S>(swapped[3]);
        } else {
            let vector = self.between.vector(origin, step, keys);
            each!(axis in [0, 1, 2] => out[axis].store::<S>(vector[axis]));
        }
    }

    /// The four bytes from `byte` on, masked, in either frame.
    #[inline(always)]
    fn keys(&self, simd: S, byte: usize, mask: u32) -> [Wide<S>; 2] {
        // Where they are a whole word, both parts are that word.
        let (low, high, shift) = (&self.words[byte / 4], &self.words[byte.div_ceil(4)], 8 * byte as u32);
        each!(next in [0, 1] => {
            let [low, high] = each!(part in [0, 1] => [low, high][part][next].load(simd).bitcast::<S::u32s>());
            let bytes = low >> (shift % 32) | high << (shift.wrapping_neg() % 32);
            Wide::<S>::float_from((bytes & mask).bitcast::<S::i32s>())
        })
    }
}
