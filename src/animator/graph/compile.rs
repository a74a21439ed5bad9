//! Turns statements into a graph's tables.

use super::clips::Clips;
use super::condition::is_reserved;
use super::space::BlendSpace;
use super::sync::{ClipTiming, SyncTrack, SyncedClip, weigh_paces};
use super::*;
use crate::animator::text::{LayerDesc, Plays, StateDesc, Statement, SyncBy};
use crate::error::require_fraction;
use crate::record;
use std::collections::HashMap;

/// A statement, and the number of its line.
pub(super) type Line = (usize, Statement);

/// This limit keeps every index within 16 bits and the checks quick.
const MAX_STATEMENTS: usize = 10_000;
const MAX_POINTS: usize = 256;

/// A clip that a state plays, before it is mapped to a sync track.
struct PendingClip {
    line: usize,
    clip: u16,
    rate: f64,
}

struct Compiler<'a> {
    parameters: Vec<Parameter>,
    masks: HashMap<&'a str, Mask>,
    /// The masks that layers use, with their names.
    used_masks: Vec<(&'a str, Mask)>,
    groups: Vec<(Group, SyncBy, usize)>,
    clips: Clips<'a>,
    layers: Vec<Layer>,
    layer_lines: Vec<usize>,
    states: Vec<State>,
    /// The clips of each state.
    parts: Vec<Vec<PendingClip>>,
}

pub(super) fn compile(rig: &Arc<Rig>, text: &str, lines: &[Line], options: &GraphOptions) -> Result<Graph> {
    check_order(lines)?;
    let version = version(lines)?;
    let mut compiler = Compiler {
        parameters: parameters(lines)?,
        masks: masks(rig, lines)?,
        used_masks: Vec::new(),
        groups: groups(lines)?,
        clips: Clips::new(rig, lines)?,
        layers: Vec::new(),
        layer_lines: Vec::new(),
        states: Vec::new(),
        parts: Vec::new(),
    };
    let mut transitions = Vec::new();
    for (at, &(line, ref statement)) in lines.iter().enumerate() {
        if compiler.layers.is_empty() && matches!(statement, Statement::State(_) | Statement::Transition(_)) {
            compiler.add_layer(&LayerDesc::new("base"), line)?;
        }
        match statement {
            Statement::Layer(desc) => compiler.add_layer(desc, line)?,
            Statement::State(desc) => compiler.add_state(desc, line, &lines[at + 1..])?,
            Statement::Transition(desc) => transitions.push((line, compiler.layers.len() - 1, desc)),
            _ => {}
        }
    }
    ensure(!compiler.layers.is_empty(), lines.last().map_or(1, |last| last.0), || {
        "the graph has no state".into()
    })?;
    for (layer, &line) in compiler.layers.iter().zip(&compiler.layer_lines) {
        ensure(!layer.states.is_empty(), line, || format!("layer '{}' has no state", layer.name))?;
    }
    compiler.build_synced_clips(version)?;

    let (clips, curves) = compiler.clips.bound(options)?;
    let mut graph = Graph {
        rig: rig.clone(),
        text: text.replace('\0', "").into(),
        options: options.clone(),
        id: 0,
        spread: Spread::default(),
        version,
        warnings: Vec::new(),
        parameters: compiler.parameters,
        bindings: clips.iter().map(|played| played.clip.bind(rig.skeleton())).collect(),
        clips,
        masks: compiler.used_masks.into_iter().map(|(_, mask)| mask).collect(),
        layers: compiler.layers,
        states: compiler.states,
        transitions: Vec::new(),
        groups: compiler.groups.into_iter().map(|(group, ..)| group).collect(),
        event_names: compiler.clips.event_names,
        curves,
        features: Features::default(),
    };
    machine::connect(&mut graph, &transitions)?;
    checks::check(&graph)?;
    (graph.features, graph.id) = (features(&graph), id(&graph, lines));
    graph.spread = Spread::new(&graph)?;
    graph.warnings = lint::silent_events(&graph);
    Ok(graph)
}

