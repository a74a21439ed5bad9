//! The `.lsr` file, which holds a whole rig ready to play, and poses packed for a network.
//!
//! `docs/package-format.md` gives both layouts.

mod container;
mod contents;
mod documents;
mod network;
mod rig_section;

pub(crate) use container::MAGIC;
#[cfg(feature = "cook")]
pub(crate) use container::{SECTION_OVERHEAD, VERSION};
pub(crate) use contents::{ReadOptions, read};
pub use network::{PoseEncoding, decode_rotation, encode_rotation};
