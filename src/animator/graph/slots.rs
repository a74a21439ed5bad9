//! Compiles slots. A slot is a state machine that rests in an empty state, and has a state for each of its sections
//! and for each clip that its layer can play.

use super::compile::{Compiler, Line};
use super::logic::{Section, Slot};
use super::{Graph, OnLine, Role, ensure, is_within};
use crate::animator::text::{Handover, Playback, Plays, StateDesc};
use crate::asset::END_TOLERANCE;
use crate::error::{Error, Result, require_index};

/// The name of a slot's empty state.
const NONE: &str = "none";

impl Compiler<'_> {
    pub(super) fn add_slot(
        &mut self,
        name: &str,
        [blend_in, blend_out]: [f64; 2],
        line: usize,
    ) -> Result<()> {
        let root = self.layers.iter().rposition(|layer| matches!(layer.role, Role::Plain | Role::Root));
        let root = root.ok_or("a slot must follow its layer").on_line(line)?;
        Handover::Fade(blend_in).check().and(Handover::Fade(blend_out).check()).on_line(line)?;
        // A layer that has nothing but a slot needs no state.
        if self.layers[root].states.is_empty() {
            self.add_hidden_state(StateDesc::new(NONE, Plays::Nothing), line)?;
        }
        self.add_nested_layer(name, Role::Slot, root, line)?;
        let (layer, event, rate) =
            (self.layers.len() - 1, self.clips.event(name), self.logic.hide(&[1.0]) as u16);
        self.logic.slots.push(Slot { layer, event, blend_in, blend_out, rate });
        self.add_hidden_state(StateDesc::new(NONE, Plays::Nothing), line)
    }

    pub(super) fn add_section(&mut self, desc: &StateDesc, line: usize, after: &[Line]) -> Result<()> {
        let slot = self.layers.last().filter(|layer| layer.role == Role::Slot);
        let mut siblings = slot.ok_or("a section must follow its slot").on_line(line)?.states.clone();
        self.check_path(desc, line)?;
        let (index, name) = (siblings.end, desc.path.split('/').next().unwrap_or_default());
        let montage = siblings.find(|&state| is_within(&self.states[state].path, name)).unwrap_or(index);
        self.push_state(
            &StateDesc { playback: Playback::Once, is_played_by_host: true, ..desc.clone() },
            line,
            after,
        )?;
        let first = self.parts[index].first().and_then(|part| self.clips.used.get(usize::from(part.clip)));
        let duration = first.ok_or("a section must play a clip").on_line(line)?.duration();

        let mut end = 1.0;
        if let Some([from, to]) = desc.span {
            ensure(matches!(desc.plays, Plays::Clip(_)), line, || {
                "only a section of one clip takes from and to".into()
            })?;
            let is_within = to == f64::INFINITY || to <= duration + END_TOLERANCE;
            ensure(is_within && from >= 0.0 && from < to.min(duration), line, || {
                format!("a section must end after it starts, and lie within its clip's {duration:.3} s")
            })?;
            (self.states[index].start, end) = (from / duration, (to / duration).min(1.0));
        }
        let event = Some(self.clips.event(&desc.path));
        self.finish_section(Section {
            montage: montage as u16,
            end,
            next: None,
            handover: desc.handover,
            event,
        });
        self.links.extend(desc.next.clone().map(|next| (index, next)));
        Ok(())
    }

    /// Makes the last state a section of the last slot.
    fn finish_section(&mut self, section: Section) {
        let index = self.states.len() - 1;
        self.states[index].rate.parameter = self.logic.slots.last().map(|slot| slot.rate);
        self.logic.states[index].section = Some(section);
    }

    /// Links the last slot's sections, and adds a state for each clip whose name they leave free.
    pub(super) fn end_slot(&mut self, line: usize) -> Result<()> {
        let layer = &self.layers[self.layers.len() - 1];
        let (declared, mode) = (layer.states.clone(), layer.mode);
        for (index, name) in std::mem::take(&mut self.links) {
            let montage = |state: usize| self.logic.states[state].section.map(|section| section.montage);
            let next = declared
                .clone()
                .find(|&next| *self.states[next].path == *name && montage(next) == montage(index));
            let unknown =
                || format!("the montage of '{}' has no section named '{name}'", self.states[index].path);
            let next = next.ok_or_else(unknown).on_line(self.states[index].line)?;
            self.logic.states[index].section.iter_mut().for_each(|section| section.next = Some(next as u16));
        }
        for name in self.clips.names_for(mode) {
            if !self.states[declared.clone()].iter().any(|state| is_within(&state.path, &name)) {
                let montage = self.states.len() as u16;
                let desc = StateDesc {
                    playback: Playback::Once,
                    ..StateDesc::new(&*name, Plays::Clip(name.clone()))
                };
                self.add_hidden_state(desc, line)?;
                self.finish_section(Section { montage, end: 1.0, next: None, handover: None, event: None });
            }
        }
        Ok(())
    }
}

impl Graph {
    /// Each slot's layer.
    pub fn slots(&self) -> impl ExactSizeIterator<Item = usize> {
        self.logic.slots.iter().map(|slot| slot.layer)
    }

    /// The place of a layer among the slots.
    pub(crate) fn slot_of(&self, layer: usize) -> Result<usize> {
        require_index(layer, self.layers.len(), "layer")?;
        let not_a_slot =
            Error::InvalidArgument { what: "the slot", expected: "a layer that a slot statement declares" };
        self.slots().position(|own| own == layer).ok_or(not_a_slot)
    }

    pub(crate) fn slot_blend_in(&self, layer: usize) -> Result<f64> {
        Ok(self.logic.slots[self.slot_of(layer)?].blend_in)
    }

    /// The state of a slot that plays the clip or section with this name, or that begins the montage.
    pub(crate) fn find_section(&self, layer: usize, name: &str) -> Result<u16> {
        let mut sections = self.layers[layer].states.clone().skip(1);
        let found = sections.clone().find(|&state| self.states[state].path == name);
        let found = found.or_else(|| sections.find(|&state| is_within(&self.states[state].path, name)));
        let what = "montage, section or clip of the slot's kind";
        found.map(|state| state as u16).ok_or_else(|| Error::NameNotFound { what, name: name.into() })
    }
}
