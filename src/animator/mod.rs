//! Layers of state machines that drive a character.
//!
//! [`Animator::tick`] is control: it takes transitions, advances time, gathers events and root motion, and leaves
//! a list of pose operations, of which [`PosePlan`] is a view. [`Animator::evaluate`] turns that list into a
//! pose. The pose depends on control alone, so it may be evaluated at any rate, or never.

// Each line imports only from those above it:
//   text, graph, stride                                               what all characters share
//   event_source, layer, mix, clock, transitions, timed_exit, substep states and time
//   events, root, warp, steering, plan, winding, inertia, poser       what follows from them
//   logic                                                             slots, windows, nested machines
//   animator                                                          one character's data
//   tick, switch, inputs, evaluate, checkpoint, swap, replay          what can be done with it
//   logic_tick, slot_plays, host_poses                                the same, for a graph with logic

#[expect(clippy::module_inception, reason = "the module's main type has its name")]
mod animator;
mod builder;
mod capture;
mod checkpoint;
mod clock;
mod curves;
mod evaluate;
mod event_source;
mod events;
mod graph;
mod history;
mod host_poses;
mod inertia;
mod inputs;
mod layer;
mod logic;
mod logic_tick;
mod mix;
mod plan;
mod poser;
mod replay;
mod root;
mod root_inertia;
mod slot_plays;
mod steering;
mod stride;
mod substep;
mod swap;
mod switch;
mod text;
mod tick;
mod timed_exit;
mod transitions;
mod warp;
mod winding;

pub use animator::{ActiveState, Animator, AnimatorOptions};
pub use builder::GraphBuilder;
pub use capture::Capture;
pub use events::{Event, EventKind};
pub use graph::{Comparison, Exit, Graph, GraphOptions};
pub use plan::{PlanShape, PlannedClip, PlannedLayer, PosePlan};
pub use replay::Replay;
pub use slot_plays::{PlayId, PlayInfo, PlayOptions};
pub use text::{
    AdditiveFrom, ClipDesc, Handover, LayerDesc, ParameterDesc, ParameterKind, ParameterSource, Playback,
    Plays, StateDesc, Statement, SyncBy, TimeSource, TransitionDesc,
};
#[cfg(feature = "cook")]
pub(crate) use text::{ROOT_MODES, curve, event};
pub use warp::{Warp, WarpReport, WarpStatus};
