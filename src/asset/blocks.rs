//! The tables that take a packed clip's keys to SIMD lanes. They are built at load, and never stored.
//!
//! The animated channels are decoded side by side, in [`Block`]s of up to 16. A [`Slot`] then permutes them
//! to the lanes of their joints.
//!
//! In a short clip these tables would outweigh the keys if they were padded to whole vectors. So their rows
//! lie end to end, and a vector load reads on into the next row. The lanes that it gets there are not used.

use super::layout::{Constant, Field, Layout};
use crate::math::lanes::each;
use crate::math::{Channel, JointGroup, LANES};
use std::ops::Range;

/// The bytes that may be read from the start of a row's keys: 16 from any [`Row::key_offset`].
pub(crate) const WINDOW: usize = 64 + 16;
/// The lanes of an AVX2 vector. The channels of that many consecutive joints share one half of a block.
pub(crate) const HALF: usize = LANES / 2;

/// The words that may be read from the start of a [`Block`]: three offsets, then nine rows.
const BLOCK_WORDS: usize = 3 + 9 * LANES;
/// The words that may be read from a slot's first constant: four rows, from any lane on.
const CONSTANT_WORDS: usize = 5 * LANES;

/// 32 bits, little-endian.
type Word = [u8; 4];
pub(crate) type Words = [Word; LANES];

/// Up to 16 animated channels of one kind: each coordinate's offset in a frame, then each one's [`Row`].
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    words: &'a [Word; BLOCK_WORDS],
    /// The number of its lanes.
    pub(crate) used: usize,
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub(crate) fn row(self, axis: usize) -> Row<'a> {
        let [masks, steps, origins] =
            each!(at in [0, 1, 2] => vector_at(self.words, row_start(self.used, axis) + at * self.used));
        Row { start: u32::from_le_bytes(self.words[axis]) as usize, masks, steps, origins }
    }
}

#[inline(always)]
fn row_start(used: usize, axis: usize) -> usize {
    3 + 3 * axis * used
}

#[inline(always)]
fn vector_at(words: &[Word], index: usize) -> &Words {
    words[index..index + LANES].try_into().expect("the slice has a vector's length")
}

/// One coordinate of a block's channels.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    /// Where its keys start in a frame, in bytes.
    pub(crate) start: usize,
    /// The key's bits in the four bytes around it. They are not shifted down, as the step makes up for that.
    pub(crate) masks: &'a Words,
    /// A step has only 16 bits, which leaves room for more:
    ///
    /// | Bits | Content |
    /// |---|---|
    /// | 0 to 7 | The key's offset in bytes from the first key of its four lanes |
    /// | 8 to 13 | The key's offset in bytes from the first key of the row |
    /// | 14, 15 | A rotation's pole |
    /// | 16 to 31 | The high half of a float: the value of one unit of the masked bytes |
    pub(crate) steps: &'a Words,
    pub(crate) origins: &'a Words,
}

impl Row<'_> {
    pub(crate) const STEP_BITS: u32 = 0xffff_0000;
    pub(crate) const POLE_SHIFT: u32 = 14;
    pub(crate) const OFFSET_BITS: u8 = 63;

    /// In bytes from the row's first key.
    #[inline(always)]
    pub(crate) fn key_offset(&self, lane: usize) -> usize {
        usize::from(self.steps[lane][1] & Self::OFFSET_BITS)
    }

    #[inline(always)]
    pub(crate) fn mask(&self, lane: usize) -> u32 {
        u32::from_le_bytes(self.masks[lane])
    }

    #[inline(always)]
    pub(crate) fn step(&self, lane: usize) -> f32 {
        f32::from_bits(u32::from_le_bytes(self.steps[lane]) & Self::STEP_BITS)
    }

    #[inline(always)]
    pub(crate) fn origin(&self, lane: usize) -> f32 {
        f32::from_le_bytes(self.origins[lane])
    }

    #[inline(always)]
    pub(crate) fn pole(&self, lane: usize) -> usize {
        (u32::from_le_bytes(self.steps[lane]) >> Self::POLE_SHIFT) as usize % 4
    }

    /// The field that a lane was built from.
    pub(super) fn field(&self, lane: usize) -> Field {
        let mask = self.mask(lane);
        let step = self.step(lane) * (mask & mask.wrapping_neg()) as f32;
        Field { origin: self.origin(lane), step, width: mask.count_ones() as u8 }
    }
}

/// One channel of a group of joints. A joint that is neither animated nor constant has its default.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    /// For each joint, its lane in the block. For one that is not animated it is negative, and its low four
    /// bits are a lane in the same [`HALF`] as the others'.
    pub(crate) lanes: [i8; LANES],
    /// The word at which its block starts.
    pub(crate) block: u32,
    first_constant: u32,
    /// A bit for each joint that is animated.
    pub(crate) moving: u16,
    /// A bit for each joint that has a constant.
    pub(crate) constant: u16,
    /// The length of the block's rows, and that of the rows of constants.
    block_lanes: u8,
    constant_count: u8,
}

