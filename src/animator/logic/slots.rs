//! Runs the plays of slots: from section to section, round their loops, and out.
//!
//! A slot's layer does the blending, as any layer does. A play is the record of one use of that layer, from the
//! request that leaves its empty state to the event that says how it ended.

use super::{Control, EventSink, LogicState, state_event};
use crate::animator::clock::Clock;
use crate::animator::events::{Event, EventKind};
use crate::animator::graph::condition::TIME_EPSILON;
use crate::animator::graph::logic::{Section, Slot};
use crate::animator::graph::{Cause, Graph, StateChange};
use crate::animator::layer::{LayerState, PlayingState};
use crate::animator::text::Handover;
use crate::animator::timed_exit;
use serde::{Deserialize, Serialize};

/// The most plays that the host can start or stop between two ticks.
pub(in crate::animator) const MAX_UNREPORTED: usize = 16;
/// Handles count up to this and start again, so that an event's `f32` value holds one exactly.
const LAST_HANDLE: u32 = 1 << 24;

/// At one moment a slot can end a play and begin a section.
pub(super) fn notice_capacity(graph: &Graph) -> usize {
    if graph.logic.slots.is_empty() { 0 } else { MAX_UNREPORTED + 2 * graph.logic.slots.len() }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::animator) enum Stage {
    /// The next tick starts it.
    Requested,
    Playing,
    BlendingOut,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::animator) struct Play {
    pub(in crate::animator) handle: u32,
    pub(in crate::animator) stage: Stage,
    /// The states of its section, of the one that follows, and of the one with which each loop starts.
    pub(in crate::animator) section: u16,
    pub(in crate::animator) next: Option<u16>,
    pub(in crate::animator) first: u16,
    /// The loops that are left, with this one. Zero means for ever.
    pub(in crate::animator) loops: u32,
    pub(in crate::animator) blend_out: f64,
}

/// An event of a slot.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Notice {
    pub(super) is_section: bool,
    pub(super) handle: u32,
    pub(super) section: u16,
}

impl Graph {
    fn section(&self, state: u16) -> Option<Section> {
        self.logic.states.get(usize::from(state))?.section
    }
}

impl Play {
    pub(super) fn is_valid(&self, graph: &Graph, layer: usize) -> bool {
        let is_section = |state: u16| graph.section(state).is_some() && graph.state(state).layer == layer;
        [self.section, self.first].into_iter().chain(self.next).all(is_section)
            && Handover::Fade(self.blend_out).check().is_ok()
    }

    /// The section that follows the current one, and whether that begins another loop.
    fn following(&self) -> Option<(u16, bool)> {
        self.next.map(|next| (next, false)).or((self.loops != 1).then_some((self.first, true)))
    }
}

impl Notice {
    pub(super) fn is_valid(&self, graph: &Graph) -> bool {
        graph.section(self.section).is_some() && !self.is_section
    }

    /// The event of a section's beginning, or else of a play's end.
    pub(super) fn event(&self, graph: &Graph, ending: EventKind) -> Option<Event> {
        let layer = graph.state(self.section).layer;
        let (kind, name) = match self.is_section {
            true => (EventKind::Section, graph.section(self.section)?.event?),
            false => (ending, graph.logic.slots.iter().find(|slot| slot.layer == layer)?.event),
        };
        Some(Event { value: self.handle as f32, ..state_event(graph, kind, name, self.section) })
    }
}

impl LogicState {
    pub(in crate::animator) fn has_room_for_notice(&self) -> bool {
        self.notices.len() < MAX_UNREPORTED
    }

    /// Ends a slot's play, if it has one.
    pub(in crate::animator) fn interrupt_play(&mut self, slot: usize) {
        let ended = self.plays[slot].take();
        self.notices.extend(ended.map(|play| Notice {
            is_section: false,
            handle: play.handle,
            section: play.section,
        }));
    }

    /// Starts a play of one loop in place of any other.
    pub(in crate::animator) fn start_play(&mut self, graph: &Graph, slot: usize, section: u16) -> &mut Play {
        self.interrupt_play(slot);
        self.last_play = self.last_play % LAST_HANDLE + 1;
        self.plays[slot].insert(Play {
            handle: self.last_play,
            stage: Stage::Requested,
            section,
            next: graph.section(section).and_then(|section| section.next),
            first: section,
            loops: 1,
            blend_out: graph.logic.slots[slot].blend_out,
        })
    }
}

