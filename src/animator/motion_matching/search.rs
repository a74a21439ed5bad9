//! Decides when to search, and whether the result is worth a jump.

use super::response::Response;
use super::trajectory::Goal;
use super::{Matcher, Playhead};
use crate::animator::graph::match_states::MatchState;
use crate::animator::graph::{Cause, StateChange};
use crate::animator::text::Handover;
use crate::animator::{Animator, transitions};
use crate::asset::database::{MAX_FEATURES, Point, TagFilter};
use crate::kernel::Search;
use crate::matching::write_trajectory;
use crate::math::RootTransform;
use crate::math::ground::{GroundPose, heading, turned, wrapped};
use crate::record;
use glam::Vec2;
use serde::{Deserialize, Serialize};

/// Lets ticks that add up to a time finish it in spite of rounding.
pub(super) const ROUNDING: f32 = 1e-4;
/// Characters search at one of so many moments within the interval.
const PHASES: u64 = 6;
/// The input has changed sharply if its velocity has changed by so many metres a second plus a share of its speed, or
/// its heading by so many radians.
const SHARP_SPEED: f32 = 0.3;
const SHARP_SHARE: f32 = 0.2;
const SHARP_TURN: f32 = 0.5;
/// A jump must save a share of the cost of continuing, plus a fixed cost.
const SAVED_SHARE: f32 = 0.15;
const SAVED_COST: f32 = 0.7;
/// Just after a jump, another must save so many times more. That wears off in so many seconds.
const RELUCTANCE: f32 = 3.0;
const RELUCTANT_SECONDS: f32 = 0.4;
/// A frame within so many seconds before or after the one that is playing is no reason to jump.
const NEAR_BEHIND: f64 = 0.5;
const NEAR_AHEAD: f64 = 0.15;

/// Data without starts and stops has no pose between standing and walking, so a jump from one to the other may cost
/// more than any query saves. Once the animation has been stuck for so many seconds, the query's difference from it
/// is multiplied by a factor that grows by so much in a second, up to a limit.
const PATIENCE: f32 = 0.1;
const URGENCY_RATE: f32 = 8.0;
const MAX_URGENCY: f32 = 6.0;
/// Once it has been stuck for so many seconds, it asks for forward travel in place of a direction that is more than so
/// many radians from that, and leaves the difference to orientation warping.
const WARPING_PATIENCE: f32 = 0.25;
const WARPING_ANGLE: f32 = 0.4;

/// A character that has stood for so many seconds goes to an idle loop.
const SETTLING_SECONDS: f32 = 0.5;
/// A jump into another stance blends for so many times as long, since the two poses are far apart.
const STANCE_BLEND: f64 = 2.0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Schedule {
    /// `None` before the first search.
    until_search: Option<f32>,
    /// Counts the intervals, for thinning.
    intervals: u8,
    since_jump: f32,
    /// The seconds since the last search at which the character had not arrived at a standstill.
    since_moving: f32,
    /// The input at the last search. The velocity is in the character's space as it was then, before `turn`.
    velocity: Vec2,
    heading: f32,
    turn: f32,
    tags: TagFilter,
    /// The data has nothing in the direction that is asked for, so the query asks for forward travel.
    warps_direction: bool,
}

impl Schedule {
    #[inline]
    pub(super) fn pass(&mut self, seconds: f32, turn: f32) {
        self.until_search = self.until_search.map(|left| (left - seconds).max(-1e3));
        (self.since_jump, self.turn) = ((self.since_jump + seconds).min(1e3), wrapped(self.turn + turn));
        self.since_moving = (self.since_moving + seconds).min(1e3);
    }

    pub(super) fn is_valid(&self) -> bool {
        let sum =
            self.until_search.unwrap_or(0.0) + self.since_jump + self.since_moving + self.heading + self.turn;
        sum.abs() < 1e6 && self.velocity.is_finite()
    }

    #[inline]
    fn is_sharp(&self, goal: &Goal, size: f32) -> bool {
        let change = turned(goal.velocity, self.turn).distance(self.velocity);
        change > SHARP_SPEED * size + SHARP_SHARE * self.velocity.length()
            || wrapped(goal.heading + self.turn - self.heading).abs() > SHARP_TURN
            || goal.orders.stick.tags != self.tags
    }

