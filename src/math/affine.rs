//! Affine arithmetic in the same order of operations as the SIMD kernels.

use super::{Transform, quat, rotation};
use glam::{Affine3A, DMat4, DVec4, Mat3A, Mat4, Quat, Vec3, Vec3A};

#[inline]
pub(crate) fn vector(matrix: &Affine3A, v: Vec3A) -> Vec3A {
    let axes = &matrix.matrix3;
    (axes.x_axis * v.x + axes.y_axis * v.y) + axes.z_axis * v.z
}

#[inline]
pub(crate) fn point(matrix: &Affine3A, p: Vec3A) -> Vec3A {
    vector(matrix, p) + matrix.translation
}

/// The transform `b`, then `a`.
#[inline]
pub(crate) fn mul(a: &Affine3A, b: &Affine3A) -> Affine3A {
    let axes = &b.matrix3;
    Affine3A {
        matrix3: Mat3A::from_cols(vector(a, axes.x_axis), vector(a, axes.y_axis), vector(a, axes.z_axis)),
        translation: point(a, b.translation),
    }
}

/// The same as `==`, without a branch for each column.
#[inline(always)]
pub(crate) fn are_equal(a: &Affine3A, b: &Affine3A) -> bool {
    let axes = a.x_axis.cmpeq(b.x_axis) & a.y_axis.cmpeq(b.y_axis) & a.z_axis.cmpeq(b.z_axis);
    (axes & a.translation.cmpeq(b.translation)).all()
}

/// The same as `is_finite`, without a branch for each column.
#[inline(always)]
pub(crate) fn is_finite(matrix: &Affine3A) -> bool {
    let axes = (matrix.x_axis * 0.0 + matrix.y_axis * 0.0) + matrix.z_axis * 0.0;
    (axes + matrix.translation * 0.0).cmpeq(Vec3A::ZERO).all()
}

pub(crate) fn narrow(matrix: DMat4) -> Affine3A {
    Affine3A::from_mat4(matrix.as_mat4())
}

pub(crate) fn widen(matrix: &Affine3A) -> DMat4 {
    Mat4::from(*matrix).as_dmat4()
}

/// Whether the bottom row is 0, 0, 0, 1, within what exporters round to.
pub(crate) fn is_affine(matrix: &DMat4) -> bool {
    matrix.row(3).abs_diff_eq(DVec4::W, 1e-4)
}

/// The inverse, unless the matrix is singular or the result would overflow `f32`. A small uniform scale is
/// fine.
pub(crate) fn inverse(matrix: &DMat4) -> Option<DMat4> {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(DVec4::truncate);
    let has_volume = x.cross(y).dot(z).abs() > 1e-9 * x.length() * y.length() * z.length();
    has_volume.then(|| matrix.inverse()).filter(|inverse| inverse.as_mat4().is_finite())
}

/// The same translation and rotation, with scale, shear and mirroring removed.
///
/// X keeps its direction, and Y stays on the same side of X. Under a mirror all three axes are negated, as
/// when a scale of -1 is divided out. An axis with zero scale is rebuilt from the others.
pub(crate) fn without_scale(matrix: &Affine3A) -> Affine3A {
    let [x, y, z] =
        [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| Vec3::from(axis).normalize_or_zero());
    let [x, y, z] = if x.cross(y).dot(z) < 0.0 { [-x, -y, -z] } else { [x, y, z] };
    let x = x.try_normalize().or_else(|| y.cross(z).try_normalize()).unwrap_or(Vec3::X);
    let y = [y, z.cross(x), Vec3::Y, Vec3::Z]
        .map(|y| y - x * y.dot(x))
        .into_iter()
        .find(|y| y.length_squared() > 1e-10);
    let y = y.unwrap_or(Vec3::Y).normalize();
    Affine3A::from_cols(x.into(), y.into(), x.cross(y).into(), matrix.translation)
}

/// The inverse for per-frame use; `None` if the matrix is singular.
#[inline]
pub(crate) fn invert(matrix: &Affine3A) -> Option<Affine3A> {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let rows = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let determinant = Vec3::from(x).dot(rows.x_axis.into());
    let mut inverse = Affine3A { matrix3: rows.transpose() * (1.0 / determinant), translation: Vec3A::ZERO };
    inverse.translation = -vector(&inverse, matrix.translation);
    determinant.is_normal().then_some(inverse)
}

/// The same axes, each of this length.
pub(crate) fn with_scale(matrix: &Affine3A, scale: f32) -> Affine3A {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis]
        .map(|axis| Vec3A::from(Vec3::from(axis).normalize_or_zero() * scale));
    Affine3A::from_cols(x, y, z, matrix.translation)
}

/// The length of each axis.
pub(crate) fn scales(matrix: &Affine3A) -> Vec3 {
    Vec3::from_array([matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| Vec3::from(axis).length()))
}

#[inline]
pub(crate) fn largest_scale(matrix: &Affine3A) -> f32 {
    let [x, y, z] =
        [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| Vec3::from(axis).length_squared());
    x.max(y).max(z).sqrt()
}

/// Interpolates between two transforms, rotating along the short arc.
pub(crate) fn mix(from: &Affine3A, to: &Affine3A, share: f32) -> Affine3A {
    let turned = |rotation: Quat, matrix: &Affine3A| {
        mul(&Transform { rotation, ..Transform::IDENTITY }.to_affine(), matrix)
    };
    let [from_turn, to_turn] = [from, to].map(rotation::of_matrix);
    let [a, b] = [turned(from_turn.conjugate(), from).matrix3, turned(to_turn.conjugate(), to).matrix3];
    let stretch = Affine3A { matrix3: a + (b - a) * share, translation: Vec3A::ZERO };
    let translation = from.translation + (to.translation - from.translation) * share;
    Affine3A { translation, ..turned(quat::slerp(from_turn, to_turn, share), &stretch) }
}