/// The seconds until a section's end in the direction of play. Infinite while it stands still.
pub(in crate::animator) fn seconds_left(graph: &Graph, playing: &PlayingState, step: f64) -> f64 {
    let (state, Some(section)) = (graph.state(playing.state), graph.section(playing.state)) else {
        return 0.0;
    };
    let is_forward = playing.rate * 1.0f64.copysign(step) >= 0.0;
    let end = if is_forward { section.end } else { state.start };
    let has_length = playing.clips(state).any(|(clip, _)| clip.duration > TIME_EPSILON);
    let is_ahead = if is_forward { end - playing.sync_time } else { playing.sync_time - end } > TIME_EPSILON;
    if has_length && is_ahead { Clock::own(state, playing).seconds_to(end) } else { 0.0 }
}

/// The state of a slot that plays its play's section.
pub(in crate::animator) fn performer<'a>(layer: &'a LayerState, play: &Play) -> Option<&'a PlayingState> {
    let playing = layer.playing.iter().nth_back(usize::from(play.stage == Stage::BlendingOut));
    playing.filter(|playing| playing.state == play.section && play.stage != Stage::Requested)
}

/// What a play does as its section ends.
enum Turn {
    /// It goes on in the same clip, without a blend.
    Splice(u16),
    Change(u16, Handover),
    BlendOut,
}

