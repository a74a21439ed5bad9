//! Gathers the events that a tick crosses.

use super::event_source::CrossedEvents;
use super::graph::Graph;
use super::layer::{LayerState, MAX_PLAYING, PlayingState};
use super::substep::Substep;
use super::text::Playback;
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

/// The last tick's events.
#[derive(Debug)]
pub(super) struct Events {
    pub(super) list: Vec<Event>,
    pub(super) dropped: u64,
    /// A copy of the layers, on which a tick counts its gameplay events first. Empty if the graph has none.
    pub(super) preview: Box<[LayerState]>,
}

/// A state that fires events.
struct FiringState<'a> {
    playing: &'a PlayingState,
    weight: f32,
    is_fading_out: bool,
}

/// Whether the layers above hide a layer in all of its joints, `later` seconds from now.
fn is_hidden(graph: &Graph, layers: &[LayerState], index: usize, later: f64) -> bool {
    let above =
        (index + 1..layers.len()).map(|above| graph.layer_blend(above, layers[above].weights(later).layer));
    let opaque = above.filter(|layer| layer.weight == 1.0);
    let own = graph.layer_blend(index, 1.0);
    let is_covered = |joint| {
        own.weight_at(joint) == 0.0 || opaque.clone().any(|layer| layer.transparency_at(joint) == 0.0)
    };
    opaque.clone().next().is_some()
        && (opaque.clone().any(|layer| layer.is_whole())
            || (0..graph.rig.skeleton().joint_count()).all(is_covered))
}

/// Visits the clip events that the layers' last move crossed, which took `seconds`. Among a layer's states in one
/// sync group, only the highest-weighted one fires, so that a footstep does not fire twice.
#[inline]
fn visit_crossed(
    graph: &Graph,
    layers: &mut [LayerState],
    seconds: f64,
    mut visit: impl FnMut(&FiringState, &CrossedEvents),
) {
    for index in 0..layers.len() {
        if layers[index].weight == 0.0
            || graph.version >= 2 && is_hidden(graph, layers, index, -0.5 * seconds)
        {
            layers[index].playing.iter_mut().for_each(PlayingState::forget_events);
            continue;
        }
        let layer = &mut layers[index];
        let weigh = |(playing, weight): (&PlayingState, f32)| (graph.state(playing.state).group, weight);
        let members: ArrayVec<_, MAX_PLAYING> = layer.weighted(-0.5 * seconds).map(weigh).collect();
        for (place, &(group, weight)) in members.iter().enumerate() {
            let in_step = (0..members.len())
                .filter(|&other| other == place || group.is_some() && members[other].0 == group);
            if group.is_some()
                && in_step.clone().max_by(|&a, &b| members[a].1.total_cmp(&members[b].1)) != Some(place)
            {
                continue;
            }
            let playing = &layer.playing[place];
            let firing = FiringState {
                playing,
                weight: weight * layer.weight,
                is_fading_out: place + 1 < members.len(),
            };
            let moved = playing.last_move(graph.state(playing.state));
            let sources = playing.event_sources.follow(graph, &moved, |crossed| visit(&firing, crossed));
            for member in in_step {
                (layer.playing[member].event_sources, layer.playing[member].is_starting) = (sources, false);
            }
        }
    }
}

/// The exit and enter events of states, in that order.
fn state_events(graph: &Graph, layers: &[LayerState]) -> impl Iterator<Item = Event> {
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

/// The numbers of gameplay and of cosmetic events in a substep. They are counted without being enumerated, so the
/// cost does not grow with the time step.
#[inline]
pub(super) fn count(graph: &Graph, layers: &mut [LayerState], substep: Substep) -> [u64; 2] {
    let mut total = [state_events(graph, layers).count() as u64, 0];
    visit_crossed(graph, layers, substep.seconds, |_, crossed| {
        let counts = crossed.counts();
        total = [0, 1].map(|kind| total[kind].saturating_add(counts[kind]));
    });
    total
}

impl Events {
    pub(super) fn new(capacity: usize, preview: Box<[LayerState]>) -> Self {
        Self { list: Vec::with_capacity(capacity), dropped: 0, preview }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.dropped = 0;
    }

    /// Adds the events of a substep of a tick that lasts `tick_seconds`. The caller has made sure of room for the
    /// gameplay events, and `spare` is the room that is left for cosmetic ones.
    pub(super) fn gather(
        &mut self,
        graph: &Graph,
        layers: &mut [LayerState],
        (substep, tick_seconds): (Substep, f64),
        spare: &mut u64,
    ) {
        let [start, end] = substep.span.map(|share| share * tick_seconds);
        state_events(graph, layers).for_each(|event| self.insert(Event { offset: start, ..event }));
        visit_crossed(graph, layers, substep.seconds, |firing, crossed| {
            let (playing, [gameplay, cosmetic]) = (firing.playing, crossed.counts());
            let mut left = [gameplay, cosmetic.min(*spare)];
            *spare -= left[1];
            self.dropped = self.dropped.saturating_add(cosmetic - left[1]);

            let state = graph.state(playing.state);
            let moved = playing.segments_moved(state);
            // A one-shot that ended early moved for only a part of the substep.
            let is_once = state.playback == Playback::Once;
            let whole = moved.abs().max(if is_once { playing.pace.abs() * substep.seconds } else { 0.0 });
            let mut events = crossed.firing();
            while left != [0; 2] {
                let Some((event, periods)) = events.next() else { break };
                let kind = usize::from(event.is_cosmetic);
                let Some(fewer) = left[kind].checked_sub(1) else { continue };
                left[kind] = fewer;
                let reached = ((event.sync_time - playing.from) + (periods * state.period as i64) as f64)
                    * moved.signum();
                let share = if reached > 0.0 && whole > 0.0 { (reached / whole).min(1.0) } else { 0.0 };
                self.insert(Event {
                    name: event.name as usize,
                    value: event.value,
                    offset: (start + share * (end - start)).min(end),
                    layer: state.layer,
                    state: playing.state.into(),
                    clip: Some((crossed.synced_clip.clip.into(), event.time)),
                    weight: firing.weight,
                    is_cosmetic: event.is_cosmetic,
                    is_reversed: moved * crossed.synced_clip.rate < 0.0,
                    is_fading_out: firing.is_fading_out,
                });
            }
        });
    }

    fn insert(&mut self, event: Event) {
        self.list.insert(self.list.partition_point(|earlier| earlier.offset <= event.offset), event);
    }
}
