//! A system's state, and the fixed steps that a frame takes.
//!
//! A step sees the pose at its own moment, interpolated between the last step's and the frame's. A frame that ends
//! between two steps takes the next one on trial, with an extrapolated pose, and shows a blend of the two. So the
//! motion is the same at any frame rate, and does not lag.

use super::chains::Alone;
use super::layout::SpringSystem;
use super::past::Past;
use super::path::{Path, curved};
use super::scene::Step;
use super::step::StepKind;
use crate::constraints::fade::Fade;
use crate::constraints::post_solve::{PosedJoints, StageFrame, read_into};
use crate::error::{Result, require, require_finite};
use crate::math::real::Real;
use crate::math::spatial::{Quaternion, Similarity, Vector};
use crate::record::{Reader, Writer};
use glam::Vec3;
use serde::{Deserialize, Serialize};

/// A frame that ends within this share of a step ends on it.
const ON_A_STEP: f64 = 2e-3;
/// Of a longer frame, only so many seconds are simulated.
const LONGEST_FRAME: f64 = 0.2;
/// Under a ragdoll, a transform has jumped if it moves by these metres, or the cosine of half its turn is less than this.
const REPLACED: [f32; 2] = [0.25, 0.99];
/// The steps in which the body passes from its rest pose to the present one at a start, and those that follow.
const SETTLING: [u32; 2] = [16, 24];
/// One frame does not show how the character accelerates. So that all frame rates from 30 Hz up start alike, none
/// feels an acceleration for these seconds, unless it changes the velocity in one step by these metres a second.
const UNFELT_SECONDS: f32 = 1.0 / 30.0;
const FELT_CHANGE: [f32; 2] = [0.6, 1.2];

/// What the host says about the world.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::constraints::post_solve) struct SpringForces {
    pub(in crate::constraints::post_solve) wind: Vec3,
    pub(in crate::constraints::post_solve) down: Option<Vec3>,
}

