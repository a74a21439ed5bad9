//! Immutable data, shared between characters and threads.

mod additive;
mod bind_report;
mod binding;
pub(crate) mod blocks;
mod clip;
mod clip_builder;
mod clip_reader;
pub(crate) mod conversion;
mod curve_matching;
pub(crate) mod curves;
mod derived;
mod document;
mod edit;
pub(crate) mod end_frames;
pub(crate) mod error_metric;
pub(crate) mod humanoid;
mod label;
pub(crate) mod layout;
mod metadata;
mod mirror;
mod model_deltas;
pub(crate) mod motion;
mod name_rules;
mod names;
pub(crate) mod origin;
mod pack;
pub(crate) mod packed;
#[cfg(feature = "cook")]
mod recentre;
pub(crate) mod resample;
mod rig;
mod rig_meshes;
mod root_extraction;
mod root_smoothing;
mod root_track;
mod skeleton;
pub(crate) mod skeleton_origin;
mod skin;
mod spline;
mod stored;
mod stored_curves;
mod stored_error;
mod stored_format;
pub(crate) mod track;
mod unique_names;
pub(crate) mod walk;

pub use additive::AdditiveReference;
pub use binding::Binding;
pub use clip::Clip;
pub use clip_builder::{ClipBuilder, Keys};
pub(crate) use clip_reader::ClipReader;
pub use conversion::UpAxis;
pub use document::{Document, DocumentKind};
pub use label::Label;
pub(crate) use metadata::END_TOLERANCE;
pub use metadata::{ClipEvent, ClipNotes, Marker};
pub use mirror::Mirror;
pub use name_rules::NameRules;
pub(crate) use names::Names;
pub(crate) use rig::SkinBinds;
pub use rig::{Rig, RigOptions};
pub use root_track::{RootKey, RootMode, RootTrack};
pub use skeleton::{Skeleton, SkeletonOptions};
pub(crate) use skin::extent::Extent;
pub use skin::{
    BlendShape, BlendShapeKeys, Influences, Mesh, MeshAttribute, MeshBuilder, MeshJoint, ShapeTarget,
    SkinningMethod, extent::Bounds,
};
pub use track::Interpolation;
pub(crate) use unique_names::UniqueNames;
