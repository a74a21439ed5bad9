//! Keeps a parser's panics away from the host.

use super::scene::{Request, Scene};
use crate::error::{Error, Result};
use crate::warning::Warning;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_PARSING: Cell<bool> = const { Cell::new(false) };
}

/// Runs a format's reader. Its warnings reach the host afterwards, unless the file exceeded a limit.
pub(super) fn read(
    reader: super::format::Reader,
    request: &Request,
    bytes: Vec<u8>,
    warn: &mut dyn FnMut(Warning),
) -> Result<Scene> {
    let mut warnings = Vec::new();
    let scene = catch_panic(|| reader(request, bytes, &mut |warning| warnings.push(warning)));
    request.files.budget.status()?;
    warnings.into_iter().for_each(warn);
    scene
}

/// Turns a panic of `parse` into an error, without printing it.
pub(super) fn catch_panic<T>(parse: impl FnOnce() -> Result<T>) -> Result<T> {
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
    let outcome = panic::catch_unwind(AssertUnwindSafe(parse));
    IS_PARSING.set(was_parsing);
    outcome.unwrap_or_else(|panic| {
        Err(Error::Unreadable(format!("it is damaged ({})", crate::error::panic_text(&*panic))))
    })
}
