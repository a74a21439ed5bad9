//! Foot placement. Each leg has a position and an orientation goal in the stack, and the pelvis additive
//! ones, so that they fade, yield and report as all goals do. This module moves their targets.
//!
//! [`place`] and [`probes`] are generic over SIMD lanes, and keep their state in character space. `inputs` stores
//! that state for one character and takes the host's hits, and `stack` connects both to the goals.

mod clearance;
mod contact;
mod easing;
mod foot;
mod footprint;
mod ground;
mod inputs;
mod leg_setup;
mod lock;
mod pelvis;
mod place;
mod planar;
mod spans;
mod stack;
mod state;

pub use contact::Contact;
pub(super) use footprint::probes;
pub(super) use inputs::Feet;
pub use inputs::GroundHit;
pub(super) use leg_setup::{FootGoal, LegSetup, MAX_LEGS};
pub(super) use place::place;
pub use spans::{ContactSpan, ContactTrack};
pub use stack::FootReport;
pub(super) use state::{BodyState, FootState, FootTarget, LegPose, PelvisTarget, SolveContext};
