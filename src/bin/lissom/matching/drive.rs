//! Plays the script as a game would, with locked feet, and measures the character as `lissom check` does.

use super::quoted;
use super::script::Script;
use crate::check::body::{Body, to_affine};
use crate::check::measure::Sample;
use crate::check::measure::continuity::{Change, Inputs, Moment, Motion, Tolerances, Watcher};
use crate::check::measure::slide::{rolls_over, slip};
use crate::check::player::{checkpoint, solve_on_floor};
use lissom::animator::{Animator, AnimatorOptions, Graph, GraphOptions, Movement};
use lissom::constraints::{Constraints, ConstraintsOptions};
use lissom::glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use lissom::matching::{Database, Predictor};
use lissom::{DocumentKind, Pose, PoseOptions, Result, Rig};
use std::sync::Arc;

/// Only pops count, at the thresholds of `lissom check`.
const TOLERANCES: Tolerances =
    Tolerances { distance: 5e-3, angle: 2f32.to_radians(), velocity: f32::INFINITY };
/// A heel or a ball below so many metres touches the ground. If it does for so many seconds, that is a stance.
const CONTACT_HEIGHT: f32 = 5e-3;
const SHORTEST_STANCE: f64 = 0.05;
/// The character has responded once its velocity has made this share of the change that is asked for.
const RESPONSE_SHARE: f32 = 0.2;

struct Character<'a> {
    body: &'a Body,
    script: &'a Script,
    rate: f64,
    animator: Animator,
    stack: Constraints,
    pose: Pose,
}

impl Character<'_> {
    fn evaluate(&mut self) -> Result<Moment<Affine3A>> {
        let world = to_affine(self.animator.location());
        self.animator.evaluate(&mut self.pose, None)?;
        solve_on_floor(&mut self.animator, &mut self.pose, &mut self.stack, world, self.body.floor)?;
        Ok(Moment { sample: Sample::of(&mut self.pose)?, context: world })
    }
}

impl Motion for Character<'_> {
    type Checkpoint = Vec<u8>;
    type Context = Affine3A;

    fn save(&self) -> Result<Vec<u8>> {
        checkpoint(&self.animator, Some(&self.stack))
    }

    fn restore(&mut self, bytes: &Vec<u8>) -> Result<()> {
        self.animator.restore_state(Some(&mut self.stack), bytes)
    }

    fn advance(&mut self, [from, to]: [f64; 2], _: Inputs) -> Result<Moment<Affine3A>> {
        let stick = self.script.sticks[from as usize];
        self.animator.set_movement(&Movement::at_velocity(Vec3::new(stick.x, 0.0, stick.y)))?;
        self.animator.tick((to - from) / self.rate)?;
        self.evaluate()
    }
}

/// The end of a frame. Vectors hold X and Z.
#[derive(Clone, Copy, Default)]
pub struct Waypoint {
    /// Where the stick would have taken a point without legs.
    pub asked: Predictor,
    pub position: Vec2,
    pub velocity: Vec2,
    pub has_jumped: bool,
}

pub struct Drive {
    script: Script,
    rate: f64,
    pub waypoints: Vec<Waypoint>,
    pub queries: Vec<Vec<f32>>,
    /// How far the foot moved in each stance.
    pub slides: Vec<f32>,
    /// Each is a line of text.
    pub pops: Vec<String>,
}

