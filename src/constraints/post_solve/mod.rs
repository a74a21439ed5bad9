//! The stages that follow the goals: the ragdoll's blend, driven joints and spring bones, in that order.
//!
//! They run in every call of the stack, also on held frames, so they always follow the pose that is shown. A stack
//! whose setup has none of them keeps no state for them.

pub(super) mod drivers;
mod gizmos;
mod joints;
pub(super) mod ragdoll;
pub(super) mod springs;
mod stack;

use joints::PosedJoints;
pub(crate) use joints::{Corrected, GroupJoints};

use super::fade::Fade;
use super::labels::Labels;
use super::{Name, SetupParts};
use crate::asset::{Rig, Skeleton};
use crate::error::{Error, Result, require, require_fraction, require_non_negative};
use crate::math::spatial::Similarity;
use crate::record::{self, Reader, Writer};
use drivers::{Driver, DriverState, Drivers};
use fearless_simd::Level;
use ragdoll::{Ragdoll, RagdollSettings, RagdollState};
use springs::{Link, Plane, Spring, SpringForces, SpringState, SpringSystem};
use std::sync::Arc;

/// When a stage acts, and how much.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Fading {
    pub(super) weight: f32,
    pub(super) label: Name,
    pub(super) max_lod: u32,
    /// In seconds.
    pub(super) ease: f32,
}

impl Fading {
    pub(super) fn labelled(label: &str) -> Self {
        Self { weight: 1.0, label: Name::new(label), max_lod: u32::MAX, ease: 0.25 }
    }

    pub(super) fn check(&self) -> Result<()> {
        require_fraction(self.weight, "the weight")?;
        require_non_negative(self.ease.into(), "the ease time")
    }

    /// Advances a fade, and returns its weight.
    #[inline]
    fn follow(&self, fade: &mut Fade, frame: &StageFrame) -> f32 {
        let wanted =
            if frame.lod <= self.max_lod { self.weight * frame.labels.share(self.label) } else { 0.0 };
        fade.follow(wanted, frame.fade_seconds, [self.ease; 2]);
        fade.weight
    }
}

/// The line of the statement that a part comes from. It is zero for a part of a base setup.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line(pub(super) usize);

impl Line {
    fn error(self, reason: impl std::fmt::Display) -> Error {
        Error::InvalidSetup(if self.0 == 0 {
            reason.to_string()
        } else {
            format!("line {}: {reason}", self.0)
        })
    }

    fn require(self, holds: bool, what: &'static str, expected: &'static str) -> Result<()> {
        require(holds, what, expected).map_err(|error| self.error(error))
    }
}

/// What a setup's text says about the stages.
#[derive(Clone, Debug, Default)]
pub(crate) struct StageParts {
    pub(super) springs: Vec<Spring>,
    pub(super) links: Vec<Link>,
    pub(super) planes: Vec<Plane>,
    pub(super) drivers: Vec<(Driver, Line)>,
    pub(super) driver_fading: Option<Fading>,
    pub(super) ragdoll: Option<RagdollSettings>,
    /// The skeleton that the text was read for, unless it says nothing.
    pub(super) skeleton: Option<Arc<Skeleton>>,
}

impl StageParts {
    pub(super) fn is_empty(&self) -> bool {
        let has_springs = !(self.springs.is_empty() && self.links.is_empty() && self.planes.is_empty());
        !has_springs && self.drivers.is_empty() && self.ragdoll.is_none()
    }

    /// A host may take the parts of one setup to another rig.
    pub(super) fn require_fit(&self, skeleton: &Skeleton) -> Result<()> {
        let fits =
            self.skeleton.as_ref().is_none_or(|own| own.joint_count() == 0 || own.has_same_joints(skeleton));
        if fits { Ok(()) } else { Err(Error::WrongRig { what: "set of springs, drivers and ragdoll" }) }
    }

    /// Its parts as a base has them. Their lines are not those of the text that is being read.
    pub(super) fn without_lines(&self) -> Self {
        let mut parts = self.clone();
        let springs = parts.springs.iter_mut().map(|spring| &mut spring.line);
        let links = parts.links.iter_mut().map(|link| &mut link.line);
        let drivers = parts.drivers.iter_mut().map(|(_, line)| line);
        let ragdoll = parts.ragdoll.iter_mut().flat_map(|ragdoll| {
            ragdoll.masses.iter_mut().map(|(_, _, line)| line).chain([&mut ragdoll.line])
        });
        springs.chain(links).chain(drivers).chain(ragdoll).for_each(|line| *line = Line::default());
        parts
    }

