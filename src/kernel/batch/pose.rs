//! The local transforms of a lane group, with one character to a lane.

use super::registers::{Registers, load, store};
use crate::error::Result;
use crate::kernel::rows::Joints;
use crate::kernel::wide::{Part, Wide, each};
use crate::math::{Channel, JointGroup, LANES, Transform};
use crate::memory;
use fearless_simd::prelude::*;
use std::ops::{Deref, DerefMut};

/// The registers of one joint: the rows of a [`JointGroup`].
pub(super) const ROWS: usize = 10;

/// Most channels of a real rig are the same in every character. Those are kept once, and cost no arithmetic.
#[derive(Debug)]
pub(crate) struct LanePose {
    pub(super) width: usize,
    headers: Box<[Header]>,
    /// [`ROWS`] for each joint. Only those of varying channels mean anything.
    registers: Registers,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    /// The values of the channels that do not vary.
    pub(super) uniform: JointGroup,
    /// For each [`Channel`], a bit for each joint in which the characters may differ.
    pub(super) varying: [u16; 3],
}

/// Sixteen joints of a [`LanePose`], to read or to write.
pub(super) struct LaneJoints<S, H, F> {
    simd: S,
    pub(super) header: H,
    pub(super) floats: F,
}

impl LanePose {
    pub(super) fn new(joints: usize, width: usize) -> Result<Self> {
        let (groups, header) =
            (joints.div_ceil(LANES), Header { uniform: JointGroup::IDENTITY, varying: [0; 3] });
        Ok(Self {
            width,
            headers: memory::filled(groups, || header)?,
            registers: Registers::new(groups * LANES * ROWS, width)?,
        })
    }

    #[inline(always)]
    pub(super) fn group<S: Simd>(&self, simd: S, group: usize) -> LaneJoints<S, &Header, &[f32]> {
        let length = LANES * ROWS * Part::<S>::WIDTH;
        let floats = &self.registers.floats()[group * length..][..length];
        LaneJoints { simd, header: &self.headers[group], floats }
    }

    #[inline(always)]
    pub(super) fn group_mut<S: Simd>(
        &mut self,
        simd: S,
        group: usize,
    ) -> LaneJoints<S, &mut Header, &mut [f32]> {
        let length = LANES * ROWS * Part::<S>::WIDTH;
        let floats = &mut self.registers.floats_mut()[group * length..][..length];
        LaneJoints { simd, header: &mut self.headers[group], floats }
    }

    /// Gives every character the same pose.
    pub(super) fn fill(&mut self, pose: &[JointGroup]) {
        for (header, &uniform) in self.headers.iter_mut().zip(pose) {
            *header = Header { uniform, varying: [0; 3] };
        }
    }

    /// Copies one character's pose out.
    pub(crate) fn copy_lane(&self, lane: usize, out: &mut [JointGroup]) {
        let (width, floats) = (self.width, &self.registers.floats()[lane..]);
        for (group, (out, header)) in out.iter_mut().zip(&self.headers).enumerate() {
            *out = header.uniform;
            each!(channel in [0, 1, 2] => for joint in JointGroup::lanes(header.varying[channel]) {
                for row in Channel::ALL[channel].rows() {
                    out.rows[row][joint % LANES] = floats[((group * LANES + joint) * ROWS + row) * width];
                }
            });
        }
    }

    /// True if the first `joints` joints have the same uniform scales in every character.
    #[inline(always)]
    pub(crate) fn shares_uniform_scales(&self, joints: usize) -> bool {
        let mut is_uniform = true;
        for header in &self.headers[..joints.div_ceil(LANES)] {
            is_uniform &= header.varying[Channel::Scale as usize] == 0 && header.uniform.has_uniform_scales();
        }
        is_uniform
    }

    /// One channel of one joint of one character. A vector's fourth component is zero.
    #[inline(always)]
    pub(crate) fn get_lane(&self, lane: usize, joint: usize, channel: Channel) -> [f32; 4] {
        let (header, rows) = (&self.headers[joint / LANES], channel.rows());
        if header.varying[channel as usize] >> (joint % LANES) & 1 == 0 {
            return header.uniform.channel(joint % LANES, channel);
        }
        let floats = &self.registers.floats()[(joint * ROWS + rows.start) * self.width + lane..];
        each!(at in [0, 1, 2, 3] => if at < rows.len() { floats[at * self.width] } else { 0.0 })
    }

