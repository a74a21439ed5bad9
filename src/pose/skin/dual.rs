//! Splits a palette's matrices into a stretch and a rigid motion.

use super::Entry;
use crate::math::{Transform, affine, quat};
use glam::{Affine3A, DMat3, DMat4, Mat3, Quat, Vec3};

/// A matrix as `motion` after `stretch`.
#[derive(Debug)]
pub(super) struct Split {
    pub(super) stretch: Affine3A,
    pub(super) motion: Affine3A,
    /// The motion again, with a `w` of zero or more.
    pub(super) dual_quaternion: [f32; 8],
}

/// The joint and the geometry bind are decomposed separately, so that a blend gives what it would if the bind
/// were applied to the vertex first, as in UsdSkel.
pub(super) fn split<'a>(
    entries: impl Iterator<Item = Entry<'a>>,
    geometry_bind: DMat4,
) -> impl Iterator<Item = Split> {
    let bind = affine::narrow(geometry_bind);
    let bind_turn = nearest_rotation(&bind);
    entries.map(move |entry| {
        let joint = affine::mul(&entry.model, &affine::narrow(*entry.inverse_bind));
        let turn = nearest_rotation(&joint);
        let translation = Vec3::from(joint.translation) + quat::rotate(turn, bind.translation.into());
        let real = quat::nearest_to(quat::renormalize(quat::mul(turn, bind_turn)), Quat::IDENTITY);
        let dual = quat::mul(Quat::from_vec4(translation.extend(0.0) * 0.5), real);
        let motion = Transform { translation, rotation: real, scale: Vec3::ONE }.to_affine();
        let moved_back =
            Affine3A { translation: entry.matrix.translation - motion.translation, ..entry.matrix };
        Split {
            stretch: affine::mul(
                &Affine3A { matrix3: motion.matrix3.transpose(), ..Affine3A::ZERO },
                &moved_back,
            ),
            motion,
            dual_quaternion: [real.x, real.y, real.z, real.w, dual.x, dual.y, dual.z, dual.w]
                .map(|part| part + 0.0),
        }
    })
}

/// The rotation of the polar decomposition. A mirror counts as a scale of -1 on all three axes.
#[inline]
fn nearest_rotation(matrix: &Affine3A) -> Quat {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec3::from);
    let size = x.length_squared();
    let unevenness = [x.dot(y), y.dot(z), z.dot(x), y.length_squared() - size, z.length_squared() - size];
    let axes = if (1e-12..1e12).contains(&size) && unevenness.iter().all(|off| off.abs() <= 1e-5 * size) {
        Mat3::from_cols(x, y, z) * (1.0 / size.sqrt()).copysign(x.cross(y).dot(z))
    } else {
        orthonormal(matrix)
    };
    quat::normalize(Quat::from_mat3(&axes))
}

/// Newton's iteration, scaled so that it takes a few steps at any size. Double precision is scalar in glam,
/// and so has the same bits everywhere.
fn orthonormal(matrix: &Affine3A) -> Mat3 {
    let size_squared =
        |axes: &DMat3| axes.to_cols_array().iter().map(|element| element * element).sum::<f64>();
    let mut axes = matrix.matrix3.as_dmat3();
    let lengths = axes.x_axis.length() * axes.y_axis.length() * axes.z_axis.length();
    if axes.determinant().abs() <= 1e-9 * lengths {
        return affine::without_scale(matrix).matrix3.into();
    }
    axes *= axes.determinant().signum();
    for _ in 0..16 {
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = axes;
        // The inverse transpose, but for a factor that the scaling takes out.
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let [own, other] = [axes, cofactors].map(|axes| axes * (3.0 / size_squared(&axes)).sqrt());
        axes = (own + other) * 0.5;
        // The remaining error is about the square of the step.
        if size_squared(&(own - other)) < 1e-7 {
            break;
        }
    }
    axes.as_mat3()
}
