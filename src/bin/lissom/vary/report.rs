//! Each goal's metrics, the thresholds, and the table and JSON.

use super::Case;
use crate::input::positive;
use serde::Serialize;
use std::fmt::Write;

/// The worst over the frames of a case.
#[derive(Default, Serialize)]
pub struct GoalMetrics {
    pub name: String,
    pub resolved: bool,
    pub residual_mm: f32,
    pub residual_degrees: f32,
    pub penetration_mm: f32,
    /// In metres a second squared.
    pub peak_acceleration: f32,
    /// The distance to the target, as a share of the chain's length.
    pub reach: f32,
    pub frames_limited: u32,
    pub worst_phase: f32,
    /// The frame of that phase, and the joint that carries the effector.
    #[serde(skip)]
    pub worst_frame: u64,
    #[serde(skip)]
    pub joint: Option<usize>,
    pub failures: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct CaseReport {
    #[serde(flatten)]
    pub case: Case,
    pub passed: bool,
    pub goals: Vec<GoalMetrics>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Thresholds (with any of them, a failing case makes the exit code 1)")]
pub struct Thresholds {
    /// The largest allowed position error of a goal
    #[arg(long, value_name = "MM", value_parser = positive)]
    max_residual: Option<f64>,
    /// The largest allowed error of its orientation or aim
    #[arg(long, value_name = "DEG", value_parser = positive)]
    max_angle: Option<f64>,
    /// The deepest that its effector or chain may be in a shape or the ground
    #[arg(long, value_name = "MM", value_parser = positive)]
    max_penetration: Option<f64>,
    /// The most that its effector may accelerate
    #[arg(long, value_name = "M/S2", value_parser = positive)]
    max_acceleration: Option<f64>,
    /// The furthest that its target may be, as a share of its chain's length
    #[arg(long, value_name = "SHARE", value_parser = positive)]
    max_reach: Option<f64>,
}

/// One metric of a goal, with its threshold and the default that the heat map uses without one.
struct Metric {
    name: &'static str,
    value: f32,
    threshold: Option<f64>,
    default_threshold: f64,
}

impl Thresholds {
    fn metrics(&self, goal: &GoalMetrics) -> [Metric; 5] {
        [
            ("residual", goal.residual_mm, self.max_residual, 5.0),
            ("angle", goal.residual_degrees, self.max_angle, 5.0),
            ("penetration", goal.penetration_mm, self.max_penetration, 5.0),
            ("acceleration", goal.peak_acceleration, self.max_acceleration, f64::INFINITY),
            ("reach", goal.reach, self.max_reach, f64::INFINITY),
        ]
        .map(|(name, value, threshold, default_threshold)| Metric {
            name,
            value,
            threshold,
            default_threshold,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.metrics(&GoalMetrics::default()).iter().all(|metric| metric.threshold.is_none())
    }

    pub fn check(&self, goal: &mut GoalMetrics) {
        let exceeded = self
            .metrics(goal)
            .into_iter()
            .filter(|metric| metric.threshold.is_some_and(|threshold| f64::from(metric.value) > threshold));
        goal.failures =
            exceeded.map(|metric| metric.name).chain((!goal.resolved).then_some("never resolved")).collect();
    }

    /// The metric that comes nearest to its threshold: its name, its value, and its share of that threshold.
    pub fn closest_to_threshold(&self, goal: &GoalMetrics) -> (&'static str, f32, f64) {
        let shares = self.metrics(goal).map(|Metric { name, value, threshold, default_threshold }| {
            (name, value, f64::from(value) / threshold.unwrap_or(default_threshold))
        });
        shares.into_iter().fold(shares[0], |closest_to_threshold, other| {
            if other.2 > closest_to_threshold.2 { other } else { closest_to_threshold }
        })
    }
}

impl Case {
    pub fn title(&self) -> String {
        let Self { size, limbs, width, slope_degrees, .. } = self;
        let props = self.props.iter().map(|prop| {
            let file = std::path::Path::new(&prop.argument.file).file_stem().unwrap_or_default();
            format!(", {} {} at {}", prop.argument.slot, file.display(), prop.place())
        });
        format!(
            "size {size}, limbs {limbs}, width {width}, slope {slope_degrees}{}",
            props.collect::<String>()
        )
    }
}

pub fn json(clip: &str, cases: &[CaseReport]) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Report<'a> {
        clip: &'a str,
        passed: bool,
        cases: &'a [CaseReport],
    }
    serde_json::to_string(&Report { clip, passed: cases.iter().all(|case| case.passed), cases })
}

pub fn table(cases: &[CaseReport]) -> String {
    let width =
        cases.iter().flat_map(|case| &case.goals).map(|goal| goal.name.chars().count()).max().unwrap_or(0);
    let mut text = format!(
        "  {:width$}  miss mm  miss deg  depth mm  accel m/s2  reach  limited  worst phase\n",
        "goal"
    );
    for CaseReport { case, goals, .. } in cases {
        text += &(case.title() + "\n");
        for goal in goals {
            let GoalMetrics {
                name,
                residual_mm,
                residual_degrees,
                penetration_mm,
                peak_acceleration,
                reach,
                frames_limited,
                worst_phase,
                ..
            } = goal;
            let failures_text = if goal.failures.is_empty() {
                String::new()
            } else {
                format!("  FAILS: {}", goal.failures.join(", "))
            };
            // Writing to a string cannot fail.
            let _ = writeln!(
                text,
                "  {name:width$}{residual_mm:9.1}{residual_degrees:10.1}{penetration_mm:10.1}{peak_acceleration:12.1}\
                 {reach:7.2}{frames_limited:9}{worst_phase:13.2}{failures_text}"
            );
        }
    }
    text
}
