//! The constraint stack, which applies IK goals and foot placement between blending and skinning.
//!
//! Each character has one [`Constraints`]. A [`Goal`] fades in when it is added and out when it is released, and
//! competing goals are merged by priority. A [`Setup`] holds what is authored for a body: joint limits, legs,
//! sockets, spring bones and a ragdoll. For a single solve without fades, see [`ik`](crate::ik).
//!
//! ```
//! use lissom::constraints::{Constraints, Frame, Goal, Setup};
//! use lissom::{Pose, glam::Vec3, ik::Chain};
//!
//! # let rig = lissom::Rig::load("assets/mannequin.usda", &Default::default(), &mut |_| {})?;
//! let mut pose = Pose::new(&rig, Default::default())?;
//! let mut stack = Constraints::new(&rig, Default::default())?;
//! stack.set_setup(Some(Setup::load(Some(&rig), None, "assets/mannequin.setup")?))?;
//!
//! let hand = rig.skeleton().find_joint("hand_r")?;
//! let handle = Vec3::new(-0.2, 1.2, 0.35);
//! let goal = stack.add_goal(&Goal::position(Chain::new(hand), Frame::World, handle))?;
//! for _ in 0..30 {
//!     pose.set_rest(); // Or sample a clip.
//!     stack.solve(&mut pose, 1.0 / 60.0)?;
//! }
//! assert!(Vec3::from(pose.model_transform(hand)?.translation).distance(handle) < 0.001);
//!
//! stack.release_goal(goal); // It fades out over the next solves.
//! # Ok::<(), lissom::Error>(())
//! ```

// A solve updates each goal's frame and fade (`entry`). When goals come or go, it groups them by chain and orders
// the chains (`plan`). A plan of the usual goals is then solved in SIMD lanes (`lanes`). Any other takes the general
// `pass`, which merges each chain's goals into one correction (`arbiter`) and solves it (`task`). A ragdoll,
// driven joints and spring bones follow (`post_solve`).

mod ancestry;
mod arbiter;
mod checkpoint;
mod entry;
mod fade;
mod feet;
mod frame_resolver;
mod frames;
mod gizmos;
mod goal;
mod goals;
mod held;
mod hooks;
mod labels;
mod lanes;

mod name;
mod origin;
mod pass;
mod plan;
mod post_solve;
mod published;
mod report;
mod resolved_target;
mod root;
mod setup;
mod sockets;
mod solve;
mod stack;
mod tags;
mod task;
mod turn;

pub use arbiter::Claim;
pub use feet::{Contact, ContactSpan, ContactTrack, FootReport, GroundHit};
pub use gizmos::{GizmoKind, GizmoLabel, GizmoLine, GizmoSink};
pub use goal::{Frame, Goal, GoalKind, PoleSpace, Sight, Subject, Target};
pub use hooks::{Arbiter, ChainRequest, ChainSolver, FrameSource, Modifier, PoseModifier, Stage};
pub(crate) use lanes::{LanePose, LaneStack};
pub use name::Name;
pub use plan::{ChainKey, Freedom};
pub use post_solve::ragdoll::{BodyPose, BodySource, BodyState, Ragdoll, RagdollBody, RagdollReport};
pub(crate) use post_solve::{Corrected, GroupJoints};
pub(crate) use published::{Neighbours, Published, SchedulerClaim};
pub use report::{GoalReport, GoalSource};
pub use root::{Framing, Lens, RootJudge, RootOptions, RootVerdict};
pub use setup::{
    AuditOptions, Face, Finding, FindingKind, Footing, Leg, Limb, PosedShapes, Projection, Setup, SetupParts,
    Shape, Socket, Solid, SurfacePoint, Trajectory, TrajectoryKeys,
};
pub use sockets::SocketReport;
pub use solve::{Service, StackSolveOptions};
pub use stack::{Constraints, ConstraintsOptions, GoalId};
pub use tags::{Tag, TagTrack};