    pub(super) fn inherit(&mut self, base: &Self) {
        use super::setup::merge;
        let base = base.without_lines();
        merge(&mut self.springs, &base.springs, |a, b| a.root == b.root);
        merge(&mut self.links, &base.links, |a, b| a.roots[0] == b.roots[0]);
        merge(&mut self.planes, &base.planes, |a, b| a.name == b.name);
        merge(&mut self.drivers, &base.drivers, |a, b| a.0.replaces(&b.0));
        self.driver_fading = self.driver_fading.or(base.driver_fading);
        self.ragdoll = self.ragdoll.take().or(base.ragdoll);
        self.skeleton = self.skeleton.take().or(base.skeleton);
    }
}

/// The stages of a setup, which all its characters share.
#[derive(Debug)]
pub(super) struct Stages {
    pub(super) ragdoll: Option<Ragdoll>,
    drivers: Option<Drivers>,
    springs: Box<[SpringSystem]>,
    /// Equal for stages whose states have the same layout.
    layout: u64,
}

impl Stages {
    /// `None` if the parts have none.
    pub(super) fn new(rig: &Rig, parts: &SetupParts) -> Result<Option<Self>> {
        let own = &parts.stages;
        let ragdoll = own.ragdoll.as_ref().map(|settings| Ragdoll::new(rig, settings, parts)).transpose()?;
        let drivers = (!own.drivers.is_empty()).then(|| Drivers::new(rig, own)).transpose()?;
        let springs = springs::systems(rig, parts)?;
        if ragdoll.is_none() && drivers.is_none() && springs.is_empty() {
            return Ok(None);
        }
        let layout = format!(
            "{:?} {:?} {:?}",
            ragdoll.as_ref().map(Ragdoll::layout),
            drivers.as_ref().map(Drivers::layout),
            springs.iter().map(SpringSystem::layout).collect::<Vec<_>>(),
        );
        Ok(Some(Self { ragdoll, drivers, springs, layout: record::hash(layout.as_bytes()).max(1) }))
    }
}

/// What the stages are given in one call.
struct StageFrame<'a> {
    skeleton: &'a Skeleton,
    placement: Similarity,
    world: Similarity,
    /// Zero if the last frame is repeated.
    seconds: f64,
    /// Infinite where fades are to finish at once.
    fade_seconds: f32,
    lod: u32,
    labels: &'a Labels,
    simd: Option<Level>,
}

impl StageFrame<'_> {
    /// Whether a move in the world is too far for its time: more than 2 m, plus 100 m/s.
    #[inline]
    fn is_teleport(&self, distance: f32, seconds: f64) -> bool {
        distance / self.world.scale.abs() > 2.0 + 100.0 * seconds as f32
    }
}

/// One character's state of the stages.
#[derive(Debug)]
pub(super) struct StageState {
    layout: u64,
    /// Until then, fades start at their weights.
    has_run: bool,
    /// The solve under way leaves them out, for they are to follow something else.
    is_deferred: bool,
    forces: SpringForces,
    springs: Box<[SpringState]>,
    drivers: Option<DriverState>,
    ragdoll: Option<RagdollState>,
}

impl StageState {
    fn new(stages: &Stages) -> Self {
        Self {
            layout: stages.layout,
            has_run: false,
            is_deferred: false,
            forces: SpringForces::default(),
            springs: stages.springs.iter().map(SpringState::new).collect(),
            drivers: stages.drivers.as_ref().map(DriverState::new),
            ragdoll: stages.ragdoll.as_ref().map(RagdollState::new),
        }
    }

    /// The state for other stages, with what it has for those whose layout is unchanged.
    fn carried_over(self, old: &Stages, new: &Stages) -> Self {
        fn is_same(a: impl std::fmt::Debug, b: impl std::fmt::Debug) -> bool {
            format!("{a:?}") == format!("{b:?}")
        }
        let mut state = Self { forces: self.forces, ..Self::new(new) };
        if is_same(old.ragdoll.as_ref().map(Ragdoll::layout), new.ragdoll.as_ref().map(Ragdoll::layout)) {
            // The ragdoll's fades must go on, so new stages then fade in as well.
            state.has_run = self.has_run && self.ragdoll.as_ref().is_some_and(RagdollState::is_in_use);
            state.ragdoll = self.ragdoll;
        }
        if is_same(old.drivers.as_ref().map(Drivers::layout), new.drivers.as_ref().map(Drivers::layout)) {
            state.drivers = self.drivers;
        }
        for (springs, system) in self.springs.into_vec().into_iter().zip(&old.springs) {
            if let Some(at) = new.springs.iter().position(|other| is_same(system.layout(), other.layout())) {
                state.springs[at] = springs;
            }
        }
        state
    }

