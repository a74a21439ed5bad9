//! Motion warping: steers a window of root motion to a target, within bounds.
//!
//! Each tick predicts where the clip would leave the character, and corrects its proportion of the error.
//! This also compensates for fades and for motion that the host rejected.

use super::graph::Graph;
use super::graph::condition::TIME_EPSILON;
use super::layer::{LayerState, PlayingState};
use super::root;
use super::root_inertia::RootInertia;
use super::text::Playback;
use crate::error::{Error, Result, require, require_index, require_non_negative};
use crate::math::RootTransform;
use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

/// The tolerance for reaching a target, in metres and in radians.
const TOLERANCE: f64 = 1e-3;
/// Turning bends the path, so it is predicted in this many pieces.
const PIECES: u32 = 8;

/// A motion warp: where the character should be at the end of a time window in a layer's current state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warp {
    /// A layer that moves the root. Its state must play forwards, and not ping-pong.
    pub layer: usize,
    /// When warping starts, in seconds of the state's highest-weighted clip.
    pub start: f64,
    /// When the character should be at the target. In a loop it is the next such time.
    pub end: f64,
    /// In the host's world, as [`Animator::location`] is.
    pub target: RootTransform,
    /// The maximum distance that warping may add over the window, in the host's units. It is spread evenly.
    pub max_shift: f64,
    /// The maximum rotation that warping may add, in radians. At zero the target's rotation is ignored.
    pub max_turn: f64,
}

impl Warp {
    /// A warp of the first layer that matches only the target's position.
    pub fn new(start: f64, end: f64, target: RootTransform, max_shift: f64) -> Self {
        Self { layer: 0, start, end, target, max_shift, max_turn: 0.0 }
    }
}

/// The status of a warp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WarpStatus {
    /// No warp has been started.
    #[default]
    Idle,
    /// The target can be reached within the bounds.
    OnCourse,
    /// The target cannot be reached. Warping continues as far as the bounds allow.
    OutOfReach,
    /// The window has ended at the target.
    Reached,
    /// The window has ended elsewhere.
    Missed,
    /// The host cancelled it, or its state was exited, moved by a seek or played backwards.
    Cancelled,
}

/// A warp's status and remaining error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WarpReport {
    /// The status.
    pub status: WarpStatus,
    /// How far from the target the window will end or has ended, in the host's units.
    pub distance: f64,
    /// The same for the rotation, in radians.
    pub angle: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Warping {
    /// It is kept until the tick after the window ends, because the host may still reject the last root
    /// motion.
    window: Option<Window>,
    pub(super) report: WarpReport,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Window {
    warp: Warp,
    /// The segments left until its end; negative once past it.
    left: f64,
    /// Its length in segments, or what was left of that when the warp started.
    length: f64,
    /// The state that the next tick is to enter and its sync time, if the warp is for that one.
    awaited: Option<(u16, f64)>,
}

/// The character's data that prediction needs.
#[derive(Clone, Copy)]
pub(super) struct WarpContext<'a> {
    pub(super) graph: &'a Graph,
    pub(super) playing: &'a PlayingState,
    pub(super) inertia: Option<RootInertia>,
    pub(super) units: f64,
}

impl Warp {
    pub(super) fn check(&self, layers: usize) -> Result<()> {
        require_index(self.layer, layers, "layer")?;
        require_non_negative(self.start, "the start of a warp")?;
        require(self.end > self.start, "the end of a warp", "after its start")?;
        require_non_negative(self.max_shift, "a warp's maximum shift")?;
        require_non_negative(self.max_turn, "a warp's maximum turn")?;
        self.target.checked("the target").map(drop)
    }
}

fn turned(from: RootTransform, turn: DVec3) -> RootTransform {
    RootTransform { rotation: RootTransform::from_parts(DVec3::ZERO, turn).rotation * from.rotation, ..from }
}

impl Window {
    /// The fraction of the window that lies ahead.
    fn share_left(&self) -> f64 {
        if self.left < TIME_EPSILON { 0.0 } else { (self.left / self.length).min(1.0) }
    }

    /// Predicts the location at the window's end, starting from `here` and adding only the rotation `turn`.
    fn predict(&self, context: WarpContext, here: RootTransform, turn: DVec3) -> RootTransform {
        let take = |from: RootTransform, step: RootTransform| {
            from.then(&RootTransform { translation: step.translation * context.units, ..step })
        };
        let walk = |from, segments| take(from, root::ahead(context.graph, context.playing, segments));
        let inertia = context.inertia.filter(|_| self.left > 0.0 && context.playing.pace > 0.0);
        let here =
            inertia.map_or(here, |inertia| take(here, inertia.after(self.left / context.playing.pace).0));
        let (steered, half_turn) = (self.share_left() * self.length, turn / f64::from(2 * PIECES));
        let sync_time = |piece: u32| self.left - steered * f64::from(PIECES - piece) / f64::from(PIECES);
        let piece = |from, piece| {
            turned(walk(turned(from, half_turn), [sync_time(piece), sync_time(piece + 1)]), half_turn)
        };
        (0..PIECES).fold(walk(here, [0.0, sync_time(0)]), piece)
    }

    /// The world-space rotation still needed at the window's end.
    fn missing_turn(&self, context: WarpContext, here: RootTransform) -> DVec3 {
        if self.warp.max_turn == 0.0 {
            return DVec3::ZERO;
        }
        let rotation: DQuat =
            self.warp.target.rotation * self.predict(context, here, DVec3::ZERO).rotation.conjugate();
        RootTransform { rotation, ..RootTransform::IDENTITY }.turn()
    }

