//! Runs openusd on a thread of its own, because it recurses as deep as a file nests.
//!
//! The host's thread may have a small stack, and must stay on it: the collectors of managed runtimes scan it.
//! That thread waits here, and reads the files that the worker asks for, so callbacks stay on it too. The
//! worker uses only the system's allocator, and frees nothing of the host's.

use crate::error::{Error, Result};
use crate::import::files::Files;
use crate::import::guard::catch_panic;
use crate::import::limits::Limit;
use crate::memory::{fail_if_refused, with_system_allocator};
use crate::native_thread::run_beside;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

/// Reserved address space; a load commits little of it.
const STACK_BYTES_PER_LEVEL: usize = 256 << 10;
const MIN_LEVELS: usize = 128;

enum Message {
    Read {
        name: String,
        from: String,
    },
    Bytes(Result<Vec<u8>>),
    /// Either thread has stopped.
    Closed,
}

/// A slot for one message. The standard channels would register thread-local destructors on the host's thread.
#[derive(Default)]
struct Mailbox {
    message: Mutex<Option<Message>>,
    changed: Condvar,
}

impl Mailbox {
    fn send(&self, message: Message) {
        let mut slot = self.message.lock().unwrap_or_else(PoisonError::into_inner);
        if !matches!(*slot, Some(Message::Closed)) {
            *slot = Some(message);
        }
        self.changed.notify_all();
    }

    /// Waits for a wanted message. `None` once the mailbox is closed.
    fn receive(&self, is_wanted: fn(&Message) -> bool) -> Option<Message> {
        let slot = self.message.lock().unwrap_or_else(PoisonError::into_inner);
        let is_ready = |message: &Message| is_wanted(message) || matches!(message, Message::Closed);
        let waited = self.changed.wait_while(slot, |slot| !slot.as_ref().is_some_and(is_ready));
        waited.unwrap_or_else(PoisonError::into_inner).take_if(|message| is_wanted(message))
    }
}

/// The worker's access to files.
#[derive(Clone)]
pub(super) struct RemoteFiles(Arc<Mailbox>);

impl RemoteFiles {
    /// Reads the file `name`, which the file `from` refers to.
    pub(super) fn read_reference(&self, name: &str, from: &str) -> Result<Vec<u8>> {
        self.0.send(Message::Read { name: name.into(), from: from.into() });
        match self.0.receive(|message| matches!(message, Message::Bytes(_))) {
            Some(Message::Bytes(bytes)) => bytes,
            _ => Err(Error::Unreadable("the load was abandoned".into())),
        }
    }
}

struct CloseOnDrop<'a>(&'a Mailbox);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        self.0.send(Message::Closed);
    }
}

/// `work` must only borrow what this thread has allocated.
pub(super) fn run<T: Send>(files: &Files, work: impl FnOnce(RemoteFiles) -> Result<T> + Send) -> Result<T> {
    let (mailbox, mut work, mut outcome) = (Arc::new(Mailbox::default()), Some(work), None);
    let mut on_worker = || {
        with_system_allocator(true, || {
            let (_close, files) = (CloseOnDrop(&mailbox), RemoteFiles(mailbox.clone()));
            outcome = work.take().map(|work| fail_if_refused(|| catch_panic(|| work(files))));
        });
    };
    let serve_reads = || {
        let _close = CloseOnDrop(&mailbox);
        while let Some(Message::Read { name, from }) =
            mailbox.receive(|it| matches!(it, Message::Read { .. }))
        {
            let bytes = files.read_reference(&name, &from);
            mailbox.send(Message::Bytes(with_system_allocator(true, || bytes.clone())));
        }
    };
    let stack_bytes = STACK_BYTES_PER_LEVEL * (files.budget.left(Limit::Nesting) as usize).max(MIN_LEVELS);
    let started = run_beside(stack_bytes, &mut on_worker, serve_reads);
    started.ok().and(outcome).unwrap_or(Err(Error::OutOfMemory { bytes: stack_bytes }))
}
