//! What each character has of its own: playheads, a pose and attachments.

mod attachments;
mod corrections;
mod playhead;
#[expect(clippy::module_inception, reason = "the module's main type has its name")]
mod pose;
mod skin;

pub use attachments::{Anchor, Attachment, AttachmentId, Attachments};
pub use playhead::{PlayMode, Playhead, PlayheadOptions};
pub use pose::{Pose, PoseOptions};
pub use skin::{Palette, Skin, SkinFrame, SkinOptions};
