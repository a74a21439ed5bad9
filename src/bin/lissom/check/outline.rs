//! What the scripts need to know about a graph: its states, and the values of each parameter that matter.

use lissom::animator::{
    AdditiveFrom, Exit, Graph, ParameterKind, Playback, Plays, StateDesc, Statement, TimeSource,
};
use lissom::{Error, Result};
use std::sync::Arc;

pub struct Outline {
    pub graph: Arc<Graph>,
    pub parameters: Vec<Parameter>,
    pub states: Vec<State>,
    /// The clips whose root motion is a `travel` option of the graph, and so not their own.
    pub travelling: Vec<String>,
    pub slots: Vec<Slot>,
}

pub struct Slot {
    pub layer: usize,
    /// The longer of its blend-in and its blend-out.
    pub blend_seconds: f64,
    /// The states of the sections and clips that are checked in it.
    pub plays: Vec<usize>,
}

pub struct Parameter {
    pub kind: ParameterKind,
    /// Its initial value, but 1 for a rate or a layer's weight, so that every clip plays and shows.
    pub usual: f64,
    /// Sorted. They lie at and between the blend points and thresholds, and on both sides of each threshold.
    pub values: Vec<f64>,
    /// The layers whose pose follows it at once, and whether it is the weight of any.
    blends_in: Vec<usize>,
    is_weight: bool,
    /// The seconds in which it follows most of a step.
    pub damping: f64,
}

#[derive(Default)]
pub struct State {
    pub layer: usize,
    pub path: String,
    pub playback: Playback,
    pub exits: Vec<Exit>,
    /// For each point of its blend space, its clip and the parameters' values there.
    pub points: Vec<(String, Vec<(usize, f64)>)>,
    axes: Vec<usize>,
    fastest_point: f64,
    /// The seconds in which a selection changes to another point.
    selection_seconds: f64,
    /// Whether scripts start in it. They do not in a machine's inactive state, or in most of a slot's clips.
    pub is_covered: bool,
    /// In a nested machine, the states that lead down to it, and the parameters' values at which it shows.
    pub parents: Vec<usize>,
    pub shown_at: Vec<(usize, f64)>,
}

impl Parameter {
    /// Whether a sudden change shows nowhere, as long as this layer leaves its state in the same tick.
    pub fn may_step_in(&self, layer: usize) -> bool {
        self.kind != ParameterKind::Float
            || !self.is_weight && self.blends_in.iter().all(|&other| other == layer)
    }

    fn choose_values(&mut self, thresholds: &[f64]) {
        let values = &mut self.values;
        values.extend(thresholds);
        for (&threshold, side) in
            thresholds.iter().flat_map(|threshold| [(threshold, -1.0), (threshold, 1.0)])
        {
            if !values.iter().any(|value| (value - threshold) * side > 0.0) {
                let is_int = self.kind == ParameterKind::Int;
                values.push(threshold + side * if is_int { 1.0 } else { (0.5 * threshold.abs()).max(0.5) });
            }
        }
        values.sort_by(f64::total_cmp);
        let middles: Vec<f64> = values.array_windows().map(|[low, high]| 0.5 * (low + high)).collect();
        *values = match self.kind {
            ParameterKind::Float => {
                values.iter().chain(&middles).map(|&value| (value as f32).into()).collect()
            }
            ParameterKind::Int => values.iter().chain(&middles).map(|value| value.round()).collect(),
            _ => vec![0.0, 1.0],
        };
        values.sort_by(f64::total_cmp);
        values.dedup();
    }
}

impl State {
    /// What its fastest point multiplies its rate by.
    pub fn fastest_point(&self) -> f64 {
        if self.points.is_empty() { 1.0 } else { self.fastest_point }
    }
}

