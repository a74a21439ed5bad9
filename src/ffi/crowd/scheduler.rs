//! The scheduler, which solves interacting characters in dependency order.

use crate::constraints::Constraints;
use crate::crowd::{MemberList, Scheduler, SchedulerOptions};
use crate::ffi::arguments::{array, non_null, text, writable, write_out, write_out_boxed};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use crate::{Error, Pose, Result};
use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

/// Solves the constraint stacks of interacting characters in dependency order, and holds their published
/// poses.
pub struct ls_scheduler {
    // The `RefCell` turns a re-entrant call from a callback into an error.
    pub(in crate::ffi) scheduler: RefCell<Scheduler>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_scheduler_options {
    pub struct_size: u32,
    /// The most iterations in a frame for characters that depend on each other in a cycle, from 1 to 64.
    /// Default: 4.
    pub max_rounds: u32,
    /// A user pointer, which each claimed stack returns in its ls_constraints_info.
    pub owner: *mut c_void,
}

growable!(ls_scheduler_options { max_rounds: SchedulerOptions::default().max_rounds });

/// A claimed stack, with the pose that it corrects.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_member {
    pub constraints: *mut ls_constraints,
    pub pose: *mut ls_pose,
}

/// What ls_scheduler_solve did.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_schedule_report {
    pub struct_size: u32,
    /// Groups of characters linked by bindings. An unlinked character counts as one.
    pub group_count: u32,
    /// Dependency cycles.
    pub cycle_count: u32,
    /// Cycles that had not converged after max_rounds.
    pub unsettled_cycle_count: u32,
    /// Solves of stacks, with the repeats.
    pub solve_count: u32,
}

growable!(ls_schedule_report {});

/// Every member's stack and pose is NULL or live.
struct Members<'a>(&'a [ls_member]);

impl MemberList for Members<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn visit<R>(
        &mut self,
        member: usize,
        body: impl FnOnce(&mut Constraints, &mut Pose) -> Result<R>,
    ) -> Result<R> {
        let ls_member { constraints, pose } = self.0[member];
        // SAFETY: the member's stack and pose are NULL or live, and no other member is borrowed meanwhile.
        unsafe { body(&mut *borrow_stack(constraints)?, writable(pose.as_mut(), "a member's pose")?) }
    }
}

/// # Safety
/// `scheduler` is NULL or live.
unsafe fn with_scheduler(
    scheduler: *const ls_scheduler,
    body: impl FnOnce(&mut Scheduler) -> Result<()>,
) -> ls_status {
    const BUSY: Error = Error::InvalidArgument {
        what: "a scheduler",
        expected: "called only from outside its stacks' callbacks",
    };
    // SAFETY: the caller meets this function's `# Safety` conditions.
    let scheduler = non_null(unsafe { scheduler.as_ref() }, "the scheduler");
    guard(|| body(&mut *scheduler?.scheduler.try_borrow_mut().map_err(|_| BUSY)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_options_init(options: *mut ls_scheduler_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_schedule_report_init(report: *mut ls_schedule_report, size: usize) {
    // SAFETY: `report` is NULL or writable for `size` bytes.
    unsafe { sized::init(report, size) }
}

/// Creates a scheduler, which solves the constraint stacks of interacting characters in dependency order. It
/// starts with no members. It and its members are for one thread at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_create(
    options: *const ls_scheduler_options,
    out: Option<&mut MaybeUninit<*mut ls_scheduler>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `options` is NULL or readable for its `struct_size`.
        let ls_scheduler_options { max_rounds, owner, .. } = unsafe { sized::read_options(options) }?;
        let options = SchedulerOptions { max_rounds, owner: owner.expose_provenance() };
        write_out_boxed(out, || Ok(ls_scheduler { scheduler: Scheduler::new(options)?.into() }))
    })
}

/// Frees a scheduler, and unclaims its members. The call is ignored inside a callback of one of its solves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_destroy(scheduler: *mut ls_scheduler) {
    // SAFETY: `scheduler` is NULL or from `ls_scheduler_create`, and is freed only if no call is using it.
    unsafe {
        if scheduler.as_ref().is_some_and(|scheduler| scheduler.scheduler.try_borrow_mut().is_ok()) {
            drop(Box::from_raw(scheduler));
        }
    }
}

/// Registers a stack as a member under an entity id, by which other members bind it, until it is unclaimed or
/// either is destroyed. Only the scheduler solves it meanwhile. It allocates, and keeps no pointer to the
/// stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_claim(
    scheduler: *mut ls_scheduler,
    constraints: *mut ls_constraints,
    entity: u64,
) -> ls_status {
    // SAFETY: `scheduler` and `constraints` are NULL or live handles.
    unsafe {
        with_scheduler(scheduler, |scheduler| scheduler.claim(&mut *borrow_stack(constraints)?, entity))
    }
}