/// Checks that each child statement follows its parent statement or a sibling.
fn check_order(lines: &[Line]) -> Result<()> {
    use Statement::*;
    if let Some(&(line, _)) = lines.get(MAX_STATEMENTS) {
        return Err(format!("a graph has at most {MAX_STATEMENTS} statements")).on_line(line);
    }
    let before = std::iter::once(None).chain(lines.iter().map(|(_, statement)| Some(statement)));
    for (&(line, ref statement), before) in lines.iter().zip(before) {
        let fault = match (statement, before) {
            (Subtree { .. } | Joint { .. }, Some(Mask { .. } | Subtree { .. } | Joint { .. }))
            | (Event(_) | Marker(_), Some(Clip(_) | Event(_) | Marker(_)))
            | (
                Point { .. },
                Some(Point { .. } | State(StateDesc { plays: Plays::Blend1d(_) | Plays::Blend2d(..), .. })),
            ) => continue,
            (Subtree { .. } | Joint { .. }, _) => "a subtree or joint must follow its mask",
            (Event(_) | Marker(_), _) => "an event or marker must follow its clip",
            (Point { .. }, _) => "a point must follow its blend1d or blend2d state",
            _ => continue,
        };
        return Err(fault).on_line(line);
    }
    Ok(())
}

fn version(lines: &[Line]) -> Result<u32> {
    let mut found = 1;
    for (place, &(line, ref statement)) in lines.iter().enumerate() {
        let &Statement::Version(version) = statement else { continue };
        ensure(place == 0, line, || "`version` must be the first statement".into())?;
        ensure(matches!(version, 1 | 2), line, || {
            format!("this library reads versions 1 and 2, not {version}")
        })?;
        found = version;
    }
    Ok(found)
}

fn parameters(lines: &[Line]) -> Result<Vec<Parameter>> {
    let mut parameters: Vec<Parameter> = Vec::new();
    for &(line, ref statement) in lines {
        let &Statement::Parameter { ref name, kind, initial } = statement else { continue };
        ensure(!is_reserved(name), line, || {
            format!("'{name}' is a reserved word in conditions: choose another name")
        })?;
        let is_new = parameters.iter().all(|other| *other.name != **name);
        ensure(is_new, line, || format!("parameter '{name}' is declared twice"))?;
        parameters.push(Parameter { name: name.as_str().into(), kind, initial });
    }
    Ok(parameters)
}

fn masks<'a>(rig: &Rig, lines: &'a [Line]) -> Result<HashMap<&'a str, Mask>> {
    let mut masks = HashMap::new();
    for (at, &(line, ref statement)) in lines.iter().enumerate() {
        let Statement::Mask { name } = statement else { continue };
        let mut mask = Mask::new(rig);
        for &(line, ref statement) in &lines[at + 1..] {
            let find = |joint: &str| rig.skeleton().find_joint(joint).on_line(line);
            match *statement {
                Statement::Subtree { ref joint, weight, feather } => {
                    mask.set_subtree(find(joint)?, weight, feather)
                }
                Statement::Joint { ref joint, weight } => mask.set_joint(find(joint)?, weight),
                _ => break,
            }
            .on_line(line)?;
        }
        ensure(masks.insert(name.as_str(), mask).is_none(), line, || {
            format!("mask '{name}' is declared twice")
        })?;
    }
    Ok(masks)
}

fn groups(lines: &[Line]) -> Result<Vec<(Group, SyncBy, usize)>> {
    let mut groups: Vec<(Group, SyncBy, usize)> = Vec::new();
    for &(line, ref statement) in lines {
        let &Statement::Sync { ref name, by, blends_pace } = statement else { continue };
        let is_new = groups.iter().all(|(other, ..)| *other.name != **name);
        ensure(is_new, line, || format!("sync group '{name}' is declared twice"))?;
        groups.push((Group { name: name.as_str().into(), blends_pace }, by, line));
    }
    Ok(groups)
}

