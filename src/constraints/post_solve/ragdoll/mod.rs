//! The hand-over between the pose and a ragdoll that the host's physics engine simulates.

mod bodies;
mod get_up;
mod mass;
mod state;

pub(in crate::constraints) use bodies::RagdollSettings;
pub use bodies::{Ragdoll, RagdollBody};
pub use get_up::RagdollReport;
pub(super) use state::RagdollState;
pub use state::{BodyPose, BodySource, BodyState};
