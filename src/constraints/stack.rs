//! The stack's data, and the calls that change it between solves.

use super::entry::{Entry, Origin};
use super::fade::Glide;
use super::feet::Feet;
use super::frames::HostFrames;
use super::goals::Goals;
use super::held::HeldCorrection;
use super::hooks::Hooks;
use super::labels::Labels;
use super::pass::WorkingSet;

use super::plan::Plan;
use super::post_solve::StageState;
use super::resolved_target::World;
use super::root::Root;
use super::sockets::Slides;
use super::solve::Progress;
use super::{Arbiter, ChainSolver, FrameSource, Goal, Modifier, Name, SchedulerClaim, Setup, Target};
use crate::asset::Rig;
use crate::error::{Error, Result, require, require_finite, require_fraction, require_non_negative};
use crate::ik::full_body::LastCorrection;
use crate::ik::state::LimitMemory;
use crate::ik::{Limits, Pole};
use crate::slots::Handle;
use glam::Affine3A;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Identifies a goal until it has been released and has faded out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GoalId(pub(crate) Handle);

/// A stack's capacities and settings. Each capacity is at most 256.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConstraintsOptions {
    /// The most goals at one time. It includes tags, goals that are fading out and, for foot placement, two
    /// per leg plus two.
    pub goal_capacity: usize,
    /// Bound slots, their sockets and provided frames together.
    pub frame_capacity: usize,
    /// Labels suppressed at one time.
    pub label_capacity: usize,
    /// Makes every solve demand [`StackSolveOptions::scratch`](super::StackSolveOptions::scratch). No stack needs
    /// scratch memory any more, so leave it off.
    pub lends_scratch: bool,
    /// The host's world units in a metre, for goals that are metric.
    pub world_units_per_metre: f32,
    /// The most joints whose corrections are kept for held frames; a joint that both turns and moves counts twice.
    /// `None` leaves room for all. A stack that is solved in every frame needs none.
    pub held_joint_capacity: Option<usize>,
}

impl Default for ConstraintsOptions {
    fn default() -> Self {
        Self {
            goal_capacity: 16,
            frame_capacity: 8,
            label_capacity: 8,
            lends_scratch: false,
            world_units_per_metre: 1.0,
            held_joint_capacity: None,
        }
    }
}

/// One character's goals, solved between blending and skinning. Only giving it a setup, limits or callbacks
/// allocates.
#[derive(Debug)]
// What every solve reads comes first, because in a crowd each cache line is a miss.
#[repr(C)]
pub struct Constraints {
    pub(super) rig: Arc<Rig>,
    pub(crate) scheduler_claim: Option<Arc<SchedulerClaim>>,
    /// It has no goals, stages, modifiers, speed limits or provided frames, and the last solve has cleared any
    /// leftover state.
    pub(super) is_idle: bool,
    pub(super) demands_scratch: bool,
    /// The setup or the LOD has changed, so sockets and shapes must be looked up again.
    pub(super) has_stale_sites: bool,
    pub(crate) service: super::Service,
    pub(super) metre: f32,
    /// The pose's count of cuts in the last call.
    pub(super) cuts: Option<u32>,
    pub(super) progress: Progress,
    pub(super) world: World,
    pub(super) plan: Plan,
    pub(super) goals: Goals,
    pub(super) setup: Option<Arc<Setup>>,
    pub(super) feet: Feet,
    pub(super) held: HeldCorrection,
    pub(super) limits: Option<Arc<Limits>>,
    /// In the order of the limits.
    pub(super) limit_memory: Box<[LimitMemory]>,
    pub(super) labels: Labels,
    pub(super) frames: HostFrames,
    pub(super) stage_state: Option<Box<StageState>>,
    pub(super) hooks: Hooks,
    pub(super) slides: Slides,
    pub(super) working_set: Option<Box<WorkingSet>>,
    /// Only with a setup that has full-body IK.
    pub(super) last_full_body: Option<Box<LastCorrection>>,
    pub(super) root: Root,
    /// Tells a checkpoint of another skeleton's stack.
    pub(super) joints_hash: u64,
    /// Differs from that of any other stack, so that a governor can know it again.
    pub(crate) id: usize,
}

