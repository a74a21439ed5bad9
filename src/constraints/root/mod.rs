//! Goals on the root: a placement of the whole character or camera, which the host may accept or refuse.

mod camera;
mod rigid;

pub use camera::{Framing, Lens};
pub(super) use rigid::{Axes, RootGoal, solve_rigidly};

use super::Constraints;
use super::resolved_target::World;
use crate::error::{Result, require};
use crate::math::affine;
use crate::pose::Pose;
use glam::{Affine3A, BVec3, Vec3};
use serde::{Deserialize, Serialize};

/// The ways in which goals may move the root.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RootOptions {
    /// Sideways, up and forwards.
    pub moves: BVec3,
    /// Pitch about its own X, yaw about what is up, and roll about its own Z.
    pub turns: BVec3,
    /// What is up, in the world. `None` is the character's own Y.
    pub up: Option<Vec3>,
}

impl Default for RootOptions {
    /// It moves freely, and stays upright.
    fn default() -> Self {
        Self { moves: BVec3::TRUE, turns: BVec3::new(false, true, false), up: None }
    }
}

/// The host's decision on a suggested placement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RootVerdict {
    /// Rejects it. The limbs are solved from where the character is.
    #[default]
    Refuse,
    /// It becomes the stack's world transform, and the host moves its character there permanently.
    Accept,
    /// The limbs are solved from it and the host draws the character there, but the host keeps its own
    /// transform.
    AcceptOnce,
}

/// Accepts or rejects a suggested placement before the limbs are solved.
pub trait RootJudge: Send {
    /// It may change the placement that it accepts, as after a collision.
    fn judge(&mut self, placement: &mut Affine3A) -> RootVerdict;
}

impl<F: FnMut(&mut Affine3A) -> RootVerdict + Send> RootJudge for F {
    fn judge(&mut self, placement: &mut Affine3A) -> RootVerdict {
        self(placement)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Suggestion {
    /// In character space, so that on held frames it moves with the host's transform.
    pub(super) shift: Affine3A,
    is_in_force: bool,
}

#[derive(Debug, Default)]
pub(super) struct Root {
    pub(super) suggestion: Option<Suggestion>,
    options: RootOptions,
    /// A camera's pose, which has no joints.
    camera: Option<Box<Pose>>,
}

impl Root {
    pub(super) fn forget(&mut self) {
        self.suggestion = None;
    }
}

impl Constraints {
    /// Sets the ways in which goals may move the root.
    pub fn set_root_options(&mut self, options: RootOptions) -> Result<()> {
        require(
            options.up.is_none_or(|up| up.try_normalize().is_some()),
            "the up direction",
            "finite and of non-zero length",
        )?;
        self.root.options = options;
        Ok(())
    }

    /// Sets the callback that accepts or rejects each suggestion. Without one, all are rejected.
    pub fn set_root_judge(&mut self, judge: Option<Box<dyn RootJudge>>) {
        self.hooks.judge = judge;
    }

    /// The world transform that the goals on the root ask for; the stack's own if none does.
    pub fn root_suggestion(&self) -> Affine3A {
        self.root
            .suggestion
            .map_or(self.world.transform, |suggestion| affine::mul(&self.world.transform, &suggestion.shift))
    }

    /// The world transform that the pose was solved for: the stack's own, or a suggestion accepted once.
    #[inline]
    pub fn placement(&self) -> Affine3A {
        if self.root.suggestion.is_some_and(|suggestion| suggestion.is_in_force) {
            self.root_suggestion()
        } else {
            self.world.transform
        }
    }

    /// Makes the suggestion the stack's world transform, for when the host moves its character there
    /// permanently. A goal at half weight then asks for no more motion, and one that fades out does not pull
    /// the character back.
    pub fn accept_root(&mut self) {
        self.world = World::new(self.root_suggestion()).unwrap_or(self.world);
        self.root.suggestion = None;
        for &index in &self.plan.order[..self.plan.roots] {
            let entry = &mut self.goals.entries[index.into()];
            entry.taken = entry.state.share;
        }
    }

    #[inline]
    pub(super) fn solved_world(&self) -> World {
        match self.root.suggestion {
            Some(Suggestion { is_in_force: true, .. }) => World::new(self.placement()).unwrap_or(self.world),
            _ => self.world,
        }
    }

    #[inline(never)]
    pub(super) fn suggest_root(&mut self, pose: &mut Pose, seconds: f32) {
        let (world, RootOptions { moves, turns, up }) = (self.world, self.root.options);
        let up = up.map_or(Vec3::Y, |up| {
            Vec3::from(affine::vector(&world.inverse, up.into())).normalize_or(Vec3::Y)
        });
        let solved =
            self.with_pass(pose, &world, seconds, |pass| pass.solve_root(&Axes::new(moves, turns, up)));
        let Some(mut shift) = solved.filter(Affine3A::is_finite) else { return };
        let suggested = affine::mul(&world.transform, &shift);
        let mut placement = suggested;
        let verdict = self
            .hooks
            .judge
            .as_mut()
            .map_or(RootVerdict::Refuse, |judge| pose.while_read_only(|| judge.judge(&mut placement)));
        let is_accepted = verdict != RootVerdict::Refuse && World::new(placement).is_some();
        if is_accepted && placement != suggested {
            shift = affine::mul(&world.inverse, &placement);
        }
        self.root.suggestion = Some(Suggestion { shift, is_in_force: is_accepted });
        if is_accepted && verdict == RootVerdict::Accept {
            self.accept_root();
        }
    }
}
