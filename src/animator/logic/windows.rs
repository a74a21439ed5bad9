//! Opens and closes event windows.
//!
//! The list of open windows is the record of what the host has been told. Only a change of that list gives an event,
//! so each begin has exactly one end. Before each move the list is brought into line with where the states are, and
//! after it the edges that the move crossed are applied.

use super::{Control, EventSink, LogicState, state_event};
use crate::animator::clock::Clock;
use crate::animator::events::{self, Event, EventKind};
use crate::animator::graph::condition::TIME_EPSILON;
use crate::animator::graph::sync::Position;
use crate::animator::graph::windows::WindowEdge;
use crate::animator::graph::{Graph, Role, State};
use crate::animator::layer::PlayingState;
use crate::animator::text::Playback;
use serde::{Deserialize, Serialize};

/// A move that crosses more edges cannot fit in any tick, so they are only counted.
const MOST_CROSSED: i64 = 1 << 16;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct OpenWindow {
    pub(super) layer: u8,
    pub(super) name: u32,
    pub(super) state: u16,
    pub(super) clip: u16,
    value: f32,
    /// The clip time of the edge that it last passed.
    time: f64,
    /// Its state has been left.
    #[serde(skip)]
    is_left: bool,
}

impl OpenWindow {
    pub(super) fn is_valid(&self, graph: &Graph) -> bool {
        graph.states.get(usize::from(self.state)).is_some_and(|state| state.layer == usize::from(self.layer))
            && (self.name as usize) < graph.event_names.len()
            && usize::from(self.clip) < graph.clips.len()
    }

    pub(super) fn event(&self, graph: &Graph, kind: EventKind) -> Event {
        let clip = Some((self.clip.into(), self.time));
        Event { value: self.value, clip, ..state_event(graph, kind, self.name, self.state) }
    }
}

impl LogicState {
    pub(in crate::animator) fn is_window_open(&self, name: u32) -> bool {
        self.windows.iter().any(|window| window.name == name)
    }

    /// A layer's windows end as the next move begins.
    pub(super) fn interrupt_windows(&mut self, layer: usize) {
        self.windows.iter_mut().for_each(|window| window.is_left |= usize::from(window.layer) == layer);
    }

    fn find_window(&self, layer: usize, name: u32) -> Option<usize> {
        self.windows.iter().position(|window| (usize::from(window.layer), window.name) == (layer, name))
    }
}

/// One clip's windows in a playing state.
#[derive(Clone, Copy)]
struct Track<'a> {
    state: &'a State,
    state_index: u16,
    /// The edges of all the state's clips, and the clips by falling weight, up to this one.
    all_edges: &'a [Vec<WindowEdge>],
    ranking: &'a [u8],
}

/// Calls `visit` for each of a state's clips that has weight and windows, from the heaviest down.
fn visit_tracks(graph: &Graph, playing: &PlayingState, mut visit: impl FnMut(Track)) {
    let (state, all_edges) = (graph.state(playing.state), &graph.state_logic(playing.state).window_edges[..]);
    let ranking = playing.clip_weights.ranking();
    for count in (1..=playing.clip_weights.len()).filter(|_| !all_edges.is_empty()) {
        let track = Track { state, state_index: playing.state, all_edges, ranking: &ranking[..count] };
        if !track.edges().is_empty() {
            visit(track);
        }
    }
}

impl<'a> Track<'a> {
    fn point(self) -> usize {
        self.ranking[self.ranking.len() - 1].into()
    }

