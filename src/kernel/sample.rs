//! Decodes the format of `asset/packed.rs`, a register of joints at a time.

use super::Sample;
use super::wide::{Part, ROTATION, SCALE, TRANSLATION, Wide, each};
use crate::asset::packed::{Packed, Row, WINDOW};
use crate::math::keys::Between;
use crate::math::{Channel, JointGroup, LANES};
use fearless_simd::{Level, prelude::*};

/// Where a pose's channels come from.
pub(super) trait Channels<S: Simd> {
    fn vector(&self, part: Part<S>, channel: Channel) -> [Wide<S>; 3];
    fn rotation(&self, part: Part<S>) -> [Wide<S>; 4];
}

/// A packed clip, between two of its frames.
pub(super) struct Cursor<'a, S: Simd> {
    packed: &'a Packed,
    frames: [&'a [u8]; 2],
    between: Between<Wide<S>>,
}

/// The step of each coordinate, and its keys at both frames.
type Keys<S> = ([Wide<S>; 3], [[Wide<S>; 3]; 2]);

impl<'a, S: Simd> Cursor<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, clip: Sample<'a>) -> Self {
        let packed = &clip.binding.motion.packed;
        let (frame, t) = packed.grid.locate(clip.time);
        Self { packed, frames: packed.frames_from(frame), between: Between::new(Wide::<S>::splat(simd, t)) }
    }

    /// `None` if no lane moves.
    #[inline(always)]
    fn keys(&self, part: Part<S>, channel: Channel) -> Option<Keys<S>> {
        let slot = self.packed.slots[part.group][channel as usize];
        if !part.meets(slot.moving) {
            return None;
        }
        let rows = &self.packed.rows[usize::from(slot.block)];
        let keys = each!(next in [0, 1] => {
            each!(axis in [0, 1, 2] => {
                let start = slot.offsets[axis] as usize;
                let window = self.frames[next][start..start + WINDOW].try_into().expect("it is that long");
                let masks = S::u32s::from_slice(part.simd, &rows[axis].masks[part.lane..][..Part::<S>::WIDTH]);
                Wide::<S>::float_from((words(part, &rows[axis], window) & masks).bitcast::<S::i32s>())
            })
        });
        Some((each!(axis in [0, 1, 2] => part.load(&rows[axis].steps)), keys))
    }
}

/// The four bytes round each lane's key.
#[inline(always)]
fn words<S: Simd>(part: Part<S>, row: &Row, window: &[u8; WINDOW]) -> S::u32s {
    let (simd, length) = (part.simd, S::u8s::LEN);
    let places = &row.bytes[4 * part.lane..][..length];
    let wanted = S::u8s::from_slice(simd, places);
    let mut bytes = S::u8s::splat(simd, 0);
    match simd.level() {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx512(_) => bytes = S::u8s::from_slice(simd, &window[..length]).swizzle_dyn(wanted),
        // It has no byte shuffle.
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Sse2(_) => {
            each!(at in [0, 4, 8, 12] => {
                bytes.as_mut_slice()[at..][..4].copy_from_slice(&window[usize::from(places[at] % 64)..][..4]);
            });
        }
        // The keys of four lanes lie within sixteen bytes.
        _ => {
            each!(at in [0, 16] => if at < length {
                bytes.as_mut_slice()[at..][..16].copy_from_slice(&window[usize::from(places[at] % 64)..][..16]);
            });
            let firsts = wanted.swizzle_dyn_within_blocks(S::u8s::splat(simd, 0));
            bytes = bytes.swizzle_dyn_within_blocks(wanted - firsts);
        }
    }
    bytes.bitcast()
}

impl<S: Simd> Channels<S> for Cursor<'_, S> {
    #[inline(always)]
    fn vector(&self, part: Part<S>, channel: Channel) -> [Wide<S>; 3] {
        let base = part.vector(&self.packed.base[part.group], channel.rows().start);
        let Some((step, keys)) = self.keys(part, channel) else { return base };
        self.between.vector(base, step, keys)
    }

    #[inline(always)]
    fn rotation(&self, part: Part<S>) -> [Wide<S>; 4] {
        let base = part.rotation(&self.packed.base[part.group]);
        let Some((step, keys)) = self.keys(part, Channel::Rotation) else { return base };
        self.between.rotation(base, step, keys)
    }
}

/// One group that is already sampled.
impl<S: Simd> Channels<S> for JointGroup {
    #[inline(always)]
    fn vector(&self, part: Part<S>, channel: Channel) -> [Wide<S>; 3] {
        part.vector(self, channel.rows().start)
    }

    #[inline(always)]
    fn rotation(&self, part: Part<S>) -> [Wide<S>; 4] {
        part.rotation(self)
    }
}

#[inline(always)]
fn decode<S: Simd>(cursor: &Cursor<S>, part: Part<S>, out: &mut JointGroup) {
    part.store(cursor.vector(part, Channel::Translation), out, TRANSLATION);
    part.store(cursor.rotation(part), out, ROTATION);
    part.store(cursor.vector(part, Channel::Scale), out, SCALE);
}

/// Samples the packed channels of the groups from `first` on, as many as `out` holds.
#[inline(always)]
pub(super) fn sample<S: Simd>(simd: S, clip: Sample, first: usize, out: &mut [JointGroup]) {
    let cursor = Cursor::new(simd, clip);
    let joints = (clip.skeleton.joint_count() - first * LANES).min(out.len() * LANES);
    for part in Part::all(simd, joints) {
        decode(&cursor, Part { group: first + part.group, ..part }, &mut out[part.group]);
    }
}

/// Samples the packed channels of the joints whose weight is above zero, and leaves the others.
#[inline(always)]
pub(super) fn sample_masked<S: Simd>(simd: S, clip: Sample, mask: &[[f32; LANES]], out: &mut [JointGroup]) {
    let (cursor, mut sampled) = (Cursor::new(simd, clip), JointGroup::IDENTITY);
    for part in Part::all(simd, clip.skeleton.joint_count()) {
        let wanted = part.load(&mask[part.group]).simd_gt(0.0);
        if wanted.any_true() {
            decode(&cursor, part, &mut sampled);
            let out = &mut out[part.group];
            let rows = each!(row in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] => {
                wanted.select(part.load(&sampled.rows[row]), part.load(&out.rows[row]))
            });
            part.store(rows, out, 0);
        }
    }
}