impl Constraints {
    /// An empty stack, for any rig with the joints of `rig`.
    pub fn new(rig: &Arc<Rig>, options: ConstraintsOptions) -> Result<Self> {
        let ConstraintsOptions {
            goal_capacity,
            frame_capacity,
            label_capacity,
            lends_scratch,
            world_units_per_metre: metre,
            held_joint_capacity,
        } = options;
        require(metre.is_normal() && metre > 0.0, "the world units in a metre", "positive")?;
        require(goal_capacity.max(frame_capacity).max(label_capacity) <= 256, "a capacity", "at most 256")?;
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let joints = rig.skeleton().joint_count();
        // Few joints move as well as turn: the pelvis, and those of a limb that stretches.
        let held_joints =
            held_joint_capacity.map_or(joints + goal_capacity.min(joints), |most| most.min(2 * joints));
        Ok(Self {
            rig: rig.clone(),
            scheduler_claim: None,
            is_idle: false,
            metre,
            setup: None,
            has_stale_sites: false,
            slides: Slides::new(goal_capacity),
            feet: Feet::default(),
            root: Root::default(),
            service: Default::default(),
            goals: Goals::new(goal_capacity)?,
            plan: Plan::new(goal_capacity),
            progress: Progress::default(),
            world: World::IDENTITY,
            frames: HostFrames::new(frame_capacity),
            labels: Labels::new(label_capacity),
            held: HeldCorrection::new(held_joints),
            limits: None,
            limit_memory: Box::default(),
            stage_state: None,
            last_full_body: None,
            hooks: Hooks::default(),
            demands_scratch: lends_scratch,
            cuts: None,
            working_set: WorkingSet::new(goal_capacity),
            joints_hash: super::checkpoint::joints_hash(rig.skeleton()),
            id: CREATED.fetch_add(1, Ordering::Relaxed),
        })
    }

    /// The rig that it was made for.
    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    /// Adds a goal, which fades in from where the effector is.
    pub fn add_goal(&mut self, goal: &Goal) -> Result<GoalId> {
        let is_known = goal.trajectory == Name::NONE
            || self.setup.as_ref().is_some_and(|setup| setup.trajectory(goal.trajectory).is_some());
        require(is_known, "a goal's trajectory", "one that the stack's setup has")?;
        let entry = Entry::new(goal.checked(self.rig.skeleton())?, Origin::Host { is_released: false });
        let has_solver =
            !entry.key.is_full_body() || self.setup.as_ref().is_some_and(|it| it.full_body().is_some());
        require(has_solver, "a full-body goal", "added to a stack whose setup has a `full-body` statement")?;
        self.insert(entry).map(GoalId)
    }

    /// Fades a goal out and then removes it. Releasing a goal twice, or one that no longer exists, does
    /// nothing.
    pub fn release_goal(&mut self, goal: GoalId) {
        if let Ok(index) = self.host_entry(goal) {
            self.goals.entries[index].origin = Origin::Host { is_released: true };
        }
    }

    /// A goal's current description.
    pub fn goal(&self, goal: GoalId) -> Result<&Goal> {
        Ok(&self.goals.entries[self.host_entry(goal)?].goal)
    }

    /// Sets the weight, from 0 to 1, that the goal eases to.
    pub fn set_goal_weight(&mut self, goal: GoalId, weight: f32) -> Result<()> {
        require_fraction(weight, "the weight")?;
        self.host_entry_mut(goal)?.goal.weight = weight;
        Ok(())
    }

    /// Moves the target. The effector follows at once, as it must for a target that is tracked.
    #[inline]
    pub fn set_goal_target(&mut self, goal: GoalId, target: impl Into<Target>) -> Result<()> {
        self.host_entry_mut(goal)?.goal.target = target.into().checked()?;
        Ok(())
    }

