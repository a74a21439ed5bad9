//! Gathers the events that a tick crosses.

use super::clock::beats_moved;
use super::graph::voice::Voice;
use super::graph::{Graph, State};
use super::layer::{LayerState, Playing};
use crate::error::{Error, Result};
use std::ops::Range;

/// Something that happened in a tick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The index of its name in [`Graph::event_names`].
    pub name: usize,
    /// The number that its clip gives it.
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
    /// It could have been dropped.
    pub is_cosmetic: bool,
    /// It was crossed backwards.
    pub is_reversed: bool,
    /// Its state has been left, and is fading out.
    pub is_fading_out: bool,
}

#[derive(Debug)]
pub(super) struct Events {
    pub(super) list: Vec<Event>,
    pub(super) dropped: u64,
    capacity: usize,
}

/// A clip that fires, and the numbers of the cues that it crossed.
struct Crossing<'a> {
    layer: usize,
    state: &'a State,
    playing: &'a Playing,
    voice: &'a Voice,
    weight: f32,
    is_fading_out: bool,
    numbers: Range<i64>,
}

/// A state fires the events of its heaviest clip. Of a layer's states that are in step, only the heaviest
/// fires, or each footfall would come twice.
fn crossings<'a>(graph: &'a Graph, layers: &'a [LayerState], step: f64, mut visit: impl FnMut(Crossing<'a>)) {
    for (index, layer) in layers.iter().enumerate().filter(|(_, layer)| layer.weight > 0.0) {
        let weighted = layer.weighted(-0.5 * step);
        for (playing, weight) in weighted.clone() {
            let state = graph.state(playing.state);
            let Some(voice) = playing.leader(state).filter(|voice| !voice.cues.is_empty()) else { continue };
            let [from, to] = playing.span();
            let numbers = voice.crossed(from, to, state.playback);
            if numbers.is_empty() {
                continue;
            }
            let in_step = weighted
                .clone()
                .filter(|(other, _)| state.group.is_some() && graph.state(other.state).group == state.group);
            if in_step
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .is_none_or(|(heaviest, _)| std::ptr::eq(heaviest, playing))
            {
                let (weight, is_fading_out) =
                    (weight * layer.weight, !std::ptr::eq(playing, layer.current()));
                visit(Crossing { layer: index, state, playing, voice, weight, is_fading_out, numbers });
            }
        }
    }
}

/// The events of leaving and entering states, in that order.
fn announcements(graph: &Graph, layers: &[LayerState]) -> impl Iterator<Item = Event> + Clone {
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

    /// Replaces the list, unless the gameplay events would not fit. They are counted without being listed,
    /// so the cost does not grow with the step.
    pub(super) fn gather(
        &mut self,
        graph: &Graph,
        layers: &[LayerState],
        step: f64,
        seconds: f64,
    ) -> Result<()> {
        let (mut needed, mut cosmetic) = (announcements(graph, layers).count() as u64, 0u64);
        crossings(graph, layers, step, |Crossing { voice, numbers, .. }| {
            let gameplay = voice.gameplay_among(&numbers);
            needed = needed.saturating_add(gameplay);
            cosmetic = cosmetic.saturating_add((numbers.end - numbers.start) as u64 - gameplay);
        });
        let overflow = || Error::EventOverflow { needed, capacity: self.capacity };
        let mut spare = (self.capacity as u64).checked_sub(needed).ok_or_else(overflow)?;
        self.list.clear();
        self.dropped = cosmetic.saturating_sub(spare);
        if needed > 0 || cosmetic > 0 {
            self.list.extend(announcements(graph, layers));
            crossings(graph, layers, step, |crossing| self.add(&crossing, &mut spare, step, seconds));
        }
        Ok(())
    }

    fn add(&mut self, crossing: &Crossing, spare: &mut u64, step: f64, seconds: f64) {
        let Crossing { layer, state, playing, voice, weight, is_fading_out, .. } = *crossing;
        let (mut numbers, moved) = (crossing.numbers.clone(), beats_moved(state, playing));
        let (mut gameplay, is_reversed) = (voice.gameplay_among(&numbers), moved < 0.0);
        // A one-shot that ended early moved for only a part of the tick.
        let whole = if state.playback == super::Playback::Once {
            moved.abs().max(playing.pace.abs() * step)
        } else {
            moved.abs()
        };
        while gameplay > 0 || *spare > 0 {
            let Some(number) = (if is_reversed { numbers.next_back() } else { numbers.next() }) else {
                break;
            };
            let (cue, periods) = voice.cue(number);
            let room = if cue.is_cosmetic { &mut *spare } else { &mut gameplay };
            let Some(left) = room.checked_sub(1) else { continue };
            *room = left;
            let reached = ((cue.beat - playing.from) + (periods * state.period as i64) as f64).abs();
            let offset = (reached / whole).min(1.0) * seconds;
            let event = Event {
                name: cue.name as usize,
                value: cue.value,
                offset,
                layer,
                state: playing.state.into(),
                clip: Some((voice.clip.into(), cue.time)),
                weight,
                is_cosmetic: cue.is_cosmetic,
                is_reversed,
                is_fading_out,
            };
            self.list.insert(self.list.partition_point(|earlier| earlier.offset <= offset), event);
        }
    }
}
