//! The coordinate system of a skeleton's source file, which clips from other files are converted to.

use super::conversion::{Conversion, UpAxis};
use glam::DMat4;

/// A USD file's up axis and unit. Between USD files that agree on them, a clip is in its skeleton's space.
pub(crate) type UsdFrame = Option<(UpAxis, f64)>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SkeletonOrigin {
    /// From the file's model space to Y-up metres.
    pub(crate) placement: DMat4,
    pub(crate) usd_frame: UsdFrame,
    /// Its meshes reach so far past its joints that the error of packing, which is measured near the joints,
    /// would show. Such a rig has few joints, so exact keys cost little.
    pub(crate) needs_exact_keys: bool,
    /// What was done to the file's data. Its clips need the same.
    pub(crate) conversion: Option<Conversion>,
}