    /// Changes to another target, over the time to ease in.
    pub fn glide_goal_target(&mut self, goal: GoalId, target: impl Into<Target>) -> Result<()> {
        self.set_goal_target(goal, target)?;
        self.host_entry_mut(goal)?.glide = Glide::START;
        Ok(())
    }

    /// Moves the pole of a goal that has one, at once.
    pub fn set_goal_pole(&mut self, goal: GoalId, vector: glam::Vec3) -> Result<()> {
        require_finite(vector.is_finite(), "the pole")?;
        match &mut self.host_entry_mut(goal)?.goal.pole {
            Some(Pole::Point(pole) | Pole::Direction(pole)) => *pole = vector,
            None => {
                return Err(Error::InvalidArgument {
                    what: "the goal",
                    expected: "one that was added with a pole",
                });
            }
        }
        Ok(())
    }

    /// Sets the progress of the goal's interaction, from 0 to 1.
    pub fn set_goal_phase(&mut self, goal: GoalId, phase: f32) -> Result<()> {
        require_fraction(phase, "the phase")?;
        self.host_entry_mut(goal)?.goal.phase = phase;
        Ok(())
    }

    /// The number of goals, with tags and those that are fading out.
    pub fn goal_count(&self) -> usize {
        self.goals.count()
    }

    /// The most goals that it can hold.
    pub fn goal_capacity(&self) -> usize {
        self.goals.entries.capacity()
    }

    /// The host's transform of the character.
    pub fn world(&self) -> Affine3A {
        self.world.transform
    }

    /// Sets the host's transform of the character: world = this × placement × model.
    #[inline]
    pub fn set_world(&mut self, transform: Affine3A) -> Result<()> {
        require_finite(crate::math::affine::is_finite(&transform), "the world transform")?;
        let flat =
            || Error::InvalidArgument { what: "the world transform", expected: "one that can be inverted" };
        self.world = World::new(transform).ok_or_else(flat)?;
        Ok(())
    }

    /// Binds an entity to a slot, at its transform in the world. Call it again as the entity moves. If
    /// `entity` changes, goals glide to the new one and the slot's sockets are cleared.
    pub fn bind(&mut self, slot: impl Into<Name>, entity: u64, transform: Affine3A) -> Result<()> {
        self.frames.bind(slot.into(), entity, Some(transform))
    }

    /// Binds another member of the stack's [`Scheduler`](crate::crowd::Scheduler) to a slot. Its sockets,
    /// joints, shapes and limbs resolve while its pose is published.
    pub fn bind_character(&mut self, slot: impl Into<Name>, entity: u64) -> Result<()> {
        self.frames.bind(slot.into(), entity, None)
    }

    /// Gives a bound entity, such as a prop, the shapes and sockets of a setup at rest, until this is undone.
    pub fn set_entity_setup(&mut self, entity: u64, setup: Option<Arc<Setup>>) -> Result<()> {
        self.frames.set_setup(entity, setup)
    }

    /// The character's own setup.
    pub fn setup(&self) -> Option<&Arc<Setup>> {
        self.setup.as_ref()
    }

    /// Sets the character's shapes, sockets, limbs, trajectories and legs, and replaces its limits. If the
    /// number of legs is unchanged, the feet keep their state. So do springs, driven joints and a ragdoll
    /// whose joints are unchanged. It allocates.
    pub fn set_setup(&mut self, setup: Option<Arc<Setup>>) -> Result<()> {
        setup.as_ref().map(|setup| setup.require_fit(self.rig.skeleton())).transpose()?;
        let feet = setup.as_ref().map_or_else(Arc::default, |setup| setup.foot_goals.clone());
        self.goals.require_room_for_feet(&feet)?;
        self.set_limits(setup.as_ref().and_then(|setup| setup.limits().cloned()))?;
        let legs = setup.as_ref().map_or(0, |setup| setup.leg_setup.leg_count());
        let last = self.last_full_body.take();
        if setup.as_ref().is_some_and(|setup| setup.full_body().is_some()) {
            self.last_full_body = last.or_else(|| Some(Box::new(LastCorrection::new())));
        }
        let old = std::mem::replace(&mut self.setup, setup);
        self.has_stale_sites = true;
        self.goals.set_feet(feet, legs == self.leg_count());
        if legs != self.leg_count() {
            self.feet = Feet::new(legs);
        }
        self.prepare_stages(old.as_ref().and_then(|old| old.stages.as_ref()));
        self.slides.set_capacity(self.goals.entries.room());
        self.replan();
        Ok(())
    }

