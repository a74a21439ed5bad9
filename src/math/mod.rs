//! Transforms, and the few helpers that glam lacks.
//!
//! glam's `Quat` and `Vec3A` sum their products in an order that depends on the platform, and its
//! trigonometry calls the system's. What feeds a result goes through [`quat`] and [`affine`] instead.

pub(crate) mod affine;
pub(crate) mod fields;
pub(crate) mod ground;
mod group;
pub(crate) mod keys;
pub(crate) mod lanes;
pub(crate) mod quat;
pub(crate) mod real;
mod rigid;
pub(crate) mod rotation;
pub(crate) mod spatial;
mod transform;

pub(crate) use group::{Channel, JointGroup, LANES, flush_tiny_to_zero};
pub use rigid::RootTransform;
pub use transform::Transform;
