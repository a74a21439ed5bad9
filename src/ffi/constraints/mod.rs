//! The constraint stack.

mod desc;
mod feet;
mod frames;
mod gizmos;
mod goal;
mod hooks;
mod ragdoll;
mod report;
mod root;
mod secondary;
mod setup;
mod stack;
mod tags;

pub use self::{
    desc::*, feet::*, frames::*, gizmos::*, goal::*, hooks::*, ragdoll::*, report::*, root::*, secondary::*,
    setup::*, stack::*, tags::*,
};
pub use crate::constraints::{ContactTrack as ls_contact_track, Setup as ls_setup, TagTrack as ls_tag_track};

use super::arguments::{non_null, optional_text};
use super::{guard, ls_status};
use crate::constraints::{Constraints, Name};
use crate::{Error, Result};
use std::cell::{RefCell, RefMut};
use std::ffi::c_char;

/// A constraint stack: one character's IK goals, foot placement, springs and ragdoll blend.
pub struct ls_constraints {
    // The `RefCell` turns a re-entrant call from a callback into an error.
    pub(super) stack: RefCell<Constraints>,
}

const BUSY: Error = Error::InvalidArgument {
    what: "a constraint stack",
    expected: "called only from outside its own callbacks",
};

/// The body of an export that reads a stack.
#[inline(always)]
pub(super) fn read_stack(
    constraints: Option<&ls_constraints>,
    body: impl FnOnce(&Constraints) -> Result<()>,
) -> ls_status {
    guard(|| body(&*non_null(constraints, "the constraint stack")?.stack.try_borrow().map_err(|_| BUSY)?))
}

/// The body of an export that changes a stack. It takes a raw pointer, because a `&mut` would promise that
/// no callback holds one too.
///
/// # Safety
/// `constraints` is NULL or a live stack.
#[inline(always)]
pub(in crate::ffi) unsafe fn with_stack(
    constraints: *mut ls_constraints,
    body: impl FnOnce(&mut Constraints) -> Result<()>,
) -> ls_status {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    guard(|| body(&mut *unsafe { borrow_stack(constraints) }?))
}

/// # Safety
/// `constraints` is NULL or a stack that lives throughout `'a`.
#[inline(always)]
pub(super) unsafe fn borrow_stack<'a>(constraints: *const ls_constraints) -> Result<RefMut<'a, Constraints>> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    non_null(unsafe { constraints.as_ref() }, "the constraint stack")?
        .stack
        .try_borrow_mut()
        .map_err(|_| BUSY)
}

impl From<Constraints> for ls_constraints {
    fn from(stack: Constraints) -> Self {
        Self { stack: stack.into() }
    }
}

/// As [`with_stack`], for a change that cannot fail.
///
/// # Safety
/// As for [`with_stack`].
pub(super) unsafe fn change_stack(
    constraints: *mut ls_constraints,
    change: impl FnOnce(&mut Constraints),
) -> ls_status {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    unsafe {
        with_stack(constraints, |stack| {
            change(stack);
            Ok(())
        })
    }
}

/// NULL is the empty name.
///
/// # Safety
/// As for [`optional_text`].
pub(super) unsafe fn name(text: *const c_char, what: &'static str) -> Result<Name> {
    // SAFETY: the caller guarantees that `text` is NULL or a C string.
    Ok(unsafe { optional_text(text, what) }?.map_or(Name::NONE, Name::new))
}
