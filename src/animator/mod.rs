//! Layered state machines that drive a character.
//!
//! [`Animator::tick`] is the control step: it takes transitions (`transitions`), advances time (`clock`),
//! gathers events and root motion, and produces a [`PosePlan`]. [`Animator::evaluate`] turns that plan into a
//! pose. The pose depends only on the control state, so it may be evaluated at any rate, or never.

#[expect(clippy::module_inception, reason = "the module's main type has its name")]
mod animator;
mod capture;
mod checkpoint;
mod clock;
mod evaluate;
mod event_source;
mod events;
mod graph;
mod inertia;
mod inputs;
mod layer;
mod plan;
mod root;
mod root_inertia;
mod swap;
mod text;
mod transitions;
mod warp;

pub use animator::{ActiveState, Animator, AnimatorOptions};
pub use capture::{Capture, Replay};
pub use events::Event;
pub use graph::{Graph, GraphOptions};
pub use plan::{PlanShape, PlannedClip, PlannedLayer, PosePlan};
pub use text::{
    AdditiveFrom, ClipDesc, GraphBuilder, Handover, LayerDesc, ParameterKind, Playback, Plays, StateDesc,
    Statement, SyncBy, TransitionDesc,
};
#[cfg(feature = "cook")]
pub(crate) use text::{ROOT_MODES, event};
pub use warp::{Warp, WarpReport, WarpStatus};