    /// Runs the ragdoll and the driven joints. Says whether the ragdoll holds the body in the world.
    #[inline]
    fn run_before_springs(
        &mut self,
        stages: &Stages,
        pose: &mut dyn PosedJoints,
        frame: &StageFrame,
    ) -> bool {
        if let Some((state, ragdoll)) = self.ragdoll.as_mut().zip(stages.ragdoll.as_ref()) {
            state.run(ragdoll, pose, frame);
        }
        if let Some((state, drivers)) = self.drivers.as_mut().zip(stages.drivers.as_ref()) {
            state.run(drivers, pose, frame);
        }
        self.has_run = true;
        self.ragdoll.as_ref().is_some_and(RagdollState::holds_root)
    }

    #[inline]
    fn run(&mut self, stages: &Stages, pose: &mut dyn PosedJoints, frame: &StageFrame) {
        let is_held = self.run_before_springs(stages, pose, frame);
        for (state, system) in self.springs.iter_mut().zip(&stages.springs) {
            if let Some(advance) = state.begin(system, pose, (frame, &self.forces), is_held) {
                state.finish_alone(system, pose, (frame, &self.forces), advance);
            }
        }
    }

    /// The animation has jumped.
    pub(super) fn note_cut(&mut self) {
        self.drivers.iter_mut().for_each(DriverState::forget_turns);
        // A ragdoll hides the jump, as when a clip for getting up starts under it.
        if !self.ragdoll.as_ref().is_some_and(RagdollState::is_shown) {
            self.ragdoll.iter_mut().for_each(RagdollState::forget_motion);
            self.springs.iter_mut().for_each(SpringState::restart);
        }
    }

    /// Fades finish in the next call, and springs start at rest.
    pub(super) fn settle(&mut self) {
        self.has_run = false;
        self.springs.iter_mut().for_each(SpringState::restart);
    }

    pub(super) fn reset(&mut self) {
        self.ragdoll.iter_mut().for_each(RagdollState::reset);
        self.note_cut();
        self.settle();
    }

    pub(super) fn shift_origin(&mut self, origin: glam::Vec3) {
        self.springs.iter_mut().for_each(|springs| springs.shift_origin(origin));
        self.ragdoll.iter_mut().for_each(|ragdoll| ragdoll.shift_origin(origin));
    }

    #[inline(never)]
    pub(super) fn prefetch(&self) {
        crate::kernel::prefetch(&self.springs[..]);
    }

    fn write(&self, stages: &Stages, writer: &mut Writer) {
        writer.put(&(self.has_run, &self.forces));
        self.ragdoll.iter().for_each(|ragdoll| ragdoll.write(writer));
        self.drivers.iter().for_each(|drivers| drivers.write(writer));
        self.springs.iter().zip(&stages.springs).for_each(|(state, system)| state.write(system, writer));
    }

    fn read(&mut self, stages: &Stages, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let (has_run, forces): (bool, SpringForces) = reader.take()?;
        forces.check().map_err(|_| Reader::DAMAGED)?;
        if !is_dry_run {
            (self.has_run, self.forces) = (has_run, forces);
        }
        self.ragdoll.iter_mut().try_for_each(|ragdoll| ragdoll.read(reader, is_dry_run))?;
        self.drivers.iter_mut().try_for_each(|drivers| drivers.read(reader, is_dry_run))?;
        let mut springs = self.springs.iter_mut().zip(&stages.springs);
        springs.try_for_each(|(state, system)| state.read(system, reader, is_dry_run))
    }
}

/// Reads a value of a checkpoint into its place, unless this is the dry run.
fn read_into<T: serde::de::DeserializeOwned>(
    place: &mut T,
    (reader, is_dry_run): (&mut Reader, bool),
    is_valid: impl FnOnce(&T) -> bool,
) -> Result<()> {
    let value = reader.take()?;
    if !is_valid(&value) {
        return Err(Reader::DAMAGED);
    }
    if !is_dry_run {
        *place = value;
    }
    Ok(())
}
