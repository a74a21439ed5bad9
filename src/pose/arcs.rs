//! Lets a blend take the long arc between two rotations, so that it does not jump as they pass half a turn apart.

use crate::asset::Skeleton;
use crate::error::Result;
use crate::kernel::RotationBlend;
use crate::math::{quat, rotation};
use crate::record::{self, Reader, Writer};
use glam::{Quat, Vec4};
use serde::{Deserialize, Serialize};

/// Quaternions with a larger dot product, within 120 degrees, need not be remembered.
pub(crate) const NEAR: f32 = 0.5;
/// The dot product at 278 degrees. Towards a whole turn the arc's axis whips round, so a blend must let go.
pub(crate) const LONGEST_ARC: f32 = -0.755;
/// The fastest that two poses are taken to turn apart, as the change of that dot product in a second.
const FASTEST_CHANGE: f32 = 12.0;

/// Enough of a quaternion to tell it from its negative a tick later.
pub(crate) fn coarse(rotation: Quat) -> [i8; 4] {
    rotation.to_array().map(|part| (part * 127.0) as i8)
}

/// Positive if a quaternion is nearer to a remembered one than its negative is.
pub(crate) fn agreement(remembered: [i8; 4], rotation: Quat) -> f32 {
    quat::dot(Quat::from_array(remembered.map(f32::from)), rotation)
}

/// A slerp that takes the long arc if the dot product is negative.
pub(crate) fn slerp_unflipped(from: Quat, to: Quat, weight: f32) -> Quat {
    let turn = quat::mul(from.conjugate(), to);
    let angle = 2.0 * libm::atan2f(turn.xyz().length(), turn.w);
    quat::mul(from, rotation::from_vector(turn.xyz().normalize_or_zero() * (angle * weight)))
}

/// A joint in which a model-space layer is far from the pose beneath it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct ModelArc {
    layer: u8,
    joint: u32,
    /// From the pose beneath to the layer.
    turn: [i8; 4],
}

impl ModelArc {
    fn is_overwound(&self) -> bool {
        f32::from(self.turn[3]) < LONGEST_ARC * 127.0
    }
}

/// Which way round a character's model-space layers go. Every evaluation observes that, and only
/// [`ModelArcs::commit`] remembers it, so the result does not depend on how often poses are evaluated.
#[derive(Debug, Default)]
pub(crate) struct ModelArcs {
    remembered: Vec<ModelArc>,
    observed: Vec<ModelArc>,
    least_dot: f32,
    /// The seconds in which no joint can reach half a turn.
    safe_seconds: f32,
}

impl ModelArcs {
    pub(super) fn new(skeleton: &Skeleton) -> Self {
        let list = || Vec::with_capacity(skeleton.joint_count());
        Self { remembered: list(), observed: list(), ..Self::default() }
    }

    pub(super) fn start_observing(&mut self) {
        self.observed.clear();
        self.least_dot = 1.0;
    }

    /// Blends one joint of the layer that `layer` stands for.
    pub(super) fn mix(
        &mut self,
        (layer, joint): (u8, u32),
        [from, to]: [Quat; 2],
        weight: f32,
        how: RotationBlend,
    ) -> Quat {
        let remembered = self.remembered.iter().find(|arc| (arc.layer, arc.joint) == (layer, joint));
        let dot = quat::dot(from, to);
        if weight < 1.0 && (remembered.is_some() || dot.abs() < NEAR) {
            let turn = quat::mul(from.conjugate(), to);
            let sign = 1.0f32.copysign(remembered.map_or(dot, |arc| agreement(arc.turn, turn)));
            if dot * sign < NEAR && self.observed.len() < self.observed.capacity() {
                self.observed.push(ModelArc { layer, joint, turn: coarse(turn * sign) });
            }
            match how {
                _ if dot * sign >= 0.0 => {}
                RotationBlend::Slerp => return slerp_unflipped(from, to * sign, weight),
                _ => {
                    return quat::normalize(Quat::from_vec4(
                        Vec4::from(from) * (1.0 - weight) + Vec4::from(to) * (sign * weight),
                    ));
                }
            }
        }
        self.least_dot = self.least_dot.min(dot.abs());
        if how == RotationBlend::Slerp {
            quat::slerp(from, to, weight)
        } else {
            quat::nlerp(from, to, weight)
        }
    }

    /// Lets time pass, and returns whether to observe the pose now. `is_partial` tells whether a model-space
    /// layer has a weight between 0 and 1 in any joint.
    pub(crate) fn is_due(&mut self, seconds: f32, is_partial: bool) -> bool {
        self.safe_seconds = if is_partial { (self.safe_seconds - seconds).max(0.0) } else { 0.0 };
        !self.remembered.is_empty() || is_partial && self.safe_seconds == 0.0
    }

    /// Remembers the last evaluation. Returns whether a joint has come too near a whole turn.
    pub(crate) fn commit(&mut self) -> bool {
        std::mem::swap(&mut self.remembered, &mut self.observed);
        self.safe_seconds = if self.remembered.is_empty() { self.least_dot / FASTEST_CHANGE } else { 0.0 };
        self.remembered.iter().any(ModelArc::is_overwound)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.remembered.is_empty()
    }

    pub(crate) fn unwind(&mut self) {
        self.remembered.retain(|arc| !arc.is_overwound());
    }

    pub(crate) fn reset(&mut self) {
        self.remembered.clear();
        self.safe_seconds = 0.0;
    }

    /// The most bytes that [`ModelArcs::write`] writes.
    pub(crate) fn largest_size(skeleton: &Skeleton) -> usize {
        record::largest_size::<(f32, u32)>() + skeleton.joint_count() * (1 + 5 + 4)
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.put(&self.safe_seconds);
        writer.put_list(self.remembered.iter());
    }

    pub(crate) fn read(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let safe_seconds = reader.take()?;
        self.safe_seconds = if is_dry_run { self.safe_seconds } else { safe_seconds };
        let limit = (self.remembered.capacity(), "blended rotation");
        reader.take_vec(&mut self.remembered, limit, is_dry_run, |_| true)
    }
}
