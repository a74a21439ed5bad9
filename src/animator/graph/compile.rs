//! Turns statements into a graph's tables.

use super::clips::Clips;
use super::condition::is_reserved;
use super::sync::ClipSource;
use super::*;
use crate::animator::text::{LayerDesc, Statement, SyncBy};
use crate::record;
use std::collections::HashMap;

/// A statement, and the number of its line.
pub(super) type Line = (usize, Statement);

/// This limit keeps every index within 16 bits and the checks quick.
const MAX_STATEMENTS: usize = 10_000;
/// A slot adds a state for each clip, and some statements add hidden values.
pub(super) const MAX_INDEX: usize = 60_000;

/// A clip that a state plays, before it is mapped to a sync track.
pub(super) struct PendingClip {
    pub(super) line: usize,
    pub(super) clip: u16,
    pub(super) source: ClipSource,
    pub(super) rate: f64,
}

pub(super) struct Compiler<'a> {
    pub(super) parameters: Vec<Parameter>,
    pub(super) masks: HashMap<&'a str, Mask>,
    /// The masks that layers use, with their names.
    pub(super) used_masks: Vec<(&'a str, Mask)>,
    /// Each with how it syncs and its line. `None` is by markers if there are any.
    pub(super) groups: Vec<(Group, Option<SyncBy>, usize)>,
    pub(super) clips: Clips<'a>,
    pub(super) layers: Vec<Layer>,
    pub(super) layer_lines: Vec<usize>,
    pub(super) states: Vec<State>,
    /// The clips of each state.
    pub(super) parts: Vec<Vec<PendingClip>>,
    pub(super) logic: LogicTables,
    pub(super) machines: Vec<PendingMachine<'a>>,
    /// The sections of the last slot that name another, with that name.
    pub(super) links: Vec<(usize, String)>,
}

pub(super) struct PendingMachine<'a> {
    pub(super) name: &'a str,
    pub(super) layer: usize,
    /// Its root and its source, once something plays it.
    pub(super) played: Option<(usize, ClipSource)>,
}

pub(super) fn compile(rig: &Arc<Rig>, text: &str, lines: &[Line], options: &GraphOptions) -> Result<Graph> {
    let lines = &nesting::expand_trees(lines);
    check_order(lines)?;
    let (version, mut logic) = (version(lines)?, LogicTables::default());
    let mut compiler = Compiler {
        parameters: parameters(lines, &mut logic)?,
        logic,
        machines: machines(lines),
        links: Vec::new(),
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
            Statement::Machine { name } => compiler.add_machine(name, line)?,
            &Statement::Slot { ref name, blend_in, blend_out } => {
                compiler.add_slot(name, [blend_in, blend_out], line)?
            }
            Statement::Section(desc) => compiler.add_section(desc, line, &lines[at + 1..])?,
            Statement::Transition(desc) => transitions.push((line, compiler.layers.len() - 1, desc)),
            _ => {}
        }
    }
    ensure(!compiler.layers.is_empty(), lines.last().map_or(1, |last| last.0), || {
        "the graph has no state".into()
    })?;
    compiler.end_layer()?;
    nesting::link(&mut compiler.layers);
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
        logic: compiler.logic,
    };
    drivers::connect(&mut graph, lines)?;
    matching::add_legs(&mut graph, lines)?;
    machine::connect(&mut graph, &transitions)?;
    ensure(graph.logic.values.len() <= MAX_INDEX, lines.last().map_or(1, |last| last.0), || {
        "the graph has too many selections and tests of windows and states".into()
    })?;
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
            | (Point { .. }, Some(Point { .. })) => continue,
            (Point { .. }, Some(State(state) | Section(state))) if state.plays.has_points() => continue,
            (_, Some(before))
                if belongs_to_clip(statement) && (belongs_to_clip(before) || matches!(before, Clip(_))) =>
            {
                continue;
            }
            (Window { .. }, _) => "a window must follow its clip",
            (Curve { .. }, _) => "a curve must follow its clip",
            (Subtree { .. } | Joint { .. }, _) => "a subtree or joint must follow its mask",
            (Event(_) | Marker(_), _) => "an event or marker must follow its clip",
            (Point { .. }, _) => "a point must follow its blend1d or blend2d state",
            _ => continue,
        };
        return Err(fault).on_line(line);
    }
    Ok(())
}