    /// Whether an interval has ended that is not thinned out.
    #[inline]
    fn is_due(&mut self, animator: &Animator, desc: &MatchState, goal: &Goal) -> bool {
        let factor =
            desc.interval_by.map_or(1.0, |it| animator.parameters[usize::from(it)].clamp(0.01, 100.0));
        let interval = desc.interval * factor as f32;
        let Some(left) = self.until_search else {
            let phase = phase(animator, goal);
            self.until_search = Some(interval * (PHASES - phase % PHASES) as f32 / PHASES as f32);
            (self.intervals, self.since_jump) = ((phase / PHASES) as u8, RELUCTANT_SECONDS);
            return true;
        };
        if left > ROUNDING {
            self.until_search = Some(left.min(interval));
            return false;
        }
        (self.until_search, self.intervals) =
            (Some(interval + left % interval), self.intervals.wrapping_add(1));
        let [thinning, phase] = goal.orders.thinning;
        self.intervals % thinning == phase
    }
}

/// Spreads a crowd's searches over the frames. It follows from the character's own place and input, so that a batch
/// gives what the character alone does.
fn phase(animator: &Animator, goal: &Goal) -> u64 {
    let place = animator.root.location.translation / animator.options.units_per_metre;
    let numbers =
        [place.x, place.y, place.z, goal.velocity.x.into(), goal.velocity.y.into(), goal.heading.into()];
    let hash = record::hash(numbers.map(|it| (libm::round(it * 100.0) as i64).to_le_bytes()).as_flattened());
    hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32
}

/// The last search, for the host to read.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Searched {
    pub(super) searches: u64,
    pub(super) jumps: u64,
    /// The frame that was playing, and the one that went on. `None` before the first search.
    pub(super) frames: Option<[u32; 2]>,
    pub(super) tags: TagFilter,
    pub(super) location: RootTransform,
    pub(super) query: Point,
}

impl Searched {
    pub(super) fn counts_only(&self) -> Self {
        Self { searches: self.searches, jumps: self.jumps, ..Self::default() }
    }

    pub(super) fn is_valid(&self, desc: &MatchState) -> bool {
        let mut frames = self.frames.iter().flatten();
        frames.all(|&frame| (frame as usize) < desc.database.frame_count())
            && self.location.is_valid()
            && desc.database.contents.space.is_valid_query(&self.query)
    }
}

