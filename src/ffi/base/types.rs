//! Plain values. These never grow.

use crate::error::{require, require_finite};
use crate::ffi::arguments::write_out;
use crate::{Result, Transform};
use glam::{Affine3A, DMat4, Mat4, Quat, Vec3, Vec4};
use std::mem::MaybeUninit;

/// A joint index that means none: the parent of a root, or a request for the default joint.
pub const LS_NO_JOINT: u32 = 0xffff_ffff;

/// Zero is false and all else true. Lissom writes 0 or 1.
pub type ls_bool = u32;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ls_vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// A rotation. An input is normalised, so it may have any length but zero. An output has unit length.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ls_quat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// A TRS transform, which applies scale, then rotation, then translation.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ls_transform {
    pub translation: ls_vec3,
    pub rotation: ls_quat,
    /// Per axis. May be negative or zero.
    pub scale: ls_vec3,
}

/// Column-major: the translation is in elements 12, 13 and 14. The bottom row is always 0, 0, 0, 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ls_mat4 {
    pub m: [f32; 16],
}

/// The top three rows of a matrix, row by row as shaders take them: the translation is in elements 3, 7
/// and 11.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ls_mat3x4 {
    pub m: [f32; 12],
}

/// Implements `From` in both directions.
macro_rules! convert {
    ($c:ident <=> $rust:ident, |$value:ident| $to_c:expr, $to_rust:expr) => {
        impl From<$rust> for $c {
            #[inline]
            fn from($value: $rust) -> Self {
                $to_c
            }
        }

        impl From<$c> for $rust {
            #[inline]
            fn from($value: $c) -> Self {
                $to_rust
            }
        }
    };
}

convert!(ls_vec3 <=> Vec3, |v| Self { x: v.x, y: v.y, z: v.z }, Self::new(v.x, v.y, v.z));
convert!(ls_quat <=> Quat, |q| Self { x: q.x, y: q.y, z: q.z, w: q.w }, Self::from_xyzw(q.x, q.y, q.z, q.w));
convert!(
    ls_transform <=> Transform,
    |t| Self { translation: t.translation.into(), rotation: t.rotation.into(), scale: t.scale.into() },
    Self { translation: t.translation.into(), rotation: t.rotation.into(), scale: t.scale.into() }
);
convert!(
    ls_mat4 <=> DMat4,
    |matrix| Self { m: matrix.as_mat4().to_cols_array() },
    Mat4::from_cols_array(&matrix.m).as_dmat4()
);

impl From<Affine3A> for ls_mat4 {
    fn from(matrix: Affine3A) -> Self {
        // As the kernels do, turn -0 into 0.
        Self { m: Mat4::from(matrix).to_cols_array().map(|element| element + 0.0) }
    }
}

impl ls_mat4 {
    #[inline]
    pub(in crate::ffi) fn affine(&self, what: &'static str) -> Result<Affine3A> {
        let matrix = Mat4::from_cols_array(&self.m);
        // Zero times a number is zero only if that is finite.
        let zeros = (matrix.x_axis * 0.0 + matrix.y_axis * 0.0) + (matrix.z_axis * 0.0 + matrix.w_axis * 0.0);
        require_finite(zeros == Vec4::ZERO, what)?;
        require(
            matrix.row(3).abs_diff_eq(Vec4::W, 1e-4),
            what,
            "column-major, with a bottom row of 0, 0, 0, 1",
        )?;
        Ok(Affine3A::from_mat4(matrix))
    }
}

pub(in crate::ffi) fn joint_or_none(joint: Option<usize>) -> u32 {
    joint.map_or(LS_NO_JOINT, |joint| joint as u32)
}

/// `LS_NO_JOINT` is `None`.
pub(in crate::ffi) fn optional_joint(joint: u32) -> Option<usize> {
    (joint != LS_NO_JOINT).then_some(joint as usize)
}

/// NULL is the identity.
pub(in crate::ffi) fn optional_world(world: Option<&ls_mat4>) -> Result<Affine3A> {
    world.map_or(Ok(Affine3A::IDENTITY), |world| world.affine("the world transform"))
}

/// Writes a matrix that is computed from an optional world transform. The host may pass one matrix as both.
///
/// # Safety
/// `world` is NULL or readable, and `out` is NULL or writable.
#[inline]
pub(in crate::ffi) unsafe fn write_out_in_world(
    world: *const ls_mat4,
    out: *mut ls_mat4,
    compute: impl FnOnce(Affine3A) -> Result<Affine3A>,
) -> Result<()> {
    // SAFETY: both are NULL or valid, and `world` is copied before `out` is borrowed.
    let (world, out) =
        unsafe { (optional_world(world.as_ref())?, out.cast::<MaybeUninit<ls_mat4>>().as_mut()) };
    write_out(out, || compute(world).map(Into::into))
}