impl Slot {
    const EMPTY: Self = Self {
        lanes: [i8::MIN; LANES],
        block: 0,
        first_constant: 0,
        moving: 0,
        constant: 0,
        block_lanes: 0,
        constant_count: 0,
    };

    /// The number of constants in the lanes before this one.
    #[inline(always)]
    fn constants_before(&self, lane: usize) -> usize {
        (self.constant & !(u16::MAX << lane)).count_ones() as usize
    }
}

#[derive(Debug)]
pub(crate) struct Tables {
    /// In the order of [`slot_index`], up to the last that is not empty.
    slots: Box<[Slot]>,
    /// The blocks, the constants and the frames, then as many zeros as the reads past each of them need.
    words: Box<[Word]>,
    first_frame_word: u32,
    groups: u32,
}

/// Rotations come first, as most clips have a translation only at the root, and no scale.
#[inline(always)]
fn slot_index(groups: usize, group: usize, channel: Channel) -> usize {
    [groups, 0, 2 * groups][channel as usize] + group
}

#[inline(always)]
fn slot_range(groups: usize, channel: Channel, slots: usize) -> Range<usize> {
    slot_index(groups, 0, channel).min(slots)..slot_index(groups, groups, channel).min(slots)
}

/// A block while the tables are built.
#[derive(Clone, Copy)]
struct BlockPlace {
    start: usize,
    used: usize,
}

impl BlockPlace {
    fn end(self) -> usize {
        self.start + row_start(self.used, 3)
    }
}

impl Tables {
    /// Every layout has some bits.
    pub(super) fn new(groups: usize, layouts: &[Layout], constants: &[Constant], frames: &[u8]) -> Self {
        let mut slots = marked_slots(groups, layouts, constants);
        let of_channel = |channel| slot_range(groups, channel, slots.len());
        let (slot_ranges, mut blocks) = (Channel::ALL.map(of_channel), Vec::with_capacity(slots.len()));
        let block_ranges = slot_ranges.clone().map(|range| {
            let first = blocks.len();
            slots[range].iter_mut().for_each(|slot| assign_lanes(slot, &mut blocks, first));
            first..blocks.len()
        });

        let mut end = blocks.last().map_or(0, |last| last.end());
        let mut read_end = blocks.last().map_or(0, |last| last.start + BLOCK_WORDS);
        for (channel, range) in Channel::ALL.into_iter().zip(slot_ranges) {
            for slot in &mut slots[range] {
                if slot.moving != 0 {
                    let block = blocks[slot.block as usize];
                    (slot.block, slot.block_lanes) = (block.start as u32, block.used as u8);
                }
                if slot.constant != 0 {
                    (slot.first_constant, read_end) = (end as u32, read_end.max(end + CONSTANT_WORDS));
                    end += usize::from(slot.constant_count) * channel.rows().len();
                }
            }
        }
        let words = vec![[0; 4]; read_end.max(end + (frames.len() + WINDOW).div_ceil(4))].into();
        let mut tables = Self { slots, words, first_frame_word: end as u32, groups: groups as u32 };
        tables.keys_mut()[..frames.len()].copy_from_slice(frames);
        constants.iter().for_each(|constant| tables.write_constant(constant));
        layouts.iter().for_each(|layout| tables.write_layout(layout));
        let mut bit = 0;
        for range in block_ranges {
            for axis in 0..3 {
                for block in &blocks[range.clone()] {
                    bit = place_keys(&mut tables.words[block.start..], block.used, axis, bit);
                }
            }
        }
        tables
    }

    fn write_constant(&mut self, &Constant { joint, channel, value }: &Constant) {
        let slot = &self.slots[slot_index(self.groups as usize, joint / LANES, channel)];
        let words = &mut self.words[slot.first_constant as usize + slot.constants_before(joint % LANES)..];
        each!(at in [0, 1, 2, 3] => if at < 3 || channel == Channel::Rotation {
            words[at * usize::from(slot.constant_count)] = value[at].to_le_bytes();
        });
    }

    /// Writes widths in place of the masks, for [`place_keys`].
    fn write_layout(&mut self, &Layout { joint, channel, pole, ref fields }: &Layout) {
        let slot = &self.slots[slot_index(self.groups as usize, joint / LANES, channel)];
        let (used, lane) =
            (usize::from(slot.block_lanes).min(LANES), slot.lanes[joint % LANES] as usize % LANES);
        let words = &mut self.words[slot.block as usize..][..BLOCK_WORDS];
        each!(axis in [0, 1, 2] => {
            let (Field { origin, step, width }, at) = (fields[axis], row_start(used, axis) + lane);
            words[at] = u32::from(width).to_le_bytes();
            words[at + used] = (step.to_bits() | (pole as u32) << Row::POLE_SHIFT).to_le_bytes();
            words[at + 2 * used] = origin.to_le_bytes();
        });
    }

    /// A channel's slots by group. Empty ones may be missing at the end.
    #[inline(always)]
    pub(crate) fn slots(&self, channel: Channel) -> &[Slot] {
        &self.slots[slot_range(self.groups as usize, channel, self.slots.len())]
    }

