//! What a host can do with slots, and ask about them and about event windows.

use super::animator::Animator;
use super::capture::Input;
use super::graph::{Cause, StateChange};
use super::logic::slots::{self, MAX_UNREPORTED, Play, Stage};
use super::text::Handover;
use crate::error::{Error, Result, require, require_finite, require_index, require_non_negative};
use serde::{Deserialize, Serialize};

const STALE: Error = Error::StaleHandle { what: "play" };
const TOO_MANY: Error =
    Error::CapacityExceeded { what: "play that ends before a tick", capacity: MAX_UNREPORTED };
/// What a play that is blending out refuses.
const NOT_BLENDING_OUT: &str = "one that has not begun to blend out";

/// Identifies one play of a slot, until it has completed or been interrupted. It is never zero, and it is the `value`
/// of that play's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PlayId(pub u32);

/// How a slot plays a clip or a montage.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlayOptions {
    /// `None` fades in over the slot's own time.
    pub blend_in: Option<Handover>,
    /// It fades out over its last so many seconds. `None` takes the slot's own time.
    pub blend_out: Option<f64>,
    /// Clip seconds for each second. Negative plays in reverse.
    pub rate: f32,
    /// The clip seconds to skip of its first section.
    pub start: f64,
    /// How many times it plays. Zero means until it is stopped.
    pub loops: u32,
}

impl Default for PlayOptions {
    fn default() -> Self {
        Self { blend_in: None, blend_out: None, rate: 1.0, start: 0.0, loops: 1 }
    }
}

/// Where a play is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayInfo {
    /// Its slot's layer.
    pub layer: usize,
    /// The state of its section or clip.
    pub section: usize,
    /// The state of the section that follows.
    pub next: Option<usize>,
    /// Seconds from its clip's start.
    pub time: f64,
    /// Seconds until its section ends, at its rate. Infinite while that is zero.
    pub seconds_left: f64,
    /// Its share of the slot's layer.
    pub weight: f32,
    /// Clip seconds for each second.
    pub rate: f32,
    /// The loops that are left, with this one. Zero means for ever.
    pub loops: u32,
    /// The seconds over which it fades out at its end.
    pub blend_out: f64,
    /// Whether it has begun its final blend-out.
    pub is_blending_out: bool,
}

/// The calls on slots, as a capture holds them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum SlotInput {
    Play { section: u16, options: PlayOptions },
    Retime { play: PlayId, rate: f32, time: Option<f64> },
    Next { play: PlayId, section: Option<u16> },
    Stop { play: PlayId, handover: Option<Handover> },
}

impl Animator {
    /// Makes the next tick start a clip, a montage or one of its sections in a slot, which is given by its layer. It
    /// interrupts the slot's last play.
    pub fn play_slot(&mut self, slot: usize, name: &str, options: &PlayOptions) -> Result<PlayId> {
        self.graph.slot_of(slot)?;
        let section = self.graph.find_section(slot, name)?;
        self.submit(Input::Slot(SlotInput::Play { section, options: *options }))?;
        self.slot_play(slot)?.ok_or(STALE)
    }

    /// The play in a slot, if there is one.
    pub fn slot_play(&self, slot: usize) -> Result<Option<PlayId>> {
        let place = self.graph.slot_of(slot)?;
        Ok(self.logic.as_ref().and_then(|logic| logic.state.plays[place]).map(|play| PlayId(play.handle)))
    }

    /// Sets a play's rate and, if one is given, its time in its clip. That jump fires no event and moves no root.
    pub fn retime_play(&mut self, play: PlayId, rate: f32, time: Option<f64>) -> Result<()> {
        self.submit(Input::Slot(SlotInput::Retime { play, rate, time }))
    }

    /// Chooses the section of its montage that follows a play's current one. With `None`, none does.
    pub fn set_next_section(&mut self, play: PlayId, name: Option<&str>) -> Result<()> {
        let layer = self.graph.state(self.find_play(play)?.1.section).layer;
        let section = name.map(|name| self.graph.find_section(layer, name)).transpose()?;
        self.submit(Input::Slot(SlotInput::Next { play, section }))
    }

