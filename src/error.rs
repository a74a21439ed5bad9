//! The one error type of the library.

use std::sync::Arc;

/// A result whose error is a Lissom [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A call that fails changes nothing.
///
/// The variants that per-frame calls return are built without allocating.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its description")]
pub enum Error {
    #[error("{what} must be finite")]
    NotFinite { what: &'static str },
    #[error("{what} must be {expected}")]
    InvalidArgument { what: &'static str, expected: &'static str },
    /// Only the C API returns it.
    #[error("{what} must be a pointer that is not NULL")]
    NullArgument { what: &'static str },
    #[error("{what} {index} is out of range: there are {count}")]
    BadIndex { what: &'static str, index: usize, count: usize },
    #[error("the buffer holds {capacity} {what}, but {needed} are needed")]
    BufferTooSmall { what: &'static str, needed: usize, capacity: usize },
    #[error("there is no room for another {what}: the capacity given at creation is {capacity}")]
    CapacityExceeded { what: &'static str, capacity: usize },
    #[error("the {what} no longer exists")]
    StaleHandle { what: &'static str },
    #[error("clip '{clip}' is bound to a rig whose joints differ from the pose's")]
    ClipOfOtherRig { clip: Arc<str> },
    #[error("the {what} belongs to a rig whose joints differ from the pose's")]
    WrongRig { what: &'static str },
    #[error("there is no {what} named '{name}'")]
    NameNotFound { what: &'static str, name: String },
    #[error("several joints are named '{name}', among them '{first}' and '{second}': give the whole path")]
    AmbiguousJoint { name: String, first: String, second: String },
    #[error("{0}")]
    Unsupported(String),
    #[error("out of memory: an allocation of {bytes} bytes failed")]
    OutOfMemory { bytes: usize },
    /// The others were evaluated: this is the one error after which something has changed.
    #[error(
        "{count} of the batch's characters failed, of which the first is character {first}: ls_batch_character_status gives the cause"
    )]
    BadCharacters { first: usize, count: usize },

    #[error("joint '{joint}' is listed before its parent '{parent}'")]
    ParentAfterChild { joint: String, parent: String },
    #[error("the parent '{parent}' of joint '{joint}' is not listed")]
    MissingParent { joint: String, parent: String },
    #[error("joint '{joint}' is listed twice")]
    DuplicateJoint { joint: String },
    #[error("there are {joints} joints but {found} {what}: the first mismatch is at joint '{joint}'")]
    CountMismatch { what: &'static str, joints: usize, found: usize, joint: String },
    #[error("the bind transform of joint '{joint}' cannot be inverted")]
    SingularBind { joint: String },
    #[error("{0}")]
    InvalidSetup(String),
    #[error("invalid skeleton: {0}")]
    InvalidSkeleton(String),
    #[error("clip '{clip}' is malformed: {reason}")]
    MalformedClip { clip: String, reason: String },
    /// Lengths are in metres. `allowed` is the tolerance, less a margin for what is not measured.
    #[error(
        "clip '{clip}' cannot meet its error bound: at {time:.4} s, {}joint '{joint}' is off by {:.4} mm, and {:.4} mm is allowed",
        .point.as_ref().map_or_else(String::new, |point| format!("point '{point}' of ")), .distance * 1e3, .allowed * 1e3
    )]
    BoundNotMet {
        clip: String,
        joint: String,
        point: Option<Box<str>>,
        time: f64,
        distance: f32,
        allowed: f32,
    },
    /// `check` is "jitter", "foot slide" or "seam". Lengths are in metres.
    #[error(
        "clip '{clip}' cannot meet its limit on {check}: at {time:.4} s, joint '{joint}' has {:.4} mm, and {:.4} mm is allowed",
        .distance * 1e3, .allowed * 1e3
    )]
    CheckNotMet { clip: String, check: &'static str, joint: String, time: f64, distance: f32, allowed: f32 },
    #[error("line {line}: {reason}")]
    InvalidProject { line: usize, reason: String },
    #[error("invalid joint map: {0}")]
    InvalidJointMap(String),
    #[error("cannot be written: {0}")]
    Unwritable(String),
    #[error("the cook was cancelled")]
    Cancelled,
    #[error("mesh '{mesh}' is invalid: {reason}")]
    InvalidMesh { mesh: String, reason: String },
    #[error("mesh '{mesh}' was built for a rig with other joints")]
    MeshOfOtherRig { mesh: String },

    #[error("clip '{clip}' is not additive, so it cannot be added to a pose: make it additive first")]
    PoseAsDelta { clip: Arc<str> },
    #[error("clip '{clip}' is additive, so it can only be added to a pose")]
    DeltaAsPose { clip: Arc<str> },
    #[error("invalid mirror: {0}")]
    InvalidMirror(String),
    #[error("line {line}: {reason}")]
    InvalidGraph { line: usize, reason: String },
    #[error("the tick would fire {needed} gameplay events, but there is room for {capacity}")]
    EventOverflow { needed: u64, capacity: usize },
    #[error(
        "the replay diverges from the capture at tick {tick}: the clips differ from those that were played"
    )]
    ReplayDiverged { tick: u64 },

    #[error("file not found")]
    FileNotFound,
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("no skeleton: {0}")]
    NoSkeleton(String),
    #[error("the file holds no animation")]
    NoAnimation,
    #[error("meshes '{first}' and '{second}' have different geometry bind transforms")]
    GeometryBindsDiffer { first: String, second: String },
    #[error("it has more than {most} {what}: if that is right, raise the limit `{option}`")]
    LimitExceeded { most: u64, what: &'static str, option: &'static str },
    #[error("{0}")]
    ForbiddenPath(&'static str),
    #[error("there is no variant '{choice}': {hint}")]
    VariantNotFound { choice: String, hint: String },
    /// Any other error, with the file in which it arose. [`Error::cause`] looks through it.
    #[error("{file}: {cause}")]
    InFile { file: String, cause: Box<Error> },
}

impl Error {
    /// The error itself, without the name of the file in which it arose.
    pub fn cause(&self) -> &Error {
        match self {
            Self::InFile { cause, .. } => cause.cause(),
            other => other,
        }
    }

    pub(crate) fn in_file(self, file: impl ToString) -> Self {
        Self::InFile { file: file.to_string(), cause: Box::new(self) }
    }
}

/// The message of a caught panic.
pub(crate) fn panic_text(panic: &(dyn std::any::Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause")
}

#[inline]
pub(crate) fn require(holds: bool, what: &'static str, expected: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::InvalidArgument { what, expected }) }
}

#[inline]
pub(crate) fn require_finite(is_finite: bool, what: &'static str) -> Result<()> {
    if is_finite { Ok(()) } else { Err(Error::NotFinite { what }) }
}

#[inline]
pub(crate) fn require_fraction(value: f32, what: &'static str) -> Result<()> {
    require_finite(value.is_finite(), what)?;
    require((0.0..=1.0).contains(&value), what, "from 0 to 1")
}

#[inline]
pub(crate) fn require_non_negative(value: f64, what: &'static str) -> Result<()> {
    require_finite(value.is_finite(), what)?;
    require(value >= 0.0, what, "zero or more")
}

#[inline]
pub(crate) fn require_index(index: usize, count: usize, what: &'static str) -> Result<()> {
    if index < count { Ok(()) } else { Err(Error::BadIndex { what, index, count }) }
}

/// The first `needed` elements of a caller's buffer.
#[inline]
pub(crate) fn room_for<'a, T>(out: &'a mut [T], needed: usize, what: &'static str) -> Result<&'a mut [T]> {
    let capacity = out.len();
    out.get_mut(..needed).ok_or_else(|| Error::BufferTooSmall { what, needed, capacity })
}

/// Checks the new origin of an origin shift. Within this bound, a shift cannot make a finite `f32` overflow.
pub(crate) fn require_origin(origin: glam::DVec3) -> Result<()> {
    require_finite(origin.is_finite(), "the new origin")?;
    require(origin.abs().max_element() < 1e15, "the new origin", "within 1e15 units of the old one")
}