    /// Gives the entity in a slot a socket, at a transform relative to the entity.
    pub fn bind_socket(
        &mut self,
        slot: impl Into<Name>,
        socket: impl Into<Name>,
        transform: Affine3A,
    ) -> Result<()> {
        self.frames.bind_socket(slot.into(), socket.into(), transform)
    }

    /// Unbinds a slot, if it is bound. Its goals fade out.
    pub fn unbind(&mut self, slot: impl Into<Name>) {
        self.frames.unbind(slot.into());
    }

    /// Gives a frame its transform in the world, for the next solve only.
    pub fn provide_frame(&mut self, name: impl Into<Name>, transform: Affine3A) -> Result<()> {
        self.is_idle = false;
        self.frames.provide(name.into(), transform)
    }

    /// Eases the goals with a label to a fraction of their weight, from 0 to 1.
    pub fn suppress_label(&mut self, label: impl Into<Name>, surviving_share: f32) -> Result<()> {
        self.labels.suppress(label.into(), surviving_share)
    }

    /// Fails unless all these labels, which differ, can be suppressed together.
    pub(crate) fn require_room_for_labels(&self, labels: impl Iterator<Item = Name>) -> Result<()> {
        let Labels { shares, capacity } = &self.labels;
        let missing = labels.filter(|label| shares.iter().all(|(name, _)| name != label)).count();
        let fits = shares.len() + missing <= *capacity;
        if fits {
            Ok(())
        } else {
            Err(Error::CapacityExceeded { what: "suppressed label", capacity: *capacity })
        }
    }

    /// Ends a label's suppression, if it has one.
    pub fn release_label(&mut self, label: impl Into<Name>) {
        self.labels.release(label.into());
    }

    /// The fraction of their weight that a label's goals keep; 1 if it is not suppressed.
    pub fn label_share(&self, label: impl Into<Name>) -> f32 {
        self.labels.share(label.into())
    }

    /// The goals with a label that the host has added and not released.
    pub fn goals_with_label(&self, label: impl Into<Name>) -> impl Iterator<Item = GoalId> + Clone {
        let label = label.into();
        let is_listed = move |entry: &Entry| {
            entry.goal.label == label && entry.origin == Origin::Host { is_released: false }
        };
        self.goals.entries.iter().filter(move |(_, entry)| is_listed(entry)).map(|(handle, _)| GoalId(handle))
    }

    /// Sets the joint limits that goals keep within. It allocates if there are more than it has had before.
    pub fn set_limits(&mut self, limits: Option<Arc<Limits>>) -> Result<()> {
        limits.as_ref().map(|limits| limits.require_fit(&self.rig)).transpose()?;
        let count = limits.as_ref().map_or(0, |limits| limits.joint_limits().len());
        if count > self.limit_memory.len() {
            self.limit_memory = vec![LimitMemory::default(); count].into();
        }
        (self.limits, self.is_idle) = (limits, false);
        self.limit_memory.fill(LimitMemory::default());
        Ok(())
    }

    /// The character's importance, which a governor uses to divide its budget.
    pub fn importance(&self) -> f32 {
        self.progress.importance
    }

    /// Sets the importance, which is zero or more. The default is 1.
    pub fn set_importance(&mut self, importance: f32) -> Result<()> {
        require_non_negative(importance.into(), "the importance")?;
        self.progress.importance = importance;
        Ok(())
    }

