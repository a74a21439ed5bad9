//! Statuses, the last error message, and the guard round every export.

use crate::{Error, Result};
use std::any::Any;
use std::cell::Cell;
use std::ffi::c_char;
use std::fmt::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The result of a call. Later versions may add errors: treat all but LS_OK as failure.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum ls_status {
    LS_OK = 0,
    /// A pointer that is needed is NULL.
    LS_ERROR_NULL_ARGUMENT = 1,
    /// A number is NaN or infinite.
    LS_ERROR_NOT_FINITE = 2,
    /// A value is out of range, an enum is unknown, or a struct was not initialised.
    LS_ERROR_INVALID_ARGUMENT = 3,
    /// There is no joint, clip, curve or other item with that index.
    LS_ERROR_BAD_INDEX = 4,
    /// A buffer is too short. Nothing was written to it.
    LS_ERROR_BUFFER_TOO_SMALL = 5,
    /// The capacity given at creation is used up.
    LS_ERROR_CAPACITY_EXCEEDED = 6,
    /// The id refers to a goal, prop or other item that no longer exists.
    LS_ERROR_STALE_HANDLE = 7,
    /// Two objects belong to rigs with different joints.
    LS_ERROR_WRONG_RIG = 8,
    /// Nothing has that name.
    LS_ERROR_NAME_NOT_FOUND = 9,
    /// Several joints have that name.
    LS_ERROR_AMBIGUOUS_NAME = 10,
    /// This build or machine does not support the request.
    LS_ERROR_UNSUPPORTED = 11,
    /// A bug in Lissom itself, caught before it reached the host.
    LS_ERROR_INTERNAL = 12,
    /// An allocation failed. Nothing was created.
    LS_ERROR_OUT_OF_MEMORY = 800,
    /// Some characters of a batch failed; ls_batch_failures lists them. All the others were evaluated.
    LS_ERROR_BAD_CHARACTERS = 801,

    LS_ERROR_FILE_NOT_FOUND = 100,
    /// The file is damaged, or of no format that Lissom reads.
    LS_ERROR_UNREADABLE_FILE = 101,
    /// The file has no skeleton, or none at the path asked for.
    LS_ERROR_NO_SKELETON = 102,
    /// A file loaded for its clips has none.
    LS_ERROR_NO_ANIMATION = 103,
    /// Keys of the wrong size, values that are not finite, or times that decrease.
    LS_ERROR_MALFORMED_CLIP = 104,
    /// Under strict_geometry_bind, the meshes' geometry bind transforms differ.
    LS_ERROR_GEOMETRY_BINDS_DIFFER = 105,
    /// The file exceeds one of the limits of ls_load_options.
    LS_ERROR_LIMIT_EXCEEDED = 120,
    /// The file refers to another on a network path, or outside the allowed folders.
    LS_ERROR_FORBIDDEN_PATH = 121,

    /// The skeleton is invalid, in a way that the next five codes do not cover.
    LS_ERROR_INVALID_SKELETON = 200,
    /// A joint is listed before its parent.
    LS_ERROR_PARENT_AFTER_CHILD = 201,
    /// Under strict_parents, a joint's direct parent is not listed.
    LS_ERROR_MISSING_PARENT = 202,
    /// A joint path is listed twice.
    LS_ERROR_DUPLICATE_JOINT = 203,
    /// There are more or fewer rest or bind transforms than joints.
    LS_ERROR_COUNT_MISMATCH = 204,
    /// A bind transform cannot be inverted.
    LS_ERROR_SINGULAR_BIND = 205,

    /// A compressed clip would exceed the error tolerance of its settings.
    LS_ERROR_BOUND_NOT_MET = 700,
    /// A project file has an error. The message gives its line.
    LS_ERROR_INVALID_PROJECT = 701,
    /// A joint map has an error, or does not fit its rigs.
    LS_ERROR_INVALID_JOINT_MAP = 702,
    /// A file cannot be written. Any existing file is unchanged.
    LS_ERROR_UNWRITABLE_FILE = 703,
    /// The progress callback returned false.
    LS_ERROR_CANCELLED = 704,
    /// A setup has an error. The message names the part, and for a text gives the line.
    LS_ERROR_INVALID_SETUP = 400,

    /// An ordinary clip was used where an additive one is needed, or the reverse.
    LS_ERROR_WRONG_CLIP_KIND = 500,
    /// A graph has an error. The message gives its line.
    LS_ERROR_INVALID_GRAPH = 501,
    /// A tick would fire more gameplay events than the animator's event_capacity.
    LS_ERROR_EVENT_OVERFLOW = 502,
    /// A replayed tick gave other events or motion than the captured one.
    LS_ERROR_REPLAY_DIVERGED = 503,
    /// A mesh's counts disagree, an index is out of range, or a value is not finite.
    LS_ERROR_INVALID_MESH = 220,
}

