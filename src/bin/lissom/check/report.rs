//! Gathers the faults of all runs, keeps the worst of each kind in each place, and prints them.

use super::fault::{Fault, Kind, Thresholds};
use super::player::Subject;
use super::run::Run;
use super::scenarios::Scenarios;
use super::script::Script;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

/// The worst case of a fault.
#[derive(Serialize)]
pub struct Finding {
    kind: Kind,
    /// The clip that has the fault by itself, and the time in it.
    clip: Option<String>,
    clip_time: Option<f64>,
    layer: String,
    /// The state that was left, during a transition.
    from: Option<String>,
    state: String,
    state_time: f64,
    joint: String,
    size: f32,
    unit: &'static str,
    /// For a pop, the joint's turn.
    degrees: Option<f32>,
    run: String,
    time: f64,
    /// As `lissom replay` numbers them.
    pub tick: u64,
    /// How many runs show it.
    runs: usize,
    capture: String,
    #[serde(skip)]
    pub script: Script,
    #[serde(skip)]
    pub joint_index: usize,
    #[serde(skip)]
    severity: f32,
}

#[derive(Serialize)]
struct Untaken {
    from: String,
    to: String,
    line: usize,
}

/// A fault's clip, kind, layer and states. A clip's own fault is the same in every state.
type Key = (Option<String>, Kind, Option<(String, Option<String>, String)>);

#[derive(Default)]
pub struct Report {
    findings: BTreeMap<Key, Finding>,
    untaken: Vec<Untaken>,
    pub runs: usize,
    seconds: f64,
}

impl Finding {
    fn new(subject: &Subject, script: &Script, run: &Run, fault: &Fault, thresholds: &Thresholds) -> Self {
        let (states, place) = (&subject.outline.states, run.places[fault.frame as usize]);
        let ((unit, factor), tolerances) = (fault.kind.unit(), thresholds.continuity());
        Self {
            kind: fault.kind,
            clip: fault.own.map(|(clip, _)| subject.profiles[clip].clip.name().into()),
            clip_time: fault.own.map(|(_, time)| time),
            layer: script.graph.layers().nth(states[place.state].layer).unwrap_or_default().into(),
            from: place.from.map(|from| states[from].path.clone()),
            state: states[place.state].path.clone(),
            state_time: place.time,
            joint: subject.body.rig.skeleton().joint_name(fault.joint).unwrap_or_default().into(),
            size: fault.size * factor,
            unit,
            degrees: fault.angle.map(f32::to_degrees),
            run: script.name.clone(),
            time: fault.frame as f64 / script.rate,
            // The first tick of a run only enters its state.
            tick: fault.frame + 1,
            runs: 0,
            capture: String::new(),
            script: script.clone(),
            joint_index: fault.joint,
            severity: fault.size.max(fault.angle.unwrap_or(0.0) * tolerances.distance / tolerances.angle),
        }
    }

    fn key(&self) -> Key {
        let place = self.clip.is_none().then(|| (self.layer.clone(), self.from.clone(), self.state.clone()));
        (self.clip.clone(), self.kind, place)
    }

    pub fn title(&self) -> String {
        let Self { joint, size, unit, .. } = self;
        let turn = self.degrees.map_or(String::new(), |degrees| format!(" and {degrees:.1} degrees"));
        format!("{}: {joint}, {size:.1} {unit}{turn}", self.kind.name())
    }

    pub fn place(&self) -> String {
        let Self { state, state_time, .. } = self;
        let state = self.from.as_ref().map_or_else(|| state.clone(), |from| format!("{from} -> {state}"));
        match self.clip.as_ref().zip(self.clip_time) {
            Some((clip, time)) => format!("at {time:.3} s of clip {clip}, in {state}"),
            None => format!("{state_time:.3} s into {state}"),
        }
    }

    fn describe(&self) -> String {
        let Self { run, time, tick, runs, capture, .. } = self;
        format!(
            "  {}, {}\n    in {}, worst in \"{run}\" at {time:.3} s: tick {tick} of {capture}\n",
            self.title(),
            self.place(),
            counted(*runs, "run"),
        )
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Report {
    pub fn add_untaken(&mut self, subject: &Subject, scenarios: &Scenarios) {
        let path = |state: usize| subject.outline.states[state].path.clone();
        let untaken = scenarios.untaken.iter();
        self.untaken.extend(untaken.map(|(from, exit)| Untaken {
            from: path(*from),
            to: path(exit.to),
            line: exit.line,
        }));
    }

    pub fn add_run(&mut self, subject: &Subject, script: &Script, run: &Run, thresholds: &Thresholds) {
        self.runs += 1;
        self.seconds += script.frames as f64 / script.rate;
        let mut seen = Vec::new();
        for fault in &run.faults {
            let finding = Finding::new(subject, script, run, fault, thresholds);
            let key = finding.key();
            let known = self.findings.remove(&key);
            let runs = known.as_ref().map_or(0, |known| known.runs) + usize::from(!seen.contains(&key));
            let worst = known.filter(|known| known.severity >= finding.severity).unwrap_or(finding);
            seen.extend((!seen.contains(&key)).then(|| key.clone()));
            self.findings.insert(key, Finding { runs, ..worst });
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.values()
    }

    /// The transitions that could not be taken.
    pub fn untaken(&self) -> impl Iterator<Item = String> {
        self.untaken.iter().map(|Untaken { from, to, line }| format!("{from} -> {to}, line {line}"))
    }

    /// The number of faults that are a clip's own, or of the others.
    pub fn count(&self, is_own: bool) -> usize {
        self.findings.values().filter(|finding| finding.clip.is_some() == is_own).count()
    }

    pub fn write_captures(&mut self, folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
        for (number, finding) in (1..).zip(self.findings.values_mut()) {
            let path = folder.join(format!("{number}-{}.capture", finding.kind.name().replace(' ', "-")));
            let bytes = finding.script.capture(finding.tick)?;
            let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, bytes));
            written.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
            finding.capture = path.display().to_string();
        }
        Ok(())
    }

    pub fn text(&self, watched: &Watched) -> String {
        let mut text = String::new();
        for (heading, is_own) in [("Faults:\n", false), ("Faults of the clips themselves:\n", true)] {
            text += if self.count(is_own) > 0 { heading } else { "" };
            let findings = self.findings().filter(|finding| finding.clip.is_some() == is_own);
            text.extend(findings.map(Finding::describe));
        }
        text += if self.untaken.is_empty() { "" } else { "Transitions that could not be taken:\n" };
        text.extend(self.untaken().map(|transition| format!("  {transition}\n")));
        let list = |names: &[&str]| if names.is_empty() { "none".into() } else { names.join(", ") };
        text + &format!(
            "Knees and elbows: {}\nFeet: {}\n{} and {:.0} s of play: {}, and {} of the clips themselves",
            list(&watched.hinges),
            list(&watched.feet),
            counted(self.runs, "run"),
            self.seconds,
            counted(self.count(false), "fault"),
            self.count(true),
        )
    }

    pub fn json(&self, watched: &Watched, passed: bool) -> serde_json::Result<String> {
        serde_json::to_string_pretty(&serde_json::json!({
            "passed": passed,
            "faults": self.findings.values().collect::<Vec<_>>(),
            "untaken": self.untaken,
            "hinges": watched.hinges,
            "feet": watched.feet,
            "runs": self.runs,
            "seconds": self.seconds,
        }))
    }
}

/// The joints that were watched for more than continuity.
pub struct Watched<'a> {
    pub hinges: Vec<&'a str>,
    pub feet: Vec<&'a str>,
}