    #[inline(always)]
    pub(crate) fn slot(&self, group: usize, channel: Channel) -> &Slot {
        self.slots.get(slot_index(self.groups as usize, group, channel)).unwrap_or(&Slot::EMPTY)
    }

    /// The block of a slot that has animated joints.
    #[inline(always)]
    pub(crate) fn block(&self, slot: &Slot) -> Block<'_> {
        // With the lengths known to be this small, reading a row needs no bounds check of its own.
        Block { words: self.window(slot.block), used: usize::from(slot.block_lanes).min(LANES) }
    }

    /// Each component of the constants of a slot that has some, from `lane` on, with no gaps between them.
    #[inline(always)]
    pub(crate) fn constants(&self, slot: &Slot, lane: usize) -> [&Words; 4] {
        let (words, count) =
            (self.window::<CONSTANT_WORDS>(slot.first_constant), usize::from(slot.constant_count).min(LANES));
        each!(at in [0, 1, 2, 3] => vector_at(words, slot.constants_before(lane) + at * count))
    }

    #[inline(always)]
    fn window<const WORDS: usize>(&self, start: u32) -> &[Word; WORDS] {
        self.words[start as usize..start as usize + WORDS]
            .try_into()
            .expect("the slice has the window's length")
    }

    /// The frames, and at least [`WINDOW`] bytes after them.
    #[inline(always)]
    pub(super) fn keys(&self) -> &[u8] {
        self.words[self.first_frame_word as usize..].as_flattened()
    }

    pub(super) fn keys_mut(&mut self) -> &mut [u8] {
        self.words[self.first_frame_word as usize..].as_flattened_mut()
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.slots) + size_of_val(&*self.words)
    }
}

/// Slots that say only which joints are animated, and which have constants.
fn marked_slots(groups: usize, layouts: &[Layout], constants: &[Constant]) -> Box<[Slot]> {
    let index = |joint: usize, channel| slot_index(groups, joint / LANES, channel);
    let indices = (layouts.iter().map(|layout| index(layout.joint, layout.channel)))
        .chain(constants.iter().map(|constant| index(constant.joint, constant.channel)));
    let mut slots = vec![Slot::EMPTY; indices.max().map_or(0, |last| last + 1)].into_boxed_slice();
    for layout in layouts {
        slots[index(layout.joint, layout.channel)].moving |= 1 << (layout.joint % LANES);
    }
    for constant in constants {
        let slot = &mut slots[index(constant.joint, constant.channel)];
        slot.constant |= 1 << (constant.joint % LANES);
        slot.constant_count += 1;
    }
    slots
}

/// Gives a slot's animated joints their lanes: in the last block if they fit, or else in a new one. The
/// blocks before `first_block` hold another channel. It sets [`Slot::block`] to an index in `blocks`.
fn assign_lanes(slot: &mut Slot, blocks: &mut Vec<BlockPlace>, first_block: usize) {
    if slot.moving == 0 {
        return;
    }
    let halves = slot.moving.to_le_bytes();
    let start = |used: usize, half: u8| match used % HALF + half.count_ones() as usize > HALF {
        true => used.next_multiple_of(HALF),
        false => used,
    };
    let end = |used, half: u8| start(used, half) + half.count_ones() as usize;
    if blocks[first_block..].last().is_none_or(|last| halves.into_iter().fold(last.used, end) > LANES) {
        blocks.push(BlockPlace { start: blocks.last().map_or(0, |last| last.end()), used: 0 });
    }
    let index = blocks.len() - 1;
    let mut used = blocks[index].used;
    for (half, lanes) in halves.into_iter().zip(slot.lanes.as_chunks_mut::<HALF>().0) {
        used = start(used, half);
        lanes.fill(i8::MIN | (used % LANES) as i8);
        for joint in JointGroup::lanes(half.into()) {
            lanes[joint] = used as i8;
            used += 1;
        }
    }
    (slot.block, blocks[index].used) = (index as u32, used);
}

/// Lays the keys of one of a block's rows end to end from `bit` on, and returns the bit after them.
fn place_keys(block: &mut [Word], used: usize, axis: usize, mut bit: u32) -> u32 {
    let (start, mut quad_start) = (bit / 8, 0);
    block[axis] = start.to_le_bytes();
    let (masks, steps) = block[row_start(used, axis)..].split_at_mut(used);
    for (lane, (mask, step)) in masks.iter_mut().zip(steps).enumerate() {
        let (width, byte, shift) = (u32::from_le_bytes(*mask), bit / 8, bit % 8);
        if lane % 4 == 0 {
            quad_start = byte;
        }
        *mask = (((1u32 << width) - 1) << shift).to_le_bytes();
        // Lowering the exponent divides by the power of two that the key is not shifted by.
        let scaled = u32::from_le_bytes(*step) - if width == 0 { 0 } else { shift << 23 };
        *step = (scaled | (byte - start) << 8 | (byte - quad_start)).to_le_bytes();
        bit += width;
    }
    bit
}
