//! Chooses transitions, and enters states.

use super::clock;
use super::graph::{Graph, StateChange};
use super::layer::{self, LayerState, MAX_PLAYING, PlayingState};
use super::text::{Handover, Playback};

/// The state change that a layer makes as the next tick begins, if the parameters stay as they are.
#[inline(always)]
pub(super) fn chosen<'a>(
    graph: &'a Graph,
    layer: &'a LayerState,
    parameters: &[f64],
) -> Option<&'a StateChange> {
    let current = layer.current();
    let state = graph.state(current.state);
    if layer.request.is_some() || state.exits.is_empty() || layer.is_locked() {
        return layer.request.as_ref();
    }
    let mut exits = state.exits.iter().map(|&exit| &graph.transitions[usize::from(exit)]);
    exits
        .find(|exit| exit.condition.holds(|subject| current.value(subject, state, parameters)))
        .map(|exit| &exit.change)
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
    let mut playing =
        PlayingState { state: index, is_starting: graph.version >= 2, ..PlayingState::default() };
    playing.follow_parameters(state, parameters);
    playing.is_reversed = playing.rate * 1.0f64.copysign(step) < 0.0;
    let is_in_step =
        |other: &&PlayingState| state.group.is_some() && graph.state(other.state).group == state.group;
    let phase = start.unwrap_or(state.start);
    let phase = if playing.is_reversed && state.playback == Playback::Once { 1.0 - phase } else { phase };
    playing.sync_time = match layers.iter().flat_map(|layer| &layer.playing).find(is_in_step) {
        Some(member) => member.sync_time,
        None => playing.leader(state).map_or(0.0, |leader| leader.sync_time_at(phase, state.playback)),
    };
    // The layer's other member has fired the events up to here.
    if let Some(member) = layers[state.layer].playing.iter().find(is_in_step) {
        (playing.event_sources, playing.is_starting) = (member.event_sources, member.is_starting);
    }
    playing
}

/// Whether a change fades in over the states that are playing, instead of replacing them.
pub(super) fn is_fade(change: &StateChange) -> bool {
    matches!(change.handover, Handover::Fade(seconds) if seconds > 0.0)
}

/// Makes the change that each layer has as its request. Only then do the layers follow the parameters, so the
/// states that are left keep the blend and speed that they last showed.
#[cold]
pub(super) fn take_requests(graph: &Graph, layers: &mut [LayerState], parameters: &[f64], step: f64) {
    (0..layers.len()).for_each(|index| take_request(graph, layers, index, parameters, step));
    layer::follow_parameters(graph, layers, parameters);
    clock::update_paces(graph, layers, step);
}

pub(super) fn take_request(
    graph: &Graph,
    layers: &mut [LayerState],
    index: usize,
    parameters: &[f64],
    step: f64,
) {
    let Some(change) = layers[index].request.take() else { return };
    let mut playing = entered(graph, layers, parameters, step, change.to, change.start);
    let (layer, seconds) = (&mut layers[index], change.handover.seconds());
    layer.left = Some(layer.current().state);
    layer.locked_until = if change.is_uninterruptible { seconds } else { 0.0 };
    if is_fade(&change) {
        playing.fade = seconds;
        layer.playing.drain(..usize::from(layer.playing.len() == MAX_PLAYING));
    } else {
        layer.playing.clear();
    }
    layer.playing.push(playing);
}