    /// Sets one joint of one character.
    pub(crate) fn set_lane(&mut self, lane: usize, joint: usize, transform: &Transform) {
        let Transform { translation: t, rotation: r, scale: s } = *transform;
        self.set_channel(lane, joint, Channel::Translation, [t.x, t.y, t.z, 0.0]);
        self.set_channel(lane, joint, Channel::Rotation, r.into());
        self.set_channel(lane, joint, Channel::Scale, [s.x, s.y, s.z, 0.0]);
    }

    /// The inverse of [`LanePose::get_lane`].
    #[inline(always)]
    pub(crate) fn set_channel(&mut self, lane: usize, joint: usize, channel: Channel, value: [f32; 4]) {
        let (Header { uniform, varying }, width) = (&mut self.headers[joint / LANES], self.width);
        let (rows, bit) = (channel.rows(), 1 << (joint % LANES));
        let floats =
            &mut self.registers.floats_mut()[(joint * ROWS + rows.start) * width..][..rows.len() * width];
        if varying[channel as usize] & bit == 0 {
            let common = uniform.channel(joint % LANES, channel);
            if common.map(f32::to_bits) == value.map(f32::to_bits) {
                return;
            }
            floats.chunks_exact_mut(width).zip(common).for_each(|(row, common)| row.fill(common));
            varying[channel as usize] |= bit;
        }
        (0..rows.len()).for_each(|row| floats[row * width + lane] = value[row]);
    }
}

impl<S: Simd, H: Deref<Target = Header>, F: Deref<Target = [f32]>> LaneJoints<S, H, F> {
    /// One channel, which has `N` components. The joint is counted within the group.
    #[inline(always)]
    pub(super) fn read<const N: usize>(&self, joint: usize, channel: Channel) -> [Wide<S>; N] {
        let (joint, first) = (joint % LANES, channel.rows().start);
        if self.header.varying[channel as usize] >> joint & 1 != 0 {
            return self.load(joint, channel);
        }
        let mut values = [Wide::<S>::splat(self.simd, 0.0); N];
        each!(at in [0, 1, 2, 3] => if at < N {
            values[at] = Wide::<S>::splat(self.simd, self.header.uniform.rows[first + at][joint]);
        });
        values
    }

    /// What was last stored in a channel's registers.
    #[inline(always)]
    pub(super) fn load<const N: usize>(&self, joint: usize, channel: Channel) -> [Wide<S>; N] {
        load(self.simd, &self.floats, joint % LANES * ROWS + channel.rows().start)
    }

    #[inline(always)]
    pub(super) fn read_all(&self, joint: usize) -> Joints<Wide<S>> {
        Joints {
            translation: self.read(joint, Channel::Translation),
            rotation: self.read(joint, Channel::Rotation),
            scale: self.read(joint, Channel::Scale),
        }
    }
}

impl<S: Simd, H, F: DerefMut<Target = [f32]>> LaneJoints<S, H, F> {
    /// The caller then marks the channel as varying, for all joints of a loop at once.
    #[inline(always)]
    pub(super) fn store<const N: usize>(&mut self, joint: usize, channel: Channel, values: [Wide<S>; N]) {
        store::<S, N>(values, &mut self.floats, joint % LANES * ROWS + channel.rows().start);
    }

    #[inline(always)]
    pub(super) fn store_all(&mut self, joint: usize, values: Joints<Wide<S>>) {
        self.store(joint, Channel::Translation, values.translation);
        self.store(joint, Channel::Rotation, values.rotation);
        self.store(joint, Channel::Scale, values.scale);
    }
}

/// Access for a solver, under `dispatch!` at the level of the batch.
impl LanePose {
    /// One channel of one joint: 4 components for the rotation, and otherwise 3.
    #[inline(always)]
    pub(crate) fn read<S: Simd, const N: usize>(
        &self,
        simd: S,
        joint: usize,
        channel: Channel,
    ) -> [S::f32s; N] {
        self.group(simd, joint / LANES).read(joint, channel)
    }

    #[inline(always)]
    pub(crate) fn write<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        joint: usize,
        channel: Channel,
        values: [S::f32s; N],
    ) {
        let mut group = self.group_mut(simd, joint / LANES);
        group.store(joint, channel, values);
        group.header.varying[channel as usize] |= 1 << (joint % LANES);
    }
}
