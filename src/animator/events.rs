//! Gathers the events that a tick crosses.

use super::event_source::CrossedEvents;
use super::graph::{Graph, Role};
use super::layer::{LayerState, MAX_PLAYING, PlayingState};
use super::mix::{self, Member, Members};
use super::substep::Substep;
use arrayvec::ArrayVec;

/// What an event reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A clip's event, or a state's `on_enter` or `on_exit`.
    #[default]
    Moment,
    /// A window has opened. Exactly one of the next two will follow.
    WindowBegin,
    /// Its clip has played out of the window.
    WindowEnd,
    /// The window has closed early: its state was left, hidden or moved by a seek.
    WindowInterrupted,
    /// A section of a slot has begun. The event has the section's name.
    Section,
    /// A slot's play has reached its end. The event has the slot's name.
    PlayCompleted,
    /// A slot's play has been stopped or replaced. The event has the slot's name.
    PlayInterrupted,
}

/// An event that fired during a tick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The index of its name in [`Graph::event_names`]. After a swap, see [`Animator::graph_of_event`](super::Animator::graph_of_event).
    pub name: usize,
    /// The value that the clip attaches to the event or window. For a section or a play, the play's handle.
    pub value: f32,
    /// Seconds from the tick's start.
    pub offset: f64,
    /// The layer's index. It and `state` are `usize::MAX` for a window or play that a swap has ended.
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
    /// What it reports.
    pub kind: EventKind,
    /// Zero, or the number of the earlier graph that has its name, counted from 1.
    pub(crate) old_graph: u16,
}

impl Event {
    /// A gameplay event at the start of the tick, from no clip.
    pub(super) fn of_state(name: u32, layer: usize, state: u16, weight: f32) -> Self {
        Self {
            name: name as usize,
            value: 0.0,
            offset: 0.0,
            layer,
            state: state.into(),
            clip: None,
            weight,
            is_cosmetic: false,
            is_reversed: false,
            is_fading_out: false,
            kind: EventKind::Moment,
            old_graph: 0,
        }
    }

    /// Whether it ends a window or a play that a swap could not carry over.
    pub(super) fn is_orphan(&self) -> bool {
        self.layer == usize::MAX
    }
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
pub(super) fn is_hidden(graph: &Graph, layers: &[LayerState], index: usize, later: f64) -> bool {
    let above = (index + 1..layers.len())
        .map(|above| graph.layer_blend(above, mix::layer_weight(graph, layers, above, later)));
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
    if !graph.features.clip_events {
        return;
    }
    for index in 0..layers.len() {
        if graph.layers[index].role != Role::Plain {
            visit_crossed_in_family(graph, layers, index, seconds, &mut visit);
            continue;
        }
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

/// The same for a layer with its slots and machines. Of the states in one sync group, the heaviest that has any
/// events fires.
#[inline(never)]
fn visit_crossed_in_family(
    graph: &Graph,
    layers: &mut [LayerState],
    root: usize,
    seconds: f64,
    visit: &mut dyn FnMut(&FiringState, &CrossedEvents),
) {
    let (mut members, later) = (Members::new(), -0.5 * seconds);
    if graph.layers[root].role != Role::Root {
        return;
    } else if layers[root].weight > 0.0 && !(graph.version >= 2 && is_hidden(graph, layers, root, later)) {
        mix::members(graph, layers, root, later, &mut members);
    }
    // A state that has just been entered may have no weight yet, and still owes the events at its start.
    for &index in graph.layers[root].family.iter().filter(|_| seconds > 0.0) {
        if members.iter().all(|member| member.layer != index) {
            layers[usize::from(index)].playing.iter_mut().for_each(PlayingState::forget_events);
        }
    }
    for (at, member) in members.iter().enumerate() {
        let playing = member.of(layers);
        let state = graph.state(playing.state);
        let is_in_step = |layers: &[LayerState], other: usize| {
            other == at
                || state.group.is_some() && graph.state(members[other].of(layers).state).group == state.group
        };
        let claim = |&other: &usize| {
            let (Member { weight, .. }, playing) = (members[other], members[other].of(layers));
            let with_events =
                playing.clips(graph.state(playing.state)).filter(|(clip, _)| !clip.timed_events.is_empty());
            weight * with_events.map(|(_, share)| share).sum::<f32>()
        };
        let in_step = (0..members.len()).filter(|&other| is_in_step(layers, other));
        if state.group.is_some() && in_step.max_by(|a, b| claim(a).total_cmp(&claim(b))) != Some(at) {
            continue;
        }
        let firing = FiringState {
            playing,
            weight: member.weight * layers[root].weight,
            is_fading_out: member.is_fading_out,
        };
        let sources =
            playing.event_sources.follow(graph, &playing.last_move(state), |crossed| visit(&firing, crossed));
        for (other, &Member { layer, place, .. }) in members.iter().enumerate() {
            if is_in_step(layers, other) {
                let follower = &mut layers[usize::from(layer)].playing[usize::from(place)];
                (follower.event_sources, follower.is_starting) = (sources, false);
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
            Some(Event { is_fading_out, ..Event::of_state(name?, index, state, layer.weight) })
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
            let mut events = crossed.firing();
            while left != [0; 2] {
                let Some((event, periods)) = events.next() else { break };
                let kind = usize::from(event.is_cosmetic);
                let Some(fewer) = left[kind].checked_sub(1) else { continue };
                left[kind] = fewer;
                let reached = (event.sync_time - playing.from) + (periods * state.period as i64) as f64;
                let share = playing.share_of_move(state, reached, substep.seconds);
                self.insert(Event {
                    value: event.value,
                    offset: (start + share * (end - start)).min(end),
                    clip: Some((crossed.synced_clip.clip.into(), event.time)),
                    is_cosmetic: event.is_cosmetic,
                    is_reversed: moved * crossed.synced_clip.rate < 0.0,
                    is_fading_out: firing.is_fading_out,
                    ..Event::of_state(event.name, state.layer, playing.state, firing.weight)
                });
            }
        });
    }

    pub(super) fn insert(&mut self, event: Event) {
        self.list.insert(self.list.partition_point(|earlier| earlier.offset <= event.offset), event);
    }
}
