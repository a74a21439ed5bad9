//! The layout of a stored clip in package format 1, as `docs/package-format.md` gives it.
//!
//! Postcard writes fields and variants by position, so these types are frozen: a change needs a new version.
//! They hold only primitive types and each other, so that no other type's growth can change the format.

use super::track::Interpolation;
use serde::{Deserialize, Serialize};

pub(super) const VERSION: u8 = 1;
/// What [`StoredKeys::interpolation`] indexes.
pub(super) const INTERPOLATIONS: [Interpolation; 3] =
    [Interpolation::Linear, Interpolation::Step, Interpolation::Cubic];

/// It follows the version byte. Then come three [`StoredChannel`]s for each joint, the [`Lists`] and the frames.
#[derive(Serialize, Deserialize)]
pub(super) struct Header<'a> {
    pub(super) name: &'a str,
    pub(super) duration: f64,
    #[serde(borrow)]
    pub(super) events: Vec<StoredEvent<'a>>,
    /// Each one's name and time.
    pub(super) markers: Vec<(&'a str, f64)>,
    pub(super) root_motion: Option<StoredRootTrack>,
    pub(super) is_additive: bool,
    pub(super) grid: StoredGrid,
    pub(super) joint_count: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Lists<'a> {
    /// The components that each [`StoredChannel::Constant`] has, in order.
    pub(super) constants: Vec<f32>,
    /// The keys of each [`StoredChannel::Raw`], in order.
    pub(super) raw: Vec<StoredKeys<[f32; 4]>>,
    #[serde(borrow)]
    pub(super) curves: Vec<(&'a str, StoredKeys<f32>)>,
    pub(super) times: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredEvent<'a> {
    pub(super) name: &'a str,
    pub(super) time: f64,
    pub(super) value: f32,
    pub(super) is_cosmetic: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredRootTrack {
    /// Each key's time, translation and rotation.
    pub(super) keys: Vec<(f64, [f32; 3], [f32; 4])>,
    pub(super) pivot: [f32; 3],
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct StoredGrid {
    pub(super) start: f64,
    pub(super) rate: f64,
    pub(super) intervals: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum StoredChannel {
    /// The clip has no keys for it.
    Absent,
    /// It holds the default: the rest pose, or in an additive clip the identity.
    Default,
    /// A bit for each component that differs from the default.
    Constant(u8),
    Packed {
        pole: u8,
        fields: [StoredField; 3],
    },
    Raw,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredField {
    pub(super) origin: f32,
    /// The high half of a float.
    pub(super) step: u16,
    pub(super) width: u8,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredKeys<T> {
    /// An index into [`Lists::times`].
    pub(super) times: u32,
    pub(super) interpolation: u8,
    pub(super) values: Vec<T>,
    pub(super) tangents: Vec<[T; 2]>,
}
