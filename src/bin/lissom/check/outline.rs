//! What the scripts need to know about a graph: its states, and the values of each parameter that matter.

use lissom::Result;
use lissom::animator::{Exit, Graph, ParameterKind, Playback, Plays, StateDesc, Statement};
use std::sync::Arc;

pub struct Outline {
    pub graph: Arc<Graph>,
    pub parameters: Vec<Parameter>,
    pub states: Vec<State>,
    /// The clips whose root motion is a `travel` option of the graph, and so not their own.
    pub travelling: Vec<String>,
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
}

pub struct State {
    pub layer: usize,
    pub path: String,
    pub playback: Playback,
    pub exits: Vec<Exit>,
    /// For each point of its blend space, its clip and the parameters' values there.
    pub points: Vec<(String, Vec<(usize, f64)>)>,
    axes: Vec<usize>,
    rate: f64,
    rate_by: Option<usize>,
    fastest_point: f64,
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
    /// The rate of its fastest clip, before any sync group changes it.
    pub fn rate(&self, parameter: impl Fn(usize) -> f64) -> f64 {
        self.rate
            * self.rate_by.map_or(1.0, parameter)
            * if self.points.is_empty() { 1.0 } else { self.fastest_point }
    }
}

impl Outline {
    pub fn new(graph: &Arc<Graph>) -> Result<Self> {
        let statements = graph.statements()?;
        let parameters = statements.iter().filter_map(|statement| match *statement {
            Statement::Parameter { kind, initial, .. } => Some(Parameter {
                kind,
                usual: initial,
                values: vec![initial],
                blends_in: Vec::new(),
                is_weight: false,
            }),
            _ => None,
        });
        let (graph, parameters) = (graph.clone(), parameters.collect());
        let mut outline = Self { graph, parameters, states: Vec::new(), travelling: Vec::new() };
        for statement in statements {
            match statement {
                Statement::Clip(clip) if clip.travel.is_some() => outline.travelling.push(clip.name),
                Statement::Layer(layer) => {
                    if let Some(weight) = outline.factor(layer.weight_by.as_deref(), [0.0, 1.0])? {
                        outline.parameters[weight].is_weight = true;
                    }
                }
                Statement::State(state) => outline.add_state(state)?,
                Statement::Point { clip, x, y, rate } => outline.add_point(clip, [Some(x), y], rate),
                _ => {}
            }
        }
        let exits = outline.states.iter().flat_map(|state| &state.exits);
        let comparisons = exits.flat_map(|exit| exit.alternatives.iter().flatten());
        for (index, parameter) in outline.parameters.iter_mut().enumerate() {
            let own = comparisons.clone().filter(|comparison| comparison.parameter == Some(index));
            parameter.choose_values(&own.map(|comparison| comparison.threshold).collect::<Vec<_>>());
        }
        Ok(outline)
    }

    /// Looks up a parameter that multiplies a rate or a weight, and gives it a range.
    fn factor(&mut self, name: Option<&str>, range: [f64; 2]) -> Result<Option<usize>> {
        let index = name.map(|name| self.graph.find_parameter(name)).transpose()?;
        if let Some(parameter) = index.map(|index| &mut self.parameters[index]) {
            parameter.usual = 1.0;
            parameter.values.extend(range);
        }
        Ok(index)
    }

    fn add_state(&mut self, desc: StateDesc) -> Result<()> {
        let index = self.states.len();
        let layer = self.graph.states().nth(index).map_or(0, |(layer, _)| layer);
        let axes = match &desc.plays {
            Plays::Blend1d(x) => vec![x],
            Plays::Blend2d(x, y) => vec![x, y],
            _ => Vec::new(),
        };
        let axes =
            axes.into_iter().map(|name| self.graph.find_parameter(name)).collect::<Result<Vec<_>>>()?;
        let rate_by = self.factor(desc.rate_by.as_deref(), [0.5, 1.5])?;
        axes.iter().chain(&rate_by).for_each(|&parameter| self.parameters[parameter].blends_in.push(layer));
        self.states.push(State {
            layer,
            path: desc.path,
            playback: desc.playback,
            exits: self.graph.exits(index)?,
            points: Vec::new(),
            axes,
            rate: desc.rate,
            rate_by,
            fastest_point: 0.0,
        });
        Ok(())
    }

    fn add_point(&mut self, clip: String, place: [Option<f32>; 2], rate: f64) {
        let Some(state) = self.states.last_mut() else { return };
        let place: Vec<_> =
            state.axes.iter().copied().zip(place.into_iter().flatten().map(f64::from)).collect();
        place.iter().for_each(|&(parameter, value)| self.parameters[parameter].values.push(value));
        state.points.push((clip, place));
        state.fastest_point = state.fastest_point.max(rate.abs());
    }

    /// The longest that a transition between two states can take, in seconds.
    pub fn handover_seconds(&self, from: usize, to: usize) -> f64 {
        let exits = self.states[from].exits.iter().filter(|exit| exit.to == to);
        exits.map(|exit| exit.handover.seconds()).fold(0.0, f64::max)
    }
}