pub(super) fn belongs_to_clip(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::Event(_) | Statement::Marker(_) | Statement::Window { .. } | Statement::Curve { .. }
    )
}

/// The machines, with the indices that their layers will have.
fn machines(lines: &[Line]) -> Vec<PendingMachine<'_>> {
    let (mut machines, mut layer) = (Vec::new(), 0);
    for (_, statement) in lines {
        match statement {
            Statement::Machine { name } => machines.push(PendingMachine { name, layer, played: None }),
            Statement::Layer(_) | Statement::Slot { .. } => {}
            Statement::State(_) | Statement::Transition(_) if layer == 0 => {}
            _ => continue,
        }
        layer += 1;
    }
    machines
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

fn parameters(lines: &[Line], logic: &mut LogicTables) -> Result<Vec<Parameter>> {
    let descs: Vec<_> =
        lines.iter().filter_map(|(line, statement)| Some((*line, statement.parameter()?))).collect();
    logic.values.extend(descs.iter().map(|(_, desc)| desc.initial));
    let mut parameters: Vec<Parameter> = Vec::new();
    for &(line, ref desc) in &descs {
        let name = &desc.name;
        ensure(!is_reserved(name), line, || {
            format!("'{name}' is a reserved word in conditions: choose another name")
        })?;
        let is_new = parameters.iter().all(|other| *other.name != **name);
        ensure(is_new, line, || format!("parameter '{name}' is declared twice"))?;
        let has_options = logic.add_parameter(parameters.len(), desc, line)?;
        parameters.push(Parameter {
            name: name.as_str().into(),
            kind: desc.kind,
            has_options,
            is_driven: false,
        });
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

fn groups(lines: &[Line]) -> Result<Vec<(Group, Option<SyncBy>, usize)>> {
    let mut groups: Vec<(Group, _, _)> = Vec::new();
    for &(line, ref statement) in lines {
        let &Statement::Sync { ref name, by, blends_pace } = statement else { continue };
        let is_new = groups.iter().all(|(other, ..)| *other.name != **name);
        ensure(is_new, line, || format!("sync group '{name}' is declared twice"))?;
        groups.push((Group { name: name.as_str().into(), blends_pace, is_nested: false }, Some(by), line));
    }
    Ok(groups)
}

fn features(graph: &Graph) -> Features {
    let synced_clips = graph.states.iter().flat_map(|state| &state.synced_clips);
    let mut timed_events = synced_clips.flat_map(|synced_clip| &synced_clip.timed_events);
    let has_state_events = graph.states.iter().any(|state| state.on_enter.or(state.on_exit).is_some());
    let logic = &graph.logic;
    let has_logic_events = logic.window_capacity > 0 || !logic.slots.is_empty();
    let has_logic = has_logic_events
        || logic.driven_parameters.len() + logic.labels.len() + logic.contacts.len() > 0
        || logic.states.iter().any(|state| state.timing.is_some() || state.matching.is_some())
        || logic.values.len() > graph.parameters.len()
        || graph.layers.iter().any(|layer| layer.role != Role::Plain)
        || graph.transitions.iter().any(|transition| transition.duration_by.is_some());
    Features {
        logic: has_logic,
        sources: !logic.poses.is_empty()
            || logic.legs.is_some()
            || graph.layers.iter().any(|layer| layer.is_after_ik),
        parent_layers: (graph.states.iter().filter(|state| state.machines().next().is_some()))
            .fold(0, |bits, state| bits | 1 << state.layer),
        events: !graph.event_names.is_empty(),
        clip_events: timed_events.clone().next().is_some(),
        gameplay_events: has_state_events
            || has_logic_events
            || timed_events.any(|timed_event| !timed_event.is_cosmetic),
        root_motion: graph.layers.iter().any(|layer| layer.moves_root)
            && graph.clips().any(|clip| clip.notes().root_motion.is_some()),
        triggers: graph.parameters().any(|(_, kind)| kind == ParameterKind::Trigger),
        tags: graph.clips.iter().any(|clip| !clip.tags.is_empty()),
        timed_exits: graph.states.iter().any(|state| !state.thresholds.is_empty()),
        transitions: !graph.transitions.is_empty()
            || has_logic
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
