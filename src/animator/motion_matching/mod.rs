//! Runs a graph's match states, before and after the rest of a tick.
//!
//! Before it, a state may search and leave a jump as its machine's request, and it plans how to steer. After it, the
//! state corrects the root motion and moves its target on. The target is where the host has asked the character to be.
//! It is kept in the character's space, so that a teleport or a collision takes it along.

mod controller;
mod gizmos;
mod idle;
mod movement;
mod pose_query;
mod report;
mod response;
mod saving;
mod search;
mod steering;
mod trajectory;

pub(super) use movement::MatchInput;
pub use movement::{MAX_PATH_POINTS, Movement, PathPoint};
pub use report::MatchReport;

use super::animator::Animator;
use super::graph::match_states::MatchState;
use super::graph::{Cause, Graph};
use super::layer::LayerState;
use super::plan::{PlannedLayer, PosePlan};
use crate::asset::database::Span;
use crate::asset::{Clip, RootTrack};
use crate::constraints::Constraints;
use crate::error::Result;
use crate::kernel::prefetch;
use crate::math::ground::GroundPose;
use movement::Orders;
use response::Response;
use search::{Schedule, Searched};
use serde::{Deserialize, Serialize};
use steering::Steering;
use trajectory::{Goal, History, Target};

/// The seconds in which swinging feet get their clearance, after a match state has taken over.
const CLEARANCE_SECONDS: f32 = 0.1;

/// One character's motion matching.
#[derive(Debug)]
pub(super) struct Matching {
    orders: Orders,
    /// For each match state.
    matchers: Box<[Matcher]>,
    /// As they were before a tick that may fail.
    backup: Box<[Matcher]>,
}

/// The runtime state of one match state.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
// What every tick reads comes first.
#[repr(C)]
struct Matcher {
    is_active: bool,
    /// Its share of the root motion.
    share: f32,
    /// Rises to 1 once it has taken over, so that a low foot is not lifted at once.
    clearance: f32,
    target: Target,
    steering: Steering,
    response: Response,
    schedule: Schedule,
    history: History,
    searched: Searched,
}

/// Where a match state is playing.
#[derive(Clone, Copy)]
struct Playhead<'a> {
    desc: &'a MatchState,
    span: &'a Span,
    clip: &'a Clip,
    track: &'a RootTrack,
    time: f64,
    rate: f64,
}

impl<'a> Playhead<'a> {
    /// `None` while the state does not play.
    #[inline]
    fn of(graph: &'a Graph, layers: &[LayerState], desc: &'a MatchState) -> Option<Self> {
        let playing = layers[desc.layer].current();
        let span = &desc.database.contents.spans[desc.span_of(graph, playing.state)?];
        Self::in_state(graph, (desc, span), playing.state, [playing.sync_time * span.duration, playing.rate])
    }

    /// In the state of the machine that plays a span.
    #[inline]
    fn in_state(
        graph: &'a Graph,
        (desc, span): (&'a MatchState, &'a Span),
        state: u16,
        [time, rate]: [f64; 2],
    ) -> Option<Self> {
        let clip = &graph.clips[usize::from(graph.state(state).synced_clips.first()?.clip)].clip;
        Some(Self { desc, span, clip, track: clip.notes().root_motion.as_ref()?, time, rate })
    }

    /// A crowd plays all over a database that no cache holds, so this starts loading what the frame will read.
    #[inline]
    fn prefetch(&self) {
        self.track.prefetch(self.time);
        self.clip.prefetch(self.time);
        prefetch(&self.desc.database.contents.contacts[self.frame() as usize]);
    }

    #[inline]
    fn frame(&self) -> u32 {
        self.span.frame_at(self.time)
    }
}

/// How much of a match state is left by the layers above it, where `coverage` gives each layer's weight.
#[inline]
fn share_of(
    graph: &Graph,
    plan: &PosePlan,
    desc: &MatchState,
    coverage: impl Fn(&PlannedLayer) -> f32,
) -> f32 {
    let states = &graph.layers[desc.layer].states;
    plan.layers().iter().filter(|layer| !graph.layers[layer.layer].mode.is_additive()).fold(
        0.0,
        |share, layer| {
            let own =
                plan.clips()[layer.clips.clone()].iter().filter(|clip| states.contains(&clip.state.into()));
            share + (own.map(|clip| clip.weight).sum::<f32>() - share) * coverage(layer)
        },
    )
}

