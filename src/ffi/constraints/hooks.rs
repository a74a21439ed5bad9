//! The host's callbacks. None may call the stack that it serves: such a call fails.

use super::report::{freedom_number, source_numbers, subject_number};
use super::{change_stack, ls_constraints, with_stack};
use crate::constraints::{Arbiter, ChainKey, ChainRequest, ChainSolver, Claim, FrameSource, Freedom};
use crate::constraints::{Modifier, PoseModifier, Stage};
use crate::ffi::arguments::{enum_from_c, non_null};
use crate::ffi::sized::{self, Growable, growable};
use crate::ffi::*;
use crate::ik::Outcome;
use crate::{Pose, Result};
use glam::Affine3A;
use std::ffi::c_void;

/// Resolves LS_FRAME_CALLBACK: writes the frame's transform in the world and returns true, or returns
/// false if there is none now. It gets the goal's frame_key and phase.
pub type ls_frame_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, key: u64, phase: f32, out: *mut ls_mat4) -> ls_bool>;

/// One goal's input to arbitration, which merges the goals that compete for a chain.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_claim {
    pub struct_size: u32,
    /// These five are as in ls_goal_report.
    pub index: u32,
    pub tag_track: u64,
    pub goal: ls_goal_id,
    pub source: u32,
    pub subject: u32,
    pub priority: i32,
    pub is_additive: ls_bool,
    /// The target is a region. The pull is zero while the effector is inside it.
    pub is_region: ls_bool,
    /// After fades, tags and suppression.
    pub weight: f32,
    pub max_weight: f32,
    /// The correction that it would apply alone at full weight, in character space: a translation in metres,
    /// or an axis times an angle.
    pub pull: ls_vec3,
}

growable!(ls_claim {});

/// Custom arbitration. Writes a share (a blend weight) for each claim and returns true, or returns false to
/// use the built-in rule for this chain. The chain's correction is the sum of each share times its pull.
/// Claims come highest priority first, and the shares start at zero. freedom is an ls_freedom.
pub type ls_arbitrate_callback = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        root: u32,
        end: u32,
        freedom: u32,
        claims: *const *const ls_claim,
        count: usize,
        shares: *mut f32,
    ) -> ls_bool,
>;

/// Returns a chain's solve order. Lower ranks are solved first, and equal ranks in the built-in order. It is
/// called only when goals are added or removed.
pub type ls_rank_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, root: u32, end: u32, freedom: u32) -> i32>;

/// Overrides how the stack merges competing goals and orders chains. Either callback may be NULL.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_arbiter {
    pub struct_size: u32,
    pub arbitrate: ls_arbitrate_callback,
    pub rank: ls_rank_callback,
    pub user: *mut c_void,
}

growable!(ls_arbiter {});

/// One chain's merged goals. Vectors are in model space, unless they say otherwise.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_chain_request {
    pub struct_size: u32,
    /// With its defaults filled in.
    pub chain: ls_chain,
    /// The effector or eye, in the end joint's space.
    pub offset: ls_vec3,
    /// Where the effector should be, or what it should point at. The weights are already in it.
    pub position: ls_vec3,
    /// The orientation that the end joint should have. The weights are already in it.
    pub orientation: ls_quat,
    /// The aim axis, in the end joint's space.
    pub forward: ls_vec3,
    /// The direction that the bend should face, or that is up. Its length is its weight.
    pub pole: ls_vec3,
    /// From 0 to 1: the sum of the goals' shares.
    pub weight: f32,
}

growable!(ls_chain_request {});

/// A custom IK solver. Writes the chain's local transforms to the given pose, sets an ls_outcome and returns
/// true; or returns false to use the built-in solver.
pub type ls_chain_callback = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        request: *const ls_chain_request,
        pose: *mut ls_pose,
        outcome: *mut u32,
    ) -> ls_bool,
>;

/// Overrides the stack's IK solvers. Any callback may be NULL.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_chain_solver {
    pub struct_size: u32,
    /// For position and distance goals.
    pub reach: ls_chain_callback,
    pub orient: ls_chain_callback,
    pub aim: ls_chain_callback,
    pub user: *mut c_void,
}

