//! Rotations and poses in few bits, for sending over a network.
//!
//! A rotation is its three smallest components; the largest follows from the unit length.

use crate::asset::{Rig, Skeleton};
use crate::error::{Error, Result, require, require_non_negative, room_for};
use crate::math::{Transform, quat};
use crate::pose::Pose;
use glam::{Quat, Vec3};
use std::f32::consts::FRAC_1_SQRT_2;

const MAX_BITS: u32 = 15;
const MIN_BITS: u32 = 6;
/// A pose starts with its bits per component and a check of its joints.
const HEADER_BITS: usize = 8 + 16;

fn invalid(what: &'static str, expected: &'static str) -> Error {
    Error::InvalidArgument { what, expected }
}

/// A rotation of any length but zero in 48 bits, to within 0.009 degrees.
pub fn encode_rotation(rotation: Quat) -> Result<[u8; 6]> {
    let [code @ .., _, _] = pack(quat::checked(rotation, "the rotation")?, MAX_BITS).to_le_bytes();
    Ok(code)
}

/// The rotation of a code. A code that no rotation gives is refused.
pub fn decode_rotation(code: [u8; 6]) -> Result<Quat> {
    let [a, b, c, d, e, f] = code;
    let rotation = unpack(u64::from_le_bytes([a, b, c, d, e, f, 0, 0]), MAX_BITS);
    rotation.ok_or(invalid("a rotation's code", "one that encoding gives"))
}

/// The quantized value of zero. The range is symmetric around it, so that the identity is exact.
fn middle(bits: u32) -> f32 {
    ((1u32 << (bits - 1)) - 1) as f32
}

fn pack(rotation: Quat, bits: u32) -> u64 {
    let parts = rotation.to_array();
    let largest = (0..4).fold(0, |best, at| if parts[at].abs() > parts[best].abs() { at } else { best });
    let (middle, sign) = (middle(bits), parts[largest].signum());
    let key = |at: usize| ((parts[at] * sign / FRAC_1_SQRT_2).clamp(-1.0, 1.0) * middle).round() + middle;
    let keys = (0..4).rev().filter(|&at| at != largest).fold(0, |code, at| code << bits | key(at) as u64);
    keys << 2 | largest as u64
}

fn unpack(code: u64, bits: u32) -> Option<Quat> {
    let (largest, mut keys, mut parts) = ((code & 3) as usize, code >> 2, [0.0; 4]);
    let (middle, step) = (middle(bits), FRAC_1_SQRT_2 / middle(bits));
    for at in (0..4).filter(|&at| at != largest) {
        let key = (keys & ((1 << bits) - 1)) as f32 - middle;
        parts[at] = (key <= middle).then_some(key * step)?;
        keys >>= bits;
    }
    let others = Quat::from_array(parts);
    let rest = (1.0 - quat::dot(others, others)).max(0.0).sqrt();
    // Rounding moves a key by half a step, and so the largest component by up to one and a half.
    let is_largest = parts.iter().all(|part| part.abs() <= rest + 2.5 * step);
    parts[largest] = rest;
    (keys == 0 && is_largest).then(|| Quat::from_array(parts))
}

/// How [`Pose::encode`] trades bytes for precision.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PoseEncoding {
    /// For each of a rotation's three components, from 6 to 15: a rotation takes 20 to 47 bits.
    pub component_bits: u32,
    /// A translation or scale that is within this share of its size at rest is not sent.
    pub rest_tolerance: f32,
}

impl Default for PoseEncoding {
    fn default() -> Self {
        Self { component_bits: MAX_BITS, rest_tolerance: 1e-4 }
    }
}

impl PoseEncoding {
    /// The most bytes that any pose of a rig takes, in any encoding.
    pub fn most_bytes(rig: &Rig) -> usize {
        let joint_bits = 3 + rotation_bits(MAX_BITS) as usize + 6 * 32;
        (HEADER_BITS + rig.skeleton().joint_count() * joint_bits).div_ceil(8)
    }

