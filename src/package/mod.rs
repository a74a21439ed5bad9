//! The `.lsr` file, which holds a whole rig ready to play, and poses packed for a network.
//!
//! `docs/package-format.md` gives both layouts.

mod container;
mod contents;
mod documents;
mod rig_section;
mod wire;

pub(crate) use container::MAGIC;
#[cfg(feature = "cook")]
pub(crate) use container::{SECTION_OVERHEAD, VERSION};
pub(crate) use contents::{ReadOptions, read};
pub use wire::{PoseEncoding, decode_rotation, encode_rotation};