impl Compiler<'_> {
    /// A parameter that is read as a number; a bool is 0 or 1.
    fn number(&self, name: &str, line: usize) -> Result<u16> {
        let names = self.parameters.iter().map(|parameter| &*parameter.name);
        let index = position(names, name, "parameter").on_line(line)?;
        let is_number = self.parameters[index].kind != ParameterKind::Trigger;
        ensure(is_number, line, || format!("'{name}' is a trigger, which only a condition can read"))?;
        Ok(index as u16)
    }

    fn scaled(&self, factor: f64, parameter: Option<&str>, line: usize) -> Result<Scaled> {
        Ok(Scaled { factor, parameter: parameter.map(|name| self.number(name, line)).transpose()? })
    }

    /// The mask's index among those in use.
    fn use_mask(&mut self, name: &str) -> Result<u8> {
        self.used_masks.extend(self.masks.remove_entry(name));
        Ok(position(self.used_masks.iter().map(|&(name, _)| name), name, "mask")? as u8)
    }

    fn add_layer(&mut self, desc: &LayerDesc, line: usize) -> Result<()> {
        ensure(self.layers.len() < MAX_LAYERS, line, || format!("a graph has at most {MAX_LAYERS} layers"))?;
        let is_new = self.layers.iter().all(|other| *other.name != *desc.name);
        ensure(is_new, line, || format!("layer '{}' is declared twice", desc.name))?;
        require_fraction(desc.weight, "a layer's weight").on_line(line)?;
        let mask = desc.mask.as_deref().map(|name| self.use_mask(name)).transpose().on_line(line)?;
        let layer = Layer {
            name: desc.name.as_str().into(),
            mode: desc.mode,
            mask,
            weight: self.scaled(desc.weight.into(), desc.weight_by.as_deref(), line)?,
            moves_root: desc.moves_root.unwrap_or(mask.is_none() && desc.mode != LayerMode::Additive),
            states: self.states.len()..self.states.len(),
        };
        self.layers.push(layer);
        self.layer_lines.push(line);
        Ok(())
    }

    fn add_state(&mut self, desc: &StateDesc, line: usize, after: &[Line]) -> Result<()> {
        let layer = self.layers.len() - 1;
        machine::check_path(&desc.path, &self.states[self.layers[layer].states.clone()]).on_line(line)?;
        require_fraction(desc.start as f32, "the phase to start at").on_line(line)?;
        let (space, parts) = self.content(&desc.plays, line, after)?;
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
            playback: desc.playback,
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
        self.layers[layer].states.end += 1;
        Ok(())
    }

    fn content(
        &mut self,
        plays: &Plays,
        line: usize,
        after: &[Line],
    ) -> Result<(BlendSpace, Vec<PendingClip>)> {
        let is_additive = self.layers.last().is_some_and(|layer| layer.mode == LayerMode::Additive);
        let (mut parts, mut places) = (Vec::new(), Vec::new());
        if let Plays::Clip(clip) = plays {
            parts.push(PendingClip {
                line,
                clip: self.clips.play(clip, is_additive).on_line(line)?,
                rate: 1.0,
            });
        }
        for &(line, ref statement) in after {
            let &Statement::Point { ref clip, x, y, rate } = statement else { break };
            ensure(parts.len() < MAX_POINTS, line, || {
                format!("a blend space has at most {MAX_POINTS} points")
            })?;
            ensure(rate.abs() >= 1e-6, line, || "a point's rate must not be zero".into())?;
            let fits = y.is_some() == matches!(plays, Plays::Blend2d(..));
            ensure(fits, line, || "a point has one number in a 1D blend space, and two in a 2D one".into())?;
            parts.push(PendingClip { line, clip: self.clips.play(clip, is_additive).on_line(line)?, rate });
            places.push(glam::Vec2::new(x, y.unwrap_or(0.0)));
        }
        let space = match plays {
            Plays::Nothing => Ok(BlendSpace::Empty),
            Plays::Clip(_) => Ok(BlendSpace::Single),
            Plays::Blend1d(x) => BlendSpace::line(self.number(x, line)?, &places),
            Plays::Blend2d(x, y) => {
                BlendSpace::plane([self.number(x, line)?, self.number(y, line)?], &places)
            }
        };
        let space = space
            .or_else(|(point, reason)| Err(reason).on_line(point.map_or(line, |point| parts[point].line)))?;
        Ok((space, parts))
    }

    /// Builds each state's synced clips. The states of a sync group share one sync track, and any other blend
    /// space has its own.
    fn build_synced_clips(&mut self, version: u32) -> Result<()> {
        let used = self.clips.used.clone();
        let names: Vec<Vec<u32>> = (used.iter())
            .map(|clip| clip.notes().events.iter().map(|event| self.clips.event(&event.name)).collect())
            .collect();
        let timing = |&PendingClip { clip, rate, .. }: &PendingClip| {
            ClipTiming::new(clip, &used[usize::from(clip)], &names[usize::from(clip)], rate)
        };
        let timings: Vec<Vec<_>> =
            self.parts.iter().map(|clips| clips.iter().map(timing).collect()).collect();
        let mut sync_tracks = Vec::new();
        for (index, &(ref group, by, line)) in (0..).zip(&self.groups) {
            let members = (0..self.states.len()).filter(|&state| self.states[state].group == Some(index));
            sync_tracks.push(if by == SyncBy::Phase || members.clone().next().is_none() {
                SyncTrack::by_phase(Playback::Loop)
            } else {
                let lacking = || {
                    format!("no clip of sync group '{}' has markers: add some, or sync by phase", group.name)
                };
                SyncTrack::by_markers(members.flat_map(|state| &timings[state]))
                    .and_then(|sync_track| sync_track.ok_or_else(lacking))
                    .on_line(line)?
            });
        }
        for ((state, timings), pending) in self.states.iter_mut().zip(&timings).zip(&self.parts) {
            let has_own = state.group.is_none() && state.playback == Playback::Loop && timings.len() > 1;
            let own =
                has_own.then(|| SyncTrack::by_markers(timings.iter())).transpose().on_line(state.line)?;
            let own = own.flatten().unwrap_or(SyncTrack::by_phase(state.playback));
            let sync_track = state.group.map_or(&own, |group| &sync_tracks[usize::from(group)]);
            state.period = sync_track.period;
            for (timing, pending) in timings.iter().zip(pending) {
                let synced_clip = SyncedClip::new(timing, state.playback, sync_track, version);
                state.synced_clips.push(synced_clip.on_line(pending.line)?);
            }
            if self.layers[state.layer].moves_root {
                weigh_paces(&mut state.synced_clips, timings);
            }
        }
        Ok(())
    }
}

