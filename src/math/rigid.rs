use super::{Transform, rotation};
use crate::error::{Error, Result, require_finite};
use glam::{DQuat, DVec3, Vec3};
use serde::{Deserialize, Serialize};

/// A rotation, then a translation: a character's location, or a root motion delta. It has double precision,
/// so that many deltas accumulate accurately.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RootTransform {
    /// For a delta, in the character's axes before the delta is applied.
    pub translation: DVec3,
    /// Any non-zero length is accepted as input. It has unit length when read.
    pub rotation: DQuat,
}

impl RootTransform {
    /// No motion.
    pub const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY };

    /// A transform that only translates.
    pub const fn from_translation(translation: DVec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// Applies the delta `step` to this transform.
    #[inline]
    pub fn then(&self, step: &Self) -> Self {
        let rotation = self.rotation * step.rotation;
        Self {
            translation: self.translation + self.rotation * step.translation,
            // Renormalises without a square root.
            rotation: rotation * (1.5 - 0.5 * rotation.length_squared()),
        }
    }

    /// The delta from this transform to `other`.
    #[inline]
    pub fn to(&self, other: &Self) -> Self {
        let back = self.rotation.conjugate();
        Self { translation: back * (other.translation - self.translation), rotation: back * other.rotation }
    }

    /// The step that undoes this one.
    pub fn inverse(&self) -> Self {
        self.to(&Self::IDENTITY)
    }

    /// This delta applied `times` times; a negative count applies its inverse.
    pub(crate) fn repeated(&self, times: i64) -> Self {
        let mut power = if times < 0 { self.inverse() } else { *self };
        let (mut whole, mut left) = (Self::IDENTITY, times.unsigned_abs());
        while left > 0 {
            if left & 1 == 1 {
                whole = whole.then(&power);
            }
            (power, left) = (power.then(&power), left >> 1);
        }
        whole
    }

    /// The rotation as an axis times an angle of at most half a turn.
    pub(crate) fn turn(&self) -> DVec3 {
        rotation::to_vector(self.rotation.as_quat()).as_dvec3()
    }

    pub(crate) fn from_parts(translation: DVec3, turn: DVec3) -> Self {
        Self { translation, rotation: rotation::from_vector(turn.as_vec3()).as_dquat().normalize() }
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.translation.is_finite() && (self.rotation.length_squared() - 1.0).abs() < 1e-4
    }

    /// A caller's transform, checked, with its rotation at unit length.
    pub(crate) fn checked(&self, what: &'static str) -> Result<Self> {
        require_finite(self.translation.as_vec3().is_finite() && self.rotation.is_finite(), what)?;
        let length = self.rotation.length();
        if !(length.is_finite() && length > 1e-12) {
            return Err(Error::InvalidArgument { what, expected: "given a quaternion that is not zero" });
        }
        let is_unit = (length - 1.0).abs() <= 4.0 * f64::EPSILON;
        Ok(if is_unit { *self } else { Self { rotation: self.rotation / length, ..*self } })
    }
}

impl From<RootTransform> for Transform {
    fn from(RootTransform { translation, rotation }: RootTransform) -> Self {
        Self { translation: translation.as_vec3(), rotation: rotation.as_quat(), scale: Vec3::ONE }
    }
}