growable!(ls_chain_solver {});

/// When a modifier runs.
#[repr(u32)]
pub enum ls_stage {
    LS_STAGE_BEFORE_GOALS = 0,
    LS_STAGE_AFTER_GOALS = 1,
}

/// A pose modifier: edits the given pose in every solve call, including held frames. The next call undoes its
/// edits.
pub type ls_modify_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, pose: *mut ls_pose, delta_seconds: f64)>;

/// A pose modifier, and the stage at which it runs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_modifier {
    pub struct_size: u32,
    /// An ls_stage. Default: before the goals.
    pub stage: u32,
    pub modify: ls_modify_callback,
    pub user: *mut c_void,
}

growable!(ls_modifier {});

/// A table of the host's, with the pointer that its callbacks take.
pub(in crate::ffi) struct Host<T>(pub(in crate::ffi) T);

// SAFETY: the header tells the host that callbacks run on whichever thread calls the stack.
unsafe impl<T> Send for Host<T> {}

impl FrameSource for Host<(ls_frame_callback, *mut c_void)> {
    fn frame(&mut self, key: u64, phase: f32) -> Option<Affine3A> {
        let ((callback, user), mut out) = (self.0, ls_mat4::from(Affine3A::IDENTITY));
        // SAFETY: the host's own callback and pointer.
        let is_there = unsafe { callback?(user, key, phase, &mut out) } != 0;
        out.affine("a frame").ok().filter(|_| is_there)
    }
}

/// With room for a stack's every goal, so that a solve does not allocate.
struct ArbiterCall {
    table: ls_arbiter,
    claims: Vec<ls_claim>,
    pointers: Vec<*const ls_claim>,
    shares: Vec<f32>,
}

impl Arbiter for Host<ArbiterCall> {
    fn arbitrate(&mut self, chain: ChainKey, claims: &mut [Claim]) -> bool {
        let ArbiterCall { table, claims: copies, pointers, shares } = &mut self.0;
        let Some(arbitrate) = table.arbitrate else { return false };
        copies.clear();
        copies.extend(
            claims.iter().map(|claim| ls_claim { subject: subject_number(chain.subject()), ..claim.into() }),
        );
        pointers.clear();
        pointers.extend(copies.iter().map(std::ptr::from_ref));
        shares.clear();
        shares.resize(claims.len(), 0.0);
        let (root, end, freedom) = (chain.root() as u32, chain.end() as u32, freedom_number(chain.freedom()));
        // SAFETY: the host's own callback and pointer, with arrays that are as long as it is told.
        let is_decided = unsafe {
            arbitrate(table.user, root, end, freedom, pointers.as_ptr(), claims.len(), shares.as_mut_ptr())
        };
        claims.iter_mut().zip(shares).for_each(|(claim, share)| claim.share = *share);
        is_decided != 0
    }

    fn rank(&mut self, chain: ChainKey) -> i32 {
        let (table, freedom) = (&self.0.table, freedom_number(chain.freedom()));
        // SAFETY: the host's own callback and pointer.
        table
            .rank
            .map_or(0, |rank| unsafe { rank(table.user, chain.root() as u32, chain.end() as u32, freedom) })
    }
}

impl From<&Claim> for ls_claim {
    fn from(claim: &Claim) -> Self {
        let (source, goal, tag_track, index) = source_numbers(claim.source);
        Self {
            index,
            source,
            tag_track,
            goal,
            priority: claim.priority,
            is_additive: claim.is_additive.into(),
            is_region: claim.is_region.into(),
            weight: claim.weight,
            max_weight: claim.max_weight,
            pull: claim.pull.into(),
            ..Self::defaults()
        }
    }
}