    /// Calls `put` with each value and its width in bits.
    fn write(&self, pose: &Pose, mut put: impl FnMut(u64, u32)) {
        let (skeleton, bits) = (pose.rig().skeleton(), self.component_bits);
        put(bits.into(), 8);
        put(hierarchy_hash(skeleton), 16);
        for (local, rest) in pose.local_transforms().zip(skeleton.rest_pose()) {
            let code = pack(local.rotation, bits);
            let is_turned = code != pack(rest.rotation, bits);
            put(is_turned.into(), 1);
            if is_turned {
                put(code, rotation_bits(bits));
            }
            for (vector, rest) in [(local.translation, rest.translation), (local.scale, rest.scale)] {
                let differs = !vector.abs_diff_eq(rest, self.rest_tolerance * rest.abs().max_element());
                put(differs.into(), 1);
                if differs {
                    vector.to_array().into_iter().for_each(|part| put(part.to_bits().into(), 32));
                }
            }
        }
    }
}

fn rotation_bits(component_bits: u32) -> u32 {
    2 + 3 * component_bits
}

/// A hash of the parent indices, cheap enough to compute for each pose.
fn hierarchy_hash(skeleton: &Skeleton) -> u64 {
    let mix = |sum: u16, &parent: &u16| sum.wrapping_mul(31).wrapping_add(parent).wrapping_add(1);
    skeleton.parent_slots().iter().fold(0, mix).into()
}

impl Pose {
    /// Writes the local transforms, leaving out what is at rest, and returns the number of bytes.
    pub fn encode(&self, encoding: &PoseEncoding, out: &mut [u8]) -> Result<usize> {
        let is_offered = (MIN_BITS..=MAX_BITS).contains(&encoding.component_bits);
        require(is_offered, "the bits of a component", "from 6 to 15")?;
        require_non_negative(encoding.rest_tolerance.into(), "the tolerance at rest")?;
        let mut length = 0;
        encoding.write(self, |_, bits| length += bits as usize);
        let out = room_for(out, length.div_ceil(8), "bytes")?;
        out.fill(0);
        let mut at = 0;
        encoding.write(self, |value, bits| {
            let bytes = (value << (at % 8)).to_le_bytes();
            out[at / 8..].iter_mut().zip(bytes).for_each(|(out, byte)| *out |= byte);
            at += bits as usize;
        });
        Ok(out.len())
    }

    /// Takes the pose that [`Pose::encode`] wrote for the same rig. Bytes that it cannot have written are
    /// refused, and then the pose stays as it was.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<()> {
        let rig = self.rig().clone();
        read_pose(bytes, rig.skeleton(), |_, _| Ok(()))?;
        self.set_rest();
        read_pose(bytes, rig.skeleton(), |joint, local| self.set_local_transform(joint, local))
    }
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    fn take(&mut self, bits: u32) -> Result<u64> {
        let end = self.at + bits as usize;
        let span = self.bytes.get(self.at / 8..end.div_ceil(8));
        let span = span.ok_or(invalid("an encoded pose", "whole, but it is cut short"))?;
        let word = span.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        Ok(word >> (std::mem::replace(&mut self.at, end) % 8) & ((1 << bits) - 1))
    }

    fn vector_or(&mut self, rest: Vec3) -> Result<Vec3> {
        if self.take(1)? == 0 {
            return Ok(rest);
        }
        let mut part = || self.take(32).map(|bits| f32::from_bits(bits as u32));
        let vector = Vec3::new(part()?, part()?, part()?);
        require(vector.is_finite(), "an encoded pose", "made of finite numbers").map(|()| vector)
    }
}

fn read_pose(
    bytes: &[u8],
    skeleton: &Skeleton,
    mut accept: impl FnMut(usize, &Transform) -> Result<()>,
) -> Result<()> {
    let mut from = Bits { bytes, at: 0 };
    let bits = from.take(8)? as u32;
    require((MIN_BITS..=MAX_BITS).contains(&bits), "an encoded pose", "of an encoding that is known")?;
    if from.take(16)? != hierarchy_hash(skeleton) {
        return Err(Error::WrongRig { what: "encoded pose" });
    }
    for (joint, rest) in skeleton.rest_pose().iter().enumerate() {
        let rotation = match from.take(1)? {
            0 => rest.rotation,
            _ => unpack(from.take(rotation_bits(bits))?, bits)
                .ok_or(invalid("an encoded pose", "made of valid codes for its rotations"))?,
        };
        let (translation, scale) = (from.vector_or(rest.translation)?, from.vector_or(rest.scale)?);
        accept(joint, &Transform { translation, rotation, scale })?;
    }
    let spare = bytes.len() * 8 - from.at;
    require(spare < 8 && from.take(spare as u32)? == 0, "an encoded pose", "followed by nothing")
}
