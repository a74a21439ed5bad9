//! Splits a palette's matrices into a stretch and a rigid motion. Double precision is scalar in glam, and
//! so has the same bits everywhere.

use super::Entry;
use crate::math::affine;
use glam::{Affine3A, DMat3, DMat4, DQuat, DVec3};

/// A matrix as `motion` after `stretch`.
#[derive(Debug)]
pub(super) struct Split {
    pub(super) stretch: Affine3A,
    pub(super) motion: Affine3A,
    /// The motion again, with a `w` of zero or more.
    pub(super) dual_quaternion: [f32; 8],
}

/// The joint and the geometry bind are split apart, so that a blend gives what it would if the bind were
/// applied to the vertex first, as in UsdSkel.
pub(super) fn split<'a>(
    entries: impl Iterator<Item = Entry<'a>>,
    geometry_bind: &DMat4,
) -> impl Iterator<Item = Split> {
    let bind = rigid_part(geometry_bind);
    entries.map(move |entry| {
        let motion = rigid_part(&(affine::widen(&entry.model) * *entry.inverse_bind)) * bind;
        let (turn, shift) = (DMat3::from_mat4(motion), motion.w_axis.truncate());
        let undo = affine_from(turn.transpose(), -(turn.transpose() * shift));
        let real = DQuat::from_mat3(&turn).normalize();
        let real = if real.w < 0.0 { -real } else { real };
        let dual = DQuat::from_vec4(shift.extend(0.0) * 0.5) * real;
        let parts = [real.x, real.y, real.z, real.w, dual.x, dual.y, dual.z, dual.w];
        Split {
            stretch: affine::narrow(undo * affine::widen(&entry.matrix)),
            motion: affine::narrow(motion),
            dual_quaternion: parts.map(|part| part as f32 + 0.0),
        }
    })
}

fn affine_from(axes: DMat3, origin: DVec3) -> DMat4 {
    DMat4 { w_axis: origin.extend(1.0), ..DMat4::from_mat3(axes) }
}

/// The same place, and the nearest rotation. A mirror counts as a scale of -1 on all three axes.
fn rigid_part(matrix: &DMat4) -> DMat4 {
    let size =
        |axes: &DMat3| axes.to_cols_array().iter().map(|element| element * element).sum::<f64>().sqrt();
    let mut axes = DMat3::from_mat4(*matrix);
    let lengths = axes.x_axis.length() * axes.y_axis.length() * axes.z_axis.length();
    if axes.determinant().abs() <= 1e-9 * lengths {
        return affine::widen(&affine::without_scale(&affine::narrow(*matrix)));
    }
    axes *= axes.determinant().signum();
    // Newton's iteration for the polar decomposition, scaled so that it takes a few steps at any size.
    for _ in 0..16 {
        let inverse = axes.inverse().transpose();
        let balance = (size(&inverse) / size(&axes)).sqrt();
        let (scaled, inverse) = (axes * balance, inverse / balance);
        axes = (scaled + inverse) * 0.5;
        if size(&(scaled - inverse)) < 1e-5 {
            break;
        }
    }
    affine_from(axes, matrix.w_axis.truncate())
}