impl SpringForces {
    pub(in crate::constraints::post_solve) fn check(&self) -> Result<()> {
        require_finite(self.wind.is_finite(), "the wind")?;
        require(
            self.down.is_none_or(|down| down.try_normalize().is_some()),
            "the direction of gravity",
            "finite and not zero",
        )
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Clock {
    fade: Fade,
    is_running: bool,
    /// The steps since it came to rest, as far as they fit.
    steps: u8,
    /// The time since the last step, in steps.
    elapsed: f64,
    /// The world transform at the last step.
    world: Similarity,
    /// The [`Step::drift`] of the last step, which is taken to go on through a teleport.
    drift: Similarity,
    path: Path,
}

#[derive(Debug)]
pub(in crate::constraints::post_solve) struct SpringState {
    clock: Clock,
    pub(super) past: Past,
}

/// A frame whose steps are being taken.
#[derive(Clone, Copy)]
pub(in crate::constraints::post_solve) struct Advance {
    weight: f32,
    /// The world transform has jumped under a ragdoll, and the next step is the one that sees it.
    has_jumped: bool,
    is_jumping: bool,
    /// The character's, in the world: linear and angular.
    acceleration: [Vector; 2],
}

impl SpringState {
    pub(in crate::constraints::post_solve) fn new(system: &SpringSystem) -> Self {
        Self { clock: Clock::default(), past: Past::new(system) }
    }

    pub(in crate::constraints::post_solve) fn weight(&self) -> f32 {
        self.clock.fade.weight
    }

    pub(in crate::constraints::post_solve) fn restart(&mut self) {
        self.clock.is_running = false;
    }

    pub(in crate::constraints::post_solve) fn shift_origin(&mut self, origin: Vec3) {
        for world in [&mut self.clock.world, &mut self.clock.path.world] {
            world.translation = world.translation - origin.into();
        }
    }

    /// Starts a frame. Returns `None` if that leaves no step to take. `is_held` says that a ragdoll holds the body in
    /// the world.
    pub(in crate::constraints::post_solve) fn begin(
        &mut self,
        system: &SpringSystem,
        pose: &mut dyn PosedJoints,
        (frame, forces): (&StageFrame, &SpringForces),
        is_held: bool,
    ) -> Option<Advance> {
        let weight = system.fading.follow(&mut self.clock.fade, frame);
        if weight == 0.0 {
            self.restart();
            return None;
        }
        let is_mirrored = (self.clock.world.scale < 0.0) != (frame.world.scale < 0.0);
        if !self.clock.is_running || is_mirrored {
            self.clock.is_running = self.settle(system, pose, (frame, forces), weight);
            return None;
        }
        let advance = self.clock.add_frame(f64::from(system.rate), frame, is_held, weight);
        if self.clock.elapsed <= ON_A_STEP {
            Alone { system, past: &mut self.past, pose, frame }.show(weight);
            return None;
        }
        Some(advance)
    }

    /// Takes the frame's remaining steps.
    pub(in crate::constraints::post_solve) fn finish_alone(
        &mut self,
        system: &SpringSystem,
        pose: &mut dyn PosedJoints,
        (frame, forces): (&StageFrame, &SpringForces),
        mut advance: Advance,
    ) {
        loop {
            let step = self.next_step(system, &mut advance, frame, forces);
            self.clock.is_running =
                Alone { system, past: &mut self.past, pose, frame }.take(&step, StepKind::Moving);
            if step.weight > 0.0 {
                return;
            }
        }
    }

    /// Brings the springs to rest on the pose, and says whether that is finite. Coming from the rest pose keeps a raised
    /// leg inside its skirt.
    #[cold]
    fn settle(
        &mut self,
        system: &SpringSystem,
        pose: &mut dyn PosedJoints,
        (frame, forces): (&StageFrame, &SpringForces),
        weight: f32,
    ) -> bool {
        for (past, &(joint, _)) in self.past.carriers.iter_mut().zip(&system.carriers) {
            *past = Similarity::of_local(&frame.skeleton.rest_pose()[joint]);
        }
        let drift =
            Similarity { translation: Vector::default(), rotation: Quaternion::identity(0.0), scale: 1.0 };
        let (world, path) = (frame.world, Path::starting_at(frame.world));
        self.clock = Clock { steps: 0, elapsed: 0.0, world, drift, path, ..self.clock };
        let (step, mut alone) =
            (forces.in_space(&world), Alone { system, past: &mut self.past, pose, frame });
        let (count, mut is_sound) = (SETTLING[0] + SETTLING[1], true);
        for index in 0..count {
            let kind = if index == 0 { StepKind::Starting } else { StepKind::Settling };
            let share = 1.0 / SETTLING[0].saturating_sub(index).max(1) as f32;
            let weight = if index + 1 == count { weight } else { 0.0 };
            is_sound = alone.take(&Step { share, weight, drift, ..step }, kind);
        }
        is_sound
    }

    /// Moves the clock past a step, unless it is a trial. The frame's last step has a weight.
    pub(super) fn next_step(
        &mut self,
        system: &SpringSystem,
        advance: &mut Advance,
        frame: &StageFrame,
        forces: &SpringForces,
    ) -> Step {
        let (clock, rate) = (&mut self.clock, system.rate);
        let is_trial = clock.elapsed < 1.0 - ON_A_STEP;
        let is_last = clock.elapsed <= 1.0 + ON_A_STEP;
        let is_at_frame = is_last && !is_trial || std::mem::take(&mut advance.is_jumping);
        let (mut share, mut world) = (1.0, frame.world);
        // Small differences of positions keep their digits far from the origin.
        let mut moved = frame.world.translation - clock.world.translation;
        if !is_at_frame {
            share = (1.0 / clock.elapsed) as f32;
            let straight = Similarity { translation: moved * share, ..clock.world.towards(&world, share) };
            world = curved(straight, advance.acceleration, 1.0 / rate, (clock.elapsed as f32 - 1.0) / rate);
            (moved, world.translation) = (world.translation, clock.world.translation + world.translation);
        }
        let drift = Similarity {
            translation: world.vector_inside(-moved),
            rotation: (world.rotation.conjugate() * clock.world.rotation).renormalized(),
            scale: 1.0,
        };
        let mut step = Step {
            share,
            trial: if is_trial { clock.elapsed as f32 } else { 0.0 },
            weight: if is_last { advance.weight } else { 0.0 },
            is_joining: share.flag(clock.steps == 0),
            drift,
            ..forces.in_space(&world)
        };
        if clock.steps > 0 && f32::from(clock.steps) < UNFELT_SECONDS * rate + 0.99 {
            // A turn counts at a metre from the origin.
            let turn = (drift.rotation.xyz - clock.drift.rotation.xyz).length() * 2.0;
            let change = ((drift.translation - clock.drift.translation).length() + turn) * rate;
            step.last_drift = clock.drift.towards(&drift, change.smooth_step(FELT_CHANGE[0], FELT_CHANGE[1]));
            step.has_unfelt_change = 1.0;
        }
        if !is_trial {
            (clock.steps, clock.elapsed, clock.world) =
                (clock.steps.saturating_add(1), clock.elapsed - 1.0, world);
            clock.drift = if advance.has_jumped { clock.drift } else { drift };
        }
        step
    }

    pub(in crate::constraints::post_solve) fn prefetch(&self, system: &SpringSystem) {
        self.past.prefetch(system);
    }

    pub(in crate::constraints::post_solve) fn write(&self, system: &SpringSystem, writer: &mut Writer) {
        writer.put(&self.clock);
        self.past.write(system, writer);
    }

    pub(in crate::constraints::post_solve) fn read(
        &mut self,
        system: &SpringSystem,
        reader: &mut Reader,
        is_dry_run: bool,
    ) -> Result<()> {
        let is_valid = |clock: &Clock| clock.fade.is_valid() && (-1.0..=1.0).contains(&clock.elapsed);
        read_into(&mut self.clock, (reader, is_dry_run), is_valid)?;
        self.past.read(system, reader, is_dry_run)
    }
}

impl Clock {
    fn add_frame(&mut self, rate: f64, frame: &StageFrame, is_held: bool, weight: f32) -> Advance {
        self.elapsed += frame.seconds.min(1e6) * rate;
        let distance = (frame.world.translation - self.world.translation).length();
        let moved = distance / frame.world.scale.abs();
        // Where the transform jumps under a ragdoll, the pose jumps the other way. The two cannot be interpolated apart.
        let has_turned = self.world.rotation.dot(frame.world.rotation).abs() < REPLACED[1];
        let has_jumped = is_held && (moved > REPLACED[0] || has_turned);
        let most = (LONGEST_FRAME * rate).ceil() + 1.0;
        if has_jumped {
            self.elapsed = self.elapsed.min(most);
        } else if frame.is_teleport(distance, self.elapsed / rate) {
            // The character arrives at the speed that it had, or the springs would feel it stop for a step.
            self.elapsed = self.elapsed.min(most);
            let (Similarity { translation, rotation, .. }, steps) = (self.drift, self.elapsed as f32);
            let rotation = Quaternion::from_vector(rotation.to_vector() * steps);
            self.world =
                frame.world.child(&Similarity { translation: translation * steps, rotation, scale: 1.0 });
        } else if self.elapsed > most {
            // The character is carried over the rest of the way, so that its speed stays what it is.
            self.world = self.world.towards(&frame.world, (1.0 - most / self.elapsed) as f32);
            self.elapsed = most;
        }
        let acceleration = self.path.follow(&frame.world, frame.seconds as f32);
        Advance { weight, has_jumped, is_jumping: has_jumped, acceleration }
    }
}

impl SpringForces {
    /// A step that has only these, in the space of a character that stands so.
    fn in_space(&self, world: &Similarity) -> Step {
        let mut step = Step { wind: world.vector_inside(self.wind.into()), ..Step::default() };
        if let Some(down) = self.down {
            let down = world.vector_inside(down.into()).normalized();
            (step.has_tilt, step.tilt) = (1.0, Quaternion::arc(Vec3::NEG_Y.into(), down, Vec3::X.into()));
        }
        step
    }
}