/// Removes a stack from the scheduler. Other members' goals that target it fade out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_unclaim(
    scheduler: *mut ls_scheduler,
    constraints: *mut ls_constraints,
) -> ls_status {
    // SAFETY: `scheduler` and `constraints` are NULL or live handles.
    unsafe { with_scheduler(scheduler, |scheduler| scheduler.release(&mut *borrow_stack(constraints)?)) }
}

/// Binds a slot to another member of the stack's scheduler. That member's sockets, joints, shapes and limbs
/// resolve while its pose is published.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_bind_character(
    constraints: *mut ls_constraints,
    slot: *const c_char,
    entity: u64,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `slot` is NULL or a C string.
    unsafe { with_stack(constraints, |stack| stack.bind_character(text(slot, "the slot")?, entity)) }
}

/// Starts a frame: every published pose expires, and every member may be solved again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_begin_frame(scheduler: *mut ls_scheduler) -> ls_status {
    // SAFETY: `scheduler` is NULL or a live handle.
    unsafe {
        with_scheduler(scheduler, |scheduler| {
            scheduler.begin_frame();
            Ok(())
        })
    }
}

/// Solves and publishes members, given in any order. Each is solved after those that it binds, and a cycle is
/// iterated until it converges or reaches max_rounds. None may have been solved in this frame. The report may
/// be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_solve(
    scheduler: *mut ls_scheduler,
    members: *const ls_member,
    count: usize,
    delta_seconds: f64,
    out: *mut ls_schedule_report,
) -> ls_status {
    // SAFETY: `scheduler` is NULL or a live handle; `out` is NULL or writable for its `struct_size`;
    // `members` is readable for `count` elements.
    unsafe {
        with_scheduler(scheduler, |scheduler| {
            let out = (!out.is_null()).then(|| Report::new(out)).transpose()?;
            let done = scheduler
                .solve_members(&mut Members(array(members, count, "the members")?), delta_seconds)?;
            if let Some(out) = out {
                out.write(ls_schedule_report {
                    group_count: done.groups as u32,
                    cycle_count: done.cycles as u32,
                    unsettled_cycle_count: done.unsettled_cycles as u32,
                    solve_count: done.solves as u32,
                    ..Growable::defaults()
                });
            }
            Ok(())
        })
    }
}

/// Solves one member against the poses published so far, for a host that chooses the order itself. Only the
/// member's first solve in a frame advances time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_solve_member(
    scheduler: *mut ls_scheduler,
    constraints: *mut ls_constraints,
    pose: *mut ls_pose,
    delta_seconds: f64,
) -> ls_status {
    // SAFETY: `scheduler`, `constraints` and `pose` are NULL or live handles.
    unsafe {
        with_scheduler(scheduler, |scheduler| {
            scheduler.solve_member(
                &mut *borrow_stack(constraints)?,
                writable(pose.as_mut(), "the pose")?,
                delta_seconds,
            )
        })
    }
}

/// Copies a member's pose and world transform, so that other members' goals can target it in this frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_publish(
    scheduler: *mut ls_scheduler,
    constraints: *const ls_constraints,
    pose: Option<&ls_pose>,
) -> ls_status {
    // SAFETY: `scheduler` and `constraints` are NULL or live handles.
    unsafe {
        with_scheduler(scheduler, |scheduler| {
            scheduler.publish(&*borrow_stack(constraints)?, non_null(pose, "the pose")?)
        })
    }
}

/// Withdraws an entity's published pose, if it has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_unpublish(scheduler: *mut ls_scheduler, entity: u64) -> ls_status {
    // SAFETY: `scheduler` is NULL or a live handle.
    unsafe {
        with_scheduler(scheduler, |scheduler| {
            scheduler.unpublish(entity);
            Ok(())
        })
    }
}

/// A published entity's socket, or its joint of that name or path, in the world. An entity that is not
/// published gives LS_ERROR_STALE_HANDLE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_read(
    scheduler: *const ls_scheduler,
    entity: u64,
    socket: *const c_char,
    out: Option<&mut MaybeUninit<ls_mat4>>,
) -> ls_status {
    // SAFETY: `scheduler` is NULL or a live handle; `socket` is NULL or a C string.
    unsafe {
        with_scheduler(scheduler, |scheduler| {
            write_out(out, || Ok(scheduler.read(entity, text(socket, "the socket")?)?.into()))
        })
    }
}

/// Identifies a member's group in the last ls_scheduler_solve, by the lowest entity id in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_scheduler_group_of(
    scheduler: *const ls_scheduler,
    entity: u64,
    out: Option<&mut MaybeUninit<u64>>,
) -> ls_status {
    // SAFETY: `scheduler` is NULL or a live handle.
    unsafe { with_scheduler(scheduler, |scheduler| write_out(out, || scheduler.group_of(entity))) }
}
