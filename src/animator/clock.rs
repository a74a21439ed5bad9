//! Advances the sync time of every playing state.

use super::graph::condition::TIME_EPSILON;
use super::graph::sync::Position;
use super::graph::{Graph, State};
use super::layer::{LayerState, PlayingState};
use super::mix::{self, Members};
use super::text::Playback;

/// The most periods in one move. The cap keeps event and loop counts from overflowing.
const MAX_PERIODS: f64 = 1e9;
/// Marks a state whose sync group has not been advanced yet.
const UNMOVED: i32 = i32::MIN;

/// What sets a state's speed: its own clips and rate, or those of its sync group's leader.
#[derive(Clone, Copy)]
pub(super) struct Clock<'a> {
    state: &'a State,
    playing: &'a PlayingState,
    pub(super) rate: f64,
}

/// Where a move ends, and the segments per second there.
type Arrival = (Position, f64);

#[inline(always)]
pub(super) fn advance(graph: &Graph, layers: &mut [LayerState], step: f64) {
    let mut has_members = false;
    for layer in &mut *layers {
        let count = layer.playing.len();
        for (place, playing) in layer.playing.iter_mut().enumerate() {
            let state = graph.state(playing.state);
            playing.age += step.abs();
            if state.group.is_none() {
                let arrival = Clock::own(state, playing).moved(step);
                arrive(state, playing, arrival, place + 1 < count);
            } else {
                (has_members, playing.periods) = (true, UNMOVED);
            }
        }
    }
    if has_members {
        advance_groups(graph, layers, step);
    }
}

/// Sets the pace that each state has in a step of this sign, without moving any.
pub(super) fn update_paces(graph: &Graph, layers: &mut [LayerState], step: f64) {
    advance(graph, layers, 0.0f64.copysign(step));
}

fn advance_groups(graph: &Graph, layers: &mut [LayerState], step: f64) {
    while let Some(waiting) =
        layers.iter().flat_map(|layer| &layer.playing).find(|playing| playing.periods == UNMOVED)
    {
        let group = graph.state(waiting.state).group;
        let arrival = Clock::of(graph, layers, waiting, -0.5 * step.abs()).moved(step);
        for playing in layers.iter_mut().flat_map(|layer| &mut layer.playing) {
            if graph.state(playing.state).group == group {
                arrive(graph.state(playing.state), playing, arrival, false);
            }
        }
    }
}

#[inline(always)]
fn arrive(state: &State, playing: &mut PlayingState, (position, pace): Arrival, is_fading_out: bool) {
    (playing.from, playing.sync_time) = (playing.sync_time, position.sync_time);
    playing.periods = position.periods as i32;
    let segments = playing.segments_moved(state);
    playing.plays += segments.abs() * playing.leader(state).map_or(0.0, |leader| leader.plays_per_segment);
    playing.is_reversed = if pace == 0.0 { playing.is_reversed } else { pace < 0.0 };
    // A one-shot that is left as it ends keeps its pace, so that it can carry the root on while it fades out.
    let has_stopped = segments == 0.0
        && state.playback == Playback::Once
        && playing.is_finished(state)
        && !(is_fading_out && playing.pace != 0.0);
    playing.pace = if has_stopped { 0.0 } else { pace };
}

/// The position of a sync time that may lie outside the period.
pub(super) fn position(state: &State, sync_time: f64) -> Position {
    if state.playback == Playback::Once {
        return Position { sync_time: sync_time.clamp(0.0, 1.0), periods: 0 };
    }
    let (period, sync_time) = (state.period as f64, sync_time.clamp(-1e9, 1e9));
    let periods = libm::floor(sync_time / period);
    Position { sync_time: (sync_time - periods * period).clamp(0.0, period), periods: periods as i64 }
}

impl<'a> Clock<'a> {
    /// A state's own clock, whether or not it follows another.
    #[inline(always)]
    pub(super) fn own(state: &'a State, playing: &'a PlayingState) -> Self {
        Self { state, playing, rate: playing.rate }
    }

