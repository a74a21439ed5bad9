use super::quat;
use crate::error::{Result, require_finite};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};

/// Scale, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In the parent's space and units.
    pub translation: Vec3,
    /// Any non-zero length is accepted as input. It has unit length when read.
    pub rotation: Quat,
    /// Per axis. May be negative or zero.
    pub scale: Vec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Transform {
    /// Drops any shear. A mirror negates all three scales, as in Pixar's decomposition.
    pub(crate) fn decompose(matrix: &glam::DMat4) -> Self {
        let matrix = super::affine::narrow(*matrix);
        let [axes, rotation] =
            [matrix, super::affine::without_scale(&matrix)].map(|it| glam::Mat3::from(it.matrix3));
        let scale = Vec3::from_array([0, 1, 2].map(|axis| axes.col(axis).dot(rotation.col(axis))));
        Self { translation: matrix.translation.into(), rotation: Quat::from_mat3(&rotation), scale }
    }

    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// A transform that only translates.
    pub const fn from_translation(translation: Vec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// The same transform as a matrix. The rotation must have unit length.
    #[inline]
    pub fn to_affine(&self) -> Affine3A {
        let [x, y, z, w] = self.rotation.to_array();
        let (x2, y2, z2) = (x + x, y + y, z + z);
        let (xx, yy, zz) = (x * x2, y * y2, z * z2);
        let (xy, xz, yz) = (x * y2, x * z2, y * z2);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        Affine3A {
            matrix3: Mat3A::from_cols(
                Vec3A::new(1.0 - (yy + zz), xy + wz, xz - wy) * self.scale.x,
                Vec3A::new(xy - wz, 1.0 - (xx + zz), yz + wx) * self.scale.y,
                Vec3A::new(xz + wy, yz - wx, 1.0 - (xx + yy)) * self.scale.z,
            ),
            translation: self.translation.into(),
        }
    }

    /// A caller's transform, checked, with its rotation at unit length.
    pub(crate) fn checked(&self, what: &'static str) -> Result<Self> {
        require_finite(self.translation.is_finite() && self.scale.is_finite(), what)?;
        Ok(Self { rotation: quat::checked(self.rotation, what)?, ..*self })
    }
}
