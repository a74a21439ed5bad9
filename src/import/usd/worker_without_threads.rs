//! WebAssembly has no threads, so there openusd runs on the caller's stack.

use crate::error::Result;
use crate::import::files::Files;

pub(super) type RemoteFiles = Files;

pub(super) fn run<T>(files: &Files, work: impl FnOnce(RemoteFiles) -> Result<T>) -> Result<T> {
    work(files.clone())
}