impl Matcher {
    /// Returns the jump to make, if any, and moves `playhead` there. `shown` has the features of the pose that the state
    /// takes over from.
    #[inline]
    pub(super) fn search_if_due<'a>(
        &mut self,
        animator: &'a Animator,
        goal: &Goal,
        playhead: &mut Playhead<'a>,
        shown: Option<&[f32; MAX_FEATURES]>,
        step: f64,
    ) -> Option<StateChange> {
        let (graph, desc) = (&*animator.graph, playhead.desc);
        let is_sharp = self.schedule.is_sharp(goal, desc.database.contents.body.size);
        // The margin leaves the jump a moment of the clip from which to measure its velocity.
        let is_ending = playhead.span.seconds_left(playhead.time) < 1.25 * step * playhead.rate + 0.01;
        if !(self.schedule.is_due(animator, desc, goal) || is_sharp || is_ending) || playhead.rate <= 0.0 {
            return None;
        }
        // The host's request and a transition out of the state both come first.
        let own_layer = &animator.layers[graph.state(desc.state).layer];
        let is_left = own_layer.current().state == desc.state
            && transitions::chosen(graph, own_layer, &animator.parameters).is_some();
        if is_left || animator.layers[desc.layer].request.is_some() {
            return None;
        }
        if is_sharp {
            self.steering.replan();
            // A path and a controller say themselves when to be where.
            if goal.orders.path.is_empty() && goal.orders.stick.controller.is_none() {
                let root = animator.root_velocity(goal.orders.last_step).position;
                self.response = Response::new(goal, [self.target.now.velocity, root]);
            }
        }
        let warp = self.query_warp(animator, desc, goal);
        let query = self.query(goal, playhead, shown, warp);
        let (frame, changes_stance) =
            self.search(animator, goal, playhead, query, [is_sharp, is_ending, shown.is_some()])?;

        let contents = &desc.database.contents;
        let index = contents.span_of(frame);
        let (to, span) = (desc.state_of(graph, index), &contents.spans[index]);
        // It keeps its place between two frames, so that the match is as close as the frames' features say.
        let between = playhead.span.seconds_between(playhead.span.time_of(playhead.frame()), playhead.time);
        let time = (span.time_of(frame) + between.clamp(-span.interval, span.interval))
            .min(span.end())
            .max(span.start);
        *playhead = Playhead::in_state(graph, (desc, span), to, [time, playhead.rate])?;
        playhead.prefetch();
        self.searched.jumps = self.searched.jumps.wrapping_add(1);
        (self.schedule.since_jump, self.steering.stuck_seconds) = (0.0, 0.0);
        self.steering.replan();
        let is_first = animator.progress.ticks == 0 && self.searched.tags != TagFilter::default();
        let seconds = desc.blend_seconds * if changes_stance { STANCE_BLEND } else { 1.0 };
        let handover = if is_first { Handover::Cut } else { Handover::Inertialize(seconds) };
        Some(StateChange::new(to, handover, Some((time / span.duration).min(1.0)), Cause::Match))
    }

    /// The radians by which the query's path is turned back towards forward, since orientation warping will turn the steps.
    fn query_warp(&mut self, animator: &Animator, desc: &MatchState, goal: &Goal) -> Option<f32> {
        let is_wanted = self.schedule.warps_direction || self.steering.stuck_seconds > WARPING_PATIENCE;
        let can_warp = is_wanted && goal.velocity != Vec2::ZERO && animator.graph.logic.legs.is_some();
        let angle = can_warp
            .then(|| wrapped(heading(goal.velocity) - goal.heading - desc.database.contents.body.forward))
            .filter(|angle| (WARPING_ANGLE..desc.max_angle + WARPING_ANGLE).contains(&angle.abs()));
        self.schedule.warps_direction = angle.is_some();
        angle
    }

    fn query(
        &self,
        goal: &Goal,
        playhead: &Playhead,
        shown: Option<&[f32; MAX_FEATURES]>,
        warp: Option<f32>,
    ) -> Point {
        let (desc, contents) = (playhead.desc, &playhead.desc.database.contents);
        let at = |time: f32| {
            let pose = if time < 0.0 { self.history.at(-time) } else { self.target.at(desc, goal, time) };
            GroundPose { position: warp.map_or(pose.position, |angle| turned(pose.position, -angle)), ..pose }
        };
        let mut features = shown.copied().unwrap_or([0.0; MAX_FEATURES]);
        write_trajectory(&contents.channels, contents.body.forward, at, &mut features);
        if shown.is_some() {
            return contents.space.encode(&features);
        }
        let playing = desc.database.index.frame(playhead.frame()).0;
        let mut query = playing;
        contents.space.encode_trajectory(&features, &mut query);
        let urgency = 1.0 + URGENCY_RATE * (self.steering.stuck_seconds - PATIENCE);
        if urgency > 1.0 {
            contents.space.move_away(&mut query, &playing, urgency.min(MAX_URGENCY));
        }
        query
    }

    /// The frame to jump to and whether it has another stance, or `None` to play on.
    #[inline(never)]
    fn search(
        &mut self,
        animator: &Animator,
        goal: &Goal,
        playhead: &Playhead,
        query: Point,
        [is_sharp, is_ending, is_entering]: [bool; 3],
    ) -> Option<(u32, bool)> {
        let (desc, playing) = (playhead.desc, playhead.frame());
        let (contents, index) = (&desc.database.contents, &desc.database.index);
        // The host's tags may be meant for another match state.
        let tags = desc.tags_with(goal.orders.stick.tags).unwrap_or(desc.tags);
        let is_filtered_out = !tags.accepts(contents.run_of(playing).tags);
        let must_leave = is_ending || is_entering || is_filtered_out;
        let mut search = Search::new(&query, tags);
        if !must_leave {
            let (point, bias) = index.frame(playing);
            let distance = query.distance_squared(&point);
            let recency =
                if is_sharp { 0.0 } else { (1.0 - self.schedule.since_jump / RELUCTANT_SECONDS).max(0.0) };
            let saving = SAVED_SHARE * contents.space.to_cost(distance) + SAVED_COST;
            search.max_cost =
                distance + bias - contents.space.to_steps(saving * (1.0 + RELUCTANCE * recency));
        }
        if !self.has_arrived(goal, contents.body.size) {
            self.schedule.since_moving = 0.0;
        }
        let settles = self.schedule.since_moving > SETTLING_SECONDS && !is_filtered_out;
        let idle = settles.then(|| playhead.idle_frame(&query, tags)).flatten();
        let found = idle.or_else(|| animator.plan().kernels.search(index, search).map(|(_, frame)| frame));

        let is_near = |frame: u32| {
            let Playhead { span, time, .. } = *playhead;
            (span.first..span.first + span.count).contains(&frame)
                && (-NEAR_BEHIND..NEAR_AHEAD).contains(&span.seconds_between(time, span.time_of(frame)))
        };
        let chosen = found.filter(|&frame| must_leave || !is_near(frame));
        let Self { schedule, searched, .. } = self;
        (schedule.velocity, schedule.heading, schedule.turn) = (goal.velocity, goal.heading, 0.0);
        (schedule.tags, searched.searches) = (goal.orders.stick.tags, searched.searches.wrapping_add(1));
        (searched.frames, searched.tags) = (Some([playing, chosen.unwrap_or(playing)]), tags);
        (searched.location, searched.query) = (animator.root.location, query);
        chosen.map(|frame| (frame, is_filtered_out || idle.is_some()))
    }
}
