//! Advances the sync time of every playing state.

use super::Playback;
use super::graph::condition::TIME_EPSILON;
use super::graph::sync::Position;
use super::graph::{Graph, State};
use super::layer::{LayerState, PlayingState};

/// The most periods in one tick. The cap keeps event and loop counts from overflowing.
const MAX_PERIODS: f64 = 1e9;

#[inline]
pub(super) fn advance(graph: &Graph, layers: &mut [LayerState], parameters: &[f64], step: f64) {
    let mut has_members = false;
    for playing in layers.iter_mut().flat_map(|layer| &mut layer.playing) {
        let state = graph.state(playing.state);
        (playing.from, playing.age) = (playing.sync_time, playing.age + step.abs());
        if state.group.is_none() {
            let motion = moved(state, playing, state.rate.value(parameters), step);
            arrive(state, playing, motion);
        } else {
            (has_members, playing.periods) = (true, UNMOVED);
        }
    }
    if has_members {
        advance_groups(graph, layers, parameters, step);
    }
}

/// Marks a state whose sync group has not been advanced yet.
const UNMOVED: i64 = i64::MIN;

fn advance_groups(graph: &Graph, layers: &mut [LayerState], parameters: &[f64], step: f64) {
    while let Some(waiting) =
        layers.iter().flat_map(|layer| &layer.playing).find(|playing| playing.periods == UNMOVED)
    {
        let group = graph.state(waiting.state).group;
        let motion = group_moved(graph, layers, waiting, parameters, step);
        for playing in layers.iter_mut().flat_map(|layer| &mut layer.playing) {
            if graph.state(playing.state).group == group {
                arrive(graph.state(playing.state), playing, motion);
            }
        }
    }
}

/// Advances the sync group of `member` by its leader, which is the highest-weighted member in the group's
/// lowest layer that has any weight.
fn group_moved(
    graph: &Graph,
    layers: &[LayerState],
    member: &PlayingState,
    parameters: &[f64],
    step: f64,
) -> (Position, f64) {
    let group = graph.state(member.state).group;
    let is_member = |playing: &PlayingState| graph.state(playing.state).group == group;
    let mut with_members = layers.iter().filter(|layer| layer.playing.iter().any(is_member));
    let layer = with_members.clone().find(|layer| layer.weight > 0.0).or_else(|| with_members.next());
    let members = layer.iter().flat_map(|layer| layer.weighted(-0.5 * step.abs()));
    let members = members.filter(|(playing, _)| is_member(playing));
    let leader = members.clone().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(member, |(leader, _)| leader);

    let state = graph.state(leader.state);
    let mut rate = state.rate.value(parameters);
    if group.is_some_and(|group| graph.groups[usize::from(group)].blends_pace) {
        let (mut sum, mut total, segment) = (0.0, 0.0, leader.sync_time as usize);
        for (member, weight) in members {
            let state = graph.state(member.state);
            sum += state.rate.value(parameters) * pace(state, member, segment) * f64::from(weight);
            total += f64::from(weight);
        }
        let blended = sum / (total * pace(state, leader, segment));
        rate = if blended.is_finite() { blended } else { rate };
    }
    moved(state, leader, rate, step)
}

/// Segments per second at a rate of 1: the weighted mean over the clips with a non-zero length.
#[inline]
fn pace(state: &State, playing: &PlayingState, segment: usize) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    for share in playing.clip_weights.list() {
        let (pace, weight) = (
            state.synced_clips[usize::from(share.synced_clip)].segments[segment].pace,
            f64::from(share.weight),
        );
        (sum, total) = (sum + pace * weight, if pace > 0.0 { total + weight } else { total });
    }
    if total > 0.0 { sum / total } else { 0.0 }
}

/// A state's position after the step, and its segments per second at that position.
#[inline]
fn moved(state: &State, playing: &PlayingState, rate: f64, step: f64) -> (Position, f64) {
    let index = (playing.sync_time as u32 as usize).min(state.period - 1);
    let (pace, seconds, start) = (pace(state, playing, index), rate * step, index as u32 as f64);
    let (sync_time, signed_rate) = (playing.sync_time + seconds * pace, rate * 1.0f64.copysign(step));
    let (position, pace) = if state.playback == Playback::Once {
        let end = if seconds < 0.0 { 0.0 } else { 1.0 };
        let has_arrived = seconds != 0.0 && (end - sync_time).abs() < TIME_EPSILON;
        (Position { sync_time: if has_arrived { end } else { sync_time.clamp(0.0, 1.0) }, periods: 0 }, pace)
    } else if sync_time >= start && sync_time < start + 1.0 {
        (Position { sync_time, periods: 0 }, pace)
    } else {
        across_segments(state, playing, index, seconds)
    };
    (position, pace * signed_rate)
}

/// Advances across segment boundaries, since each segment has its own pace. Whole periods are skipped, so
/// each segment is visited at most twice.
fn across_segments(state: &State, playing: &PlayingState, mut index: usize, seconds: f64) -> (Position, f64) {
    let (period, is_forward) = (state.period, seconds > 0.0);
    let pace_at = |index| pace(state, playing, index).max(1e-30);
    let whole: f64 = (0..period).map(|index| 1.0 / pace_at(index)).sum();
    let mut left = libm::fmod(seconds.abs(), whole);
    let mut periods = libm::round((seconds.abs() - left) / whole).min(MAX_PERIODS) as i64;
    let mut fraction = playing.sync_time - index as f64;
    loop {
        let (pace, room) = (pace_at(index), if is_forward { 1.0 - fraction } else { fraction });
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

#[inline]
fn arrive(state: &State, playing: &mut PlayingState, (position, pace): (Position, f64)) {
    (playing.sync_time, playing.periods, playing.pace) = (position.sync_time, position.periods, pace);
    let segments = segments_moved(state, playing);
    playing.plays += segments.abs() * playing.leader(state).map_or(0.0, |leader| leader.plays_per_segment);
    playing.is_reversed = if pace == 0.0 { playing.is_reversed } else { pace < 0.0 };
    if segments == 0.0 && state.playback == Playback::Once && playing.is_finished(state) {
        playing.pace = 0.0;
    }
}

/// How many segments this tick advanced a state; negative in reverse.
#[inline]
pub(super) fn segments_moved(state: &State, playing: &PlayingState) -> f64 {
    (playing.sync_time - playing.from) + (playing.periods * state.period as i64) as f64
}