    /// The most that a solve at a LOD can cost now, in two-bone solves: one for each goal that acts there
    /// or is still fading, and for CCD and FABRIK one for each joint.
    pub fn estimated_cost(&self, lod: u32) -> u32 {
        let counts = |&index: &usize| {
            let (goal, state) = self.goals.get(index);
            let is_released = self
                .goals
                .entry(index)
                .is_some_and(|entry| entry.origin == Origin::Host { is_released: true });
            state.fade.weight > 0.0 || !is_released && goal.acts_at(lod)
        };
        self.goals.indices().filter(counts).map(|index| self.goals.key(index).cost()).sum()
    }

    /// Sets what resolves [`Frame::Callback`](super::Frame::Callback).
    pub fn set_frame_source(&mut self, source: Option<Box<dyn FrameSource>>) {
        self.hooks.frames = source;
    }

    /// Replaces the arbiter; `None` brings back the stack's own.
    pub fn set_arbiter(&mut self, arbiter: Option<Box<dyn Arbiter>>) {
        self.hooks.arbiter = arbiter;
        self.plan.is_stale = true;
    }

    /// Replaces the chain solver; `None` brings back the stack's own.
    pub fn set_chain_solver(&mut self, solver: Option<Box<dyn ChainSolver>>) {
        self.hooks.solver = solver;
    }

    /// Replaces the pose modifiers. Those of one stage run in the order of the list.
    pub fn set_modifiers(&mut self, modifiers: Vec<Modifier>) {
        (self.hooks.modifiers, self.is_idle) = (modifiers, false);
    }

    /// Clears all history, for a teleport or a cut: fades, last known targets, held corrections, springs, the ragdoll and solver
    /// state. Released goals are removed, and the others start as if they had just been added.
    pub fn reset(&mut self) {
        self.goals.entries.retain(|entry| {
            *entry = Entry::new((entry.goal, entry.key), entry.origin);
            match &mut entry.origin {
                Origin::Host { is_released } => !*is_released,
                Origin::Tag(feed) => {
                    feed.weight = None;
                    feed.pending.is_some()
                }
            }
        });
        self.replan();
        self.feet.reset();
        self.slides.list.clear();
        self.root.forget();
        self.frames.forget_provided();
        self.held.clear();
        self.last_full_body.iter_mut().for_each(|last| last.clear());
        self.goals.foot_states.fill(Default::default());
        self.limit_memory.fill(LimitMemory::default());
        self.stage_state.iter_mut().for_each(|stages| stages.reset());
        self.progress.restart();
    }

    pub(super) fn insert(&mut self, entry: Entry) -> Result<Handle> {
        let handle = self.goals.entries.insert(entry)?;
        (self.plan.is_stale, self.is_idle) = (true, false);
        Ok(handle)
    }

    #[cold]
    pub(super) fn replan(&mut self) {
        self.goals.entries.retain(|entry| {
            if let Some(joint) = super::sockets::sliding_joint(self.setup.as_deref(), &entry.goal) {
                entry.key.span = crate::ik::reach::Span::of_joint(joint);
            }
            true
        });
        self.plan.rebuild(&self.goals, self.rig.skeleton(), &mut self.hooks.arbiter);
    }

    #[inline]
    pub(crate) fn require_fit(&self, pose: &crate::Pose) -> Result<()> {
        let fits =
            Arc::ptr_eq(&self.rig, pose.rig()) || self.rig.skeleton().has_same_joints(pose.rig().skeleton());
        if fits { Ok(()) } else { Err(Error::WrongRig { what: "constraint stack" }) }
    }

    #[inline]
    pub(super) fn host_entry(&self, goal: GoalId) -> Result<usize> {
        match self.goals.entries.get(goal.0)?.origin {
            Origin::Host { .. } => Ok(goal.0.index as usize),
            _ => Err(Error::StaleHandle { what: "goal" }),
        }
    }

    #[inline]
    fn host_entry_mut(&mut self, goal: GoalId) -> Result<&mut Entry> {
        let index = self.host_entry(goal)?;
        Ok(&mut self.goals.entries[index])
    }
}
