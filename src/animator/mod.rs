//! Animation graphs: layered state machines and blend spaces, with events and root motion.
//!
//! A [`Graph`] is compiled once from text and shared, and each character runs it in an [`Animator`].
//! [`Animator::tick`] takes transitions, advances time, and collects events and root motion. It leaves a list
//! of pose operations, which [`PosePlan`] exposes. [`Animator::evaluate`] turns that list into a pose. Ticking
//! does not depend on evaluation, so a character that is off screen can skip it.
//!
//! ```
//! use lissom::Pose;
//! use lissom::animator::{Animator, Graph};
//!
//! # let rig = lissom::Rig::load("assets/mannequin.usda", &Default::default(), &mut |_| {})?;
//! let text = "
//!     version 2
//!     parameter speed float
//!     clip walk travel 0 0 1.3
//!       event footstep 0.25
//!     state idle clip idle
//!     state walk clip walk
//!     transition idle -> walk fade 0.2 when speed > 0.1
//! ";
//! let graph = Graph::parse(&rig, text, &Default::default())?;
//! let mut animator = Animator::new(&graph, Default::default())?;
//! let mut pose = Pose::new(&rig, Default::default())?;
//!
//! animator.set_float(graph.find_parameter("speed")?, 1.0)?;
//! let mut footsteps = 0;
//! for _ in 0..60 {
//!     animator.tick(1.0 / 60.0)?;
//!     footsteps += animator.events().len();
//!     animator.evaluate(&mut pose, None)?;
//! }
//!
//! // One second at 1.3 m/s, less half of the 0.2 s fade.
//! assert!((animator.location().translation.z - 1.17).abs() < 0.02);
//! assert_eq!(footsteps, 1);
//! # Ok::<(), lissom::Error>(())
//! ```

// Each line imports only from those above it:
//   text, graph, stride                                               what all characters share
//   event_source, layer, mix, clock, transitions, timed_exit, substep states and time
//   events, root, warp, steering, plan, winding, inertia, poser       what follows from them
//   logic                                                             slots, windows, nested machines
//   animator                                                          one character's data
//   tick, switch, inputs, evaluate, checkpoint, swap, replay          what can be done with it
//   logic_tick, slot_plays, host_poses                                the same, for a graph with logic
//   motion_matching                                                   the same, for a graph with match states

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
mod motion_matching;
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
pub use motion_matching::{MAX_PATH_POINTS, MatchReport, Movement, PathPoint};
pub use plan::{PlanShape, PlannedClip, PlannedLayer, PosePlan};
pub use replay::Replay;
pub use slot_plays::{PlayId, PlayInfo, PlayOptions};
pub use text::{
    AdditiveFrom, ClipDesc, Handover, LayerDesc, MatchOptions, ParameterDesc, ParameterKind, ParameterSource,
    Playback, Plays, StateDesc, Statement, SyncBy, TimeSource, TransitionDesc,
};
#[cfg(feature = "cook")]
pub(crate) use text::{ROOT_MODES, curve, event};
pub use warp::{Warp, WarpReport, WarpStatus};