fn status_of(error: &Error) -> ls_status {
    use ls_status::*;
    match error {
        Error::NullArgument { .. } => LS_ERROR_NULL_ARGUMENT,
        Error::InvalidArgument { .. } => LS_ERROR_INVALID_ARGUMENT,
        Error::NotFinite { .. } => LS_ERROR_NOT_FINITE,
        Error::BadIndex { .. } => LS_ERROR_BAD_INDEX,
        Error::BufferTooSmall { .. } => LS_ERROR_BUFFER_TOO_SMALL,
        Error::CapacityExceeded { .. } => LS_ERROR_CAPACITY_EXCEEDED,
        Error::StaleHandle { .. } => LS_ERROR_STALE_HANDLE,
        Error::ClipOfOtherRig { .. } | Error::WrongRig { .. } => LS_ERROR_WRONG_RIG,
        Error::NameNotFound { .. } => LS_ERROR_NAME_NOT_FOUND,
        Error::AmbiguousJoint { .. } => LS_ERROR_AMBIGUOUS_NAME,
        Error::Unsupported(_) => LS_ERROR_UNSUPPORTED,
        Error::OutOfMemory { .. } => LS_ERROR_OUT_OF_MEMORY,
        Error::BadCharacters { .. } => LS_ERROR_BAD_CHARACTERS,
        Error::ParentAfterChild { .. } => LS_ERROR_PARENT_AFTER_CHILD,
        Error::MissingParent { .. } => LS_ERROR_MISSING_PARENT,
        Error::DuplicateJoint { .. } => LS_ERROR_DUPLICATE_JOINT,
        Error::CountMismatch { .. } => LS_ERROR_COUNT_MISMATCH,
        Error::SingularBind { .. } => LS_ERROR_SINGULAR_BIND,
        Error::InvalidSetup(_) => LS_ERROR_INVALID_SETUP,
        Error::InvalidSkeleton(_) => LS_ERROR_INVALID_SKELETON,
        Error::MalformedClip { .. } => LS_ERROR_MALFORMED_CLIP,
        Error::InvalidMesh { .. } => LS_ERROR_INVALID_MESH,
        Error::MeshOfOtherRig { .. } => LS_ERROR_WRONG_RIG,
        Error::PoseAsDelta { .. } | Error::DeltaAsPose { .. } => LS_ERROR_WRONG_CLIP_KIND,
        Error::InvalidMirror(_) => LS_ERROR_INVALID_ARGUMENT,
        Error::InvalidGraph { .. } => LS_ERROR_INVALID_GRAPH,
        Error::EventOverflow { .. } => LS_ERROR_EVENT_OVERFLOW,
        Error::ReplayDiverged { .. } => LS_ERROR_REPLAY_DIVERGED,
        Error::BoundNotMet { .. } | Error::CheckNotMet { .. } => LS_ERROR_BOUND_NOT_MET,
        Error::InvalidProject { .. } => LS_ERROR_INVALID_PROJECT,
        Error::InvalidJointMap(_) => LS_ERROR_INVALID_JOINT_MAP,
        Error::Unwritable(_) => LS_ERROR_UNWRITABLE_FILE,
        Error::Cancelled => LS_ERROR_CANCELLED,
        Error::FileNotFound => LS_ERROR_FILE_NOT_FOUND,
        Error::Unreadable(_) => LS_ERROR_UNREADABLE_FILE,
        Error::NoSkeleton(_) => LS_ERROR_NO_SKELETON,
        Error::NoAnimation => LS_ERROR_NO_ANIMATION,
        Error::GeometryBindsDiffer { .. } => LS_ERROR_GEOMETRY_BINDS_DIFFER,
        Error::LimitExceeded { .. } => LS_ERROR_LIMIT_EXCEEDED,
        Error::ForbiddenPath(_) => LS_ERROR_FORBIDDEN_PATH,
        Error::VariantNotFound { .. } => LS_ERROR_NAME_NOT_FOUND,
        Error::InFile { cause, .. } => status_of(cause),
    }
}

const MESSAGE_BYTES: usize = 2048;

thread_local! {
    // Plain bytes: a thread-local with a destructor would keep dlclose from unloading the library.
    static MESSAGE: Cell<[u8; MESSAGE_BYTES]> = const { Cell::new([0; MESSAGE_BYTES]) };
}

/// Keeps as many whole characters as fit before a final NUL.
struct Truncating {
    bytes: [u8; MESSAGE_BYTES],
    length: usize,
}

impl Write for Truncating {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars().map(|character| if character == '\0' { '?' } else { character }) {
            let room = self.bytes[self.length..MESSAGE_BYTES - 1].get_mut(..character.len_utf8());
            self.length += character.encode_utf8(room.ok_or(fmt::Error)?).len();
        }
        Ok(())
    }
}

#[cold]
fn fail(status: ls_status, message: fmt::Arguments) -> ls_status {
    let mut text = Truncating { bytes: [0; MESSAGE_BYTES], length: 0 };
    // The only failure is truncation, and a truncated message is still useful.
    let _ = text.write_fmt(message);
    MESSAGE.set(text.bytes);
    status
}

#[cold]
#[inline(never)]
fn report_error(error: Error) -> ls_status {
    fail(status_of(&error), format_args!("{error}"))
}

#[cold]
#[inline(never)]
fn report_panic(panic: Box<dyn Any + Send>) -> ls_status {
    let cause = crate::error::panic_text(&*panic);
    fail(ls_status::LS_ERROR_INTERNAL, format_args!("an internal error in Lissom: {cause}"))
}

/// Runs the body of an export, and turns an error or a panic into a status and a message.
#[inline(always)]
pub(in crate::ffi) fn guard(body: impl FnOnce() -> Result<()>) -> ls_status {
    let run = || body().map_or_else(report_error, |()| ls_status::LS_OK);
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(report_panic)
}

/// The message of this thread's last failed call; empty if none has failed. Never NULL. The next failure on
/// this thread overwrites the text.
#[unsafe(no_mangle)]
pub extern "C" fn ls_last_error_message() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message() -> String {
        let bytes = MESSAGE.get();
        std::ffi::CStr::from_bytes_until_nul(&bytes).unwrap().to_str().unwrap().into()
    }

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("joint {}", 3)), ls_status::LS_ERROR_INTERNAL);
        assert_eq!(message(), "an internal error in Lissom: joint 3");
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        assert_eq!(guard(|| Err(Error::Unsupported("é".repeat(5000)))), ls_status::LS_ERROR_UNSUPPORTED);
        assert_eq!(message(), "é".repeat(1023));
    }
}