    fn edges(self) -> &'a [WindowEdge] {
        &self.all_edges[self.point()]
    }

    /// A name belongs to the heaviest clip that has it.
    fn owns(self, name: u32) -> bool {
        let has_name = |&point: &u8| self.all_edges[usize::from(point)].iter().any(|edge| edge.name == name);
        self.ranking.iter().position(has_name) == Some(self.ranking.len() - 1)
    }

    /// The number of the first edge after a position. An edge at the position has been passed in either direction.
    fn number_at(self, Position { sync_time, periods }: Position, is_forward: bool) -> i64 {
        let sync_time = if is_forward { sync_time + TIME_EPSILON } else { sync_time - TIME_EPSILON };
        let (period, repeats) = (self.state.period as f64, self.state.playback != Playback::Once);
        let carry = if repeats { i64::from(sync_time >= period) - i64::from(sync_time < 0.0) } else { 0 };
        let passed = self.edges().partition_point(|edge| edge.sync_time <= sync_time - carry as f64 * period);
        (periods + carry) * self.edges().len() as i64 + passed as i64
    }

    /// The edge with a number, and its sync time counted on across periods.
    fn edge(self, number: i64) -> (&'a WindowEdge, f64) {
        let count = self.edges().len() as i64;
        let edge = &self.edges()[number.rem_euclid(count) as usize];
        (edge, edge.sync_time + (number.div_euclid(count) * self.state.period as i64) as f64)
    }

    /// The edge that opened the window of a name in which a sync time lies.
    fn opening(self, name: u32, sync_time: f64, is_forward: bool) -> Option<&'a WindowEdge> {
        let next = self.number_at(Position { sync_time, periods: 0 }, is_forward);
        let (before, after) = self.edges().split_at(next.rem_euclid(self.edges().len() as i64) as usize);
        after
            .iter()
            .chain(before)
            .rfind(|edge| edge.name == name)
            .filter(|edge| edge.opens && self.owns(name))
    }

    fn window(self, edge: &WindowEdge) -> OpenWindow {
        let (&WindowEdge { name, value, time, .. }, clip) =
            (edge, self.state.synced_clips[self.point()].clip);
        OpenWindow {
            layer: self.state.layer as u8,
            name,
            state: self.state_index,
            clip,
            value,
            time,
            is_left: false,
        }
    }
}