impl Animator {
    #[inline]
    fn matching(&self) -> Option<&Matching> {
        self.logic.as_ref()?.matching.as_deref()
    }

    /// Calls `body` with the motion matching taken out of the animator, if the graph has any.
    #[inline]
    fn with_matching<R>(&mut self, body: impl FnOnce(&mut Self, &mut Matching) -> R) -> Option<R> {
        let mut matching = self.logic.as_mut()?.matching.take()?;
        let result = body(self, &mut matching);
        self.logic.as_mut()?.matching = Some(matching);
        Some(result)
    }

    /// On failure nothing has changed.
    #[inline(never)]
    pub(super) fn tick_matching(&mut self, step: f64, tick_seconds: f64) -> Result<()> {
        let tick = |this: &mut Self, matching: &mut Matching| {
            let Matching { orders, matchers, backup } = matching;
            // Nothing is searched or steered while the animator stands still or plays backwards.
            if step <= 0.0 {
                this.tick_logic(step, tick_seconds)?;
                if let Some(controller) = orders.stick.controller.take() {
                    this.follow_controller(controller, matchers);
                    matchers.iter_mut().for_each(|matcher| matcher.target.is_at_controller = false);
                }
                return Ok(());
            }
            if this.events.is_some() {
                backup.copy_from_slice(matchers);
            }
            for (index, matcher) in matchers.iter_mut().enumerate() {
                this.before_tick(index, matcher, orders, step);
            }
            if let Err(error) = this.tick_logic(step, tick_seconds) {
                matchers.copy_from_slice(backup);
                this.layers
                    .iter_mut()
                    .for_each(|layer| _ = layer.request.take_if(|it| it.cause == Cause::Match));
                return Err(error);
            }
            orders.pass(step);
            for (index, matcher) in matchers.iter_mut().enumerate().filter(|(_, matcher)| matcher.is_active) {
                this.after_tick(index, matcher, orders, step);
            }
            if let Some(controller) = orders.stick.controller {
                this.follow_controller(controller, matchers);
            }
            orders.end_tick(step);
            Ok(())
        };
        self.with_matching(tick).unwrap_or_else(|| self.tick_logic(step, tick_seconds))
    }

    fn before_tick(&mut self, index: usize, matcher: &mut Matcher, orders: &Orders, step: f64) {
        let is_playing = |this: &Self| {
            let desc = &this.graph.logic.match_states[index];
            desc.span_of(&this.graph, this.layers[desc.layer].current().state).is_some()
        };
        let is_entering = !matcher.is_active && is_playing(self);
        let shown =
            (is_entering && self.progress.ticks > 0).then(|| self.shown_features(index, orders.last_step));
        let (graph, desc) = (&*self.graph, &self.graph.logic.match_states[index]);
        let playhead = Playhead::of(graph, &self.layers, desc);
        matcher.is_active = playhead.is_some();
        let Some(mut playhead) = playhead else { return };
        playhead.prefetch();
        if is_entering {
            matcher.start(self.root_velocity(orders.last_step));
        }
        let coverage = |it: &PlannedLayer| if graph.layers[it.layer].moves_root { it.weight } else { 0.0 };
        matcher.share = share_of(graph, self.plan(), desc, coverage);
        let goal = Goal::new(self, desc, orders, matcher.target.held_heading);
        matcher.target.follow(&goal);
        let before = playhead;
        let jump = matcher.search_if_due(self, &goal, &mut playhead, shown.as_ref(), step);
        matcher.plan_if_due(self, &goal, &playhead, jump.as_ref().map(|jump| (&before, jump)));
        if jump.is_some() {
            self.layers[desc.layer].request = jump;
        }
    }

