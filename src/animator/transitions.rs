//! Takes at most one transition in each layer, as a tick begins.

use super::graph::condition::TIME_EPSILON;
use super::graph::{Graph, StateChange};
use super::layer::{LayerState, PlayingState};
use super::{Animator, Handover, Playback};

/// A jump in the pose caused by this tick's transitions, which inertialization will smooth.
#[derive(Clone, Copy)]
pub(super) struct Switch {
    pub(super) layer: u8,
    pub(super) seconds: f64,
    /// The longest transition duration among the layers that move the root.
    pub(super) root_seconds: Option<f64>,
    /// A bit for each layer that dropped all its states.
    pub(super) cut: u32,
}

/// Takes the transitions. It first saves the layers in `earlier` if the tick changes state or may fail.
#[inline]
pub(super) fn take(animator: &mut Animator, step: f64) -> Option<Switch> {
    let Animator { graph, layers, earlier, parameters, .. } = animator;
    let (mut is_kept, mut switch) = (false, None::<Switch>);
    for index in 0..layers.len() {
        let change = chosen(graph, &layers[index], parameters);
        if !is_kept && (change.is_some() || graph.features.gameplay_events) {
            earlier.iter_mut().zip(&*layers).for_each(|(earlier, layer)| earlier.copy_from(layer));
            is_kept = true;
        }
        layers[index].left = None;
        if let Some(change) = change {
            let playing = entered(graph, layers, parameters, step, change.to, change.start);
            if let Some(is_cut) = enter(&mut layers[index], playing, change) {
                let (layer, seconds) = (index as u8, change.handover.seconds());
                let all = switch.get_or_insert(Switch { layer, seconds, root_seconds: None, cut: 0 });
                if seconds > all.seconds {
                    (all.layer, all.seconds) = (layer, seconds);
                }
                all.cut |= u32::from(is_cut) << index;
                if graph.features.root_motion && graph.layers[index].moves_root && layers[index].weight > 0.0
                {
                    all.root_seconds = Some(seconds.max(all.root_seconds.unwrap_or(0.0)));
                }
            }
        }
    }
    switch
}

#[inline]
fn chosen(graph: &Graph, layer: &LayerState, parameters: &[f64]) -> Option<StateChange> {
    let current = layer.current();
    if layer.request.is_some() || current.age < layer.locked_until - TIME_EPSILON {
        return layer.request;
    }
    let state = graph.state(current.state);
    let mut exits = state.exits.iter().map(|&exit| &graph.transitions[usize::from(exit)]);
    exits
        .find(|exit| exit.condition.holds(|subject| current.value(subject, state, parameters)))
        .map(|exit| exit.change)
}

/// Creates a state's playback data. It starts in sync with its group if that is playing, and otherwise at its
/// start phase. A one-shot in reverse measures that phase from its end.
pub(super) fn entered(
    graph: &Graph,
    layers: &[LayerState],
    parameters: &[f64],
    step: f64,
    index: u16,
    start: Option<f64>,
) -> PlayingState {
    let state = graph.state(index);
    let is_reversed = state.rate.value(parameters) * 1.0f64.copysign(step) < 0.0;
    let mut playing = PlayingState {
        state: index,
        clip_weights: state.space.clip_weights(parameters),
        is_reversed,
        ..PlayingState::default()
    };
    let is_in_step =
        |other: &&PlayingState| state.group.is_some() && graph.state(other.state).group == state.group;
    let phase = start.unwrap_or(state.start);
    let phase = if is_reversed && state.playback == Playback::Once { 1.0 - phase } else { phase };
    playing.sync_time = match layers.iter().flat_map(|layer| &layer.playing).find(is_in_step) {
        Some(member) => member.sync_time,
        None => playing.leader(state).map_or(0.0, |leader| leader.sync_time_at(phase, state.playback)),
    };
    playing.event_source =
        layers[state.layer].playing.iter().find(is_in_step).and_then(|member| member.event_source);
    playing
}

/// Returns `None` if the layer kept all its states, `Some(true)` if it dropped all of them, and `Some(false)`
/// if it dropped only the oldest to make room.
fn enter(layer: &mut LayerState, mut playing: PlayingState, change: StateChange) -> Option<bool> {
    let seconds = change.handover.seconds();
    (layer.left, layer.request) = (Some(layer.current().state), None);
    layer.locked_until = if change.is_uninterruptible { seconds } else { 0.0 };
    let is_cut = match change.handover {
        Handover::Fade(_) if seconds > 0.0 => {
            playing.fade = seconds;
            let is_full = layer.playing.is_full();
            layer.playing.drain(..usize::from(is_full));
            is_full.then_some(false)
        }
        _ => {
            layer.playing.clear();
            Some(true)
        }
    };
    layer.playing.push(playing);
    is_cut
}
