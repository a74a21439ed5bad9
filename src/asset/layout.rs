//! How each channel of a packed clip is stored: quantized in three fields, or as a constant.

use crate::math::keys::Between;
use crate::math::lanes::Lanes;
use crate::math::{Channel, JointGroup, flush_tiny_to_zero};
use std::sync::Arc;

/// The most bits in a key. A float holds them exactly, and four bytes hold them however they lie.
pub(crate) const MAX_KEY_BITS: u8 = 24;
/// Smaller steps would lose bits when a block scales them.
pub(super) const MIN_STEP: f32 = 1.0 / (1u128 << 100) as f32;

/// How one coordinate of one channel is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub(crate) origin: f32,
    /// Its low 16 bits are zero.
    pub(crate) step: f32,
    pub(crate) width: u8,
}

impl Field {
    /// Covers a range. With no bits it stands at the middle.
    pub(crate) fn spanning(low: f32, high: f32, width: u8) -> Self {
        if width == 0 || low == high {
            return Self { origin: low + (high - low) * 0.5, step: 0.0, width: 0 };
        }
        let step = ((high - low) / ((1u32 << width) - 1) as f32).max(MIN_STEP);
        Self { origin: low, step: f32::from_bits((step.to_bits() + 0xffff) & !0xffff), width }
    }

    pub(super) fn largest_key(self) -> u32 {
        (1 << self.width) - 1
    }

    /// The key that comes nearest to a value.
    #[inline(always)]
    pub(crate) fn key<S, L: Lanes<S>>(self, value: L) -> L {
        ((value - self.origin) / value.all(self.step))
            .within(0.0, self.largest_key() as f32)
            .nearest_integer()
    }
}

/// How one moving channel is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) joint: usize,
    pub(crate) channel: Channel,
    /// For a rotation, the component that changes places with `w`.
    pub(crate) pole: usize,
    pub(crate) fields: [Field; 3],
}

impl Layout {
    #[inline]
    pub(crate) fn bits(&self) -> usize {
        self.fields.iter().map(|field| usize::from(field.width)).sum()
    }

    /// The channel's value, if it has no bits.
    #[inline(always)]
    pub(super) fn constant(&self) -> Option<Constant> {
        (self.bits() == 0).then(|| {
            let origin @ [x, y, z] = self.fields.map(|field| field.origin);
            let value = match self.channel {
                Channel::Rotation => {
                    Between::new(0.0).rotation(origin, [0.0; 3], [[0.0; 3]; 2], self.pole as f32)
                }
                _ => [x, y, z, 0.0],
            };
            Constant::new(self.joint, self.channel, value)
        })
    }
}

/// The bytes in a frame that holds these channels.
pub(super) fn frame_bytes(layouts: &[Layout]) -> usize {
    layouts.iter().map(Layout::bits).sum::<usize>().div_ceil(8)
}

/// A channel that does not move.
#[derive(Clone, Copy, Debug)]
pub(super) struct Constant {
    pub(super) joint: usize,
    pub(super) channel: Channel,
    pub(super) value: [f32; 4],
}

impl Constant {
    #[inline]
    pub(super) fn new(joint: usize, channel: Channel, value: [f32; 4]) -> Self {
        Self { joint, channel, value: value.map(|component| canonical(channel, component)) }
    }
}

/// A pose as a packed clip holds it. A skeleton's rest pose already is so.
pub(super) fn canonical_pose(pose: &[JointGroup]) -> Arc<[JointGroup]> {
    let convert = |&(mut group): &JointGroup| {
        for channel in Channel::ALL {
            let values = group.rows[channel.rows()].as_flattened_mut();
            values.iter_mut().for_each(|value| *value = canonical(channel, *value));
        }
        group
    };
    pose.iter().map(convert).collect()
}

/// Without rounding noise, and without -0, which a stored clip does not tell from 0 in a constant.
#[inline]
fn canonical(channel: Channel, component: f32) -> f32 {
    if channel == Channel::Scale { component + 0.0 } else { flush_tiny_to_zero(component) }
}
