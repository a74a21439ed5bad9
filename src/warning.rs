//! Problems that do not stop a load.

/// The kind of a [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum WarningCode {
    /// An extra clip file could not be read, or a clip in it is malformed.
    ClipFileUnreadable,
    /// An extra clip file holds no animation.
    ClipFileWithoutAnimation,
    /// A clip drives neither a joint nor a curve, and was dropped.
    ClipDrivesNothing,
    /// A clip's name was taken, so it got another.
    ClipRenamed,
    /// Some of a clip's joints are not in the rig.
    UnmatchedJoints,
    /// The file animates in a way that the clip only approximates.
    ClipNotExact,
    /// The rest or bind pose is missing or cannot be held as it is, and was derived.
    PoseDerived,
    /// The meshes' geometry bind transforms differ, so none is in the palette.
    GeometryBindsDiffer,
    /// A binding was accepted though it lacks its schema, or was ignored because its target is wrong.
    IrregularBinding,
    /// The cooker's cache cannot be written.
    CacheUnwritable,
    /// A layer is missing or forms a cycle; what it holds was left out.
    Composition,
    /// A mesh is invalid, and was left out.
    MeshSkipped,
    /// The file has an error that its parser worked around, so some of its data may be wrong.
    FileRepaired,
    /// The file states no unit, so one was guessed from its skeleton's size.
    UnitGuessed,
    /// A clip file's skeleton has other joint axes or bone lengths than the rig.
    RestPoseDiffers,
    /// Some curves of a clip file drive no blend shape.
    UnmatchedCurves,
    /// A clip keeps raw tracks, which are larger and slower than packed ones.
    ClipNotPacked,
    /// The format of an export can only approximate a mesh.
    ExportNotExact,
    /// A graph has an event that can never fire.
    EventNeverFires,
    /// A project asks for a clip's footfalls, and none was found.
    NoFootfalls,
    /// A character is so large that its file's unit is probably wrong.
    ImplausibleSize,
}

/// A problem that did not stop the call.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// The kind of problem.
    pub code: WarningCode,
    /// The file, clip, joint or prim concerned.
    pub subject: String,
    /// A whole sentence, which names the subject too.
    pub message: String,
}

impl Warning {
    pub(crate) fn new(code: WarningCode, subject: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code, subject: subject.into(), message: message.into() }
    }
}
