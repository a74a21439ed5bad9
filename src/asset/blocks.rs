//! The tables by which the keys of a packed clip reach SIMD lanes. They are made at load, and never stored.
//!
//! The channels that move are decoded side by side, in [`Block`]s of sixteen. A [`Slot`] then spreads them
//! to the lanes of their joints.

use super::packed::{Field, Layout};
use crate::math::{Channel, LANES};

/// The bytes that may be read from the start of a [`Row`]: sixteen from any place that a byte can give.
pub(crate) const WINDOW: usize = 256 + 16;
/// What one AVX2 register holds. The channels of so many joints in a row never part between two of these.
pub(crate) const HALF: usize = LANES / 2;

/// Where one coordinate of a block's channels lies in a frame.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Row {
    /// For each lane, the four bytes round its key, counted from the start of its quad. They are below 16.
    pub(crate) bytes: [u8; 4 * LANES],
    /// The key's bits in those bytes. They are not shifted down, for the step makes up for that.
    pub(crate) masks: [u32; LANES],
    /// What one unit of the masked bytes is worth.
    pub(crate) steps: [f32; LANES],
    pub(crate) origins: [f32; LANES],
}

/// Where a [`Row`]'s keys start.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Start {
    /// In bytes from the start of a frame.
    pub(crate) offset: u32,
    /// For each four lanes, in bytes from there. They are at most 48.
    pub(crate) quads: [u8; 4],
}

/// Up to sixteen moving channels of one kind.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) rows: [Row; 3],
    pub(crate) starts: [Start; 3],
    /// For rotations, the pole of each.
    pub(crate) poles: [i8; LANES],
    /// The lanes from here on are spare.
    pub(crate) used: u8,
}

/// One channel of a group of joints.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slot {
    /// For each joint, its lane in the block. For one that does not move it is negative, and its low four
    /// bits are a lane in the same [`HALF`] as the others'.
    pub(crate) lanes: [i8; LANES],
    pub(crate) block: u16,
    /// A bit for each joint that moves.
    pub(crate) moving: u16,
}

pub(super) struct Tables {
    /// For each group, a slot for each [`Channel`].
    pub(super) slots: Box<[[Slot; 3]]>,
    pub(super) blocks: Box<[Block]>,
    pub(super) frame_bits: usize,
}

impl Tables {
    /// `layouts` are sorted by joint. Those with no bits are left out.
    pub(super) fn new(groups: usize, layouts: &[Layout]) -> Self {
        let mut slots: Box<[[Slot; 3]]> = vec![Default::default(); groups].into();
        let (mut blocks, mut bit) = (Vec::new(), 0);
        for channel in Channel::ALL {
            let moving = layouts.iter().filter(|layout| layout.channel == channel && layout.bits() > 0);
            let (first, dealt) = (blocks.len(), deal(&moving.collect::<Vec<_>>(), blocks.len(), &mut slots));
            blocks.extend(dealt.iter().map(Block::new));
            for axis in 0..3 {
                for (block, lanes) in blocks[first..].iter_mut().zip(&dealt) {
                    block.place(axis, lanes, &mut bit);
                }
            }
        }
        Self { slots, blocks: blocks.into(), frame_bits: bit }
    }
}

type Dealt<'a> = [Option<&'a Layout>; LANES];

/// Gives channels of one kind their lanes, in order, in blocks that are numbered from `first`.
fn deal<'a>(layouts: &[&'a Layout], first: usize, slots: &mut [[Slot; 3]]) -> Vec<Dealt<'a>> {
    let (mut blocks, mut used) = (Vec::<Dealt>::new(), LANES);
    for in_group in layouts.chunk_by(|a, b| a.joint / LANES == b.joint / LANES) {
        let (low, high) = in_group.split_at(in_group.partition_point(|layout| layout.joint % LANES < HALF));
        let fit = |from: usize, count: usize| {
            if from % HALF + count > HALF { from.next_multiple_of(HALF) } else { from }
        };
        if fit(fit(used, low.len()) + low.len(), high.len()) + high.len() > LANES {
            blocks.push([None; LANES]);
            used = 0;
        }
        let (slot, block) =
            (&mut slots[in_group[0].joint / LANES][in_group[0].channel as usize], blocks.len() - 1);
        slot.block = (first + block) as u16;
        for (half, layouts) in [low, high].into_iter().enumerate() {
            used = fit(used, layouts.len());
            slot.lanes[half * HALF..][..HALF].fill(i8::MIN | (used % LANES) as i8);
            for &layout in layouts {
                slot.lanes[layout.joint % LANES] = used as i8;
                slot.moving |= 1 << (layout.joint % LANES);
                blocks[block][used] = Some(layout);
                used += 1;
            }
        }
    }
    blocks
}

impl Block {
    fn new(lanes: &Dealt) -> Self {
        let row =
            Row { bytes: [0; 4 * LANES], masks: [0; LANES], steps: [0.0; LANES], origins: [0.0; LANES] };
        Self {
            rows: [row.clone(), row.clone(), row],
            starts: Default::default(),
            poles: lanes.map(|layout| layout.map_or(0, |layout| layout.pole as i8)),
            used: lanes.iter().rposition(Option::is_some).map_or(0, |last| last as u8 + 1),
        }
    }

    /// Places the keys of one coordinate from `bit` on, and moves it past them.
    fn place(&mut self, axis: usize, lanes: &Dealt, bit: &mut usize) {
        let (row, start, first) = (&mut self.rows[axis], &mut self.starts[axis], *bit / 8);
        start.offset = first as u32;
        for (lane, layout) in lanes.iter().enumerate() {
            let (byte, shift) = ((*bit / 8 - first) as u8, *bit % 8);
            if lane % 4 == 0 {
                start.quads[lane / 4] = byte;
            }
            row.bytes[4 * lane..][..4]
                .copy_from_slice(&[0, 1, 2, 3].map(|at| byte - start.quads[lane / 4] + at));
            if let Some(field) = layout.map(|layout| layout.fields[axis]) {
                row.masks[lane] = field.largest_key() << shift;
                row.steps[lane] = field.step / f32::from(1u8 << shift);
                row.origins[lane] = field.origin;
                *bit += usize::from(field.width);
            }
        }
    }

    /// Where in a frame the four bytes round a key start.
    #[inline(always)]
    pub(crate) fn byte(&self, axis: usize, lane: usize) -> usize {
        let start = &self.starts[axis];
        start.offset as usize + usize::from(start.quads[lane / 4] + self.rows[axis].bytes[4 * lane])
    }

    /// What [`Block::place`] was given.
    pub(super) fn field(&self, axis: usize, lane: usize) -> Field {
        let Row { masks, steps, origins, .. } = &self.rows[axis];
        let lowest_bit = masks[lane] & masks[lane].wrapping_neg();
        Field {
            origin: origins[lane],
            step: steps[lane] * lowest_bit as f32,
            width: masks[lane].count_ones() as u8,
        }
    }
}
