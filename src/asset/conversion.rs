//! Changing data to an engine's unit, up axis and handedness.

use super::track::Track;
use crate::math::{Channel, Transform};
use glam::{DMat3, DMat4, DQuat, DVec3, DVec4};

/// The axis that points up in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UpAxis {
    /// +Y is up.
    #[default]
    Y,
    /// +Z is up.
    Z,
}

/// From a unit and an up axis to Y-up metres.
pub(crate) fn frame(up_axis: UpAxis, metres_per_unit: f64) -> DMat4 {
    let turn = match up_axis {
        UpAxis::Y => DMat4::IDENTITY,
        UpAxis::Z => DMat4::from_cols(DVec4::X, DVec4::NEG_Z, DVec4::Y, DVec4::W),
    };
    turn * DMat4::from_scale(DVec3::splat(metres_per_unit))
}

/// A matrix that keeps shapes: a uniform scale (negative for a mirror), a rotation and a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Similarity {
    pub(crate) scale: f64,
    pub(crate) rotation: DQuat,
    pub(crate) translation: DVec3,
}

impl Similarity {
    pub(crate) const IDENTITY: Self =
        Self { scale: 1.0, rotation: DQuat::IDENTITY, translation: DVec3::ZERO };

    /// `None` if the matrix stretches or shears.
    pub(crate) fn of(matrix: &DMat4) -> Option<Self> {
        let axes = DMat3::from_mat4(*matrix);
        let scale = libm::cbrt(axes.determinant());
        let turn = axes * (1.0 / scale);
        (matrix.is_finite() && (turn.transpose() * turn).abs_diff_eq(DMat3::IDENTITY, 1e-4)).then(|| Self {
            scale,
            rotation: DQuat::from_mat3(&turn).normalize(),
            translation: matrix.w_axis.truncate(),
        })
    }

    fn matrix(&self) -> DMat4 {
        DMat4::from_scale_rotation_translation(DVec3::splat(self.scale), self.rotation, self.translation)
    }

    /// The linear map and offset that premultiplying by this applies to one channel of a local transform.
    fn channel(&self, channel: Channel) -> (impl Fn([f64; 4]) -> [f64; 4], [f64; 4]) {
        let linear = move |value: [f64; 4]| match channel {
            Channel::Translation => {
                (self.rotation * DVec3::from_slice(&value) * self.scale).extend(0.0).into()
            }
            Channel::Rotation => (self.rotation * DQuat::from_array(value)).to_array(),
            Channel::Scale => value.map(|scale| scale * self.scale),
        };
        let offset = if channel == Channel::Translation { self.translation } else { DVec3::ZERO };
        (linear, offset.extend(0.0).into())
    }

    pub(crate) fn before(&self, track: &Track) -> Track {
        let (linear, offset) = self.channel(track.channel);
        track.mapped(linear, offset)
    }
}

/// A change of model space. Every joint's own space is scaled, and mirrored if need be; only the roots turn.
/// So joints keep their axes, and clips from files with other up axes still fit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conversion {
    /// What each joint's own axes are multiplied by. All are of one size.
    pub(crate) local: DVec3,
    pub(crate) root: Similarity,
}

impl Conversion {
    /// `model` takes the old model space to the new. If it mirrors, joints flip their axis `mirror_axis`.
    pub(crate) fn new(model: &DMat4, mirror_axis: usize) -> Option<Self> {
        let scale = Similarity::of(model)?.scale;
        let mut local = DVec3::splat(scale.abs());
        local[mirror_axis] = scale;
        let root = Similarity::of(&(*model * DMat4::from_scale(local.recip())))?;
        Some(Self { local, root: Similarity { scale: 1.0, ..root } })
    }

    /// From the old model space to the new.
    pub(crate) fn model(&self) -> DMat4 {
        self.root.matrix() * self.joint()
    }

    /// From a joint's old space to its new one.
    pub(crate) fn joint(&self) -> DMat4 {
        DMat4::from_scale(self.local)
    }

    /// Without the translation, for converting additive deltas.
    pub(crate) fn without_shift(&self) -> Self {
        Self { root: Similarity { translation: DVec3::ZERO, ..self.root }, ..*self }
    }

    fn channel(&self, channel: Channel, is_root: bool) -> (impl Fn([f64; 4]) -> [f64; 4], [f64; 4]) {
        let signs = self.local.signum();
        let factors = match channel {
            Channel::Translation => self.local.extend(0.0),
            Channel::Rotation => (signs * signs.element_product()).extend(1.0),
            Channel::Scale => DVec4::ONE,
        };
        let (in_front, offset) = if is_root { &self.root } else { &Similarity::IDENTITY }.channel(channel);
        (move |value| in_front((DVec4::from(value) * factors).into()), offset)
    }

    pub(crate) fn track(&self, track: &Track, is_root: bool) -> Track {
        let (linear, offset) = self.channel(track.channel, is_root);
        track.mapped(linear, offset)
    }

    pub(crate) fn transform(&self, transform: &Transform, is_root: bool) -> Transform {
        let convert = |channel, value: glam::Vec4| {
            let (linear, offset) = self.channel(channel, is_root);
            (DVec4::from(linear(value.as_dvec4().into())) + DVec4::from(offset)).as_vec4()
        };
        Transform {
            translation: convert(Channel::Translation, transform.translation.extend(0.0)).truncate(),
            rotation: glam::Quat::from_vec4(convert(Channel::Rotation, transform.rotation.into())),
            scale: transform.scale,
        }
    }
}
