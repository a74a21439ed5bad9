//! Compiles what drives parameters and states' times, and what parameters drive in a constraint stack.

use super::compile::{Compiler, Line};
use super::logic::{Driven, Driver};
use super::states::number;
use super::{Graph, OnLine, ensure};
use crate::animator::text::{ParameterKind, ParameterSource, Plays, StateDesc, Statement, TimeSource};
use crate::asset::Clip;
use crate::constraints::Name;
use crate::error::Result;

/// A distance table has so many rows for each second, up to a most.
const ROWS_PER_SECOND: f64 = 120.0;
const MAX_ROWS: f64 = 4096.0;
/// A clip that has no more metres left than this has arrived.
const ARRIVED: f64 = 1e-4;

/// How a parameter sets a state's time.
#[derive(Debug)]
pub(crate) struct Timing {
    pub(crate) parameter: usize,
    pub(crate) unit: TimeUnit,
}

#[derive(Debug)]
pub(crate) enum TimeUnit {
    Seconds,
    Phase,
    Distance(DistanceTable),
}

/// The metres that a clip has left, at even steps of its phase. They never rise.
#[derive(Debug)]
pub(crate) struct DistanceTable(Vec<f64>);

impl DistanceTable {
    fn new(clip: &Clip, curve: Option<&str>) -> Result<Self, String> {
        let steps = (clip.duration() * ROWS_PER_SECOND).ceil().clamp(1.0, MAX_ROWS) as usize;
        let times = (0..=steps).map(|step| clip.duration() * step as f64 / steps as f64);
        let (mut left, name) = (Vec::new(), clip.name());
        if let Some(curve) = curve {
            let curve = clip.find_curve(curve).map_err(|error| format!("in clip '{name}', {error}"))?;
            for time in times {
                left.push(
                    f64::from(clip.curve_value(curve, time)).min(left.last().copied().unwrap_or(f64::MAX)),
                );
            }
        } else if let Some(track) = &clip.notes().root_motion {
            let (mut sum, mut later) = (0.0, track.at(clip.duration()).translation);
            for place in times.rev().map(|time| track.at(time).translation) {
                sum += place.distance(std::mem::replace(&mut later, place));
                left.push(sum);
            }
            left.reverse();
        }
        match left.first().zip(left.last()) {
            Some((first, last)) if first - last > ARRIVED => Ok(Self(left)),
            _ => Err(format!(
                "clip '{name}' covers no distance: give it root motion, or name a curve that falls"
            )),
        }
    }

    /// The first phase at which no more than so many metres are left.
    pub(crate) fn phase_at(&self, metres: f64) -> f64 {
        let metres = metres.max(self.end());
        let next = self.0.partition_point(|&left| left > metres);
        let Some(before) = next.checked_sub(1) else { return 0.0 };
        let fraction = (self.0[before] - metres) / (self.0[before] - self.0[next]);
        (before as f64 + fraction) / (self.0.len() - 1) as f64
    }

    /// The distance at which it has arrived.
    pub(crate) fn end(&self) -> f64 {
        self.0[self.0.len() - 1].max(0.0) + ARRIVED
    }
}

impl Compiler<'_> {
    /// `clip` is the first that the state plays.
    pub(super) fn timing(
        &self,
        desc: &StateDesc,
        clip: Option<&Clip>,
        line: usize,
    ) -> Result<Option<Timing>> {
        let (parameter, unit) = match &desc.time_by {
            None => return Ok(None),
            Some(TimeSource::Seconds(parameter)) => (parameter, TimeUnit::Seconds),
            Some(TimeSource::Phase(parameter)) => (parameter, TimeUnit::Phase),
            Some(TimeSource::Distance(parameter, curve)) => {
                let clip = clip.filter(|_| matches!(desc.plays, Plays::Clip(_)));
                let clip = clip.ok_or("only a state of one clip can match a distance").on_line(line)?;
                (parameter, TimeUnit::Distance(DistanceTable::new(clip, curve.as_deref()).on_line(line)?))
            }
        };
        ensure(clip.is_some() && desc.sync.is_none(), line, || {
            "a state whose time is a parameter plays clips, and is in no sync group".into()
        })?;
        Ok(Some(Timing { parameter: self.number(parameter, line)?.into(), unit }))
    }
}

/// Adds the parameters' sources, and the `label` and `contact` statements.
pub(super) fn connect(graph: &mut Graph, lines: &[Line]) -> Result<()> {
    let parameters = lines.iter().filter_map(|(line, statement)| Some((*line, statement.parameter()?)));
    for (parameter, (line, desc)) in parameters.enumerate() {
        ensure(desc.source.is_some() || desc.range == [0.0, 1.0], line, || {
            "range must be given with from".into()
        })?;
        let driver = match &desc.source {
            None => continue,
            Some(ParameterSource::Curve(curve)) => graph.curves.find(curve).map(Driver::Curve),
            Some(ParameterSource::State(layer, path)) => graph.states_within(layer, path).map(Driver::Weight),
            Some(ParameterSource::Window(window)) => graph.window_driver(window),
        };
        ensure(desc.kind == ParameterKind::Float, line, || "only a float can be driven".into())?;
        let damped = graph.logic.damped.iter().find(|damped| damped.parameter == parameter);
        let value = damped.map_or(parameter, |damped| damped.target);
        graph.logic.driven_parameters.push(Driven {
            value,
            driver: driver.on_line(line)?,
            range: desc.range,
        });
        (graph.parameters[parameter].is_driven, graph.parameters[parameter].has_options) = (true, true);
    }
    for &(line, ref statement) in lines {
        let value = |name: &str| number(&graph.parameters, name, line).map(usize::from);
        match statement {
            Statement::Label { label, parameter } => {
                let is_new = graph.logic.labels.iter().all(|&(other, _)| other != Name::new(label));
                ensure(is_new, line, || format!("label '{label}' is driven twice"))?;
                graph.logic.labels.push((Name::new(label), value(parameter)?));
            }
            &Statement::Contact { leg, ref parameter } => {
                graph.logic.contacts.push((leg.into(), value(parameter)?))
            }
            _ => {}
        }
    }
    Ok(())
}