    /// Interrupts a play, by default with a fade over its blend-out time. If it has ended, this does nothing.
    pub fn stop_play(&mut self, play: PlayId, handover: Option<Handover>) -> Result<()> {
        self.submit(Input::Slot(SlotInput::Stop { play, handover }))
    }

    /// Describes a play that has not ended.
    pub fn play_info(&self, play: PlayId) -> Result<PlayInfo> {
        let (slot, play) = self.find_play(play)?;
        let (graph, slot) = (&self.graph, &self.graph.logic.slots[slot]);
        let (layer, state) = (&self.layers[slot.layer], graph.state(play.section));
        let requested = || {
            let start = state.start + layer.request.and_then(|change| change.start).unwrap_or(0.0);
            super::transitions::entered(
                graph,
                &self.layers,
                &self.parameters,
                self.progress.rate,
                play.section,
                Some(start.min(1.0)),
            )
        };
        let performer = slots::performer(layer, &play);
        let playing = performer.copied().unwrap_or_else(requested);
        let is_performer = |(other, _): &(&_, f32)| performer.is_some_and(|own| std::ptr::eq(own, *other));
        Ok(PlayInfo {
            layer: slot.layer,
            section: play.section.into(),
            next: play.next.map(usize::from),
            time: playing.leader(state).map_or(0.0, |leader| leader.time(playing.sync_time)),
            seconds_left: slots::seconds_left(graph, &playing, self.progress.rate),
            weight: layer.weighted(0.0).find(is_performer).map_or(0.0, |(_, weight)| weight),
            rate: self.parameters[usize::from(slot.rate)] as f32,
            loops: play.loops,
            blend_out: play.blend_out,
            is_blending_out: play.stage == Stage::BlendingOut,
        })
    }

    /// Whether a window with this index in [`Graph::event_names`](super::Graph::event_names) is open in any layer.
    /// It is, from the tick that reports its begin to the one that reports its end.
    pub fn is_window_open(&self, name: usize) -> Result<bool> {
        require_index(name, self.graph.event_names.len(), "event")?;
        Ok(self.logic.as_ref().is_some_and(|logic| logic.state.is_window_open(name as u32)))
    }

    /// A play, with the place of its slot.
    fn find_play(&self, PlayId(handle): PlayId) -> Result<(usize, Play)> {
        let plays = self.logic.iter().flat_map(|logic| logic.state.plays.iter().enumerate());
        plays
            .filter_map(|(slot, play)| Some((slot, (*play)?)))
            .find(|(_, play)| play.handle == handle)
            .ok_or(STALE)
    }

    #[inline(never)]
    pub(super) fn submit_to_slot(&mut self, input: SlotInput) -> Result<()> {
        match input {
            SlotInput::Play { section, options } => self.start_play(section, options),
            SlotInput::Retime { play, rate, time } => self.retime(play, rate, time),
            SlotInput::Next { play, section } => self.choose_next(play, section),
            SlotInput::Stop { play, handover } => self.stop(play, handover),
        }
    }

    fn start_play(&mut self, section: u16, options: PlayOptions) -> Result<()> {
        let (graph, PlayOptions { blend_in, blend_out, rate, start, loops }) = (&self.graph, options);
        let is_section = graph.logic.states.get(usize::from(section)).is_some_and(|it| it.section.is_some());
        require(is_section, "the state to play", "a section of a slot")?;
        let state = graph.state(section);
        let place = graph.slot_of(state.layer)?;
        let slot = &graph.logic.slots[place];
        let (handover, blend_out) =
            (blend_in.unwrap_or(Handover::Fade(slot.blend_in)), blend_out.unwrap_or(slot.blend_out));
        handover.check().and(Handover::Fade(blend_out).check())?;
        require_finite(rate.is_finite(), "the rate")?;
        require_non_negative(start, "the time to start at")?;
        let duration = state.synced_clips[0].duration;
        require(start <= duration + 1e-3, "the time to start at", "within the clip")?;
        let logic = self.logic.as_mut().filter(|logic| logic.state.has_room_for_notice()).ok_or(TOO_MANY)?;

        let play = logic.state.start_play(graph, place, section);
        (play.loops, play.blend_out) = (loops, blend_out);
        self.parameters[usize::from(slot.rate)] = rate.into();
        let start = (start > 0.0).then(|| (start / duration).min(1.0));
        self.layers[slot.layer].request = Some(StateChange::new(section, handover, start, Cause::Host));
        Ok(())
    }

