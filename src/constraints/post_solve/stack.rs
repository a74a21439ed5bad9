//! The stack's calls for the stages.

use super::ragdoll::{BodyPose, BodySource, BodyState, Ragdoll, RagdollReport, RagdollState};
use super::springs::{self, Member, SpringForces};
use super::{GroupJoints, StageFrame, StageState, Stages};
use crate::asset::Rig;
use crate::constraints::{Constraints, LaneStack};
use crate::error::{Error, Result, require, require_non_negative, room_for};
use crate::kernel::batch::WIDEST;
use crate::math::spatial::Similarity;
use crate::pose::Pose;
use crate::record::{Reader, Writer};
use arrayvec::ArrayVec;
use fearless_simd::Level;
use glam::Vec3;

const NO_RAGDOLL: Error = Error::InvalidArgument {
    what: "the constraint stack",
    expected: "given a setup with a `ragdoll` statement",
};

/// A rig's placement, as the stages take it.
fn placement_of(rig: &Rig) -> Similarity {
    rig.placement_parts.unwrap_or_else(|| Similarity::nearest_to(&rig.placement()))
}

impl Constraints {
    fn stages(&self) -> Option<(&Stages, &StageState)> {
        self.setup.as_ref()?.stages.as_ref().zip(self.stage_state.as_deref())
    }

    /// Makes room for the stages of its setup. Each keeps its state if the last setup had one of the same layout.
    pub(in crate::constraints) fn prepare_stages(&mut self, old_stages: Option<&Stages>) {
        let (stages, old) =
            (self.setup.as_ref().and_then(|setup| setup.stages.as_ref()), self.stage_state.take());
        self.stage_state = stages.map(|stages| match old.zip(old_stages) {
            Some((old, _)) if old.layout == stages.layout => old,
            Some((old, old_stages)) => Box::new(old.carried_over(old_stages, stages)),
            None => Box::new(StageState::new(stages)),
        });
    }

    #[inline(always)]
    pub(crate) fn has_stages(&self) -> bool {
        self.stage_state.is_some()
    }

    /// Runs the stages on a pose that the goals have been solved on.
    #[inline(never)]
    pub(crate) fn run_stages_on(&mut self, pose: &mut Pose, seconds: Option<f64>) {
        if self.stage_state.as_ref().is_some_and(|state| !state.is_deferred) {
            let (placement, simd) = (placement_of(pose.rig()), pose.simd_token());
            if let Some((stages, state, frame)) = self.start_stages(placement, simd, seconds) {
                state.run(stages, pose, &frame);
            }
        }
    }

    /// Solves the goals, calls `between`, and only then runs the stages. Without `seconds`, it repeats the last call.
    #[inline(never)]
    pub(crate) fn solve_around(
        &mut self,
        pose: &mut Pose,
        seconds: Option<f64>,
        between: impl FnOnce(&mut Pose),
    ) -> Result<()> {
        self.stage_state.iter_mut().for_each(|state| state.is_deferred = true);
        let solved = self.solve_among(pose, seconds.unwrap_or(0.0), seconds.is_none(), None);
        self.stage_state.iter_mut().for_each(|state| state.is_deferred = false);
        solved?;
        between(pose);
        pose.corrected_further(|pose| self.run_stages_on(pose, seconds));
        Ok(())
    }

    /// Without `seconds`, the last frame is repeated.
    fn start_stages(
        &mut self,
        placement: Similarity,
        simd: Option<Level>,
        seconds: Option<f64>,
    ) -> Option<(&Stages, &mut StageState, StageFrame<'_>)> {
        let (world, seconds) = (Similarity::of_rigid(&self.placement()), seconds.unwrap_or(0.0));
        let (stages, state) = (self.setup.as_ref()?.stages.as_ref()?, self.stage_state.as_deref_mut()?);
        let fade_seconds = if state.has_run { seconds as f32 } else { f32::INFINITY };
        let (skeleton, lod, labels) = (&**self.rig.skeleton(), self.progress.lod, &self.labels);
        Some((
            stages,
            state,
            StageFrame { skeleton, placement, world, seconds, fade_seconds, lod, labels, simd },
        ))
    }

    /// Runs the stages of the stacks whose goals have been solved in a lane group. Those with one setup step their
    /// springs together.
    #[inline(never)]
    pub(crate) fn run_stages_together(
        stacks: &mut [LaneStack],
        rig: &Rig,
        pose: &mut GroupJoints,
        level: Level,
    ) {
        let mut waiting = ArrayVec::<_, WIDEST>::new();
        for LaneStack { stack, lane, seconds, .. } in stacks.iter_mut().filter(|it| it.stack.has_stages()) {
            if let Some((stages, state, frame)) = stack.start_stages(placement_of(rig), Some(level), *seconds)
            {
                let is_held = state.run_before_springs(stages, &mut pose.lane(*lane), &frame);
                waiting.push((stages, state, frame, *lane, is_held));
            }
        }
        while let Some(&(stages, ..)) = waiting.first() {
            for (at, system) in stages.springs.iter().enumerate() {
                let mut members = ArrayVec::new();
                for (_, state, frame, lane, is_held) in
                    waiting.iter_mut().filter(|it| std::ptr::eq(it.0, stages))
                {
                    let (state, forces, lane) = (&mut state.springs[at], &state.forces, *lane);
                    state.prefetch(system);
                    if let Some(advance) =
                        state.begin(system, &mut pose.lane(lane), (frame, forces), *is_held)
                    {
                        members.push(Member { lane, state, frame, forces, advance });
                    }
                }
                springs::run_together(system, &mut members, (pose, level));
            }
            waiting.retain(|it| !std::ptr::eq(it.0, stages));
        }
    }

