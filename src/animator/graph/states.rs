//! Compiles layers, nested machines and their states.

use super::compile::{Compiler, Line, MAX_INDEX, PendingClip};
use super::logic::{Choice, StateLogic};
use super::space::BlendSpace;
use super::sync::ClipSource;
use super::*;
use crate::animator::text::{LayerDesc, Plays, StateDesc, Statement};
use crate::error::require_fraction;
use glam::Vec2;

const MAX_POINTS: usize = 256;
const MAX_POSES: usize = 16;
/// The name of the state that a machine is in while nothing plays it.
const INACTIVE: &str = "(inactive)";

/// A parameter that is read as a number; a bool is 0 or 1.
pub(super) fn number(parameters: &[Parameter], name: &str, line: usize) -> Result<u16> {
    let index =
        position(parameters.iter().map(|parameter| &*parameter.name), name, "parameter").on_line(line)?;
    let is_number = parameters[index].kind != ParameterKind::Trigger;
    ensure(is_number, line, || format!("'{name}' is a trigger, which only a condition can read"))?;
    Ok(index as u16)
}

impl Compiler<'_> {
    pub(super) fn number(&self, name: &str, line: usize) -> Result<u16> {
        number(&self.parameters, name, line)
    }

    fn scaled(&self, factor: f64, parameter: Option<&str>, line: usize) -> Result<Scaled> {
        Ok(Scaled { factor, parameter: parameter.map(|name| self.number(name, line)).transpose()? })
    }

    /// The mask's index among those in use.
    fn use_mask(&mut self, name: &str) -> Result<u8> {
        self.used_masks.extend(self.masks.remove_entry(name));
        Ok(position(self.used_masks.iter().map(|&(name, _)| name), name, "mask")? as u8)
    }

    pub(super) fn add_layer(&mut self, desc: &LayerDesc, line: usize) -> Result<()> {
        let is_in_order = if desc.is_after_ik {
            !self.layers.is_empty()
        } else {
            self.layers.iter().all(|layer| !layer.is_after_ik)
        };
        ensure(is_in_order, line, || {
            "the after_ik layers must be the last, and have another beneath them".into()
        })?;
        ensure(!desc.is_after_ik || desc.mode != LayerMode::ModelSpace, line, || {
            "an after_ik layer cannot be model_space".into()
        })?;
        self.push_layer(desc, line)
    }

    fn push_layer(&mut self, desc: &LayerDesc, line: usize) -> Result<()> {
        self.end_layer()?;
        ensure(self.layers.len() < MAX_LAYERS, line, || {
            format!("a graph has at most {MAX_LAYERS} layers, counting its slots, machines and trees")
        })?;
        let is_new = self.layers.iter().all(|other| *other.name != *desc.name);
        ensure(is_new, line, || format!("layer '{}' is declared twice", desc.name))?;
        require_fraction(desc.weight, "a layer's weight").on_line(line)?;
        let mask = desc.mask.as_deref().map(|name| self.use_mask(name)).transpose().on_line(line)?;
        let layer = Layer {
            name: desc.name.as_str().into(),
            mode: desc.mode,
            mask,
            weight: self.scaled(desc.weight.into(), desc.weight_by.as_deref(), line)?,
            moves_root: desc.moves_root.unwrap_or(mask.is_none() && !desc.mode.is_additive()),
            states: self.states.len()..self.states.len(),
            role: if desc.is_after_ik { Role::Root } else { Role::Plain },
            is_after_ik: desc.is_after_ik,
            root: self.layers.len(),
            family: Vec::new(),
        };
        self.layers.push(layer);
        self.layer_lines.push(line);
        Ok(())
    }

    /// Adds a layer whose clips join the blend of `root`.
    pub(super) fn add_nested_layer(
        &mut self,
        name: &str,
        role: Role,
        root: usize,
        line: usize,
    ) -> Result<()> {
        self.push_layer(
            &LayerDesc { is_after_ik: self.layers[root].is_after_ik, ..LayerDesc::new(name) },
            line,
        )?;
        let Layer { mode, mask, moves_root, .. } = self.layers[root];
        let index = self.layers.len() - 1;
        let layer = &mut self.layers[index];
        (layer.mode, layer.mask, layer.moves_root, layer.role, layer.root) =
            (mode, mask, moves_root, role, root);
        Ok(())
    }

    pub(super) fn add_machine(&mut self, name: &str, line: usize) -> Result<()> {
        let played =
            self.machines.iter().find(|machine| machine.name == name).and_then(|machine| machine.played);
        let (root, _) =
            played.ok_or_else(|| format!("no earlier state or point plays '{name}'")).on_line(line)?;
        self.add_nested_layer(name, Role::Machine, root, line)
    }

    /// Checks the last layer, and adds the states that it has without a statement.
    pub(super) fn end_layer(&mut self) -> Result<()> {
        let Some((layer, &line)) = self.layers.last().zip(self.layer_lines.last()) else { return Ok(()) };
        let is_empty = layer.states.is_empty() && layer.role != Role::Slot;
        ensure(!is_empty, line, || format!("layer '{}' has no state", layer.name))?;
        match layer.role {
            Role::Slot => self.end_slot(line),
            Role::Machine => self.add_hidden_state(StateDesc::new(INACTIVE, Plays::Nothing), line),
            Role::Plain | Role::Root => Ok(()),
        }
    }

    /// Adds a state that no transition needs to lead to.
    pub(super) fn add_hidden_state(&mut self, desc: StateDesc, line: usize) -> Result<()> {
        self.push_state(&StateDesc { is_played_by_host: true, ..desc }, line, &[])
    }

    pub(super) fn add_state(&mut self, desc: &StateDesc, line: usize, after: &[Line]) -> Result<()> {
        let layer = &self.layers[self.layers.len() - 1];
        ensure(layer.role != Role::Slot, line, || {
            "a slot has sections, and no states: put the slot after its layer's states and transitions".into()
        })?;
        ensure(desc.handover.is_none() || matches!(desc.plays, Plays::Select(_)), line, || {
            "only a select state takes cut, fade or inertialize".into()
        })?;
        self.check_path(desc, line)?;
        self.push_state(desc, line, after)
    }

    pub(super) fn check_path(&self, desc: &StateDesc, line: usize) -> Result<()> {
        let siblings = &self.states[self.layers[self.layers.len() - 1].states.clone()];
        machine::check_path(&desc.path, siblings).on_line(line)
    }

    pub(super) fn push_state(&mut self, desc: &StateDesc, line: usize, after: &[Line]) -> Result<()> {
        let layer = self.layers.len() - 1;
        ensure(self.states.len() < MAX_INDEX, line, || {
            format!("a graph has at most {MAX_INDEX} states, and a slot has one for each clip")
        })?;
        require_fraction(desc.start as f32, "the phase to start at").on_line(line)?;
        desc.handover.map(Handover::check).transpose().on_line(line)?;
        let (parts, places) = self.points(&desc.plays, line, after)?;
        let choice = self.choice(desc, &places, line)?;
        let space = self.space(&desc.plays, choice.as_ref(), &places, line)?;
        let space = space
            .or_else(|(point, reason)| Err(reason).on_line(point.map_or(line, |point| parts[point].line)))?;
        let first = parts.first().and_then(|part| self.clips.used.get(usize::from(part.clip)));
        let timing = self.timing(desc, first.map(|clip| &**clip), line)?;
        let matching = self.matching(desc, &parts, line)?;
        let find_group =
            |name| position(self.groups.iter().map(|(group, ..)| &*group.name), name, "sync group");
        let group = desc.sync.as_deref().map(find_group).transpose().on_line(line)?;
        let can_sync = desc.playback == Playback::Loop && !parts.is_empty();
        ensure(group.is_none() || can_sync, line, || {
            "only a state that loops a clip can be in a sync group".into()
        })?;
        let state = State {
            path: desc.path.as_str().into(),
            layer,
            playback: if timing.is_some() { Playback::Once } else { desc.playback },
            rate: self.scaled(desc.rate, desc.rate_by.as_deref(), line)?,
            start: desc.start.clamp(0.0, 1.0),
            group: group.map(|group| group as u16),
            space,
            synced_clips: Vec::new(),
            period: 1,
            exits: Vec::new(),
            thresholds: Vec::new(),
            on_enter: desc.on_enter.as_deref().map(|name| self.clips.event(name)),
            on_exit: desc.on_exit.as_deref().map(|name| self.clips.event(name)),
            is_played_by_host: desc.is_played_by_host,
            line,
        };
        self.states.push(state);
        self.parts.push(parts);
        self.logic.states.push(StateLogic { choice, timing, matching, ..StateLogic::default() });
        self.layers[layer].states.end += 1;
        Ok(())
    }

    fn play_clip(&mut self, name: &str, rate: f64, line: usize) -> Result<PendingClip> {
        let clip = self.clips.play(name, self.layers[self.layers.len() - 1].mode).on_line(line)?;
        Ok(PendingClip { line, clip, source: ClipSource::Clip, rate })
    }

    /// `None` if no machine has the name. A machine is declared after all that play it, which rules out cycles.
    fn play_machine(&mut self, name: &str, rate: f64, line: usize) -> Result<Option<PendingClip>> {
        let Some(machine) = self.machines.iter_mut().find(|machine| machine.name == name) else {
            return Ok(None);
        };
        let (own, layer) = (&self.layers[self.layers.len() - 1], machine.layer);
        ensure(layer >= self.layers.len(), line, || {
            format!("'{name}' must be declared after all that play it")
        })?;
        ensure(own.role != Role::Slot, line, || "a section plays clips, and no machine or tree".into())?;
        let (root, source) = *machine.played.get_or_insert_with(|| {
            (
                own.root,
                ClipSource::Machine { layer: layer as u8, progress: self.logic.hide(&[0.0; 3]) as u16 },
            )
        });
        ensure(root == own.root, line, || format!("'{name}' is played in two layers: give each its own"))?;
        Ok(Some(PendingClip { line, clip: u16::MAX, source, rate }))
    }

    fn play_pose(&mut self, name: &str, line: usize) -> Result<PendingClip> {
        let (root, poses) = (self.layers[self.layers.len() - 1].root, &mut self.logic.poses);
        ensure(!self.layers[root].mode.is_additive(), line, || {
            "an additive layer cannot play a pose".into()
        })?;
        let index = poses.iter().position(|known| *known == name).unwrap_or(poses.len());
        ensure(index < MAX_POSES, line, || format!("a graph has at most {MAX_POSES} poses"))?;
        poses.extend((index == poses.len()).then(|| name.into()));
        self.layers[root].role = Role::Root;
        Ok(PendingClip { line, clip: u16::MAX, source: ClipSource::Pose(index as u8), rate: 1.0 })
    }

    /// What a state plays, and the places of its points.
    fn points(
        &mut self,
        plays: &Plays,
        line: usize,
        after: &[Line],
    ) -> Result<(Vec<PendingClip>, Vec<Vec2>)> {
        let (mut parts, mut places) = (Vec::new(), Vec::new());
        match plays {
            Plays::Clip(clip) => parts.push(self.play_clip(clip, 1.0, line)?),
            Plays::Machine(name) => {
                let unknown = || format!("there is no machine or tree named '{name}'");
                parts.push(self.play_machine(name, 1.0, line)?.ok_or_else(unknown).on_line(line)?);
            }
            Plays::Pose(name) => parts.push(self.play_pose(name, line)?),
            _ => {}
        }
        for &(line, ref statement) in after {
            let &Statement::Point { ref clip, x, y, rate } = statement else { break };
            ensure(parts.len() < MAX_POINTS, line, || {
                format!("a blend space has at most {MAX_POINTS} points")
            })?;
            ensure(rate.abs() >= 1e-6, line, || "a point's rate must not be zero".into())?;
            let fits = y.is_some() == matches!(plays, Plays::Blend2d(..));
            ensure(fits, line, || "a point has one number in a 1D blend space, and two in a 2D one".into())?;
            ensure(x > 0.0 || !matches!(plays, Plays::Random(_)), line, || {
                "the number of a random point is its likelihood, which must be above zero".into()
            })?;
            let machine = self.play_machine(clip, rate, line)?;
            parts.push(machine.map_or_else(|| self.play_clip(clip, rate, line), Ok)?);
            places.push(Vec2::new(x, y.unwrap_or(0.0)));
        }
        Ok((parts, places))
    }

    fn choice(&mut self, desc: &StateDesc, places: &[Vec2], line: usize) -> Result<Option<Choice>> {
        let (parameter, handover) = match &desc.plays {
            Plays::Select(selector) => (selector, Some(desc.handover.unwrap_or(StateDesc::SELECTION_FADE))),
            Plays::Random(seed) => (seed, None),
            _ => return Ok(None),
        };
        Ok(Some(Choice {
            parameter: self.number(parameter, line)?.into(),
            picked: self.logic.hide(&[0.0; 2]),
            numbers: places.iter().map(|place| place.x.into()).collect(),
            handover,
        }))
    }

    fn space(
        &self,
        plays: &Plays,
        choice: Option<&Choice>,
        places: &[Vec2],
        line: usize,
    ) -> Result<Result<BlendSpace, space::BlendSpaceError>> {
        Ok(match (plays, choice) {
            (_, Some(choice)) => {
                let indices: Vec<_> = (0..places.len()).map(|point| Vec2::X * point as f32).collect();
                let distinct = if choice.handover.is_some() { space::distinct(places) } else { Ok(()) };
                distinct.and_then(|()| BlendSpace::line(choice.picked as u16, &indices))
            }
            (Plays::Nothing, _) => Ok(BlendSpace::Empty),
            (Plays::Blend1d(x), _) => BlendSpace::line(self.number(x, line)?, places),
            (Plays::Blend2d(x, y), _) => {
                BlendSpace::plane([self.number(x, line)?, self.number(y, line)?], places)
            }
            _ => Ok(BlendSpace::Single),
        })
    }
}
