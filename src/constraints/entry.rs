//! A goal's state inside the stack: its fade and its last known target.

use super::fade::{Fade, Glide};
use super::feet::FootGoal;
use super::frame_resolver::FrameResolver;
use super::plan::ChainKey;
use super::report::Measure;
use super::resolved_target::ResolvedTarget;
use super::turn::TurnMemory;
use super::{Frame, Goal, Target};
use crate::math::{affine, quat};
use crate::pose::Pose;
use glam::Affine3A;
use serde::{Deserialize, Serialize};

/// A clip that advances faster than this rate is taken to have jumped.
const FASTEST_PLAY: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Origin {
    Host { is_released: bool },
    Tag(TagFeed),
    Foot { goal: FootGoal, backing: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TagFeed {
    pub(super) track: u64,
    pub(super) index: u32,
    /// The ease-in and ease-out times: the tag's ramps where those are shorter, and otherwise the goal's.
    pub(super) ease: [f32; 2],
    /// The tag's length in seconds, and its phase in the last solve.
    pub(super) length: f32,
    pub(super) last_phase: f32,
    /// The total weight that playheads have fed since the stack was last called.
    pub(super) pending: Option<f32>,
    /// The total weight for the current call.
    pub(super) weight: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct KnownTarget {
    pub(super) target: Target,
    /// Set for a frame that had to be looked up.
    pub(super) anchor: Option<Anchor>,
}

/// A resolved frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Anchor {
    pub(super) transform: Affine3A,
    pub(super) space: Space,
    /// The entity, and whether a coarse shape replaces the fine one. When this changes, the goal glides to
    /// the new target.
    pub(super) identity: (u64, bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Space {
    World,
    /// One of the character's joints, or character space.
    Own(Option<u16>),
}

/// The state that a reset clears.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    pub(super) fade: Fade,
    pub(super) known: Option<KnownTarget>,
    /// Whether its target was resolved in the last solve.
    pub(super) is_resolved: bool,
    pub(super) glide: Glide,
    pub(super) turn: TurnMemory,
    pub(super) measure: Option<Measure>,
    /// For a goal on the root: how much of its weight the host has permanently accepted.
    pub(super) taken: f32,
}

impl History {
    pub(super) fn new() -> Self {
        let (fade, glide, turn) = Default::default();
        Self { fade, known: None, is_resolved: false, glide, turn, measure: None, taken: 0.0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) goal: Goal,
    pub(super) key: ChainKey,
    pub(super) origin: Origin,
    pub(super) history: History,
    /// The weight that the arbiter last gave it.
    pub(super) share: f32,
    /// Valid only during a solve, as is `restore_weight`.
    pub(super) resolved: ResolvedTarget,
    /// The fraction of a later chain's disturbance that it may undo.
    pub(super) restore_weight: f32,
}

impl Entry {
    pub(super) fn new((goal, key): (Goal, ChainKey), origin: Origin) -> Self {
        Self {
            goal,
            key,
            origin,
            history: History::new(),
            share: 0.0,
            resolved: ResolvedTarget::default(),
            restore_weight: 0.0,
        }
    }

    #[inline]
    pub(super) fn weight(&self) -> f32 {
        self.history.fade.weight
    }

    /// Whether a solve has to process it, even if only to measure its residual.
    #[inline]
    pub(super) fn is_active(&self) -> bool {
        self.history.is_resolved || self.weight() > 0.0
    }

    /// The weight that its owner gives it, or `None` if the owner has released it.
    #[inline]
    pub(super) fn owner_weight(&self) -> Option<f32> {
        match self.origin {
            Origin::Host { is_released } => (!is_released).then_some(1.0),
            Origin::Tag(feed) => feed.weight,
            Origin::Foot { backing, .. } => (backing > 0.0).then_some(backing),
        }
    }

    #[inline]
    pub(super) fn is_finished(&self) -> bool {
        self.weight() == 0.0 && self.owner_weight().is_none() && !matches!(self.origin, Origin::Foot { .. })
    }

    /// The joint of its own character that its target is attached to.
    #[inline]
    pub(super) fn target_joint(&self) -> Option<usize> {
        match (self.goal.frame, &self.history.known) {
            (Frame::Joint(joint), _) => Some(joint),
            (_, Some(KnownTarget { anchor: Some(Anchor { space: Space::Own(joint), .. }), .. })) => {
                joint.map(usize::from)
            }
            _ => None,
        }
    }

    /// Sets a foot's target, which follows the animation even while the goal fades out.
    pub(super) fn steer(&mut self, target: Target, new_backing: f32) {
        (self.goal.target, self.history.known) = (target, Some(KnownTarget { target, anchor: None }));
        self.history.is_resolved = true;
        if let Origin::Foot { backing, .. } = &mut self.origin {
            *backing = new_backing;
        }
    }

    /// Resolves the target and advances the fade.
    #[inline]
    pub(super) fn follow(&mut self, resolver: &mut FrameResolver, seconds: f32) {
        let owner_weight = self.owner_weight().filter(|_| self.goal.acts_at(resolver.lod));
        let found = if owner_weight.is_some() { resolver.find(self) } else { None };
        let (mut wanted, mut ease) = (0.0, [self.goal.ease_in, self.goal.ease_out]);
        if let (Some(owner_weight), Some(now)) = (owner_weight, found) {
            self.detect_skip(resolver, seconds);
            self.update_target(now, resolver.pose, seconds);
            let Goal { weight, max_weight, label, .. } = self.goal;
            wanted = (weight * owner_weight).min(max_weight) * resolver.labels.share(label);
            if let Origin::Tag(feed) = self.origin {
                ease = feed.ease;
            }
        }
        self.history.is_resolved = found.is_some();
        self.history.fade.follow(wanted, seconds, ease[0], ease[1]);
        if self.weight() == 0.0 {
            self.history.turn = TurnMemory::default();
        }
    }

    /// Starts a glide if a tag's phase has jumped, through a seek or a change of playhead, and that moved its
    /// target.
    #[inline]
    fn detect_skip(&mut self, resolver: &FrameResolver, seconds: f32) {
        let Origin::Tag(feed) = &mut self.origin else { return };
        let step = (std::mem::replace(&mut feed.last_phase, self.goal.phase) - self.goal.phase).abs();
        let is_skip = |step: f32| step * feed.length > FASTEST_PLAY * seconds + 1e-3;
        if is_skip(step) {
            let moves = match resolver.setup.and_then(|setup| setup.trajectory(self.goal.trajectory)) {
                Some(trajectory) => is_skip(1.0 - step) || !trajectory.is_closed(),
                None => matches!(self.goal.frame, Frame::Callback(_)),
            };
            self.history.glide = if moves { Glide::START } else { self.history.glide };
        }
    }

    /// Stores the current target. If the target was lost or its entity changed, it glides from the last known
    /// one.
    #[inline]
    fn update_target(&mut self, mut now: KnownTarget, pose: &Pose, seconds: f32) {
        let history = &mut self.history;
        match &history.known {
            Some(known) if history.fade.weight > 0.0 => {
                let identity =
                    |known: &KnownTarget| known.anchor.as_ref().map(|anchor| (anchor.identity, anchor.space));
                if !history.is_resolved || identity(known) != identity(&now) {
                    history.glide = Glide::START;
                }
                let share = history.glide.advance(seconds, self.goal.ease_in);
                if share < 1.0 {
                    now = known.towards(&now, pose, share);
                }
            }
            _ => history.glide = Glide::default(),
        }
        history.known = Some(now);
    }
}

impl KnownTarget {
    #[cold]
    fn towards(&self, now: &Self, pose: &Pose, share: f32) -> Self {
        let target = Target {
            position: self.target.position.lerp(now.target.position, share),
            rotation: quat::slerp(self.target.rotation, now.target.rotation, share),
        };
        let between = |(mut from, to): (Anchor, Anchor)| {
            if let (Space::Own(old), Space::Own(new)) = (from.space, to.space)
                && old != new
            {
                let [old, new] = [old, new].map(|joint| pose.in_character(joint.map(usize::from)));
                from.transform = affine::mul(
                    &affine::mul(&affine::invert(&new).unwrap_or_default(), &old),
                    &from.transform,
                );
            }
            Anchor { transform: affine::mix(&from.transform, &to.transform, share), ..to }
        };
        Self { target, anchor: self.anchor.zip(now.anchor).map(between) }
    }
}
