//! What a batch needs of playheads, to pose a character that has no [`Pose`](super::Pose).

use super::Playhead;
use crate::asset::Skeleton;
use crate::error::{Result, require_finite};

impl Playhead {
    /// Fails if advancing the playhead, or sampling it for the skeleton, would fail.
    #[inline(always)]
    pub(crate) fn require_step(&self, skeleton: &Skeleton, seconds: f64) -> Result<()> {
        require_finite((seconds * self.rate() + self.time()).is_finite(), "the time step")?;
        self.require_fit(skeleton)
    }

    /// Which playhead it is, and how often it has jumped.
    #[inline]
    pub(crate) fn jumps(&self) -> (u32, u32) {
        (self.version.playhead, self.version.cuts)
    }
}