    /// The clock that a state follows, by the weights of `later` seconds from now. A sync group's leader is the
    /// highest-weighted member in the group's lowest layer that has any weight.
    pub(super) fn of(
        graph: &'a Graph,
        layers: &'a [LayerState],
        member: &'a PlayingState,
        later: f64,
    ) -> Self {
        let own = |playing: &'a PlayingState| Self::own(graph.state(playing.state), playing);
        let Some(group) = graph.state(member.state).group else { return own(member) };
        let is_member = |playing: &PlayingState| graph.state(playing.state).group == Some(group);
        if graph.groups[usize::from(group)].is_nested {
            return Self::of_tree(graph, layers, group, later).unwrap_or(own(member));
        }
        let mut with_members = layers.iter().filter(|layer| layer.playing.iter().any(is_member));
        let layer = with_members.clone().find(|layer| layer.weight > 0.0).or_else(|| with_members.next());
        let members = layer.into_iter().flat_map(|layer| layer.weighted(later));
        let members = members.filter(|(playing, _)| is_member(playing));
        let mut leader =
            own(members.clone().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(member, |(leader, _)| leader));
        if graph.groups[usize::from(group)].blends_pace {
            let (mut sum, mut total, segment) = (0.0, 0.0, leader.playing.sync_time as usize);
            for (member, weight) in members {
                sum += member.rate * own(member).pace(segment) * f64::from(weight);
                total += f64::from(weight);
            }
            let blended = sum / (total * leader.pace(segment));
            leader.rate = if blended.is_finite() { blended } else { leader.rate };
        }
        leader
    }

    /// The clock of a group that spans a blend tree. Its pace is the mean over all the tree's clips, as if they were the
    /// points of one blend space. `None` if none of them has weight and length.
    #[inline(never)]
    fn of_tree(graph: &'a Graph, layers: &'a [LayerState], group: u16, later: f64) -> Option<Self> {
        let is_member = |playing: &PlayingState| graph.state(playing.state).group == Some(group);
        let with_members =
            layers.iter().zip(&graph.layers).filter(|(layer, _)| layer.playing.iter().any(is_member));
        let mut roots = with_members.map(|(_, desc)| desc.root);
        let (root, mut members) =
            (roots.clone().find(|&root| layers[root].weight > 0.0).or(roots.next())?, Members::new());
        mix::beneath_slots(graph, layers, root, later, &mut members);
        let (mut sum, mut total, mut leader) = (0.0, 0.0, None::<(Self, f64)>);
        for member in members.iter().filter(|member| is_member(member.of(layers))) {
            let (playing, before) = (member.of(layers), total);
            let state = graph.state(playing.state);
            for (clip, share) in playing.clips(state) {
                let segment = clip.segment_at(playing.sync_time).0;
                let weight = f64::from(member.weight * share) * segment.pace_weight;
                (sum, total) = (sum + playing.rate * segment.pace * weight, total + weight);
            }
            if total - before > leader.map_or(0.0, |(_, weight)| weight) {
                leader = Some((Self::own(state, playing), total - before));
            }
        }
        let (leader, _) = leader?;
        let rate = sum / (total * leader.pace(leader.playing.sync_time as usize));
        Some(Self { rate: if rate.is_finite() { rate } else { leader.rate }, ..leader })
    }

    /// The seconds until a sync time, which may lie outside the period. Infinite if it stands still.
    pub(super) fn seconds_to(self, sync_time: f64) -> f64 {
        let span =
            [Position { sync_time: self.playing.sync_time, periods: 0 }, position(self.state, sync_time)];
        if self.rate == 0.0 { f64::INFINITY } else { self.seconds_between(span) / self.rate.abs() }
    }