    fn retime(&mut self, play: PlayId, rate: f32, time: Option<f64>) -> Result<()> {
        let (slot, play) = self.find_play(play)?;
        let (slot, state) = (self.graph.logic.slots[slot], self.graph.state(play.section));
        require_finite(rate.is_finite(), "the rate")?;
        time.map(|time| require_non_negative(time, "the time")).transpose()?;
        let own_rate = state.rate.value_with(rate.into());
        match (play.stage, time) {
            (Stage::Playing, Some(time)) => {
                let time = match (&state.synced_clips[..], self.graph.state_logic(play.section).section) {
                    ([clip], Some(section)) => {
                        time.max(state.start * clip.duration).min(section.end * clip.duration)
                    }
                    _ => time,
                };
                self.jump(slot.layer, time)?
            }
            (Stage::Requested, Some(time)) => {
                let offset = (time / state.synced_clips[0].duration.max(1e-9) - state.start).clamp(0.0, 1.0);
                self.layers[slot.layer].request.iter_mut().for_each(|change| change.start = Some(offset));
            }
            (Stage::BlendingOut, time) => {
                require(time.is_none(), "the play to move", NOT_BLENDING_OUT)?;
                // The fade is stretched with the clip, so that they still end together.
                if let [.., clip, none] = &mut self.layers[slot.layer].playing[..] {
                    // A clip that is held at its section's end has no rate of its own.
                    let before =
                        if clip.rate == 0.0 { state.rate.value(&self.parameters) } else { clip.rate };
                    let stretch = (before.abs().max(1e-3) / own_rate.abs().max(1e-3)).min(1e9 / none.fade);
                    (clip.rate, none.age, none.fade) = (own_rate, none.age * stretch, none.fade * stretch);
                }
            }
            (_, None) => {}
        }
        self.parameters[usize::from(slot.rate)] = rate.into();
        Ok(())
    }

    fn choose_next(&mut self, play: PlayId, next: Option<u16>) -> Result<()> {
        let (slot, play) = self.find_play(play)?;
        require(play.stage != Stage::BlendingOut, "the play whose next section is chosen", NOT_BLENDING_OUT)?;
        let montage = |state: u16| Some(self.graph.logic.states.get(usize::from(state))?.section?.montage);
        let fits = next.is_none_or(|next| montage(next) == montage(play.section));
        require(fits, "the next section", "one of the play's own montage")?;
        self.logic.iter_mut().for_each(|logic| logic.state.plays[slot] = Some(Play { next, ..play }));
        Ok(())
    }

    fn stop(&mut self, play: PlayId, handover: Option<Handover>) -> Result<()> {
        handover.map(Handover::check).transpose()?;
        let Ok((slot, play)) = self.find_play(play) else { return Ok(()) };
        let logic = self.logic.as_mut().filter(|logic| logic.state.has_room_for_notice()).ok_or(TOO_MANY)?;
        logic.state.interrupt_play(slot);
        let layer = self.graph.logic.slots[slot].layer;
        let (none, handover) = (
            self.graph.layers[layer].states.start as u16,
            handover.unwrap_or(Handover::Fade(play.blend_out)),
        );
        self.layers[layer].request = Some(StateChange::new(none, handover, None, Cause::Host));
        Ok(())
    }
}
