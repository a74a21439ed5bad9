//! Per-character objects: playheads, a pose and attachments.

pub(crate) mod arcs;
mod attachments;
mod batched;
mod corrections;
mod curves;
mod inertializer;
pub(crate) mod leg_warp;
mod mask;
mod mixer;
mod model_space;
pub(crate) mod offsets;
pub(crate) mod ops;
pub(crate) mod overshoot;
mod playhead;
#[expect(clippy::module_inception, reason = "the module's main type has its name")]
mod pose;
mod skin;
pub(crate) mod sources;
pub(crate) mod workspace;

pub use attachments::{Anchor, Attachment, AttachmentId, Attachments};
pub use curves::Curves;
pub use inertializer::Inertializer;
pub use mask::Mask;
pub use mixer::{BlendInput, Mixer, PoseSource};
pub use playhead::{PlayMode, Playhead, PlayheadOptions};
pub use pose::{Pose, PoseOptions};
pub use skin::{Palette, Skin, SkinFrame, SkinOptions};
pub use workspace::LayerMode;
