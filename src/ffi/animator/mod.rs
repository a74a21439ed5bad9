//! Graphs and animators.

mod builder;
mod control;
mod graph;
mod lines;
mod reading;
mod saving;
mod slots;

pub use self::{builder::*, control::*, graph::*, lines::*, reading::*, saving::*, slots::*};
pub use crate::animator::{Graph as ls_graph, GraphBuilder as ls_graph_builder, Replay as ls_replay};

use super::arguments::non_null;
use super::{guard, ls_constraints, ls_status};
use crate::animator::Animator;
use crate::constraints::Constraints;
use crate::{Error, Result};
use std::cell::RefCell;

/// An index that means no state, clip or other item.
pub const LS_NO_INDEX: u32 = 0xffff_ffff;

/// One character's running instance of an animation graph.
pub struct ls_animator {
    // The `RefCell` turns a re-entrant call from a constraint callback into an error.
    pub(super) animator: RefCell<Animator>,
}

const BUSY: Error = Error::InvalidArgument {
    what: "an animator and its constraint stack",
    expected: "called only from outside the stack's callbacks",
};

/// The body of an export that reads an animator.
#[inline(always)]
fn read_animator(animator: Option<&ls_animator>, body: impl FnOnce(&Animator) -> Result<()>) -> ls_status {
    guard(|| body(&*non_null(animator, "the animator")?.animator.try_borrow().map_err(|_| BUSY)?))
}

/// The body of an export that returns a plain value.
#[inline(always)]
fn query_animator<T>(animator: Option<&ls_animator>, otherwise: T, body: impl FnOnce(&Animator) -> T) -> T {
    animator
        .and_then(|animator| animator.animator.try_borrow().ok())
        .map_or(otherwise, |animator| body(&animator))
}

/// The body of an export that changes an animator. It takes a raw pointer, because a `&mut` would promise
/// that no callback holds one too.
///
/// # Safety
/// `animator` is NULL or a live animator.
#[inline(always)]
unsafe fn with_animator(
    animator: *mut ls_animator,
    body: impl FnOnce(&mut Animator) -> Result<()>,
) -> ls_status {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    let animator = unsafe { animator.as_ref() };
    guard(|| body(&mut *non_null(animator, "the animator")?.animator.try_borrow_mut().map_err(|_| BUSY)?))
}

/// Borrows an optional constraint stack for `body`.
#[inline(always)]
fn with_optional_stack<T>(
    constraints: Option<&ls_constraints>,
    body: impl FnOnce(Option<&mut Constraints>) -> Result<T>,
) -> Result<T> {
    let stack = constraints.map(|constraints| constraints.stack.try_borrow_mut());
    body(stack.transpose().map_err(|_| BUSY)?.as_deref_mut())
}
