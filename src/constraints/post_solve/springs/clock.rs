//! A system's state, and the fixed steps that a frame takes.
//!
//! A step sees the pose at its own moment, interpolated between the last step's and the frame's. A frame that ends
//! between two steps takes the next one on trial, with an extrapolated pose, and shows a blend of the two. So the
//! motion is the same at any frame rate, and does not lag.

use super::layout::SpringSystem;
use super::step::{Particle, Step, StepKind, show};
use crate::constraints::fade::Fade;
use crate::constraints::post_solve::{PosedJoints, StageFrame, read_into};
use crate::error::{Result, require, require_finite};
use crate::kernel::prefetch;
use crate::math::LANES;
use crate::math::fields::{FieldRow, Fields, OneLane};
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Phase {
    #[default]
    Stopped,
    /// It is at rest, and takes on the body's velocity in its first step.
    Settled,
    Running,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Clock {
    fade: Fade,
    phase: Phase,
    /// The time since the last step, in steps.
    elapsed: f64,
    /// The world transform at the last step.
    world: Similarity,
    /// The [`Step::drift`] of the last step, which is taken to go on through a teleport.
    drift: Similarity,
}

#[derive(Debug)]
pub(in crate::constraints::post_solve) struct SpringState {
    clock: Clock,
    pub(super) past: Past,
}

/// What the last step has left.
#[derive(Debug)]
pub(super) struct Past {
    /// The carriers' local transforms, and the centre in character space.
    pub(super) carriers: Box<[Similarity]>,
    pub(super) centre: Similarity,
    pub(super) particles: Box<[[FieldRow; Particle::ROWS]]>,
}

impl SpringState {
    pub(in crate::constraints::post_solve) fn new(system: &SpringSystem) -> Self {
        let carriers = vec![Similarity::default(); system.carriers.len()].into();
        let particles = vec![[FieldRow::default(); Particle::ROWS]; system.parameters.len()].into();
        Self { clock: Clock::default(), past: Past { carriers, centre: Similarity::default(), particles } }
    }

    pub(in crate::constraints::post_solve) fn weight(&self) -> f32 {
        self.clock.fade.weight
    }

    pub(in crate::constraints::post_solve) fn restart(&mut self) {
        self.clock.phase = Phase::Stopped;
    }

    pub(in crate::constraints::post_solve) fn shift_origin(&mut self, origin: Vec3) {
        self.clock.world.translation = self.clock.world.translation - origin.into();
    }

    pub(in crate::constraints::post_solve) fn prefetch(&self) {
        prefetch(&self.past.carriers[..]);
        prefetch(&self.past.particles[0]);
    }

    /// `is_held` says that a ragdoll holds the body in the world.
    pub(in crate::constraints::post_solve) fn run(
        &mut self,
        system: &SpringSystem,
        pose: &mut dyn PosedJoints,
        frame: &StageFrame,
        forces: &SpringForces,
        is_held: bool,
    ) {
        let weight = system.fading.follow(&mut self.clock.fade, frame);
        if weight == 0.0 {
            return self.restart();
        }
        let identity = Quaternion::identity(0.0);
        let step = Step {
            kind: StepKind::Moving,
            share: 1.0,
            trial: None,
            shown_weight: None,
            drift: Similarity { translation: Vector::default(), rotation: identity, scale: 1.0 },
            wind: Vector::default(),
            tilt: None,
            placement: frame.placement,
            simd: frame.simd,
        };
        let is_mirrored = (self.clock.world.scale < 0.0) != (frame.world.scale < 0.0);
        let is_sound = if self.clock.phase == Phase::Stopped || is_mirrored {
            self.settle(system, pose, frame, step.in_world(&frame.world, forces), weight)
        } else {
            self.advance(system, pose, (frame, forces, is_held), step, weight)
        };
        if !is_sound {
            self.restart();
        }
    }

    /// Brings the springs to rest on the pose. Coming from the rest pose keeps a raised leg inside its skirt.
    #[cold]
    fn settle(
        &mut self,
        system: &SpringSystem,
        pose: &mut dyn PosedJoints,
        frame: &StageFrame,
        step: Step,
        weight: f32,
    ) -> bool {
        for (past, &(joint, _)) in self.past.carriers.iter_mut().zip(&system.carriers) {
            *past = Similarity::of_local(&frame.skeleton.rest_pose()[joint]);
        }
        self.clock = Clock {
            phase: Phase::Settled,
            elapsed: 0.0,
            world: frame.world,
            drift: step.drift,
            ..self.clock
        };
        let (count, mut is_sound) = (SETTLING[0] + SETTLING[1], true);
        for index in 0..count {
            let kind = if index == 0 { StepKind::Starting } else { StepKind::Settling };
            let share = 1.0 / SETTLING[0].saturating_sub(index).max(1) as f32;
            is_sound = Step { kind, share, shown_weight: (index + 1 == count).then_some(weight), ..step }
                .take(system, &mut self.past, pose);
        }
        is_sound
    }

    /// Says whether the result is finite.
    fn advance(
        &mut self,
        system: &SpringSystem,
        pose: &mut dyn PosedJoints,
        (frame, forces, is_held): (&StageFrame, &SpringForces, bool),
        step: Step,
        weight: f32,
    ) -> bool {
        let (clock, rate) = (&mut self.clock, f64::from(system.rate));
        clock.elapsed += frame.seconds.min(1e6) * rate;
        let distance = (frame.world.translation - clock.world.translation).length();
        let moved = distance / frame.world.scale.abs();
        // Where the transform jumps under a ragdoll, the pose jumps the other way. The two cannot be interpolated apart.
        let has_turned = clock.world.rotation.dot(frame.world.rotation).abs() < REPLACED[1];
        let mut is_replaced = is_held && (moved > REPLACED[0] || has_turned);
        let most = (LONGEST_FRAME * rate).ceil() + 1.0;
        if !is_replaced && frame.is_teleport(distance, clock.elapsed / rate) {
            // The character arrives at the speed that it had, or the springs would feel it stop for a step.
            clock.elapsed = clock.elapsed.min(most);
            let (Similarity { translation, rotation, .. }, steps) = (clock.drift, clock.elapsed as f32);
            let rotation = Quaternion::from_vector(rotation.to_vector() * steps);
            clock.world =
                frame.world.child(&Similarity { translation: translation * steps, rotation, scale: 1.0 });
        }
        let has_jumped = is_replaced;
        if is_replaced {
            clock.elapsed = clock.elapsed.min(most);
        } else if clock.elapsed > most {
            // The character is carried over the rest of the way, so that its speed stays what it is.
            clock.world = clock.world.towards(&frame.world, (1.0 - most / clock.elapsed) as f32);
            clock.elapsed = most;
        }
        if clock.elapsed <= ON_A_STEP {
            show(system, &self.past, pose, weight);
            return true;
        }
        loop {
            let is_trial = clock.elapsed < 1.0 - ON_A_STEP;
            let is_last = clock.elapsed <= 1.0 + ON_A_STEP;
            let share = if is_last && !is_trial || std::mem::take(&mut is_replaced) {
                1.0
            } else {
                (1.0 / clock.elapsed) as f32
            };
            let world = clock.world.towards(&frame.world, share);
            let drift = Similarity {
                translation: world.vector_inside((clock.world.translation - frame.world.translation) * share),
                rotation: (world.rotation.conjugate() * clock.world.rotation).renormalized(),
                scale: 1.0,
            };
            let step = Step {
                kind: if clock.phase == Phase::Settled { StepKind::Joining } else { StepKind::Moving },
                share,
                trial: is_trial.then_some(clock.elapsed as f32),
                shown_weight: is_last.then_some(weight),
                drift,
                ..step.in_world(&world, forces)
            };
            let is_sound = step.take(system, &mut self.past, pose);
            if !is_trial {
                (clock.phase, clock.elapsed, clock.world) = (Phase::Running, clock.elapsed - 1.0, world);
                clock.drift = if has_jumped { clock.drift } else { drift };
            }
            if is_last {
                return is_sound;
            }
        }
    }

    /// Spare lanes are left out, since their values depend on the SIMD level.
    pub(in crate::constraints::post_solve) fn write(&self, system: &SpringSystem, writer: &mut Writer) {
        writer.put(&(&self.clock, &self.past.centre));
        self.past.carriers.iter().for_each(|carrier| writer.put(carrier));
        for (block, lane) in system.lanes() {
            writer.put(&Particle::load(OneLane(lane), &self.past.particles[block]));
        }
    }

    /// Values that are not finite need no check, because they make the system start again.
    pub(in crate::constraints::post_solve) fn read(
        &mut self,
        system: &SpringSystem,
        reader: &mut Reader,
        is_dry_run: bool,
    ) -> Result<()> {
        let is_valid = |clock: &Clock| clock.fade.is_valid() && (-1.0..=1.0).contains(&clock.elapsed);
        read_into(&mut self.clock, (reader, is_dry_run), is_valid)?;
        for place in std::iter::once(&mut self.past.centre).chain(&mut self.past.carriers) {
            read_into(place, (reader, is_dry_run), |_| true)?;
        }
        for (block, lane) in system.lanes() {
            let particle: Particle = reader.take()?;
            if !is_dry_run {
                particle.store(OneLane(lane), &mut self.past.particles[block]);
            }
        }
        Ok(())
    }
}

impl SpringSystem {
    /// The block and the lane of each joint.
    fn lanes(&self) -> impl Iterator<Item = (usize, usize)> {
        self.rows().flat_map(|row| (0..row.joints.len()).map(|lane| (row.first_block + lane / LANES, lane)))
    }
}

impl Step {
    /// With the host's forces in the space of a character that stands so.
    fn in_world(self, world: &Similarity, forces: &SpringForces) -> Self {
        let tilt = |down: Vec3| {
            Quaternion::arc(Vec3::NEG_Y.into(), world.vector_inside(down.into()).normalized(), Vec3::X.into())
        };
        Self { wind: world.vector_inside(forces.wind.into()), tilt: forces.down.map(tilt), ..self }
    }
}
