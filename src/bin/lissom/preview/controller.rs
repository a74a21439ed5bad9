//! A simple character controller: it turns the keys into parameters, and moves the character as a game would.

use super::terrain::{Ground, Terrain};
use lissom::animator::{Animator, Graph, Movement, ParameterKind, Plays, Statement};
use lissom::glam::{Affine3A, Quat, Vec2, Vec3};
use lissom::{Clip, Result, RootTransform};
use serde::Deserialize;
use std::f32::consts::{PI, TAU};

/// For a human, in metres and seconds.
const ACCELERATION: f32 = 10.0;
const GRAVITY: f32 = 12.0;
const JUMP_SPEED: f32 = 4.5;
const WALK_AND_RUN: [f32; 2] = [1.4, 3.5];
/// Radians a second.
const TURN_RATE: f32 = 7.0;

/// What the page sends with each request for a frame.
#[derive(Deserialize)]
pub struct Controls {
    /// The velocity that the keys ask for, as X and Z in the world.
    velocity: Vec2,
    /// It keeps its heading, whichever way it goes.
    strafes: bool,
    pub jumps: bool,
    pub ground: Ground,
    bindings: Bindings,
}

/// The parameter that each of the controller's values is written to, if any.
#[derive(Deserialize)]
struct Bindings {
    speed: String,
    direction: String,
    jump: String,
    grounded: String,
    falling: String,
    height: String,
}

/// What a graph says about how its character travels.
pub struct Locomotion {
    /// Whether a clip that its states play has root motion.
    has_root_motion: bool,
    /// A walking and a running speed, in metres a second.
    pub speeds: [f32; 2],
}

impl Locomotion {
    pub fn of(graph: &Graph, scale: f32) -> Result<Self> {
        let find = |name: &str| graph.clips().find(|clip| clip.name() == name);
        let root_speed = |clip: &Clip| {
            let travel = clip.notes().root_motion.as_ref()?.between(0.0, clip.duration(), 0, clip.duration());
            Some((travel.translation.with_y(0.0).length() / clip.duration()) as f32)
        };
        // Each clip of a state, with its place in a blend space over speed if it has one.
        let (mut played, mut is_over_speed, mut is_section) = (Vec::new(), false, false);
        for statement in graph.statements()? {
            match statement {
                Statement::State(state) | Statement::Tree(state) => {
                    is_over_speed =
                        matches!(&state.plays, Plays::Blend1d(name) if name.eq_ignore_ascii_case("speed"));
                    is_section = false;
                    if let Plays::Clip(name) = state.plays {
                        played.push((name, None));
                    }
                }
                Statement::Section(_) => is_section = true,
                Statement::Point { clip, x, .. } if !is_section => {
                    played.push((clip, is_over_speed.then_some(x)))
                }
                _ => {}
            }
        }
        let speed_of = |(name, point): &(String, Option<f32>)| {
            let speed = point.or_else(|| root_speed(find(name)?)).filter(|&speed| speed > 0.2 * scale)?;
            Some((name.to_lowercase(), speed))
        };
        let mut speeds: Vec<_> = played.iter().filter_map(speed_of).collect();
        speeds.sort_by(|a, b| a.1.total_cmp(&b.1));
        let named = |word: &str| speeds.iter().find(|(name, _)| name.contains(word));
        let [walk, run] = [named("walk").or(speeds.first()), named("run").or(named("jog")).or(speeds.last())];
        Ok(Self {
            has_root_motion: played
                .iter()
                .filter_map(|(name, _)| root_speed(find(name)?))
                .any(|speed| speed > 0.0),
            speeds: walk
                .zip(run)
                .map_or(WALK_AND_RUN.map(|speed| speed * scale), |(walk, run)| [walk.1, run.1]),
        })
    }
}

/// Sets a parameter of any type. One that is driven by the graph, or that a reload has removed, is left alone.
pub fn set_parameter(animator: &mut Animator, name: &str, value: f64) -> Result<()> {
    let graph = animator.graph().clone();
    match graph.parameters().enumerate().find(|(at, (own, _))| *own == name && !graph.is_driven(*at)) {
        Some((at, (_, ParameterKind::Float))) => animator.set_float(at, value as f32),
        Some((at, (_, ParameterKind::Int))) => animator.set_int(at, value.round() as i32),
        Some((at, (_, ParameterKind::Bool))) => animator.set_bool(at, value != 0.0),
        Some((at, _)) if value != 0.0 => animator.fire(at),
        _ => Ok(()),
    }
}

fn parameter(animator: &Animator, name: &str) -> Option<f32> {
    Some(animator.parameter(animator.graph().find_parameter(name).ok()?).ok()? as f32)
}

/// Radians about +Y from +Z.
fn yaw(direction: Vec3) -> f32 {
    direction.x.atan2(direction.z)
}

fn shortest(angle: f32) -> f32 {
    (angle + PI).rem_euclid(TAU) - PI
}

#[derive(Clone, Copy)]
pub struct Controller {
    /// The character's size, and the direction that it faces in its own space.
    pub scale: f32,
    pub forward: Vec3,
    /// It eases towards the speed that the keys ask for.
    speed: f32,
    /// Of travel, in radians to the left of the facing.
    direction: f32,
    /// Its velocity in the last tick, along the ground.
    pub velocity: Vec3,
    height: f32,
    /// Its upward speed, while it is in the air.
    rise: Option<f32>,
    /// The jump parameter has been set, and must be cleared if it is a bool.
    is_jumping: bool,
}