impl Drive {
    pub fn play(
        rig: &Arc<Rig>,
        database: &Database,
        speeds: [f32; 2],
        rate: f64,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let setups = rig.documents().iter().filter(|it| it.kind == DocumentKind::Setup);
        let setup =
            setups.filter_map(|it| rig.setup(Some(&it.name)).ok()).find(|it| !it.parts().legs.is_empty());
        let (body, script) = (Body::new(rig, setup, &[])?, Script::new(speeds, database.forward(), rate));
        let text = format!("version 2\nstate move match {}", quoted(database.name()));
        let mut animator =
            Animator::new(&Graph::parse(rig, &text, &GraphOptions::default())?, AnimatorOptions::default())?;
        animator.tick(0.0)?;
        let mut stack = Constraints::new(rig, ConstraintsOptions::default())?;
        stack.set_setup(body.setup.clone())?;
        stack.settle();
        let pose = Pose::new(rig, PoseOptions::default())?;
        let mut character = Character { body: &body, script: &script, rate, animator, stack, pose };
        let first = character.evaluate()?;
        let mut watcher = Watcher::new(character, first, rate, TOLERANCES)?;

        let (mut waypoints, mut queries, mut slides) = (Vec::new(), Vec::new(), Vec::new());
        let (mut last, mut counts, mut stances) =
            (Waypoint::default(), [0; 2], vec![(0.0, 0.0); body.soles.len()]);
        for &stick in &script.sticks {
            let before = watcher.latest().clone();
            watcher.play_frame()?;
            let (animator, after) = (&watcher.motion.animator, watcher.latest());
            let (report, position) = (animator.match_report()?, after.context.translation.xz());
            if report.search_count > counts[0] {
                let mut query = vec![0.0; database.feature_count()];
                animator.match_query(&mut query).map(|()| queries.push(query))?;
            }
            let asked = last.asked.after(stick, 0.0, Predictor::DAMPING, (1.0 / rate) as f32);
            let velocity = (position - last.position) * rate as f32;
            last = Waypoint { asked, position, velocity, has_jumped: report.jump_count > counts[1] };
            counts = [report.search_count, report.jump_count];
            waypoints.push(last);
            for (sole, (seconds, slid)) in body.soles.iter().zip(&mut stances) {
                let [from, to] = [&before, after].map(|it| sole.footprint(&it.sample, it.context));
                match slip(from, to, body.floor + CONTACT_HEIGHT) {
                    Some(step) => {
                        (*seconds, *slid) = (
                            *seconds + 1.0 / rate,
                            *slid + if rolls_over(from, to) { 0.0 } else { step.length() },
                        )
                    }
                    None => {
                        slides.extend((*seconds > SHORTEST_STANCE - 1e-6).then_some(*slid));
                        (*seconds, *slid) = (0.0, 0.0);
                    }
                }
            }
        }
        slides.extend(stances.iter().filter(|stance| stance.0 > SHORTEST_STANCE).map(|stance| stance.1));
        let pops = watcher.found.iter().filter_map(|found| {
            let Change::Pop { metres, radians, .. } = found.change else { return None };
            let (joint, time) = (rig.skeleton().joint_name(found.joint)?, found.time / rate);
            Some(format!(
                "{joint}, {:.1} mm and {:.1} degrees, at {time:.2} s",
                metres * 1e3,
                radians.to_degrees()
            ))
        });
        let pops = pops.collect();
        Ok(Self { script, rate, waypoints, queries, slides, pops })
    }

    pub fn seconds(&self) -> f64 {
        self.waypoints.len() as f64 / self.rate
    }

    /// The mean and the largest distance from where the character is asked to be at the same moment, in metres.
    pub fn path_error(&self) -> [f32; 2] {
        let errors = self.waypoints.iter().map(|it| it.position.distance(it.asked.position));
        [errors.clone().sum::<f32>() / errors.len() as f32, errors.fold(0.0, f32::max)]
    }

    /// The most seconds that the character has taken to respond to a sudden change.
    pub fn response(&self) -> f64 {
        let frames = self.script.changes.iter().map(|&frame| {
            let (change, before) =
                (self.script.sticks[frame] - self.script.sticks[frame - 1], self.waypoints[frame - 1]);
            let is_waiting = |it: &&Waypoint| {
                (it.velocity - before.velocity).dot(change) < RESPONSE_SHARE * change.length_squared()
            };
            1 + self.waypoints[frame..].iter().take_while(is_waiting).count()
        });
        frames.max().unwrap_or(0) as f64 / self.rate
    }

    pub fn jumps_per_second(&self) -> f64 {
        self.waypoints.iter().filter(|it| it.has_jumped).count() as f64 / self.seconds()
    }

    pub fn mean_slide(&self) -> f32 {
        // The sum of no floats is a negative zero.
        self.slides.iter().sum::<f32>().abs() / self.slides.len().max(1) as f32
    }
}