impl Outline {
    /// `slot_clips` are the clips that the slots play beside those that the graph declares for them.
    pub fn new(graph: &Arc<Graph>, slot_clips: &[String]) -> Result<Self> {
        let statements = graph.statements()?;
        let parameters = statements.iter().filter_map(Statement::parameter).map(|desc| Parameter {
            kind: desc.kind,

            usual: desc.initial,
            values: vec![desc.initial],
            blends_in: Vec::new(),
            is_weight: false,
            damping: desc.damping,
        });
        let state = |(index, (layer, path)): (usize, (usize, &str))| {
            let playback =
                if graph.slots().any(|slot| slot == layer) { Playback::Once } else { Playback::Loop };
            let (path, exits) = (path.into(), graph.exits(index)?);
            Ok(State { layer, path, playback, exits, ..State::default() })
        };
        let (states, parameters) =
            (graph.states().enumerate().map(state).collect::<Result<_>>()?, parameters.collect());
        let mut outline =
            Self { graph: graph.clone(), parameters, states, travelling: Vec::new(), slots: Vec::new() };
        outline.read(&statements)?;
        outline.cover_slots(&statements, slot_clips)?;
        let exits = outline.states.iter().flat_map(|state| &state.exits);
        let comparisons = exits.flat_map(|exit| exit.alternatives.iter().flatten());
        for (index, parameter) in outline.parameters.iter_mut().enumerate() {
            let own = comparisons.clone().filter(|comparison| comparison.parameter == Some(index));
            parameter.choose_values(&own.map(|comparison| comparison.threshold).collect::<Vec<_>>());
        }
        Ok(outline)
    }

    fn read(&mut self, statements: &[Statement]) -> Result<()> {
        let (mut layer, mut state) = (0, 0);
        for statement in statements {
            match statement {
                Statement::Clip(clip) if clip.travel.is_some() => self.travelling.push(clip.name.clone()),
                Statement::Layer(desc) => {
                    layer = self.graph.find_layer(&desc.name)?;
                    if let Some(weight) = self.factor(desc.weight_by.as_deref(), [0.0, 1.0])? {
                        self.parameters[weight].is_weight = true;
                    }
                }
                &Statement::Slot { ref name, blend_in, blend_out } => {
                    layer = self.graph.find_layer(name)?;
                    self.slots.push(Slot {
                        layer,
                        blend_seconds: blend_in.max(blend_out),
                        plays: Vec::new(),
                    });
                    self.states[self.graph.find_state(layer, "none")?].is_covered = true;
                }
                Statement::Machine { name } => layer = self.graph.find_layer(name)?,
                Statement::Tree(desc) => {
                    layer = self.graph.find_layer(&desc.path)?;
                    state = self.add_state(layer, desc)?;
                }
                Statement::State(desc) | Statement::Section(desc) => state = self.add_state(layer, desc)?,
                &Statement::Point { ref clip, x, y, rate } => self.add_point(state, clip, [Some(x), y], rate),
                _ => {}
            }
        }
        Ok(())
    }

    /// A slot can play any clip, so it is checked with its sections, the clips that the graph declares and no state
    /// plays, and those that the user names.
    fn cover_slots(&mut self, statements: &[Statement], named: &[String]) -> Result<()> {
        let is_played = |name: &str| {
            statements.iter().any(|statement| match statement {
                Statement::State(desc) | Statement::Section(desc) | Statement::Tree(desc) => matches!(&desc.plays, Plays::Clip(clip) if clip == name),
                Statement::Point { clip, .. } => clip == name,
                Statement::Clip(desc) => matches!(&desc.additive, Some(AdditiveFrom::Frame(clip, _) | AdditiveFrom::Clip(clip)) if clip == name && desc.name != name),
                _ => false,
            })
        };
        let is_spare = |name: &str| {
            statements.iter().any(|it| matches!(it, Statement::Clip(clip) if clip.name == name))
                && !is_played(name)
        };
        for slot in &mut self.slots {
            for (index, state) in
                self.states.iter_mut().enumerate().filter(|(_, state)| state.layer == slot.layer).skip(1)
            {
                state.is_covered |= named.contains(&state.path) || is_spare(&state.path);
                slot.plays.extend(state.is_covered.then_some(index));
            }
        }
        let is_in_slot = |name: &String| {
            self.slots.iter().flat_map(|slot| &slot.plays).any(|&it| self.states[it].path == *name)
        };
        let unknown = named.iter().find(|name| !is_in_slot(name));
        unknown.map_or(Ok(()), |name| {
            Err(Error::NameNotFound { what: "clip that a slot can play", name: name.clone() })
        })
    }