fn features(graph: &Graph) -> Features {
    let synced_clips = graph.states.iter().flat_map(|state| &state.synced_clips);
    let mut timed_events = synced_clips.flat_map(|synced_clip| &synced_clip.timed_events);
    let has_state_events = graph.states.iter().any(|state| state.on_enter.or(state.on_exit).is_some());
    Features {
        events: !graph.event_names.is_empty(),
        gameplay_events: has_state_events || timed_events.any(|timed_event| !timed_event.is_cosmetic),
        root_motion: graph.layers.iter().any(|layer| layer.moves_root)
            && graph.clips().any(|clip| clip.notes().root_motion.is_some()),
        triggers: graph.parameters().any(|(_, kind)| kind == ParameterKind::Trigger),
        tags: graph.clips.iter().any(|clip| !clip.tags.is_empty()),
        timed_exits: graph.states.iter().any(|state| !state.thresholds.is_empty()),
        transitions: !graph.transitions.is_empty()
            || graph.states.iter().any(|state| state.is_played_by_host),
    }
}

/// A hash of the graph that ignores comments, layout and line endings.
fn id(graph: &Graph, lines: &[Line]) -> u64 {
    let statements: Vec<String> = lines.iter().map(|(_, statement)| statement.to_string()).collect();
    let joints: Vec<&str> = graph.rig.skeleton().joint_paths().collect();
    let clips: Vec<_> = graph.clips().map(|clip| (clip.duration(), &clip.notes().markers)).collect();
    let content = (statements, joints, clips, graph.curves.values().len());
    record::hash(&postcard::to_extend(&content, Vec::new()).unwrap_or_default())
}