    pub(in crate::constraints) fn write_stages(&self, writer: &mut Writer) {
        writer.put(&self.stages().map_or(0, |(stages, _)| stages.layout));
        self.stages().into_iter().for_each(|(stages, state)| state.write(stages, writer));
    }

    /// Only the direction of gravity is optional in their state.
    pub(in crate::constraints) fn largest_stages_size(&self) -> usize {
        self.stages().map_or(0, |_| Writer::size(|writer| self.write_stages(writer)) + size_of::<Vec3>())
    }

    pub(in crate::constraints) fn read_stages(
        &mut self,
        reader: &mut Reader,
        is_dry_run: bool,
    ) -> Result<()> {
        let is_same = reader.take::<u64>()? == self.stages().map_or(0, |(stages, _)| stages.layout);
        require(is_same, "the saved state", "from a stack with the same springs, driven joints and ragdoll")?;
        let stages = self.setup.as_ref().and_then(|setup| setup.stages.as_ref());
        stages
            .zip(self.stage_state.as_deref_mut())
            .map_or(Ok(()), |(stages, state)| state.read(stages, reader, is_dry_run))
    }

    /// Sets the wind's velocity in the world, and the direction in which gravity pulls there; `None` is down in
    /// character space. They last until they are set again. A stack whose setup has no springs ignores them.
    pub fn set_spring_forces(&mut self, wind: Vec3, down: Option<Vec3>) -> Result<()> {
        let forces = SpringForces { wind, down };
        forces.check()?;
        self.stage_state.iter_mut().for_each(|state| state.forces = forces);
        Ok(())
    }

    /// Writes the weights that pose drivers gave blend shapes in the last solve, and leaves the others. They are in the
    /// order of the blend shapes of the rig that the setup was made for.
    pub fn driven_blend_shapes(&self, weights: &mut [f32]) -> Result<()> {
        let driven =
            self.stages().and_then(|(stages, state)| stages.drivers.as_ref().zip(state.drivers.as_ref()));
        if let Some((drivers, state)) = driven {
            let weights =
                room_for(weights, drivers.shapes.last().map_or(0, |last| last + 1), "blend shape weights")?;
            drivers
                .shapes
                .iter()
                .zip(&state.shape_weights)
                .for_each(|(&shape, &weight)| weights[shape] = weight);
        }
        Ok(())
    }

    fn solved_ragdoll(&self) -> Result<(&Ragdoll, &RagdollState)> {
        let ragdoll =
            self.stages().and_then(|(stages, state)| stages.ragdoll.as_ref().zip(state.ragdoll.as_ref()));
        let (ragdoll, state) = ragdoll.ok_or(NO_RAGDOLL)?;
        require(
            state.has_motion,
            "the constraint stack",
            "solved within its ragdoll's LOD since the last reset or cut",
        )?;
        Ok((ragdoll, state))
    }

    /// Each body of the ragdoll in the last solve.
    pub fn ragdoll_states(
        &self,
        source: BodySource,
    ) -> Result<impl ExactSizeIterator<Item = BodyState> + Clone> {
        self.solved_ragdoll().map(|(_, state)| state.states(source))
    }

    /// Gives the pose the bodies that the host has simulated, each with the weight that it eases to over
    /// `ease_seconds`. They are held until the next call. With no bodies, all weights ease to zero.
    pub fn set_ragdoll(
        &mut self,
        bodies: impl ExactSizeIterator<Item = BodyPose> + Clone,
        ease_seconds: f32,
    ) -> Result<()> {
        require_non_negative(ease_seconds.into(), "the ease time")?;
        let ragdoll = self.setup.as_ref().and_then(|setup| setup.ragdoll());
        let state = self.stage_state.as_mut().and_then(|state| state.ragdoll.as_mut());
        let (ragdoll, state) = ragdoll.zip(state).ok_or(NO_RAGDOLL)?;
        state.set(ragdoll, bodies, ease_seconds)
    }

    /// How the body lay in the last solve, and where to put the character for it to get up. `start` is the first pose
    /// of the clip for that.
    pub fn ragdoll_report(&self, start: Option<&Pose>) -> Result<RagdollReport> {
        start.map(|start| self.require_fit(start)).transpose()?;
        self.solved_ragdoll().map(|(ragdoll, state)| state.report(ragdoll, &self.placement(), start))
    }
}
