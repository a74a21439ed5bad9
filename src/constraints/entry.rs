//! A goal inside the stack: its fade, and the last that was known of its target.

use super::fade::{Fade, Glide};
use super::frames::HostFrames;
use super::hooks::FrameSource;
use super::labels::Labels;
use super::plan::ChainKey;
use super::report::Measure;
use super::turn::TurnMemory;
use super::wish::Wish;
use super::{Frame, Goal, Target};
use crate::math::{affine, quat};
use glam::Affine3A;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Origin {
    Host { is_released: bool },
    Tag(TagFeed),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TagFeed {
    pub(super) track: u64,
    pub(super) index: u32,
    /// The tag's ramps, where they are quicker than the goal's ease times.
    pub(super) ease: [f32; 2],
    /// The sum of what playheads have fed since the stack was last called.
    pub(super) pending: Option<f32>,
    /// The same, for this call.
    pub(super) weight: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Known {
    pub(super) target: Target,
    /// For a frame that belongs to the host: its entity, and its transform in the world.
    pub(super) host_frame: Option<(u64, Affine3A)>,
}

/// What a reset forgets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    pub(super) fade: Fade,
    pub(super) known: Option<Known>,
    /// Its target was there in the last solve.
    pub(super) is_resolved: bool,
    pub(super) glide: Glide,
    pub(super) turn: TurnMemory,
    pub(super) measure: Option<Measure>,
}

impl History {
    pub(super) fn new() -> Self {
        let (fade, glide, turn) = Default::default();
        Self { fade, known: None, is_resolved: false, glide, turn, measure: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) goal: Goal,
    pub(super) key: ChainKey,
    pub(super) origin: Origin,
    pub(super) history: History,
    /// The say that the arbiter last gave it.
    pub(super) share: f32,
    /// Valid during a solve, as is `right`.
    pub(super) wish: Wish,
    /// How much of a later chain's disturbance it may undo.
    pub(super) right: f32,
}

/// What decides whether a goal's target is there.
pub(super) struct Surroundings<'a> {
    pub(super) lod: u32,
    pub(super) labels: &'a Labels,
    pub(super) frames: &'a HostFrames,
    pub(super) source: &'a mut Option<Box<dyn FrameSource>>,
}

impl Entry {
    pub(super) fn new((goal, key): (Goal, ChainKey), origin: Origin) -> Self {
        Self { goal, key, origin, history: History::new(), share: 0.0, wish: Wish::default(), right: 0.0 }
    }

    #[inline]
    pub(super) fn weight(&self) -> f32 {
        self.history.fade.weight
    }

    /// Whether a solve has anything to do for it, if only to measure.
    #[inline]
    pub(super) fn is_in_play(&self) -> bool {
        self.history.is_resolved || self.weight() > 0.0
    }

    /// The weight that its owner gives it, or `None` if it has let go.
    #[inline]
    pub(super) fn backing(&self) -> Option<f32> {
        match self.origin {
            Origin::Host { is_released } => (!is_released).then_some(1.0),
            Origin::Tag(feed) => feed.weight,
        }
    }

    #[inline]
    pub(super) fn is_spent(&self) -> bool {
        self.weight() == 0.0 && self.backing().is_none()
    }

    /// Looks for the target, and moves the fade on.
    #[inline]
    pub(super) fn follow(&mut self, surroundings: &mut Surroundings, seconds: f32) {
        let backing = self.backing().filter(|_| self.goal.acts_at(surroundings.lod));
        let found = backing.and_then(|_| self.find_frame(surroundings));
        let (mut wanted, mut ease) = (0.0, [self.goal.ease_in, self.goal.ease_out]);
        if let (Some(backing), Some(host_frame)) = (backing, found) {
            self.learn(host_frame, seconds);
            let Goal { weight, max_weight, label, .. } = self.goal;
            wanted = (weight * backing).min(max_weight) * surroundings.labels.share(label);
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

    /// `None` if the frame does not resolve, and `Some(None)` if it is the character's own.
    #[inline]
    fn find_frame(&self, surroundings: &mut Surroundings) -> Option<Option<(u64, Affine3A)>> {
        let (entity, transform) = match self.goal.frame {
            Frame::World | Frame::Character | Frame::Model | Frame::Joint(_) => return Some(None),
            Frame::Slot { slot, socket } => surroundings.frames.slot(slot, socket)?,
            Frame::Provided(name) => (0, surroundings.frames.provided(name)?),
            Frame::Callback(key) => (0, surroundings.source.as_mut()?.frame(key, self.goal.phase)?),
        };
        transform.is_finite().then_some(Some((entity, transform)))
    }

    /// Takes the present target; after a gap or a change of entity, by gliding from the last known one.
    #[inline]
    fn learn(&mut self, host_frame: Option<(u64, Affine3A)>, seconds: f32) {
        let (history, mut now) = (&mut self.history, Known { target: self.goal.target, host_frame });
        match &history.known {
            Some(known) if history.fade.weight > 0.0 => {
                let entity = |frame: &Option<(u64, Affine3A)>| frame.map(|(entity, _)| entity);
                if !history.is_resolved || entity(&known.host_frame) != entity(&host_frame) {
                    history.glide = Glide::START;
                }
                let share = history.glide.advance(seconds, self.goal.ease_in);
                if share < 1.0 {
                    now = known.towards(&now, share);
                }
            }
            _ => history.glide = Glide::default(),
        }
        history.known = Some(now);
    }
}

impl Known {
    #[cold]
    fn towards(&self, now: &Self, share: f32) -> Self {
        let target = Target {
            position: self.target.position.lerp(now.target.position, share),
            rotation: quat::slerp(self.target.rotation, now.target.rotation, share),
        };
        let frames = self.host_frame.zip(now.host_frame);
        let host_frame = frames.map(|((_, from), (entity, to))| (entity, affine::mix(&from, &to, share)));
        Self { target, host_frame }
    }
}
