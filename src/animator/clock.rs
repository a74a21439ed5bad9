//! Moves every playing state's beat on.

use super::Playback;
use super::graph::condition::SLACK;
use super::graph::voice::Position;
use super::graph::{Graph, State};
use super::layer::{LayerState, Playing};

/// The most periods in one tick. It keeps every count within an integer.
const MOST_PERIODS: f64 = 1e9;

#[inline]
pub(super) fn advance(graph: &Graph, layers: &mut [LayerState], parameters: &[f64], step: f64) {
    let mut has_members = false;
    for playing in layers.iter_mut().flat_map(|layer| &mut layer.playing) {
        let state = graph.state(playing.state);
        (playing.from, playing.age) = (playing.beat, playing.age + step.abs());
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

/// Marks a member whose group has yet to move.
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

/// Moves the group of `member` by its leader: the heaviest member of its lowest layer that has any weight.
fn group_moved(
    graph: &Graph,
    layers: &[LayerState],
    member: &Playing,
    parameters: &[f64],
    step: f64,
) -> (Position, f64) {
    let group = graph.state(member.state).group;
    let is_member = |playing: &Playing| graph.state(playing.state).group == group;
    let mut with_members = layers.iter().filter(|layer| layer.playing.iter().any(is_member));
    let layer = with_members.clone().find(|layer| layer.weight > 0.0).or_else(|| with_members.next());
    let members = layer.iter().flat_map(|layer| layer.weighted(-0.5 * step.abs()));
    let members = members.filter(|(playing, _)| is_member(playing));
    let leader = members.clone().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(member, |(leader, _)| leader);

    let state = graph.state(leader.state);
    let mut rate = state.rate.value(parameters);
    if group.is_some_and(|group| graph.groups[usize::from(group)].blends_pace) {
        let (mut sum, mut total, beat) = (0.0, 0.0, leader.beat as usize);
        for (member, weight) in members {
            let state = graph.state(member.state);
            sum += state.rate.value(parameters) * pace(state, member, beat) * f64::from(weight);
            total += f64::from(weight);
        }
        let blended = sum / (total * pace(state, leader, beat));
        rate = if blended.is_finite() { blended } else { rate };
    }
    moved(state, leader, rate, step)
}

/// Beats a second at the rate 1: the weighted mean of those clips that have a length.
#[inline]
fn pace(state: &State, playing: &Playing, beat: usize) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    for share in playing.shares.list() {
        let (pace, weight) =
            (state.voices[usize::from(share.voice)].beats[beat].pace, f64::from(share.weight));
        (sum, total) = (sum + pace * weight, if pace > 0.0 { total + weight } else { total });
    }
    if total > 0.0 { sum / total } else { 0.0 }
}

/// Where a state comes to, and its beats a second there.
#[inline]
fn moved(state: &State, playing: &Playing, rate: f64, step: f64) -> (Position, f64) {
    let index = (playing.beat as u32 as usize).min(state.period - 1);
    let (pace, seconds, start) = (pace(state, playing, index), rate * step, index as u32 as f64);
    let (beat, signed_rate) = (playing.beat + seconds * pace, rate * 1.0f64.copysign(step));
    let (position, pace) = if state.playback == Playback::Once {
        let end = if seconds < 0.0 { 0.0 } else { 1.0 };
        let has_arrived = seconds != 0.0 && (end - beat).abs() < SLACK;
        (Position { beat: if has_arrived { end } else { beat.clamp(0.0, 1.0) }, periods: 0 }, pace)
    } else if beat >= start && beat < start + 1.0 {
        (Position { beat, periods: 0 }, pace)
    } else {
        across_beats(state, playing, index, seconds)
    };
    (position, pace * signed_rate)
}

/// Each beat has its own pace. Whole periods are skipped, so this visits each at most twice.
fn across_beats(state: &State, playing: &Playing, mut index: usize, seconds: f64) -> (Position, f64) {
    let (period, is_forward) = (state.period, seconds > 0.0);
    let pace_at = |index| pace(state, playing, index).max(1e-30);
    let whole: f64 = (0..period).map(|index| 1.0 / pace_at(index)).sum();
    let mut left = libm::fmod(seconds.abs(), whole);
    let mut periods = libm::round((seconds.abs() - left) / whole).min(MOST_PERIODS) as i64;
    let mut fraction = playing.beat - index as f64;
    loop {
        let (pace, room) = (pace_at(index), if is_forward { 1.0 - fraction } else { fraction });
        if left * pace < room || !is_forward && left * pace <= room {
            let beat =
                index as f64 + if is_forward { fraction + left * pace } else { fraction - left * pace };
            let beat = beat.min((index as f64 + 1.0).next_down());
            return (Position { beat, periods: if is_forward { periods } else { -periods } }, pace);
        }
        left = (left - room / pace).max(0.0);
        periods += i64::from(index == if is_forward { period - 1 } else { 0 });
        (index, fraction) =
            if is_forward { ((index + 1) % period, 0.0) } else { ((index + period - 1) % period, 1.0) };
    }
}

#[inline]
fn arrive(state: &State, playing: &mut Playing, (position, pace): (Position, f64)) {
    (playing.beat, playing.periods, playing.pace) = (position.beat, position.periods, pace);
    let beats = beats_moved(state, playing);
    playing.plays += beats.abs() * playing.leader(state).map_or(0.0, |leader| leader.plays_per_beat);
    playing.is_reversed = if pace == 0.0 { playing.is_reversed } else { pace < 0.0 };
    if beats == 0.0 && state.playback == Playback::Once && playing.is_finished(state) {
        playing.pace = 0.0;
    }
}

/// How far this tick moved a state; negative in reverse.
#[inline]
pub(super) fn beats_moved(state: &State, playing: &Playing) -> f64 {
    (playing.beat - playing.from) + (playing.periods * state.period as i64) as f64
}
