//! Protects the host from a parser's deep recursion and panics.

use super::limits::Limit;
use super::scene::{Request, Scene};
use crate::error::{Error, Result};
use crate::warning::Warning;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// Reserved address space; a load commits little of it. Parsing and composition recurse as deep as files nest.
const STACK_BYTES_PER_LEVEL: usize = 256 << 10;
const MIN_LEVELS: usize = 128;

thread_local! {
    static IS_PARSING: Cell<bool> = const { Cell::new(false) };
}

/// Runs a format's reader. Its warnings reach the host afterwards, on the host's own stack.
pub(super) fn read(
    reader: super::format::Reader,
    request: &Request,
    bytes: Vec<u8>,
    warn: &mut dyn FnMut(Warning),
) -> Result<Scene> {
    let (budget, mut warnings) = (&request.files.budget, Vec::new());
    let stack_bytes = STACK_BYTES_PER_LEVEL * (budget.left(Limit::Nesting) as usize).max(MIN_LEVELS);
    let scene = run(stack_bytes, || reader(request, bytes, &mut |warning| warnings.push(warning)));
    budget.status()?;
    warnings.into_iter().for_each(warn);
    scene
}

/// Runs `parse` on a stack of its own, and turns a panic into an error without printing it.
///
/// A thread would give a stack too, but starting one leaves thread-local destructors on the host's.
fn run<T>(stack_bytes: usize, parse: impl FnOnce() -> Result<T>) -> Result<T> {
    static QUIET_HOOK: Once = Once::new();
    if !std::thread::panicking() {
        QUIET_HOOK.call_once(|| {
            let previous = panic::take_hook();
            let quiet = move |panic: &panic::PanicHookInfo| {
                if !IS_PARSING.get() {
                    previous(panic);
                }
            };
            panic::set_hook(crate::memory::process_lifetime(|| Box::new(quiet)));
        });
    }
    let was_parsing = IS_PARSING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| stacker::grow(stack_bytes, parse)));
    IS_PARSING.set(was_parsing);
    outcome.unwrap_or_else(|panic| {
        Err(Error::Unreadable(format!("it is damaged ({})", crate::error::panic_text(&*panic))))
    })
}
