//! The stateful constraint stack, which corrects a pose between blending and skinning.
//!
//! A solve updates each goal's frame and fade (`entry`). When goals come or go, it groups them by chain and orders
//! the chains (`plan`). A plan of the usual goals is then solved in SIMD lanes (`lanes`). Any other takes the general
//! `pass`, which merges each chain's goals into one correction (`arbiter`) and solves it (`task`). A ragdoll,
//! driven joints and spring bones follow (`post_solve`).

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
pub(crate) use post_solve::PosedJoints;
pub use post_solve::ragdoll::{BodyPose, BodySource, BodyState, Ragdoll, RagdollBody, RagdollReport};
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