impl Control<'_> {
    /// A layer's current state, but in a slot the clip that is blending out at its end.
    pub(super) fn performer(&self, layer: usize) -> &PlayingState {
        let own = &self.layers[layer];
        let plays = self.state.plays.iter().flatten().filter(|play| play.stage == Stage::BlendingOut);
        let mut own_plays = plays.filter(|play| self.graph.state(play.section).layer == layer);
        own_plays.next().and_then(|play| performer(own, play)).unwrap_or(own.current())
    }

    /// The next turn of a play, and the seconds until it.
    fn next_turn(&self, slot: &Slot, play: &Play) -> (f64, Turn) {
        let (graph, playing) = (self.graph, self.layers[slot.layer].current());
        let (state, left) = (graph.state(playing.state), seconds_left(graph, playing, self.step));
        let (Some((next, is_loop)), Some(section)) = (play.following(), graph.section(playing.state)) else {
            return (left - play.blend_out, Turn::BlendOut);
        };
        let duration = playing.leader(state).map_or(0.0, |leader| leader.duration);
        let clip_of = |state: u16| match &graph.state(state).synced_clips[..] {
            [only] => Some(only.clip),
            _ => None,
        };
        // Where the author has joined two parts of a clip, they fit. A jump that the host has chosen may not.
        let is_joined =
            is_loop || section.next == Some(next) || (graph.state(next).start - section.end).abs() < 1e-6;
        let is_same_clip = clip_of(next).is_some() && clip_of(next) == clip_of(playing.state);
        match section.handover {
            // A pose that loops is held.
            _ if next == playing.state && duration <= TIME_EPSILON => (f64::INFINITY, Turn::BlendOut),
            None | Some(Handover::Cut) if is_same_clip && is_joined => (left, Turn::Splice(next)),
            None | Some(Handover::Fade(_)) => {
                let length = (section.end - state.start) * duration / playing.rate.abs().max(1e-9);
                let seconds = section.handover.map_or(slot.blend_in, Handover::seconds).min(0.5 * length);
                (left - seconds, Turn::Change(next, Handover::Fade(seconds)))
            }
            Some(handover) => (left, Turn::Change(next, handover)),
        }
    }

    pub(super) fn until_slot_change(&self) -> f64 {
        let until = |(slot, play): (&Slot, &Option<Play>)| match play {
            Some(play) if play.stage == Stage::Playing => self.next_turn(slot, play).0.max(0.0),
            Some(play) => self.until_change_in_blend_out(&self.layers[slot.layer], play),
            None => f64::INFINITY,
        };
        self.graph.logic.slots.iter().zip(&self.state.plays).map(until).fold(f64::INFINITY, f64::min)
    }

    /// The seconds until the fade ends, the section ends, or one of the section's timed transitions is due.
    fn until_change_in_blend_out(&self, layer: &LayerState, play: &Play) -> f64 {
        let fade_left = layer.current().fade - layer.current().age;
        let Some(playing) = performer(layer, play) else { return fade_left };
        let exit =
            timed_exit::find(self.graph, self.layers, (layer, playing), (self.values, true), self.step);
        let moments = exit
            .map(|(seconds, _)| seconds)
            .into_iter()
            .chain([seconds_left(self.graph, playing, self.step)]);
        moments
            .filter(|&seconds| seconds > TIME_EPSILON && seconds < fade_left - TIME_EPSILON)
            .fold(fade_left, f64::min)
    }

    /// A section's transitions stay open while it blends out, and come before those of the slot's empty state.
    pub(super) fn request_exits_in_blend_out(&mut self, switched: Option<u32>) {
        let graph = self.graph;
        for (index, slot) in graph.logic.slots.iter().enumerate() {
            let layer = &self.layers[slot.layer];
            let is_free = layer.request.is_none_or(|change| matches!(change.cause, Cause::Transition(_)));
            let play = self.state.plays[index].filter(|play| is_free && play.stage == Stage::BlendingOut);
            let Some(playing) = play.and_then(|play| performer(layer, &play)) else { continue };
            let sees_triggers = switched.is_none_or(|switched| switched >> slot.layer & 1 == 0);
            let exits = match switched {
                None => &graph.state(playing.state).exits,
                Some(_) => &graph.state_logic(playing.state).watched_exits,
            };
            let exit = self.first_exit(playing, exits, sees_triggers).or_else(|| {
                let due = timed_exit::find(
                    graph,
                    self.layers,
                    (layer, playing),
                    (self.values, sees_triggers),
                    self.step,
                );
                due.filter(|&(seconds, _)| seconds <= TIME_EPSILON).map(|(_, change)| change)
            });
            self.layers[slot.layer].request = exit.or(layer.request);
        }
    }

    /// Stops a clip at the end of a section whose blend-out lasts longer, so that the next section's events do not fire.
    pub(super) fn hold_at_section_end(&mut self, layer: usize) {
        if let [.., clip, _] = &mut self.layers[layer].playing[..]
            && !clip.is_finished(self.graph.state(clip.state))
            && seconds_left(self.graph, clip, self.step) <= TIME_EPSILON
        {
            clip.rate = 0.0;
        }
    }

    /// Makes the turns that are due in the slots that have no request.
    pub(super) fn request_slot_changes(&mut self) {
        for (index, slot) in self.graph.logic.slots.iter().enumerate() {
            let (layer, none) = (&self.layers[slot.layer], self.graph.layers[slot.layer].states.start as u16);
            if layer.request.is_some() {
                continue;
            }
            let change = match self.state.plays[index] {
                Some(play) if play.stage == Stage::BlendingOut && layer.current().state == none => {
                    self.hold_at_section_end(slot.layer);
                    continue;
                }
                Some(play) if play.stage == Stage::Playing && layer.current().state == play.section => {
                    self.take_turn(index, play, none)
                }
                None if layer.current().state == none => continue,
                // After a swap, a play and its layer may not both have been carried over.
                _ => Some(StateChange::new(none, Handover::Fade(slot.blend_out), None, Cause::Host)),
            };
            self.layers[slot.layer].request = change;
        }
    }

    fn take_turn(&mut self, index: usize, play: Play, none: u16) -> Option<StateChange> {
        let slot = &self.graph.logic.slots[index];
        let (seconds, turn) = self.next_turn(slot, &play);
        if seconds > TIME_EPSILON {
            return None;
        }
        if play.following().is_some_and(|(_, is_loop)| is_loop) {
            self.state.plays[index] = Some(Play { loops: play.loops.saturating_sub(1), ..play });
        }
        match turn {
            Turn::Splice(next) => {
                self.splice(index, next);
                None
            }
            Turn::Change(next, handover) => Some(StateChange::new(next, handover, None, Cause::NextSection)),
            Turn::BlendOut => {
                // A fade that starts late keeps its length, because a shorter one would pop.
                let fade = play.blend_out + seconds.max(0.0);
                Some(StateChange::new(none, Handover::Fade(fade), None, Cause::BlendOut))
            }
        }
    }

    /// The sync time at which a section is entered, so far past its start in the direction of play.
    fn entry(&self, state: u16, offset: f64) -> (f64, bool) {
        let (desc, end) =
            (self.graph.state(state), self.graph.section(state).map_or(1.0, |section| section.end));
        let is_reversed = desc.rate.value(self.values) * 1.0f64.copysign(self.step) < 0.0;
        (
            if is_reversed { (end - offset).max(desc.start) } else { (desc.start + offset).min(end) },
            is_reversed,
        )
    }

    /// Moves the playing state to another section of its clip. Its blend-in and its warp go on.
    fn splice(&mut self, slot: usize, next: u16) {
        let (sync_time, _) = self.entry(next, 0.0);
        if let Some(current) = self.layers[self.graph.logic.slots[slot].layer].playing.last_mut() {
            let has_jumped = (current.sync_time - sync_time).abs() > 1e-6;
            current.forget_events();
            (current.state, current.is_starting) = (next, has_jumped && self.graph.version >= 2);
            current.sync_time = if has_jumped { sync_time } else { current.sync_time };
        }
        self.begin_section(slot, next);
    }

    fn begin_section(&mut self, slot: usize, section: u16) {
        let Some(play) = &mut self.state.plays[slot] else { return };
        if play.stage != Stage::Requested {
            play.next = self.graph.section(section).and_then(|section| section.next);
        }
        (play.section, play.stage) = (section, Stage::Playing);
        self.state.notices.push(Notice { is_section: true, handle: play.handle, section });
    }

    /// Decides for each slot's request whether it starts a play, goes on with one or ends one.
    pub(super) fn resolve_slot_requests(&mut self) {
        let graph = self.graph;
        for (index, slot) in graph.logic.slots.iter().enumerate() {
            let Some(change) = self.layers[slot.layer].request else { continue };
            let montage = |state: u16| graph.section(state).map(|section| section.montage);
            let goes_on = |play: &Play| match (play.stage, change.cause) {
                (Stage::BlendingOut, Cause::Transition(exit)) => {
                    graph.state(play.section).exits.contains(&exit)
                }
                (stage, _) => stage == Stage::Playing,
            };
            match &mut self.state.plays[index] {
                Some(play) if change.cause == Cause::BlendOut => play.stage = Stage::BlendingOut,
                Some(play) if play.stage == Stage::Requested && play.section == change.to => {}
                Some(play) if goes_on(play) && montage(play.section) == montage(change.to) => {}
                _ if montage(change.to).is_none() => self.state.interrupt_play(index),
                _ => {
                    self.state.start_play(graph, index, change.to);
                    self.values[usize::from(slot.rate)] = 1.0;
                }
            }
            if montage(change.to).is_some() {
                // A one-shot in reverse counts its start from its end.
                let (sync_time, is_reversed) = self.entry(change.to, change.start.unwrap_or(0.0));
                let start = Some(if is_reversed { 1.0 - sync_time } else { sync_time });
                self.layers[slot.layer].request = Some(StateChange { start, ..change });
                self.begin_section(index, change.to);
            }
        }
    }

    pub(super) fn deliver_notices(&mut self, sink: &mut EventSink) {
        let events = self
            .state
            .notices
            .drain(..)
            .filter_map(|notice| notice.event(self.graph, EventKind::PlayInterrupted));
        events.for_each(|event| sink.emit(0.0, event));
    }

    /// Ends the plays that have blended out. `share` is the moment in the substep.
    pub(super) fn complete_plays(&mut self, share: f64, sink: &mut EventSink) {
        for (index, slot) in self.graph.logic.slots.iter().enumerate() {
            let current = self.layers[slot.layer].current();
            let is_over = |play: &mut Play| {
                play.stage == Stage::BlendingOut && current.age >= current.fade - TIME_EPSILON
            };
            if let Some(Play { handle, section, .. }) = self.state.plays[index].take_if(is_over) {
                self.close_windows(slot.layer, share, sink, |_| Some(EventKind::WindowInterrupted));
                let event =
                    Notice { is_section: false, handle, section }.event(self.graph, EventKind::PlayCompleted);
                event.into_iter().for_each(|event| sink.emit(share, event));
            }
        }
    }
}