impl Control<'_> {
    /// The state of a layer whose windows can be open: its current one, if it has windows and shows.
    fn window_source(&self, layer: usize) -> Option<PlayingState> {
        let (playing, root) = (self.performer(layer), self.graph.layers[layer].root);
        let is_source = !self.graph.state_logic(playing.state).window_edges.is_empty()
            && self.layers[root].weight > 0.0
            && self.is_on_current_path(layer)
            && !events::is_hidden(self.graph, self.layers, root, 0.0);
        is_source.then_some(*playing)
    }

    /// Whether current states lead from a layer's root to it, and no slot covers it wholly.
    fn is_on_current_path(&self, layer: usize) -> bool {
        let (graph, mut reached) = (self.graph, 0u32);
        for index in graph.layers[graph.layers[layer].root].family.iter().map(|&index| usize::from(index)) {
            let (own, role) = (&self.layers[index], graph.layers[index].role);
            let is_reached = role != Role::Machine || reached >> index & 1 == 1;
            if index == layer {
                return is_reached;
            } else if role == Role::Slot && own.playing.iter().all(|playing| !playing.is_empty()) {
                return false;
            }
            for (clip, _) in own.current().clips(graph.state(own.current().state)).filter(|_| is_reached) {
                reached |= clip.source.machine().map_or(0, |machine| 1 << machine);
            }
        }
        true
    }

    /// Ends the windows that their states are no longer in, and begins those that they are in now. Returns the
    /// seconds until the next edge that a condition tests.
    pub(super) fn reconcile_windows(&mut self, sink: &mut EventSink) -> f64 {
        let (graph, mut earliest) = (self.graph, f64::INFINITY);
        for layer in (0..self.layers.len()).filter(|_| graph.logic.window_capacity > 0) {
            let Some(playing) = self.window_source(layer) else {
                self.close_windows(layer, 0.0, sink, |_| Some(EventKind::WindowInterrupted));
                continue;
            };
            let speed = Clock::of(graph, self.layers, &playing, 0.0).rate * self.step;
            let is_forward = if speed == 0.0 { !playing.is_reversed } else { speed > 0.0 };
            let is_inside = |name: u32, is_forward: bool| {
                let mut is_inside = false;
                visit_tracks(graph, &playing, |track| {
                    is_inside |= track.opening(name, playing.sync_time, is_forward).is_some()
                });
                is_inside
            };
            self.close_windows(layer, 0.0, sink, |window| match window.is_left {
                false if is_inside(window.name, is_forward) => None,
                // The state has turned round on the very edge.
                false if is_inside(window.name, !is_forward) => Some(EventKind::WindowEnd),
                _ => Some(EventKind::WindowInterrupted),
            });
            visit_tracks(graph, &playing, |track| {
                for edge in track.edges().iter().filter(|edge| edge.opens) {
                    if track
                        .opening(edge.name, playing.sync_time, is_forward)
                        .is_some_and(|it| std::ptr::eq(it, edge))
                    {
                        self.apply_edge(track, (edge, true), (0.0, is_forward), sink);
                    }
                }
                earliest = earliest.min(self.until_watched_edge(track, &playing, is_forward));
            });
        }
        earliest
    }

    fn until_watched_edge(&self, track: Track, playing: &PlayingState, is_forward: bool) -> f64 {
        let next = track.number_at(Position { sync_time: playing.sync_time, periods: 0 }, is_forward);
        let count = track.edges().len() as i64;
        let ahead = (0..count).map(|place| if is_forward { next + place } else { next - 1 - place });
        let reachable =
            ahead.filter(|number| track.state.playback != Playback::Once || (0..count).contains(number));
        let watched = reachable
            .map(|number| track.edge(number))
            .find(|(edge, _)| self.graph.logic.is_watched(edge.name));
        watched.map_or(f64::INFINITY, |(_, sync_time)| {
            Clock::of(self.graph, self.layers, playing, 0.0).seconds_to(sync_time)
        })
    }

    /// Ends those of a layer's windows for which `ending` gives a kind of event.
    pub(super) fn close_windows(
        &mut self,
        layer: usize,
        share: f64,
        sink: &mut EventSink,
        ending: impl Fn(&OpenWindow) -> Option<EventKind>,
    ) {
        self.state.windows.retain(|window| {
            let kind = (usize::from(window.layer) == layer).then(|| ending(window)).flatten();
            kind.inspect(|&kind| sink.emit(share, window.event(self.graph, kind))).is_none()
        });
    }

    /// Opens or closes a window, unless it already is so. `share` is the moment in the substep.
    fn apply_edge(
        &mut self,
        track: Track,
        (edge, opens): (&WindowEdge, bool),
        (share, is_forward): (f64, bool),
        sink: &mut EventSink,
    ) {
        let window = track.window(edge);
        let kind = match (self.state.find_window(track.state.layer, edge.name), opens) {
            (None, true) => {
                self.state.windows.push(window);
                EventKind::WindowBegin
            }
            (Some(place), false) => {
                self.state.windows.remove(place);
                EventKind::WindowEnd
            }
            _ => return,
        };
        let is_reversed = is_forward == (track.state.synced_clips[track.point()].rate < 0.0);
        sink.emit(share, Event { is_reversed, ..window.event(self.graph, kind) });
    }

    /// Applies the edges that the last move crossed, which took `seconds`.
    pub(super) fn cross_windows(&mut self, seconds: f64, sink: &mut EventSink) {
        let graph = self.graph;
        for layer in (0..self.layers.len()).filter(|_| graph.logic.window_capacity > 0) {
            let Some(playing) = self.window_source(layer) else { continue };
            let state = graph.state(playing.state);
            let is_forward = playing.segments_moved(state) >= 0.0;
            visit_tracks(graph, &playing, |track| {
                let [from, to] = playing.span().map(|position| track.number_at(position, is_forward));
                let crossed = (to - from).abs();
                if crossed > MOST_CROSSED {
                    *sink.count = sink.count.saturating_add(crossed as u64);
                    return;
                }
                for number in
                    (0..crossed).map(|place| if is_forward { from + place } else { from - 1 - place })
                {
                    let (edge, sync_time) = track.edge(number);
                    if track.owns(edge.name) {
                        let share = playing.share_of_move(state, sync_time - playing.from, seconds);
                        self.apply_edge(track, (edge, edge.opens == is_forward), (share, is_forward), sink);
                    }
                }
            });
        }
    }
}