    fn after_tick(&mut self, index: usize, matcher: &mut Matcher, orders: &Orders, step: f64) {
        let (graph, units) = (&*self.graph, self.options.units_per_metre);
        let (desc, seconds) = (&graph.logic.match_states[index], step.min(1e6) as f32);
        let mut animated = GroundPose::of(&self.root.motion);
        animated.position /= units as f32;
        let mut correction = matcher.steering.advance(seconds, matcher.share);
        let step = GroundPose {
            position: animated.position + correction.position,
            heading: animated.heading + correction.heading,
        };
        correction.position +=
            matcher.response.advance(seconds, step, matcher.target.now.velocity, desc.steer * matcher.share);
        let controller = orders.stick.controller.map(|position| self.in_character(position));
        correction.position += matcher.target.advance(desc, seconds, [animated, correction], controller);
        let moved = animated.then(correction);
        matcher.target.release(matcher.share, seconds);
        matcher.clearance = if matcher.share > 0.5 {
            (matcher.clearance + seconds / CLEARANCE_SECONDS).min(1.0)
        } else {
            0.0
        };
        matcher.schedule.pass(seconds, moved.heading);
        if desc.has_past {
            matcher.history.pass(seconds, moved);
        }
        if !(matcher.target.is_finite()
            && matcher.steering.is_finite()
            && matcher.response.is_finite()
            && moved.is_finite())
        {
            return *matcher = Matcher::default();
        }
        if (matcher.share > 0.0 || controller.is_some()) && self.steering.is_some() {
            let mut step = correction.transform();
            step.translation *= units;
            self.root.take_step(step, false);
        }
        self.parameters[usize::from(desc.rate)] = matcher.steering.rate();
        let layer = &mut self.layers[desc.layer];
        if let Some(current) = layer.playing.last_mut().filter(|_| graph.logic.legs.is_some()) {
            current.stride = matcher.steering.stride();
        }
    }

    /// The last tick's root motion in a second, in metres. `seconds` is its length.
    fn root_velocity(&self, seconds: f32) -> GroundPose {
        let (step, rate) =
            (GroundPose::of(&self.root.motion), if seconds > 1e-6 { 1.0 / seconds } else { 0.0 });
        GroundPose {
            position: step.position * (rate / self.options.units_per_metre as f32),
            heading: step.heading * rate,
        }
    }

    /// Tells the stack which feet are down in the frame that is playing, where a match state has most of their weight.
    pub(super) fn feed_matched_contacts(&self, stack: &mut Constraints) {
        let graph = &*self.graph;
        let matchers = self.matching().map_or(&[][..], |matching| &matching.matchers);
        for (desc, matcher) in graph.logic.match_states.iter().zip(matchers) {
            let Some(playhead) = Playhead::of(graph, &self.layers, desc) else { continue };
            let database = &playhead.desc.database;
            let contacts = database.contents.contacts[playhead.frame() as usize];
            for (foot, ankle) in database.feet().enumerate() {
                let coverage = |it: &PlannedLayer| graph.layer_blend(it.layer, it.weight).weight_at(ankle);
                if let Some(leg) = stack.leg_of(ankle)
                    && graph.logic.contacts.iter().all(|&(driven, _)| driven != leg)
                    && share_of(graph, self.plan(), playhead.desc, coverage) > 0.5
                {
                    stack.feed_cooked_contact(leg, contacts >> foot & 1 == 1, matcher.clearance);
                }
            }
        }
    }

    #[inline(never)]
    pub(super) fn prefetch_matching(&self) {
        if let Some(matching) = self.matching() {
            prefetch(matching);
            matching.matchers.iter().for_each(|it| {
                prefetch(&it.target);
                prefetch(&it.steering);
                prefetch(&it.schedule);
            });
        }
    }
}

impl Matcher {
    /// Takes over from another state, at its velocity.
    fn start(&mut self, velocity: GroundPose) {
        (self.target, self.history) = (Target::moving_at(velocity), History::moving_at(velocity));
        (self.steering, self.response, self.schedule, self.clearance) = Default::default();
    }
}

impl Matching {
    pub(super) fn new(graph: &Graph) -> Option<Box<Self>> {
        let matchers: Box<[_]> = graph.logic.match_states.iter().map(|_| Matcher::default()).collect();
        (!matchers.is_empty())
            .then(|| Box::new(Self { orders: Orders::new(), backup: matchers.clone(), matchers }))
    }
}
