//! Local transforms in structure-of-arrays layout for the SIMD kernels: one joint per lane.

use super::Transform;
use super::spatial::Vector;
use glam::{Quat, Vec3};
use std::ops::Range;

/// Joints in a [`JointGroup`].
pub(crate) const LANES: usize = 16;

/// One of the three parts of a transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Channel {
    Translation,
    Rotation,
    Scale,
}

impl Channel {
    pub(crate) const ALL: [Self; 3] = [Self::Translation, Self::Rotation, Self::Scale];

    /// Its rows in a [`JointGroup`].
    pub(crate) const fn rows(self) -> Range<usize> {
        match self {
            Self::Translation => 0..3,
            Self::Rotation => 3..7,
            Self::Scale => 7..10,
        }
    }

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Translation => "translation",
            Self::Rotation => "rotation",
            Self::Scale => "scale",
        }
    }
}

#[inline]
pub(crate) fn flush_tiny_to_zero(value: f32) -> f32 {
    if value.abs() < 1e-12 { 0.0 } else { value }
}

impl Transform {
    /// Zeroes the translation and rotation components that are only rounding noise from a decomposition.
    /// Their products are subnormal, which makes a whole frame much slower. No -0 is left.
    pub(crate) fn flush_tiny_to_zero(self) -> Self {
        let rotation = Quat::from_array(self.rotation.to_array().map(flush_tiny_to_zero));
        Self { translation: self.translation.map(flush_tiny_to_zero), rotation, scale: self.scale + 0.0 }
    }
}

/// The local transforms of 16 consecutive joints, one row per component. Spare lanes hold the identity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct JointGroup {
    pub(crate) rows: [[f32; LANES]; 10],
}

impl JointGroup {
    pub(crate) const ZERO: Self = Self { rows: [[0.0; LANES]; 10] };
    pub(crate) const IDENTITY: Self = {
        let (zero, one) = ([0.0; LANES], [1.0; LANES]);
        Self { rows: [zero, zero, zero, zero, zero, zero, one, one, one, one] }
    };

    pub(crate) fn from_transforms(transforms: &[Transform]) -> Box<[Self]> {
        let mut groups = vec![Self::IDENTITY; transforms.len().div_ceil(LANES)];
        for (joint, transform) in transforms.iter().enumerate() {
            groups[joint / LANES].set(joint % LANES, transform);
        }
        groups.into()
    }

    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> Transform {
        let at = |row: usize| self.rows[row][lane];
        Transform {
            translation: Vec3::new(at(0), at(1), at(2)),
            rotation: Quat::from_xyzw(at(3), at(4), at(5), at(6)),
            scale: Vec3::new(at(7), at(8), at(9)),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, lane: usize, transform: &Transform) {
        self.set_channel(lane, Channel::Translation, transform.translation.extend(0.0).into());
        self.set_channel(lane, Channel::Rotation, transform.rotation.into());
        self.set_channel(lane, Channel::Scale, transform.scale.extend(0.0).into());
    }

    /// The lanes whose bits are set.
    #[inline]
    pub(crate) fn lanes(mut bits: u16) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lane = bits.trailing_zeros() as usize;
            bits &= bits.checked_sub(1)?;
            Some(lane)
        })
    }

    /// Whether every joint's scale is uniform, as [`Vector::is_uniform`] has it.
    #[inline(always)]
    pub(crate) fn has_uniform_scales(&self) -> bool {
        let ([.., x, y, z], mut count) = (&self.rows, 0);
        for lane in 0..LANES {
            count += u32::from(Vector::new(x[lane], y[lane], z[lane]).is_uniform());
        }
        count == LANES as u32
    }

    /// Takes one channel from `source`, in the lanes whose bits are set.
    pub(crate) fn copy_lanes(&mut self, source: &Self, channel: Channel, lanes: u16) {
        for lane in Self::lanes(lanes) {
            self.set_channel(lane, channel, source.channel(lane, channel));
        }
    }

    /// One channel of one joint. A vector's fourth component is zero.
    #[inline]
    pub(crate) fn channel(&self, lane: usize, channel: Channel) -> [f32; 4] {
        let rows = &self.rows[channel.rows()];
        std::array::from_fn(|component| rows.get(component).map_or(0.0, |row| row[lane]))
    }

    #[inline(always)]
    pub(crate) fn set_channel(&mut self, lane: usize, channel: Channel, value: [f32; 4]) {
        for (row, component) in self.rows[channel.rows()].iter_mut().zip(value) {
            row[lane] = component;
        }
    }
}
