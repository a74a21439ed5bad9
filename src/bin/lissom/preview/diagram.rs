//! Describes a graph for the page: its parameters with useful ranges, and its layers' states and transitions.

use lissom::Result;
use lissom::animator::{Graph, ParameterKind, Plays, StateDesc, Statement};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::f64::consts::PI;

#[derive(Serialize)]
struct Point {
    name: String,
    x: f32,
    y: f32,
}

/// A state as the text declares it.
struct Declared {
    state: StateDesc,
    points: Vec<Point>,
}

impl Declared {
    /// The parameters along which its points lie.
    fn axes(&self) -> Vec<&str> {
        match &self.state.plays {
            Plays::Blend1d(x) | Plays::Select(x) => vec![x],
            Plays::Blend2d(x, y) => vec![x, y],
            _ => Vec::new(),
        }
    }

    fn summary(&self) -> String {
        match &self.state.plays {
            Plays::Clip(name) => name.clone(),
            Plays::Blend1d(_) | Plays::Blend2d(..) => format!("blend by {}", self.axes().join(", ")),
            Plays::Select(name) => format!("select by {name}"),
            Plays::Random(_) => "random".into(),
            Plays::Machine(name) => format!("machine {name}"),
            Plays::Pose(name) => format!("pose {name}"),
            Plays::Match(name, _) => format!("match {name}"),
            _ => "empty".into(),
        }
    }
}

/// By layer and path.
fn declared_states(graph: &Graph, statements: &[Statement]) -> BTreeMap<(usize, String), Declared> {
    let (mut states, mut layer) = (Vec::<(usize, Declared)>::new(), 0);
    let find = |name: &str| graph.find_layer(name).unwrap_or_default();
    for statement in statements {
        let declared = |state: &StateDesc| Declared { state: state.clone(), points: Vec::new() };
        match statement {
            Statement::Layer(desc) => layer = find(&desc.name),
            Statement::Slot { name, .. } | Statement::Machine { name } => layer = find(name),
            Statement::Tree(state) => states.push((find(&state.path), declared(state))),
            Statement::State(state) | Statement::Section(state) => states.push((layer, declared(state))),
            Statement::Point { clip, x, y, .. } => {
                if let Some((_, last)) = states.last_mut() {
                    last.points.push(Point { name: clip.clone(), x: *x, y: y.unwrap_or(0.0) });
                }
            }
            _ => {}
        }
    }
    states.into_iter().map(|(layer, it)| ((layer, it.state.path.clone()), it)).collect()
}

/// The values that the graph mentions for a parameter: blend points and thresholds, and the ends of speeds and angles.
fn notable_values<'a>(
    graph: &Graph,
    name: &str,
    states: impl Iterator<Item = &'a Declared>,
    top_speed: f64,
) -> Result<Vec<f64>> {
    let (index, mut values) = (graph.find_parameter(name)?, Vec::new());
    for declared in states {
        if let Some(axis) = declared.axes().iter().position(|axis| *axis == name) {
            values.extend(declared.points.iter().map(|point| f64::from([point.x, point.y][axis])));
        }
        values.extend((declared.state.speed_by.as_deref() == Some(name)).then_some(top_speed));
        values.extend(
            (declared.state.direction_by.as_deref() == Some(name)).then_some([-PI, PI]).into_iter().flatten(),
        );
    }
    for state in 0..graph.states().len() {
        let tests = graph.exits(state)?.into_iter().flat_map(|exit| exit.alternatives).flatten();
        // A slider must get past a threshold.
        values.extend(tests.filter(|test| test.parameter == Some(index)).map(|test| 1.5 * test.threshold));
    }
    Ok(values)
}

/// `top_speed` ends the range of a parameter that is a speed.
pub fn describe(graph: &Graph, top_speed: Option<f32>) -> Result<Value> {
    let statements = graph.statements()?;
    let declared = declared_states(graph, &statements);
    let mut parameters = Vec::new();
    for (index, (name, kind)) in graph.parameters().enumerate() {
        let mut values = notable_values(graph, name, declared.values(), top_speed.unwrap_or(5.0).into())?;
        for desc in statements.iter().filter_map(Statement::parameter).filter(|desc| desc.name == name) {
            values.extend([desc.initial, -desc.wrap / 2.0, desc.wrap / 2.0]);
        }
        let kind = match kind {
            ParameterKind::Float => "float",
            ParameterKind::Int => "int",
            ParameterKind::Bool => "bool",
            _ => "trigger",
        };
        let range = [values.iter().copied().fold(0.0, f64::min), values.iter().copied().fold(1.0, f64::max)];
        parameters
            .push(json!({ "name": name, "kind": kind, "is_driven": graph.is_driven(index), "range": range }));
    }

    let (lines, mut states): (Vec<_>, _) = (graph.text().lines().collect(), Vec::new());
    for (index, (layer, path)) in graph.states().enumerate() {
        let own = declared.get(&(layer, path.into()));
        let exits = graph.exits(index)?.into_iter().map(|exit| {
            let text =
                exit.line.checked_sub(1).and_then(|line| lines.get(line)).map_or("", |text| text.trim());
            json!({ "to": (!exit.returns).then_some(exit.to), "line": exit.line, "text": text })
        });
        states.push(json!({
            "layer": layer,
            "path": path,
            "plays": own.map(Declared::summary),
            "axes": own.map_or(Vec::new(), Declared::axes),
            "points": own.map_or(&[][..], |own| &own.points),
            "exits": exits.collect::<Vec<_>>(),
        }));
    }
    let layer = |(index, name)| json!({ "name": name, "is_slot": graph.slots().any(|slot| slot == index) });
    let layers: Vec<_> = graph.layers().enumerate().map(layer).collect();
    Ok(json!({ "parameters": parameters, "layers": layers, "states": states }))
}
