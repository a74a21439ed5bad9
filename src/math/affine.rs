//! Affine arithmetic in the same order of operations as the SIMD kernels.

use glam::{Affine3A, DMat4, DVec4, Mat3A, Mat4, Vec3A};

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

/// The inverse, unless the axes are flat or it would not fit a float. Small uniform scale is fine.
pub(crate) fn inverse(matrix: &DMat4) -> Option<DMat4> {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(DVec4::truncate);
    let has_volume = x.cross(y).dot(z).abs() > 1e-9 * x.length() * y.length() * z.length();
    has_volume.then(|| matrix.inverse()).filter(|inverse| inverse.as_mat4().is_finite())
}
