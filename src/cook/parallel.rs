//! Runs a stage on many clips at once, and reports progress to the host.

use super::{CookProgress, CookStage};
use crate::error::{Error, Result};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

/// Unoptimised SIMD code has large frames.
const STACK_BYTES: usize = 16 << 20;

pub(super) struct Workers<'a> {
    /// Zero is one for each processor.
    pub(super) threads: usize,
    pub(super) progress: &'a mut dyn FnMut(&CookProgress) -> ControlFlow<()>,
}

impl Workers<'_> {
    pub(super) fn report(
        &mut self,
        stage: CookStage,
        subject: &str,
        done: usize,
        total: usize,
    ) -> Result<()> {
        match (self.progress)(&CookProgress { stage, subject, done, total }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }

    /// Calls `work` with the index of each name. If several fail, the error is that of the lowest index.
    pub(super) fn run<T: Send>(
        &mut self,
        stage: CookStage,
        names: &[&str],
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (total, next) = (names.len(), AtomicUsize::new(0));
        let Some(first) = names.first() else { return Ok(Vec::new()) };
        self.report(stage, first, 0, total)?;
        let processors = || thread::available_parallelism().map_or(1, usize::from);
        let threads = if self.threads == 0 { processors() } else { self.threads }.min(total);
        let take = || Some(next.fetch_add(1, Relaxed)).filter(|&at| at < total).map(|at| (at, work(at)));

        let (mut results, mut reported) = (Vec::with_capacity(total), Ok(()));
        thread::scope(|scope| {
            let (sender, finished) = mpsc::channel();
            for _ in (0..threads).filter(|_| threads > 1) {
                let (sender, take) = (sender.clone(), &take);
                let serve =
                    move || std::iter::from_fn(take).try_for_each(|result| sender.send(result)).is_ok();
                // If a thread cannot start, the calling thread does the remaining work.
                _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, serve);
            }
            drop(sender);
            for (at, result) in finished.into_iter().chain(std::iter::from_fn(&take)) {
                if reported.is_ok() && result.is_ok() {
                    reported = self.report(stage, names[at], results.len() + 1, total);
                }
                if reported.is_err() || result.is_err() {
                    next.fetch_max(total, Relaxed);
                }
                results.push((at, result));
            }
        });
        results.sort_by_key(|&(at, _)| at);
        reported.and_then(|()| results.into_iter().map(|(_, result)| result).collect())
    }
}
