//! Shows a compiled graph's tables.

use super::space::BlendSpace;
use super::{Graph, Role, Scaled, State};
use crate::animator::text::{LAYER_MODES, PARAMETER_KINDS, PLAYBACKS, keyword};
use crate::words::Quoted;
use std::fmt::{self, Display, Formatter};

/// The compiled tables, for people to read. The layout may change.
impl Display for Graph {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (index, parameter) in self.parameters.iter().enumerate() {
            let (name, kind) = (Quoted(&parameter.name), keyword(&PARAMETER_KINDS, parameter.kind));
            writeln!(out, "parameter {index} {name}: {kind}, initially {}", self.logic.values[index] as f32)?;
        }
        for (index, played) in self.clips.iter().enumerate() {
            let (clip, notes) = (&played.clip, played.clip.notes());
            write!(out, "clip {index} {}: {:.3} s", Quoted(clip.name()), clip.duration())?;
            if let Some(track) = &notes.root_motion {
                write!(
                    out,
                    ", travels {:.3} m",
                    track.between(0.0, clip.duration(), 0, 0.0).translation.length()
                )?;
            }
            let (events, markers, tags) = (notes.events.len(), notes.markers.len(), played.tags.len());
            let kind = if notes.is_additive { ", additive" } else { "" };
            writeln!(out, "{kind}, {events} events, {markers} markers, {tags} tag tracks")?;
        }
        for (index, layer) in self.layers.iter().enumerate() {
            let (name, mode) = (Quoted(&layer.name), keyword(&LAYER_MODES, layer.mode));
            write!(out, "layer {index} {name}: {mode}, weight {}", self.scaled(layer.weight))?;
            if let Some(mask) = self.layer_blend(index, 1.0).mask {
                write!(out, ", {} joints", mask.weights().iter().filter(|&&weight| weight > 0.0).count())?;
            }
            if let Some(role) =
                [(Role::Slot, "slot"), (Role::Machine, "machine")].iter().find(|it| it.0 == layer.role)
            {
                write!(out, ", a {} of layer {}", role.1, layer.root)?;
            }
            writeln!(out, "{}", if layer.moves_root { ", moves the root" } else { "" })?;
            layer.states.clone().try_for_each(|state| self.dump_state(state, &self.states[state], out))?;
        }
        Ok(())
    }
}

impl Graph {
    fn parameter_name(&self, parameter: u16) -> String {
        let declared = self.parameters.get(usize::from(parameter));
        declared.map_or_else(
            || format!("hidden value {parameter}"),
            |declared| Quoted(&declared.name).to_string(),
        )
    }

    fn scaled(&self, Scaled { factor, parameter }: Scaled) -> String {
        let by = parameter.map(|parameter| format!(" x {}", self.parameter_name(parameter)));
        format!("{}{}", factor as f32, by.unwrap_or_default())
    }

    fn dump_state(&self, index: usize, state: &State, out: &mut Formatter) -> fmt::Result {
        let (path, playback) = (Quoted(&state.path), keyword(&PLAYBACKS, state.playback));
        write!(
            out,
            "  state {index} {path}: {playback}, rate {}, start {}",
            self.scaled(state.rate),
            state.start
        )?;
        if let Some(group) = state.group {
            write!(out, ", sync group {}", Quoted(&self.groups[usize::from(group)].name))?;
        }
        writeln!(out)?;
        let windows = &self.logic.states[index].window_edges;
        for (index, synced_clip) in state.synced_clips.iter().enumerate() {
            if !synced_clip.is_clip() {
                writeln!(out, "    synced clip {index}: {:?}", synced_clip.source)?;
                continue;
            }
            let segments: Vec<String> =
                synced_clip.segments.iter().map(|segment| format!("{:.3}", segment.start)).collect();
            writeln!(
                out,
                "    synced clip {index}: clip {}, segments at {} s",
                synced_clip.clip,
                segments.join(" ")
            )?;
            for timed_event in &synced_clip.timed_events {
                writeln!(
                    out,
                    "      sync time {:.3}: {}",
                    timed_event.sync_time,
                    Quoted(&self.event_names[timed_event.name as usize])
                )?;
            }
            for edge in windows.get(index).into_iter().flatten() {
                let (name, verb) = (
                    Quoted(&self.event_names[edge.name as usize]),
                    if edge.opens { "opens" } else { "closes" },
                );
                writeln!(out, "      sync time {:.3}: {name} {verb}", edge.sync_time)?;
            }
        }
        match &state.space {
            BlendSpace::Empty | BlendSpace::Single => {}
            BlendSpace::Line { parameter, points } => {
                let points = points
                    .iter()
                    .map(|&(at, synced_clip)| format!("synced clip {synced_clip} at {}", at as f32));
                writeln!(
                    out,
                    "    along {}: {}",
                    self.parameter_name(*parameter),
                    points.collect::<Vec<_>>().join(", ")
                )?;
            }
            BlendSpace::Plane { parameters, cells, .. } => {
                let [x, y] = parameters.map(|parameter| self.parameter_name(parameter));
                writeln!(out, "    over {x} and {y}: cells {cells:?}")?;
            }
        }
        for exit in state.exits.iter().map(|&exit| &self.transitions[usize::from(exit)]) {
            let when = if exit.condition.text.is_empty() { "always" } else { &exit.condition.text };
            let to =
                if exit.returns { "the previous state".into() } else { format!("state {}", exit.change.to) };
            writeln!(out, "    to {to}, {}: {when}", exit.change.handover)?;
        }
        Ok(())
    }
}