    /// Segments per second at a rate of 1: the weighted mean over the clips with a non-zero length.
    #[inline(always)]
    fn pace(self, segment: usize) -> f64 {
        if let [only] = &self.state.synced_clips[..] {
            return only.segments[segment].pace;
        }
        let (mut sum, mut total) = (0.0, 0.0);
        for (clip, weight) in self.playing.clips(self.state) {
            let segment = &clip.segments[segment];
            let weight = f64::from(weight) * segment.pace_weight;
            (sum, total) = (sum + segment.pace * weight, total + weight);
        }
        if total > 0.0 { sum / total } else { 0.0 }
    }

    #[inline(always)]
    fn moved(self, step: f64) -> Arrival {
        let Self { state, playing, rate } = self;
        let index = (playing.sync_time as u32 as usize).min(state.period - 1);
        let (pace, seconds, start) = (self.pace(index), rate * step, index as u32 as f64);
        let sync_time = playing.sync_time + seconds * pace;
        let (position, pace) = if state.playback == Playback::Once {
            let end = if seconds < 0.0 { 0.0 } else { 1.0 };
            let has_arrived = seconds != 0.0 && (end - sync_time).abs() < TIME_EPSILON;
            (
                Position { sync_time: if has_arrived { end } else { sync_time.clamp(0.0, 1.0) }, periods: 0 },
                pace,
            )
        } else if sync_time >= start && sync_time < start + 1.0 {
            (Position { sync_time, periods: 0 }, pace)
        } else {
            self.across_segments(index, seconds)
        };
        (position, pace * (rate * 1.0f64.copysign(step)))
    }

    /// A state that follows this clock, as it will be after a step.
    pub(super) fn project(self, state: &State, playing: &PlayingState, step: f64) -> PlayingState {
        let mut later = PlayingState { age: playing.age + step.abs(), ..*playing };
        arrive(state, &mut later, self.moved(step), false);
        later
    }

    /// The seconds that one period takes at a rate of 1.
    fn period_seconds(self) -> f64 {
        (0..self.state.period).map(|index| 1.0 / self.pace(index).max(1e-30)).sum()
    }

    /// Advances across segment boundaries, since each segment has its own pace. Whole periods are skipped, so
    /// each segment is visited at most twice.
    #[inline(never)]
    fn across_segments(self, mut index: usize, seconds: f64) -> Arrival {
        let (period, is_forward, whole) = (self.state.period, seconds > 0.0, self.period_seconds());
        let mut left = libm::fmod(seconds.abs(), whole);
        let mut periods = libm::round((seconds.abs() - left) / whole).min(MAX_PERIODS) as i64;
        let mut fraction = self.playing.sync_time - index as f64;
        loop {
            let (pace, room) =
                (self.pace(index).max(1e-30), if is_forward { 1.0 - fraction } else { fraction });
            if left * pace < room || !is_forward && left * pace <= room {
                let sync_time =
                    index as f64 + if is_forward { fraction + left * pace } else { fraction - left * pace };
                let sync_time = sync_time.min((index as f64 + 1.0).next_down());
                return (Position { sync_time, periods: if is_forward { periods } else { -periods } }, pace);
            }
            left = (left - room / pace).max(0.0);
            periods += i64::from(index == if is_forward { period - 1 } else { 0 });
            (index, fraction) =
                if is_forward { ((index + 1) % period, 0.0) } else { ((index + period - 1) % period, 1.0) };
        }
    }

    /// The seconds from one position to another at a rate of 1, in either direction.
    #[inline]
    pub(super) fn seconds_between(self, [from, to]: [Position; 2]) -> f64 {
        let [low, high] = [from.sync_time.min(to.sync_time), from.sync_time.max(to.sync_time)];
        let segments = low as usize..(high as usize + 1).min(self.state.period);
        let within = |index: usize| {
            (high.min(index as f64 + 1.0) - low.max(index as f64)) / self.pace(index).max(1e-30)
        };
        let seconds = segments.map(within).sum::<f64>().copysign(to.sync_time - from.sync_time);
        let periods = to.periods - from.periods;
        if periods == 0 { seconds } else { seconds + periods as f64 * self.period_seconds() }.abs()
    }
}
