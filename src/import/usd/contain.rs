//! Keeps the parser's recursion and panics away from the host.

use crate::error::{Error, Result};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// Address space, of which a load touches little. Parsing and composition recurse as deep as files nest.
const STACK_BYTES: usize = 32 << 20;

thread_local! {
    static IS_PARSING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `parse` on a stack of its own, and turns a panic into an error without printing it.
///
/// A thread would give a stack too, but starting one leaves thread-local destructors on the host's.
pub(super) fn run<T>(parse: impl FnOnce() -> Result<T>) -> Result<T> {
    static QUIET_HOOK: Once = Once::new();
    if !std::thread::panicking() {
        QUIET_HOOK.call_once(|| {
            let previous = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                if !IS_PARSING.get() {
                    previous(panic);
                }
            }));
        });
    }
    let was_parsing = IS_PARSING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| stacker::grow(STACK_BYTES, parse)));
    IS_PARSING.set(was_parsing);
    outcome.unwrap_or_else(|panic| {
        Err(Error::Unreadable(format!("it is damaged ({})", crate::error::panic_text(&*panic))))
    })
}
