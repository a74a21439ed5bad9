//! Immutable data, shared between characters and threads.

mod binding;
mod clip;
mod clip_builder;
mod names;
mod pack;
pub(crate) mod packed;
mod rig;
mod skeleton;
mod skin;
pub(crate) mod track;

pub use binding::Binding;
pub(crate) use binding::Motion;
pub use clip::Clip;
pub use clip_builder::{ClipBuilder, Keys};
pub use rig::{Rig, RigOptions, UpAxis};
pub use skeleton::{Skeleton, SkeletonOptions};
pub(crate) use skin::extent::Extent;
pub use skin::{
    BlendShape, BlendShapeKeys, Influences, Mesh, MeshAttribute, MeshBuilder, MeshJoint, ShapeTarget,
    SkinningMethod, extent::Bounds,
};
pub use track::Interpolation;
