//! A skeletal animation runtime: load a character, play and blend its clips, correct the pose with IK, and
//! write skinning matrices. This is the safe Rust core; `include/lissom.h` is the same library for C and C++.
//!
//! ```
//! use lissom::{LoadOptions, Playhead, PlayheadOptions, Pose, PoseOptions, Rig};
//!
//! let mut warn = |warning: lissom::Warning| eprintln!("{}", warning.message);
//! let rig = Rig::load("assets/mannequin.usda", &LoadOptions::default(), &mut warn)?;
//! let mut walk = Playhead::new(&rig, rig.find_clip("walk")?, PlayheadOptions::default())?;
//! let mut run = Playhead::new(&rig, rig.find_clip("run")?, PlayheadOptions::default())?;
//! let mut pose = Pose::new(&rig, PoseOptions::default())?;
//! let mut palette = vec![[0.0; 16]; pose.joint_count()];
//!
//! // Cross-fade from the walk to the run in one second. Nothing in this loop allocates.
//! for frame in 0..=60 {
//!     walk.advance(1.0 / 60.0)?;
//!     run.advance(1.0 / 60.0)?;
//!     pose.blend(&walk, &run, frame as f32 / 60.0)?;
//!     pose.skinning_matrices(&mut palette)?;
//! }
//!
//! let head = pose.model_transform(rig.skeleton().find_joint("head")?)?;
//! assert!((1.3..1.7).contains(&head.translation.y));
//! # Ok::<(), lissom::Error>(())
//! ```
//!
//! # Where to find things
//!
//! | To | Use |
//! |---|---|
//! | Load a package, or a USD, glTF, VRM, FBX or BVH file | [`Rig::load`], [`Clip::load`] |
//! | Build assets from your own data | [`Skeleton::new`], [`ClipBuilder`], [`MeshBuilder`] |
//! | Sample, blend and layer clips by hand | [`Playhead`], [`Pose`], [`Mixer`], [`Mask`], [`Inertializer`] |
//! | Run state machines, with events and root motion | [`animator`] |
//! | Solve one IK chain | [`ik`] |
//! | Blend IK goals in and out, and place feet | [`constraints`] |
//! | Get per-mesh palettes, bounds or skinned vertices | [`Skin`] |
//! | Animate many characters at once | [`crowd`] |
//! | Play one rig's motion on another | [`Retargeter`] |
//! | Search a motion matching database | [`matching`] |
//! | Compress assets into a package, or export them | [`cook`], [`export`] |
//!
//! The manual is in the repository's `docs/` folder, and starts with `docs/tutorial.md`.
//!
//! # Conventions
//!
//! - Spaces are right-handed, matrices are column-major, angles are in radians and times in seconds. Vectors
//!   and quaternions are those of [`glam`], which is re-exported.
//! - Data keeps its file's units and axes. [`Rig::placement`] takes model space to Y-up metres.
//! - Assets, such as a [`Rig`] or a [`Clip`], are immutable, and are shared between threads through `Arc`.
//!   Each character owns its playheads, pose, animator and constraint stack.
//! - Options structs can gain fields in later versions, so start from `Default::default()` and assign to it.
//!
//! # Cargo features
//!
//! All are on by default. Without any of them, the crate still loads and plays cooked packages.
//!
//! | Feature | Adds |
//! |---|---|
//! | `usd`, `gltf`, `fbx`, `bvh` | The importer for that format. `gltf` also reads VRM, and `fbx` compiles C |
//! | `cook` | The cooker, which compresses clips and writes packages |
//! | `export` | The glTF and USD writers |
//! | `cli`, `preview` | The `lissom` tool, and its live preview |
//! | `allocator` | The global allocator behind `ls_set_allocator`. Turn it off if your program has its own |

#[doc(hidden)]
mod anatomy;
pub mod animator;
mod asset;
#[cfg(all(feature = "cook", feature = "cli"))]
#[doc(hidden)]
pub mod authoring;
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
