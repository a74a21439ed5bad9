//! Gathers the events that a tick crosses.

use super::clock::segments_moved;
use super::event_source::{CrossedEvents, EventSource};
use super::graph::{Graph, MAX_LAYERS};
use super::layer::{LayerState, MAX_PLAYING, PlayingState};
use crate::error::{Error, Result};
use arrayvec::ArrayVec;

/// An event that fired during a tick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The index of its name in [`Graph::event_names`].
    pub name: usize,
    /// The value that the clip attaches to the event.
    pub value: f32,
    /// Seconds from the tick's start.
    pub offset: f64,
    /// The layer's index.
    pub layer: usize,
    /// The state's index in the graph.
    pub state: usize,
    /// The clip's index in the graph, and the event's time in it; `None` for entering or leaving a state.
    pub clip: Option<(usize, f64)>,
    /// The state's weight, times its layer's.
    pub weight: f32,
    /// Whether it is a cosmetic event, which is dropped when the list is full.
    pub is_cosmetic: bool,
    /// Whether it was crossed while playing backwards.
    pub is_reversed: bool,
    /// Whether its state has been exited and is fading out.
    pub is_fading_out: bool,
}

#[derive(Debug)]
pub(super) struct Events {
    pub(super) list: Vec<Event>,
    pub(super) dropped: u64,
    capacity: usize,
}

/// A state that fires events in this tick, identified by its layer and its index in that layer.
struct FiringState {
    layer: u8,
    place: u8,
    weight: f32,
    crossed_events: CrossedEvents,
    /// How many gameplay events fire, and how many cosmetic ones.
    counts: [u64; 2],
}

/// A state fires the events of its highest-weighted clip. Among a layer's states in one sync group, only the
/// highest-weighted one fires, so that a footstep does not fire twice.
fn visit_firing_states(
    graph: &Graph,
    layers: &mut [LayerState],
    step: f64,
    mut visit: impl FnMut(FiringState),
) {
    for (index, layer) in (0..).zip(layers) {
        if layer.weight == 0.0 {
            layer.playing.iter_mut().for_each(|playing| playing.event_source = None);
            continue;
        }
        let weigh = |(playing, weight): (&PlayingState, f32)| (graph.state(playing.state).group, weight);
        let members: ArrayVec<_, MAX_PLAYING> = layer.weighted(-0.5 * step).map(weigh).collect();
        for (place, &(group, weight)) in members.iter().enumerate() {
            let in_step = (0..members.len())
                .filter(|&other| other == place || group.is_some() && members[other].0 == group);
            if in_step.clone().max_by(|&a, &b| members[a].1.total_cmp(&members[b].1)) != Some(place) {
                continue;
            }
            let (crossed_events, event_source) = EventSource::follow(graph, &layer.playing[place]);
            in_step.for_each(|member| layer.playing[member].event_source = event_source);
            let playing = &layer.playing[place];
            if let Some(synced_clip) =
                playing.leader(graph.state(playing.state)).filter(|_| !crossed_events.is_empty())
            {
                let (weight, counts) = (weight * layer.weight, crossed_events.counts(synced_clip));
                visit(FiringState { layer: index, place: place as u8, weight, crossed_events, counts });
            }
        }
    }
}

/// The exit and enter events of states, in that order.
fn state_events(graph: &Graph, layers: &[LayerState]) -> impl Iterator<Item = Event> + Clone {
    let changes = layers.iter().enumerate().filter_map(|(index, layer)| Some((index, layer, layer.left?)));
    changes.flat_map(|(index, layer, left)| {
        let entered = layer.current().state;
        let names =
            [(graph.state(left).on_exit, left, true), (graph.state(entered).on_enter, entered, false)];
        names.into_iter().filter_map(move |(name, state, is_fading_out)| {
            Some(Event {
                name: name? as usize,
                value: 0.0,
                offset: 0.0,
                layer: index,
                state: state.into(),
                clip: None,
                weight: layer.weight,
                is_cosmetic: false,
                is_reversed: false,
                is_fading_out,
            })
        })
    })
}

impl Events {
    pub(super) fn new(capacity: usize, has_any: bool) -> Self {
        Self { list: Vec::with_capacity(if has_any { capacity } else { 0 }), dropped: 0, capacity }
    }

    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.dropped = 0;
    }

    /// Replaces the event list, or fails if the gameplay events would not fit. Events are counted without
    /// being enumerated, so the cost does not grow with the time step.
    pub(super) fn gather(
        &mut self,
        graph: &Graph,
        layers: &mut [LayerState],
        step: f64,
        seconds: f64,
    ) -> Result<()> {
        let mut firing_states = ArrayVec::<_, { MAX_LAYERS * MAX_PLAYING }>::new();
        visit_firing_states(graph, layers, step, |firing_state| firing_states.push(firing_state));
        let (mut needed, mut cosmetic) = (state_events(graph, layers).count() as u64, 0u64);
        for FiringState { counts, .. } in &firing_states {
            (needed, cosmetic) = (needed.saturating_add(counts[0]), cosmetic.saturating_add(counts[1]));
        }
        let overflow = || Error::EventOverflow { needed, capacity: self.capacity };
        let mut spare = (self.capacity as u64).checked_sub(needed).ok_or_else(overflow)?;
        self.list.clear();
        self.dropped = cosmetic.saturating_sub(spare);
        if needed > 0 || cosmetic > 0 {
            self.list.extend(state_events(graph, layers));
            for firing_state in &firing_states {
                self.add(
                    graph,
                    &layers[usize::from(firing_state.layer)],
                    firing_state,
                    &mut spare,
                    [step, seconds],
                );
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        graph: &Graph,
        layer: &LayerState,
        firing_state: &FiringState,
        spare: &mut u64,
        [step, seconds]: [f64; 2],
    ) {
        let FiringState { place, weight, ref crossed_events, counts: [mut gameplay, _], .. } = *firing_state;
        let playing = &layer.playing[usize::from(place)];
        let (state, is_fading_out) = (graph.state(playing.state), !std::ptr::eq(playing, layer.current()));
        let Some(synced_clip) = playing.leader(state) else { return };
        let (mut numbers, moved) = (crossed_events.firing(), segments_moved(state, playing));
        // A one-shot that ended early moved for only a part of the tick.
        let whole = if state.playback == super::Playback::Once {
            moved.abs().max(playing.pace.abs() * step)
        } else {
            moved.abs()
        };
        while gameplay > 0 || *spare > 0 {
            let Some(number) = numbers.next() else { break };
            let (timed_event, periods) = synced_clip.timed_event(number);
            let room = if timed_event.is_cosmetic { &mut *spare } else { &mut gameplay };
            let Some(left) = room.checked_sub(1) else { continue };
            *room = left;
            let reached = ((timed_event.sync_time - playing.from) + (periods * state.period as i64) as f64)
                * moved.signum();
            let offset = if reached > 0.0 { (reached / whole).min(1.0) * seconds } else { 0.0 };
            let event = Event {
                name: timed_event.name as usize,
                value: timed_event.value,
                offset,
                layer: state.layer,
                state: playing.state.into(),
                clip: Some((synced_clip.clip.into(), timed_event.time)),
                weight,
                is_cosmetic: timed_event.is_cosmetic,
                is_reversed: moved < 0.0,
                is_fading_out,
            };
            self.list.insert(self.list.partition_point(|earlier| earlier.offset <= offset), event);
        }
    }
}
