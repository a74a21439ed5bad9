//! The `.lsr` file, which holds a whole rig ready to play, and poses packed for a network.
//!
//! `docs/package-format.md` gives both layouts.

mod container;
mod contents;
mod rig_section;
mod wire;

pub(crate) use container::MAGIC;
pub(crate) use contents::{ReadOptions, read};
pub use wire::{PoseEncoding, decode_rotation, encode_rotation};
