//! Gathers the events that a tick crosses.

use super::clock::beats_moved;
use super::graph::{Graph, MOST_LAYERS};
use super::layer::{LayerState, MOST_PLAYING, Playing};
use super::speaker::{Passage, Speaker};
use crate::error::{Error, Result};
use arrayvec::ArrayVec;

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

/// A state that fires, by its layer and its place in that.
struct Crossing {
    layer: u8,
    place: u8,
    weight: f32,
    passage: Passage,
    /// How many gameplay events fire, and how many cosmetic ones.
    counts: [u64; 2],
}

/// A state fires the events of its heaviest clip. Of a layer's states that are in step, only the heaviest
/// fires, or each footfall would come twice.
fn cross(graph: &Graph, layers: &mut [LayerState], step: f64, mut visit: impl FnMut(Crossing)) {
    for (index, layer) in (0..).zip(layers) {
        if layer.weight == 0.0 {
            layer.playing.iter_mut().for_each(|playing| playing.speaker = None);
            continue;
        }
        let weigh = |(playing, weight): (&Playing, f32)| (graph.state(playing.state).group, weight);
        let members: ArrayVec<_, MOST_PLAYING> = layer.weighted(-0.5 * step).map(weigh).collect();
        for (place, &(group, weight)) in members.iter().enumerate() {
            let in_step = (0..members.len())
                .filter(|&other| other == place || group.is_some() && members[other].0 == group);
            if in_step.clone().max_by(|&a, &b| members[a].1.total_cmp(&members[b].1)) != Some(place) {
                continue;
            }
            let (passage, speaker) = Speaker::follow(graph, &layer.playing[place]);
            in_step.for_each(|member| layer.playing[member].speaker = speaker);
            let playing = &layer.playing[place];
            if let Some(voice) = playing.leader(graph.state(playing.state)).filter(|_| !passage.is_empty()) {
                let (weight, counts) = (weight * layer.weight, passage.counts(voice));
                visit(Crossing { layer: index, place: place as u8, weight, passage, counts });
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
        layers: &mut [LayerState],
        step: f64,
        seconds: f64,
    ) -> Result<()> {
        let mut crossings = ArrayVec::<_, { MOST_LAYERS * MOST_PLAYING }>::new();
        cross(graph, layers, step, |crossing| crossings.push(crossing));
        let (mut needed, mut cosmetic) = (announcements(graph, layers).count() as u64, 0u64);
        for Crossing { counts, .. } in &crossings {
            (needed, cosmetic) = (needed.saturating_add(counts[0]), cosmetic.saturating_add(counts[1]));
        }
        let overflow = || Error::EventOverflow { needed, capacity: self.capacity };
        let mut spare = (self.capacity as u64).checked_sub(needed).ok_or_else(overflow)?;
        self.list.clear();
        self.dropped = cosmetic.saturating_sub(spare);
        if needed > 0 || cosmetic > 0 {
            self.list.extend(announcements(graph, layers));
            for crossing in &crossings {
                self.add(graph, &layers[usize::from(crossing.layer)], crossing, &mut spare, [step, seconds]);
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        graph: &Graph,
        layer: &LayerState,
        crossing: &Crossing,
        spare: &mut u64,
        [step, seconds]: [f64; 2],
    ) {
        let Crossing { place, weight, ref passage, counts: [mut gameplay, _], .. } = *crossing;
        let playing = &layer.playing[usize::from(place)];
        let (state, is_fading_out) = (graph.state(playing.state), !std::ptr::eq(playing, layer.current()));
        let Some(voice) = playing.leader(state) else { return };
        let (mut numbers, moved) = (passage.firing(), beats_moved(state, playing));
        // A one-shot that ended early moved for only a part of the tick.
        let whole = if state.playback == super::Playback::Once {
            moved.abs().max(playing.pace.abs() * step)
        } else {
            moved.abs()
        };
        while gameplay > 0 || *spare > 0 {
            let Some(number) = numbers.next() else { break };
            let (cue, periods) = voice.cue(number);
            let room = if cue.is_cosmetic { &mut *spare } else { &mut gameplay };
            let Some(left) = room.checked_sub(1) else { continue };
            *room = left;
            let reached =
                ((cue.beat - playing.from) + (periods * state.period as i64) as f64) * moved.signum();
            let offset = if reached > 0.0 { (reached / whole).min(1.0) * seconds } else { 0.0 };
            let event = Event {
                name: cue.name as usize,
                value: cue.value,
                offset,
                layer: state.layer,
                state: playing.state.into(),
                clip: Some((voice.clip.into(), cue.time)),
                weight,
                is_cosmetic: cue.is_cosmetic,
                is_reversed: moved < 0.0,
                is_fading_out,
            };
            self.list.insert(self.list.partition_point(|earlier| earlier.offset <= offset), event);
        }
    }
}
