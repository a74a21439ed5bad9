//! Meshes: building them from arrays, and reading them.

mod build;
mod mesh;

pub use self::{build::*, mesh::*};

use crate::SkinningMethod;

/// The skinning algorithm.
#[repr(u32)]
pub enum ls_skinning_method {
    /// For a skin, each mesh's own method. For a mesh, linear.
    LS_SKINNING_DEFAULT = 0,
    /// Linear blend skinning: the weighted sum of the joints' matrices.
    LS_SKINNING_LINEAR = 1,
    /// Dual quaternion skinning, which preserves the volume of a twisted limb.
    LS_SKINNING_DUAL_QUATERNION = 2,
}

pub(in crate::ffi) const SKINNING_METHODS: [Option<SkinningMethod>; 3] =
    [None, Some(SkinningMethod::Linear), Some(SkinningMethod::DualQuaternion)];

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ls_vec2 {
    pub x: f32,
    pub y: f32,
}
