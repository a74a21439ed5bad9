//! Quaternion arithmetic with one order of operations on every platform.

use crate::error::{Error, Result, require_finite};
use glam::{Quat, Vec3, Vec3A, Vec4, Vec4Swizzles};

#[inline]
pub(crate) fn dot(a: Quat, b: Quat) -> f32 {
    let products = Vec4::from(a) * Vec4::from(b);
    let pairs = products + products.yxwz();
    pairs.x + pairs.z
}

#[inline]
pub(crate) fn normalize(q: Quat) -> Quat {
    q * (1.0 / dot(q, q).sqrt())
}

/// Removes the rounding error from a product of unit quaternions, without a square root.
#[inline]
pub(crate) fn renormalize(q: Quat) -> Quat {
    q * (1.5 - 0.5 * dot(q, q))
}

/// `q` normalised, or unchanged if it already has unit length. `None` if it is zero or not finite.
pub(crate) fn unit(q: Quat) -> Option<Quat> {
    if (dot(q, q) - 1.0).abs() <= 4.0 * f32::EPSILON {
        return Some(q);
    }
    let wide = q.as_dquat();
    let length = wide.length();
    (length.is_finite() && length > 1e-12).then(|| (wide / length).as_quat())
}

/// A caller's rotation, at unit length.
#[inline]
pub(crate) fn checked(q: Quat, what: &'static str) -> Result<Quat> {
    require_finite(q.is_finite(), what)?;
    unit(q).ok_or_else(|| Error::InvalidArgument { what, expected: "given a quaternion that is not zero" })
}

/// The rotation `b`, then `a`.
#[inline]
pub(crate) fn mul(a: Quat, b: Quat) -> Quat {
    const SIGNS: Vec4 = Vec4::new(1.0, 1.0, 1.0, -1.0);
    let (a, b) = (Vec4::from(a), Vec4::from(b));
    let along = a.wwww() * b + a.xyzx() * b.wwwx() * SIGNS;
    Quat::from_vec4(along + (a.yzxy() * b.zxyy() * SIGNS - a.zxyz() * b.yzxz()))
}

#[inline]
pub(crate) fn rotate(q: Quat, v: Vec3) -> Vec3 {
    rotate_wide(q, v.into()).into()
}

/// As [`rotate`], for vectors that stay in SIMD registers.
#[inline]
pub(crate) fn rotate_wide(q: Quat, v: Vec3A) -> Vec3A {
    let (axis, w) = (Vec3A::from_vec4(q.into()), Vec3A::from_vec4(Vec4::from(q).wwww()));
    let twice_cross = (axis + axis).cross(v);
    v + twice_cross * w + axis.cross(twice_cross)
}

/// `q` or its negation, whichever is nearer to `reference`.
#[inline]
pub(crate) fn nearest_to(q: Quat, reference: Quat) -> Quat {
    if dot(reference, q) < 0.0 { -q } else { q }
}

/// Normalised linear interpolation along the short arc.
#[inline]
pub(crate) fn nlerp(from: Quat, to: Quat, t: f32) -> Quat {
    normalize(from + (nearest_to(to, from) - from) * t)
}

/// Interpolation at constant speed along the short arc.
pub(crate) fn slerp(from: Quat, to: Quat, t: f32) -> Quat {
    let to = nearest_to(to, from);
    let half_chord = dot(to - from, to - from).sqrt() * 0.5;
    // Below this, nlerp differs from slerp by less than a float resolves.
    if half_chord < 4e-3 {
        return nlerp(from, to, t);
    }
    let angle = 2.0 * libm::asinf(half_chord.min(1.0));
    normalize(from * libm::sinf(angle * (1.0 - t)) + to * libm::sinf(angle * t))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f32::consts::FRAC_1_SQRT_2;

    const QUARTER_X: Quat = Quat::from_xyzw(FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2);
    const QUARTER_Y: Quat = Quat::from_xyzw(0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2);

    #[test]
    fn product_applies_the_right_factor_first() {
        let product = mul(QUARTER_X, QUARTER_Y);
        assert!(product.abs_diff_eq(Quat::from_xyzw(0.5, 0.5, 0.5, 0.5), 1e-6));
        assert!(rotate(product, Vec3::X).abs_diff_eq(Vec3::Y, 1e-6));
    }

    #[test]
    fn slerp_turns_a_third_of_a_right_angle_whatever_the_sign() {
        let thirty_degrees = Quat::from_xyzw(0.258_819_04, 0.0, 0.0, 0.965_925_8);
        for to in [QUARTER_X, -QUARTER_X] {
            assert!(slerp(Quat::IDENTITY, to, 1.0 / 3.0).abs_diff_eq(thirty_degrees, 1e-6));
        }
    }

    #[test]
    fn unit_rescales_any_length_but_zero() {
        assert_eq!(unit(Quat::from_xyzw(0.0, 3e30, 0.0, 0.0)), Some(Quat::from_xyzw(0.0, 1.0, 0.0, 0.0)));
        assert_eq!(unit(Quat::from_xyzw(0.0, 0.0, 0.0, 0.0)), None);
        assert_eq!(unit(Quat::NAN), None);
    }
}