    /// Looks up a parameter that multiplies a rate or a weight, and gives it a range.
    fn factor(&mut self, name: Option<&str>, range: [f64; 2]) -> Result<Option<usize>> {
        let index = self.ranged(name, range)?;
        index.into_iter().for_each(|index| self.parameters[index].usual = 1.0);
        Ok(index)
    }

    fn ranged(&mut self, name: Option<&str>, range: [f64; 2]) -> Result<Option<usize>> {
        let index = name.map(|name| self.graph.find_parameter(name)).transpose()?;
        index.into_iter().for_each(|index| self.parameters[index].values.extend(range));
        Ok(index)
    }

    fn add_state(&mut self, layer: usize, desc: &StateDesc) -> Result<usize> {
        let index = self.graph.find_state(layer, &desc.path)?;
        let axes = match &desc.plays {
            Plays::Blend1d(x) | Plays::Select(x) => vec![x],
            Plays::Blend2d(x, y) => vec![x, y],
            _ => Vec::new(),
        };
        let axes =
            axes.into_iter().map(|name| self.graph.find_parameter(name)).collect::<Result<Vec<_>>>()?;
        let time_by = desc.time_by.as_ref().and_then(|source| match source {
            TimeSource::Seconds(name) | TimeSource::Phase(name) | TimeSource::Distance(name, _) => {
                Some(&**name)
            }
            _ => None,
        });
        let followed = [
            self.factor(desc.rate_by.as_deref(), [0.5, 1.5])?,
            self.ranged(time_by, [0.0, 1.0])?,
            self.ranged(desc.speed_by.as_deref(), [0.5, 6.0])?,
            self.ranged(desc.direction_by.as_deref(), [-1.5, 1.5])?,
        ];
        axes.iter()
            .chain(followed.iter().flatten())
            .for_each(|&parameter| self.parameters[parameter].blends_in.push(layer));
        let state = &mut self.states[index];
        (state.axes, state.is_covered) = (axes, true);
        state.playback = if time_by.is_some() { Playback::Once } else { desc.playback };
        if let Plays::Select(_) = desc.plays {
            state.selection_seconds = desc.handover.unwrap_or(StateDesc::SELECTION_FADE).seconds();
        }
        if let Plays::Machine(name) = &desc.plays {
            self.note_parent(name, index, &[]);
        }
        Ok(index)
    }

    fn add_point(&mut self, index: usize, clip: &str, place: [Option<f32>; 2], rate: f64) {
        let state = &mut self.states[index];
        let place: Vec<_> =
            state.axes.iter().copied().zip(place.into_iter().flatten().map(f64::from)).collect();
        place.iter().for_each(|&(parameter, value)| self.parameters[parameter].values.push(value));
        state.points.push((clip.into(), place.clone()));
        state.fastest_point = state.fastest_point.max(rate.abs());
        self.note_parent(clip, index, &place);
    }

    /// If a name is a machine's, its states show while `parent` plays and the parameters are at `place`.
    fn note_parent(&mut self, name: &str, parent: usize, place: &[(usize, f64)]) {
        let Some(machine) =
            self.graph.find_layer(name).ok().filter(|&layer| layer > self.states[parent].layer)
        else {
            return;
        };
        let State { parents, shown_at, .. } = &self.states[parent];
        let (parents, shown_at) = ([parents, &[parent][..]].concat(), [shown_at, place].concat());
        for state in self.states.iter_mut().filter(|state| state.layer == machine && state.parents.is_empty())
        {
            (state.parents, state.shown_at) = (parents.clone(), shown_at.clone());
        }
    }

    /// The longest that a change between two states can take, in seconds.
    pub fn handover_seconds(&self, from: usize, to: usize) -> f64 {
        let exits = self.states[from].exits.iter().filter(|exit| exit.to == to || exit.returns);
        let slot = self.slots.iter().find(|slot| slot.layer == self.states[to].layer);
        let selection = if from == to { self.states[to].selection_seconds } else { 0.0 };
        let least = slot.map_or(selection, |slot| slot.blend_seconds);
        exits.map(|exit| exit.handover.seconds()).fold(least, f64::max)
    }
}
