//! Sampling, blending, skinning and attachments for one character.

mod attachments;
mod curves;
mod inertializer;
mod mask;
mod mixer;
mod playhead;
mod skin;
mod transforms;

pub use self::{
    attachments::*, curves::*, inertializer::*, mask::*, mixer::*, playhead::*, skin::*, transforms::*,
};
pub use crate::{
    Attachments as ls_attachments, Curves as ls_curves, Inertializer as ls_inertializer, Mask as ls_mask,
    Mixer as ls_mixer, Playhead as ls_playhead, Pose as ls_pose, Skin as ls_skin,
};