impl ChainSolver for Host<ls_chain_solver> {
    fn solve(&mut self, request: &ChainRequest, pose: &mut Pose) -> Option<Outcome> {
        let callback = match request.key.freedom() {
            Freedom::Position => self.0.reach,
            Freedom::Orientation => self.0.orient,
            Freedom::Aim => self.0.aim,
        }?;
        let request = ls_chain_request {
            chain: request.chain.into(),
            offset: request.offset.into(),
            position: request.position.into(),
            orientation: request.orientation.into(),
            forward: request.forward.into(),
            pole: request.pole.into(),
            weight: request.weight,
            ..Growable::defaults()
        };
        let mut outcome = 0;
        // SAFETY: the host's own callback and pointer.
        let is_solved = unsafe { callback(self.0.user, &request, pose, &mut outcome) } != 0;
        is_solved.then(|| OUTCOMES.get(outcome as usize).copied().unwrap_or(Outcome::Degenerate))
    }
}

impl PoseModifier for Host<ls_modifier> {
    fn modify(&mut self, pose: &mut Pose, delta_seconds: f64) {
        if let Some(modify) = self.0.modify {
            // SAFETY: the host's own callback and pointer.
            unsafe { modify(self.0.user, pose, delta_seconds) }
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_arbiter_init(arbiter: *mut ls_arbiter, size: usize) {
    // SAFETY: `arbiter` is NULL or writable for `size` bytes.
    unsafe { sized::init(arbiter, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_chain_solver_init(solver: *mut ls_chain_solver, size: usize) {
    // SAFETY: `solver` is NULL or writable for `size` bytes.
    unsafe { sized::init(solver, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_modifier_init(modifier: *mut ls_modifier, size: usize) {
    // SAFETY: `modifier` is NULL or writable for `size` bytes.
    unsafe { sized::init(modifier, size) }
}

/// Sets the callback that resolves LS_FRAME_CALLBACK, or NULL. Like the three calls below, it allocates and
/// keeps the user pointer. The callbacks run on whichever thread solves the stack, and must not call that
/// stack. All may read the pose that is being solved. Only a chain solver or a modifier may write it: from
/// the others such a call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_frame_callback(
    constraints: *mut ls_constraints,
    callback: ls_frame_callback,
    user: *mut c_void,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        change_stack(constraints, |stack| stack.set_frame_source(Some(Box::new(Host((callback, user))))))
    }
}

/// Installs custom rules for merging goals and ordering chains. NULL restores the built-in ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_arbiter(
    constraints: *mut ls_constraints,
    arbiter: *const ls_arbiter,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `arbiter` is NULL or readable for its `struct_size`.
    unsafe {
        with_stack(constraints, |stack| {
            let (table, room) = (sized::read_options(arbiter)?, stack.goal_capacity());
            let (claims, pointers, shares) =
                (Vec::with_capacity(room), Vec::with_capacity(room), Vec::with_capacity(room));
            let call = Host(ArbiterCall { table, claims, pointers, shares });
            stack.set_arbiter((!arbiter.is_null()).then(|| Box::new(call) as _));
            Ok(())
        })
    }
}

/// Installs custom IK solvers. NULL restores the built-in ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_chain_solver(
    constraints: *mut ls_constraints,
    solver: *const ls_chain_solver,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `solver` is NULL or readable for its `struct_size`.
    unsafe {
        with_stack(constraints, |stack| {
            let table = Host(sized::read_options(solver)?);
            stack.set_chain_solver((!solver.is_null()).then(|| Box::new(table) as _));
            Ok(())
        })
    }
}

/// Replaces the pose modifiers. Those of one stage run in the order of the list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_modifiers(
    constraints: *mut ls_constraints,
    modifiers: *const ls_modifier,
    count: usize,
) -> ls_status {
    let modifier = |table: ls_modifier| {
        non_null(table.modify, "a modifier's callback")?;
        Ok(Modifier::new(
            enum_from_c(table.stage, &[Stage::BeforeGoals, Stage::AfterGoals], "stage")?,
            Host(table),
        ))
    };
    // SAFETY: `constraints` is NULL or a live handle; `modifiers` holds `count` initialised structs.
    unsafe {
        with_stack(constraints, |stack| {
            let modifiers = sized::read_all(modifiers, count)?.into_iter().map(modifier);
            modifiers.collect::<Result<_>>().map(|modifiers| stack.set_modifiers(modifiers))
        })
    }
}
