//! A goal's state inside the stack: its fade and its last known target.

use super::fade::{Fade, Glide};
use super::frame_resolver::FrameResolver;
use super::plan::ChainKey;
use super::report::Measure;
use super::resolved_target::World;
use super::turn::TurnMemory;
use super::{Frame, Goal, Target};
use crate::ik::state::ChainMemory;
use crate::math::fields::are_finite;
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

/// The temporal state that every goal has, those of the feet too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct GoalState {
    pub(super) fade: Fade,
    /// The weight that the arbiter last gave it.
    pub(super) share: f32,
    /// Whether its target was resolved in the last solve.
    pub(super) is_resolved: bool,
    pub(super) measure: Option<Measure>,
    pub(super) chain: ChainMemory,
    pub(super) turn: TurnMemory,
    /// How far an aim has given up on a target that is too far round.
    pub(super) given_up: Fade,
}

impl GoalState {
    #[inline]
    pub(super) fn weight(&self) -> f32 {
        self.fade.weight * (1.0 - self.given_up.weight)
    }

    /// Whether a solve has to process it, even if only to measure its residual.
    #[inline]
    pub(super) fn is_active(&self) -> bool {
        self.is_resolved || self.fade.weight > 0.0
    }

    /// Says whether it has just faded out.
    #[inline]
    pub(super) fn set_fade(&mut self, fade: Fade, is_resolved: bool) -> bool {
        let has_faded = self.fade.weight > 0.0 && fade.weight == 0.0;
        (self.fade, self.is_resolved) = (fade, is_resolved);
        if has_faded {
            self.forget_sides();
        }
        has_faded
    }

    /// Forgets which way round its chain has bent and turned.
    pub(super) fn forget_sides(&mut self) {
        (self.chain, self.turn) = Default::default();
    }

    pub(super) fn is_valid(&self) -> bool {
        let has_fades = self.fade.is_valid() && self.given_up.is_valid();
        has_fades && self.share >= 0.0 && are_finite(&self.turn)
    }
}

/// A goal of the host or of a tag.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) goal: Goal,
    pub(super) key: ChainKey,
    pub(super) origin: Origin,
    pub(super) state: GoalState,
    pub(super) known: Option<KnownTarget>,
    pub(super) glide: Glide,
    /// For a goal on the root: how much of its weight the host has permanently accepted.
    pub(super) taken: f32,
}

impl Entry {
    pub(super) fn new((goal, key): (Goal, ChainKey), origin: Origin) -> Self {
        Self {
            goal,
            key,
            origin,
            state: GoalState::default(),
            known: None,
            glide: Glide::default(),
            taken: 0.0,
        }
    }

    /// The weight that its owner gives it, or `None` if the owner has released it.
    #[inline]
    pub(super) fn owner_weight(&self) -> Option<f32> {
        match self.origin {
            Origin::Host { is_released } => (!is_released).then_some(1.0),
            Origin::Tag(feed) => feed.weight,
        }
    }

    #[inline]
    pub(super) fn is_finished(&self) -> bool {
        self.state.fade.weight == 0.0 && self.owner_weight().is_none()
    }

    /// The joint of its own character that its target is attached to.
    #[inline]
    pub(super) fn target_joint(&self) -> Option<usize> {
        match (self.goal.frame, &self.known) {
            (Frame::Joint(joint), _) => Some(joint),
            (_, Some(KnownTarget { anchor: Some(Anchor { space: Space::Own(joint), .. }), .. })) => {
                joint.map(usize::from)
            }
            _ => None,
        }
    }

    /// Resolves the target and advances the fade. Says whether the goal has just faded out.
    #[inline]
    pub(super) fn follow(&mut self, resolver: &mut FrameResolver, seconds: f32) -> bool {
        let owner_weight = self.owner_weight().filter(|_| self.goal.acts_at(resolver.lod));
        let found = if owner_weight.is_some() { resolver.find(self) } else { None };
        let (mut wanted, mut ease) = (0.0, [self.goal.ease_in, self.goal.ease_out]);
        if let (Some(owner_weight), Some(now)) = (owner_weight, found) {
            self.detect_skip(resolver, seconds);
            self.update_target(now, resolver.pose.as_deref(), seconds);
            let Goal { weight, max_weight, label, .. } = self.goal;
            wanted = (weight * owner_weight).min(max_weight) * resolver.labels.share(label);
            if let Origin::Tag(feed) = self.origin {
                ease = feed.ease;
            }
        }
        let mut fade = self.state.fade;
        // Gameplay depends on when a root goal has moved the character, so that takes exactly its share of the time.
        fade.follow_or_stop(wanted, seconds, ease, !self.key.is_root());
        self.state.set_fade(fade, found.is_some())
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
            self.glide = if moves { Glide::START } else { self.glide };
        }
    }

    /// Stores the current target. If the target was lost or its entity changed, it glides from the last known
    /// one.
    #[inline]
    fn update_target(&mut self, mut now: KnownTarget, pose: Option<&Pose>, seconds: f32) {
        match &self.known {
            Some(known) if self.state.fade.weight > 0.0 => {
                let identity =
                    |known: &KnownTarget| known.anchor.as_ref().map(|anchor| (anchor.identity, anchor.space));
                if !self.state.is_resolved || identity(known) != identity(&now) {
                    self.glide = Glide::START;
                }
                let share = self.glide.advance(seconds, self.goal.ease_in);
                if share < 1.0 {
                    now = known.towards(&now, pose, share);
                }
            }
            _ => self.glide = Glide::default(),
        }
        self.known = Some(now);
    }
}

impl KnownTarget {
    /// From a frame that is not on the character's own body to character space.
    #[inline(always)]
    pub(super) fn frame_off_body(&self, goal: &Goal, world: &World, placement: &Affine3A) -> Affine3A {
        match (&self.anchor, goal.frame) {
            (Some(anchor), _) => affine::mul(&world.inverse, &anchor.transform),
            (None, Frame::Character) => Affine3A::IDENTITY,
            (None, Frame::Model) => *placement,
            (None, _) => world.inverse,
        }
    }

    #[cold]
    fn towards(&self, now: &Self, pose: Option<&Pose>, share: f32) -> Self {
        let target = Target {
            position: self.target.position.lerp(now.target.position, share),
            rotation: quat::slerp(self.target.rotation, now.target.rotation, share),
        };
        let between = |(mut from, to): (Anchor, Anchor)| {
            if let (Space::Own(old), Space::Own(new), Some(pose)) = (from.space, to.space, pose)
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