impl Controller {
    pub fn new(scale: f32, forward: Vec3) -> Self {
        Self {
            scale,
            forward,
            speed: 0.0,
            direction: 0.0,
            velocity: Vec3::ZERO,
            height: 0.0,
            rise: None,
            is_jumping: false,
        }
    }

    /// At the origin, facing along +Z.
    pub fn start(&self) -> RootTransform {
        let mut location = RootTransform::IDENTITY;
        location.rotation = Quat::from_rotation_y(-yaw(self.forward)).as_dquat();
        location
    }

    /// The animator's location stays on the flat, as motion matching needs it.
    pub fn world(&self, animator: &Animator) -> Affine3A {
        Affine3A::from_translation(Vec3::Y * self.height) * crate::check::body::to_affine(animator.location())
    }

    pub fn tick(
        &mut self,
        animator: &mut Animator,
        (controls, locomotion, terrain): (&Controls, &Locomotion, &Terrain),
        seconds: f32,
    ) -> Result<()> {
        let wanted = Vec3::new(controls.velocity.x, 0.0, controls.velocity.y);
        let facing = animator.location().rotation.as_quat() * self.forward;
        let is_matched = animator.match_report().is_ok_and(|report| report.frame.is_some());
        if animator.match_report().is_ok() {
            let mut movement = Movement::at_velocity(wanted);
            movement.facing = if controls.strafes { facing } else { Vec3::ZERO };
            animator.set_movement(&movement)?;
        }
        let turn = self.steer(animator, controls, (wanted, facing), seconds)?;
        if !is_matched && turn != 0.0 {
            let mut location = animator.location();
            location.rotation = Quat::from_rotation_y(turn).as_dquat() * location.rotation;
            animator.set_location(&location)?;
        }
        self.jump(animator, controls, terrain)?;

        let before = animator.location().translation;
        animator.tick(seconds.into())?;
        let mut location = animator.location();
        if self.rise.is_some() && !is_matched {
            location.translation = before + (self.velocity * seconds).as_dvec3();
        } else if !locomotion.has_root_motion && !is_matched {
            // The parameters may be damped or set by hand, so they say how fast the legs go.
            let speed = parameter(animator, &controls.bindings.speed).unwrap_or(self.speed);
            let direction = parameter(animator, &controls.bindings.direction).unwrap_or(self.direction);
            location.translation +=
                (Quat::from_rotation_y(turn + direction) * facing * speed * seconds).as_dvec3();
        }
        if location != animator.location() {
            animator.set_location(&location)?;
        }
        if seconds > 0.0 {
            self.velocity = (location.translation - before).as_vec3().with_y(0.0) / seconds;
        }
        self.fall(terrain.path_height(location.translation.z as f32), seconds);
        Ok(())
    }

    /// Writes the speed and the direction while the keys move the character, and otherwise leaves those parameters
    /// to their sliders. Returns the radians to turn by.
    fn steer(
        &mut self,
        animator: &mut Animator,
        controls: &Controls,
        (wanted, facing): (Vec3, Vec3),
        seconds: f32,
    ) -> Result<f32> {
        if wanted == Vec3::ZERO && self.speed == 0.0 {
            return Ok(0.0);
        }
        let (most_change, most_turn) = (ACCELERATION * self.scale * seconds, TURN_RATE * seconds);
        self.speed = wanted.length().clamp(self.speed - most_change, self.speed + most_change);
        let angle = if wanted == Vec3::ZERO { None } else { Some(shortest(yaw(wanted) - yaw(facing))) };
        self.direction = if controls.strafes { angle.unwrap_or(self.direction) } else { 0.0 };
        set_parameter(animator, &controls.bindings.speed, self.speed.into())?;
        set_parameter(animator, &controls.bindings.direction, self.direction.into())?;
        Ok(angle.filter(|_| !controls.strafes).map_or(0.0, |angle| angle.clamp(-most_turn, most_turn)))
    }

    /// Only a graph that is told about the ground leaves it. Any other plays its jump as it is animated.
    fn jump(&mut self, animator: &mut Animator, controls: &Controls, terrain: &Terrain) -> Result<()> {
        let bindings = &controls.bindings;
        if self.rise.is_none() && std::mem::take(&mut self.is_jumping) {
            set_parameter(animator, &bindings.jump, 0.0)?;
        }
        if controls.jumps && self.rise.is_none() {
            set_parameter(animator, &bindings.jump, 1.0)?;
            self.is_jumping = true;
            self.rise = parameter(animator, &bindings.grounded).map(|_| JUMP_SPEED * self.scale);
        }
        let Some(rise) = self.rise else { return Ok(()) };
        let height = self.height - terrain.path_height(animator.location().translation.z as f32);
        let has_landed = rise < 0.0 && height <= 0.0;
        if has_landed {
            (self.rise, self.is_jumping) = (None, false);
            set_parameter(animator, &bindings.jump, 0.0)?;
        }
        set_parameter(animator, &bindings.grounded, has_landed.into())?;
        set_parameter(animator, &bindings.falling, (rise < 0.0 && !has_landed).into())?;
        set_parameter(animator, &bindings.height, height.max(0.0).into())
    }

    fn fall(&mut self, ground: f32, seconds: f32) {
        self.rise = self.rise.map(|rise| rise - GRAVITY * self.scale * seconds);
        self.height = self.rise.map_or(ground, |rise| ground.max(self.height + rise * seconds));
    }
}
