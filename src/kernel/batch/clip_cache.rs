//! A packed clip's tables, expanded for `frames.rs`. They are kept for the lane groups that follow in a frame.

use super::pose::ROWS;
use crate::asset::Binding;
use crate::asset::packed::Packed;
use crate::error::Result;
use crate::kernel::sample::write_constants;
use crate::math::lanes::each;
use crate::math::{Channel, JointGroup, LANES};
use crate::memory;
use arrayvec::ArrayVec;
use fearless_simd::{Level, dispatch};
use std::ops::Range;
use std::sync::Arc;

/// The most clips that are kept. When a list is full, all start afresh.
const CLIPS: usize = 12;
/// The most keys in a frame, for each joint.
pub(super) const KEYS_PER_JOINT: usize = 9;

/// One coordinate of an animated channel: `origin + step * (word & mask)`.
#[derive(Clone, Copy, Debug)]
pub(super) struct KeyField {
    pub(super) word: u32,
    pub(super) mask: u32,
    pub(super) origin: f32,
    pub(super) step: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct AnimatedChannel {
    pub(super) fields: [KeyField; 3],
    /// Where its components go among its group's registers. A rotation's pole has changed places with `w`.
    pub(super) rows: [u8; 4],
    /// Its joint's bit in the group.
    pub(super) joint_bit: u16,
}

/// A key that crosses into the next word or reaches the sign bit. It is shifted into a word of its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct SplitKey {
    pub(super) word: u32,
    /// 8, 16 or 24, and 32 less that.
    pub(super) shifts: [u32; 2],
}

#[derive(Clone, Debug)]
pub(super) struct ClipGroup {
    pub(super) constants: JointGroup,
    /// For each [`Channel`], a bit for each joint that is animated.
    pub(super) animated: [u16; 3],
    /// Among the cache's channels. Vectors are translations and scales.
    pub(super) rotations: Range<usize>,
    pub(super) vectors: Range<usize>,
}

/// One clip of a [`ClipCache`].
pub(super) struct ExpandedClip<'a> {
    pub(super) packed: &'a Packed,
    pub(super) groups: &'a [ClipGroup],
    pub(super) channels: &'a [AnimatedChannel],
    /// Their words are numbered on from the frame's.
    pub(super) split_keys: &'a [SplitKey],
}

#[derive(Debug)]
struct Entry {
    binding: Arc<Binding>,
    groups: Range<usize>,
    split_keys: Range<usize>,
}

#[derive(Debug)]
pub(super) struct ClipCache {
    level: Level,
    width: usize,
    entries: ArrayVec<Entry, CLIPS>,
    groups: Vec<ClipGroup>,
    channels: Vec<AnimatedChannel>,
    split_keys: Vec<SplitKey>,
}

/// The words that hold a frame, in whole registers.
pub(super) const fn frame_words(frame_bytes: usize, width: usize) -> usize {
    frame_bytes.div_ceil(4).next_multiple_of(width)
}

impl ClipCache {
    pub(super) fn new(level: Level, joints: usize, width: usize) -> Result<Self> {
        Ok(Self {
            level,
            width,
            entries: ArrayVec::new(),
            groups: memory::reserved(CLIPS * joints.div_ceil(LANES))?,
            // Enough for three clips in which everything moves, and for a dozen real ones.
            channels: memory::reserved(KEYS_PER_JOINT * joints)?,
            split_keys: memory::reserved(3 * KEYS_PER_JOINT * joints)?,
        })
    }

    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.groups.clear();
        self.channels.clear();
        self.split_keys.clear();
    }

    /// `groups` is the number in the clip's skeleton.
    #[inline]
    pub(super) fn get(&mut self, binding: &Arc<Binding>, groups: usize) -> ExpandedClip<'_> {
        let found = self.entries.iter().position(|entry| Arc::ptr_eq(&entry.binding, binding));
        let index = found.unwrap_or_else(|| self.expand(binding, groups));
        let entry = &self.entries[index];
        ExpandedClip {
            packed: &entry.binding.motion.packed,
            groups: &self.groups[entry.groups.clone()],
            channels: &self.channels,
            split_keys: &self.split_keys[entry.split_keys.clone()],
        }
    }

    fn expand(&mut self, binding: &Arc<Binding>, groups: usize) -> usize {
        let packed = &binding.motion.packed;
        let animated = |group: usize| Channel::ALL.map(|channel| packed.tables.slot(group, channel).moving);
        let channels: u32 = (0..groups).flat_map(animated).map(u16::count_ones).sum();
        // A channel has at most three split keys, so they have room if the channels do.
        if self.entries.is_full() || self.channels.len() + channels as usize > self.channels.capacity() {
            self.clear();
        }
        let (first_group, first_split) = (self.groups.len(), self.split_keys.len());
        for group in 0..groups {
            let animated = animated(group);
            let [rotations, translations, scales] = [Channel::Rotation, Channel::Translation, Channel::Scale]
                .map(|channel| {
                    let first = self.channels.len();
                    for joint in JointGroup::lanes(animated[channel as usize]) {
                        self.add_channel(packed, group * LANES + joint, channel, first_split);
                    }
                    first..self.channels.len()
                });
            let (vectors, mut constants) = (translations.start..scales.end, JointGroup::ZERO);
            dispatch!(self.level, simd => write_constants(simd, packed, group, &mut constants));
            self.groups.push(ClipGroup { constants, animated, rotations, vectors });
        }
        let (groups, split_keys) = (first_group..self.groups.len(), first_split..self.split_keys.len());
        self.entries.push(Entry { binding: binding.clone(), groups, split_keys });
        self.entries.len() - 1
    }

    #[inline]
    fn add_channel(&mut self, packed: &Packed, joint: usize, channel: Channel, first_split: usize) {
        let Some((block, lane)) = packed.find(joint, channel) else { return };
        let own_words = frame_words(packed.frame_bytes, self.width);
        let fields = each!(axis in [0, 1, 2] => {
            let row = block.row(axis);
            let (byte, mask) = (row.start + row.key_offset(lane), row.mask(lane));
            let (origin, step) = (row.origin(lane), row.step(lane));
            let (word, shift) = (byte as u32 / 4, 8 * (byte as u32 % 4));
            // Scaling a key up and its step down by a power of two changes no bit of their product.
            let scaled = step / (1 << shift) as f32;
            if mask == 0 {
                KeyField { word: 0, mask, origin, step }
            } else if shift == 0 || mask.leading_zeros() > shift && scaled.is_normal() {
                KeyField { word, mask: mask << shift, origin, step: scaled }
            } else {
                self.split_keys.push(SplitKey { word, shifts: [shift, 32 - shift] });
                KeyField { word: (own_words + self.split_keys.len() - 1 - first_split) as u32, mask, origin, step }
            }
        });
        let mut rows = [0, 1, 2, 3].map(|axis| (joint % LANES * ROWS + channel.rows().start + axis) as u8);
        if channel == Channel::Rotation {
            rows.swap(block.row(0).pole(lane), 3);
        }
        self.channels.push(AnimatedChannel { fields, rows, joint_bit: 1 << (joint % LANES) });
    }
}
