//! A skeletal animation runtime: load a rig, play and blend its clips, correct the pose, and write
//! skinning matrices. This is the safe Rust core; `include/lissom.h` is the same library for C and C++.

mod anatomy;
pub mod animator;
mod asset;
mod bytes;
pub mod constraints;
#[cfg(feature = "cook")]
pub mod cook;
pub mod crowd;
mod error;
#[cfg(feature = "export")]
pub mod export;
#[doc(hidden)]
pub mod ffi;
pub mod ik;
mod import;
mod kernel;
pub mod matching;
mod math;
mod memory;
#[cfg(all(feature = "usd", not(target_family = "wasm")))]
mod native_thread;
#[cfg(any(feature = "cook", feature = "cli"))]
#[doc(hidden)]
pub mod output;
mod package;
mod pose;
mod record;
mod retarget;
mod slots;
mod sort;
mod warning;
mod words;

pub use asset::{
    AdditiveReference, ClipEvent, ClipNotes, Label, Marker, Mirror, RootKey, RootMode, RootTrack,
};
pub use asset::{
    Binding, Clip, ClipBuilder, Interpolation, Keys, NameRules, Rig, RigOptions, Skeleton, SkeletonOptions,
    UpAxis,
};
pub use asset::{
    BlendShape, BlendShapeKeys, Bounds, Influences, Mesh, MeshAttribute, MeshBuilder, MeshJoint, ShapeTarget,
    SkinningMethod,
};
pub use asset::{Document, DocumentKind};
pub use error::{Error, Result};
pub use glam;
pub use import::{Convention, FileReader, LoadLimits, LoadOptions, Source};
pub use kernel::{RotationBlend, SimdLevel};
pub use math::{RootTransform, Transform};
pub use package::{PoseEncoding, decode_rotation, encode_rotation};
pub use pose::{
    Anchor, Attachment, AttachmentId, Attachments, PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions,
};
pub use pose::{BlendInput, Curves, Inertializer, LayerMode, Mask, Mixer, PoseSource};
pub use pose::{Palette, Skin, SkinFrame, SkinOptions};
pub use retarget::{
    BoneLengths, HelperJoint, HelperKind, JointMap, JointPair, JointRole, RetargetOptions, Retargeter,
};
pub use warning::{Warning, WarningCode};