    fn assess(&self, context: WarpContext, here: RootTransform) -> WarpReport {
        let (Warp { target, max_shift, max_turn, .. }, ahead) = (self.warp, self.share_left());
        let turn = self.missing_turn(context, here);
        let end = self.predict(context, here, turn.clamp_length_max(max_turn * ahead));
        let distance = (target.translation.distance(end.translation) - max_shift * ahead).max(0.0);
        let angle = (turn.length() - max_turn * ahead).max(0.0);
        let status = match (ahead > 0.0, distance <= TOLERANCE * context.units && angle <= TOLERANCE) {
            (true, true) => WarpStatus::OnCourse,
            (true, false) => WarpStatus::OutOfReach,
            (false, true) => WarpStatus::Reached,
            (false, false) => WarpStatus::Missed,
        };
        WarpReport { status, distance, angle }
    }

    /// Advances the window by `segments`, and returns the corrected location.
    fn steer(&mut self, context: WarpContext, here: RootTransform, segments: f64) -> RootTransform {
        let before = self.share_left();
        self.left -= segments;
        let (Warp { target, max_shift, max_turn, .. }, passed) = (self.warp, before - self.share_left());
        if passed <= 0.0 {
            return here;
        }
        let (share, turn) =
            (passed / before, self.missing_turn(context, here).clamp_length_max(max_turn * before));
        let here = turned(here, turn * share);
        let missing = target.translation - self.predict(context, here, turn * (1.0 - share)).translation;
        RootTransform {
            translation: here.translation + missing.clamp_length_max(max_shift * before) * share,
            ..here
        }
    }
}

impl Warping {
    pub(super) fn is_valid(&self, graph: &Graph) -> bool {
        self.window.is_none_or(|Window { warp, left, length, awaited }| {
            let can_enter = |(state, sync_time): (u16, f64)| {
                usize::from(state) < graph.states.len() && sync_time.is_finite()
            };
            warp.check(graph.layers.len()).is_ok()
                && left.is_finite()
                && length > 0.0
                && awaited.is_none_or(can_enter)
        })
    }

    /// The layer of the warp under way, and the state that it waits for with its sync time.
    #[inline]
    pub(super) fn subject(&self) -> Option<(usize, Option<(u16, f64)>)> {
        self.window.as_ref().map(|window| (window.warp.layer, window.awaited))
    }

    /// Starts a warp of a state that is playing, or with `is_awaited` of one that the next tick enters.
    pub(super) fn begin(
        &mut self,
        graph: &Graph,
        playing: &PlayingState,
        is_awaited: bool,
        warp: Warp,
    ) -> Result<()> {
        let state = graph.state(playing.state);
        let is_forward = state.playback != Playback::PingPong && !playing.is_reversed;
        let leader = playing.leader(state).filter(|leader| is_forward && leader.rate > 0.0);
        let (what, expected) = ("the state of a warp", "one that plays a clip forwards");
        let leader = leader.ok_or(Error::InvalidArgument { what, expected })?;
        require(
            warp.start < leader.duration && warp.end <= leader.duration + 1e-3,
            "a warp's window",
            "within its clip",
        )?;

        let [start, end] = [warp.start, warp.end]
            .map(|time| leader.sync_time_at((time / leader.duration).min(1.0), state.playback));
        let (mut left, mut length) = (end - playing.sync_time, end - start);
        if state.playback == Playback::Loop {
            let play = 1.0 / leader.plays_per_segment;
            [left, length] = [left, length]
                .map(|segments| segments - play * libm::ceil((segments - TIME_EPSILON) / play - 1.0));
        }
        require(left.min(length) > TIME_EPSILON, "the end of a warp", "still ahead")?;
        let warp = Warp { target: warp.target.checked("the target")?, ..warp };
        let awaited = is_awaited.then_some((playing.state, playing.sync_time));
        self.window = Some(Window { warp, left, length: length.min(left), awaited });
        Ok(())
    }

    pub(super) fn shift_origin(&mut self, origin: DVec3) {
        self.window.iter_mut().for_each(|window| window.warp.target.translation -= origin);
    }

    /// Cancels the warp if it is on this layer or, with `None`, on any layer.
    pub(super) fn interrupt(&mut self, layer: Option<usize>) {
        let is_meant = |window: &mut Window| layer.is_none_or(|layer| layer == window.warp.layer);
        if self.window.take_if(is_meant).is_some_and(|window| window.share_left() > 0.0) {
            self.report.status = WarpStatus::Cancelled;
        }
    }

    pub(super) fn assess(&mut self, context: WarpContext, here: RootTransform) {
        self.report = self.window.map_or(self.report, |window| window.assess(context, here));
    }

    /// The root motion of a layer's last move from `start`, with its part of the warp applied.
    pub(super) fn steer(
        &mut self,
        context: WarpContext,
        layer: &LayerState,
        start: RootTransform,
        motion: RootTransform,
    ) -> RootTransform {
        let (Some(window), playing) = (&mut self.window, context.playing) else { return motion };
        let segments = playing.segments_moved(context.graph.state(playing.state));
        let is_its_state = match window.awaited.take() {
            Some((state, sync_time)) if layer.left.is_some() && playing.state == state => {
                window.left += sync_time - playing.from;
                true
            }
            awaited => awaited.is_none() && layer.left.is_none(),
        };
        if is_its_state && segments >= 0.0 && window.share_left() > 0.0 {
            return start.to(&window.steer(context, start.then(&motion), segments));
        }
        self.interrupt(None);
        motion
    }
}
