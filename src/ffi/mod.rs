//! The C ABI: it checks arguments, calls the safe core, and holds no logic.
//!
//! Doc comments here become the header's. A pointer to one object arrives as an `Option` of a reference,
//! which is null-checked and needs no `unsafe`. Every other pointer is covered by **the header's
//! contract**: it is NULL, or valid for what its comment says.

#![allow(unsafe_code, non_camel_case_types, missing_docs)]
#![allow(clippy::missing_safety_doc, reason = "one contract covers all, and stands above")]

mod allocator;
mod animator;
mod arguments;
mod attachments;
mod clip;
mod constraints;
mod cook;
mod cook_call;
mod crowd;
mod derived;
mod ik;
mod load;
mod load_options;
mod mixer;
mod package;
mod playhead;
mod pose;
mod retarget;
mod rig;
mod sized;
mod skin;
mod status;
mod types;
mod version;
mod world;

pub use self::skin::*;
pub use self::version::*;
pub use self::{allocator::*, crowd::*};
pub use self::{
    attachments::*, clip::*, load::*, load_options::*, playhead::*, pose::*, rig::*, status::*, types::*,
};
pub use self::{constraints::*, ik::*, world::*};
pub use self::{cook::*, package::*, retarget::*};
pub use crate::{
    Attachments as ls_attachments, Clip as ls_clip, Playhead as ls_playhead, Pose as ls_pose, Rig as ls_rig,
};
pub use crate::{Curves as ls_curves, Inertializer as ls_inertializer, Mask as ls_mask};
pub use crate::{Mirror as ls_mirror, Mixer as ls_mixer};
pub use {animator::*, derived::*, mixer::*};
