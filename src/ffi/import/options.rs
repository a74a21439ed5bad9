//! The options of a load, with the host's callbacks.

use crate::ffi::arguments::{array, enum_from_c, non_null, optional_text, text, texts};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::{
    Convention, Error, FileReader, LoadLimits, LoadOptions, NameRules, Result, Source, Warning, WarningCode,
};
use std::ffi::{CString, c_char, c_void};
use std::io;
use std::path::Path;
use std::sync::Arc;

/// A problem that did not stop a load. Later versions may add more.
#[repr(u32)]
pub enum ls_warning_code {
    /// An extra clip file could not be read, or a clip in it is malformed.
    LS_WARNING_CLIP_FILE_UNREADABLE = 1,
    /// An extra clip file holds no animation.
    LS_WARNING_CLIP_FILE_WITHOUT_ANIMATION = 2,
    /// A clip drives neither a joint nor a curve, and was dropped.
    LS_WARNING_CLIP_DRIVES_NOTHING = 3,
    /// A clip was renamed because another has its name. The subject is the new name.
    LS_WARNING_CLIP_RENAMED = 4,
    /// Some of a clip's joints are not in the rig.
    LS_WARNING_UNMATCHED_JOINTS = 5,
    /// The file animates in a way that the clip only approximates.
    LS_WARNING_CLIP_NOT_EXACT = 6,
    /// The rest or bind pose is missing or cannot be represented, so Lissom computed one.
    LS_WARNING_POSE_DERIVED = 7,
    /// The meshes' geometry bind transforms differ, so none is in the palette.
    LS_WARNING_GEOMETRY_BINDS_DIFFER = 8,
    /// A USD skeleton binding was used although it lacks its schema, or was ignored because its target is
    /// wrong.
    LS_WARNING_IRREGULAR_BINDING = 9,
    /// A USD layer is missing or forms a cycle, so its contents were left out.
    LS_WARNING_COMPOSITION = 10,
    /// The cooker's cache cannot be written.
    LS_WARNING_CACHE_UNWRITABLE = 70,
    /// The format of an export can only approximate a mesh.
    LS_WARNING_EXPORT_NOT_EXACT = 20,
    /// A mesh is invalid, and was left out.
    LS_WARNING_MESH_SKIPPED = 11,
    /// The file has an error that its parser worked round, so some of its data may be wrong.
    LS_WARNING_FILE_REPAIRED = 12,
    /// The file states no unit, so one was guessed from its skeleton's size. metres_per_unit sets it.
    LS_WARNING_UNIT_GUESSED = 13,
    /// A clip file's skeleton has other joint axes or bone lengths than the rig.
    LS_WARNING_REST_POSE_DIFFERS = 14,
    /// Some curves of a clip file drive no blend shape.
    LS_WARNING_UNMATCHED_CURVES = 15,
    /// A clip keeps raw tracks, which are larger and slower than packed ones.
    LS_WARNING_CLIP_NOT_PACKED = 16,
    /// A graph has an event that can never fire.
    LS_WARNING_EVENT_NEVER_FIRES = 17,
    /// A project asks for a clip's footfalls, and none was found.
    LS_WARNING_NO_FOOTFALLS = 71,
    /// A character is so large that its file's unit is probably wrong. metres_per_unit sets it.
    LS_WARNING_IMPLAUSIBLE_SIZE = 21,
}

/// How to relax name matching when a clip's joint has no identical path in the rig. Combine them with |.
#[repr(u32)]
pub enum ls_name_rule {
    /// "rig:Hips" and "rig|Hips" are "Hips".
    LS_NAMES_IGNORE_NAMESPACES = 1,
    /// Only letters and digits count: "Bone.001" is "Bone_001".
    LS_NAMES_IGNORE_PUNCTUATION = 2,
    LS_NAMES_IGNORE_CASE = 4,
    /// Only the last part of a path counts.
    LS_NAMES_MATCH_LEAF = 8,
}

/// A clip's joint and the rig's joint that it drives, each by its path or its name.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_name_pair {
    pub clip_joint: *const c_char,
    pub rig_joint: *const c_char,
}

/// The destination of a file that a read callback reads.
pub struct ls_file_sink {
    bytes: Vec<u8>,
    most_bytes: u64,
    fault: Option<io::Error>,
}

/// Receives a warning: an ls_warning_code, the file, clip or joint concerned, and a message. The strings are
/// valid during the call.
pub type ls_warning_callback = Option<
    unsafe extern "C" fn(user: *mut c_void, code: u32, subject: *const c_char, message: *const c_char),
>;

/// Reads a whole file from the host's file system into the sink, by ls_file_sink_write. Returns LS_OK,
/// LS_ERROR_FILE_NOT_FOUND, or any other value if the file cannot be read. It runs on the calling thread,
/// and must return: no exception, no longjmp.
pub type ls_read_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, name: *const c_char, sink: *mut ls_file_sink) -> i32>;

/// Options for loading a rig or clips.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_load_options {
    pub struct_size: u32,
    /// Reject a joint whose direct parent is not listed, instead of using its nearest listed ancestor.
    pub strict_parents: ls_bool,
    /// Fail, instead of warning, if the meshes' geometry bind transforms differ.
    pub strict_geometry_bind: ls_bool,
    /// Keep every clip's source keys instead of packing them for the SIMD sampler. Exact keys are larger and
    /// slower.
    pub keep_exact_keys: ls_bool,
    /// The skeleton to load: a prim's path, or the path or name of a node at or above it. NULL prefers one that
    /// a mesh binds.
    pub skeleton_path: *const c_char,
    /// More files to load clips from, of any format. Errors in them are reported as warnings.
    pub clip_files: *const *const c_char,
    pub clip_file_count: usize,
    /// NULL drops the warnings.
    pub on_warning: ls_warning_callback,
    pub warning_user: *mut c_void,
    /// If set, every file and layer is read through it, and the disk is never touched.
    pub read: ls_read_callback,
    pub read_user: *mut c_void,
    /// USD variants to select: "set=variant" on every prim that has them, or "/Prim{set=variant}" on one.
    pub variants: *const *const c_char,
    pub variant_count: usize,
    /// If not NULL, a file may refer only to files in or below these folders. A count of zero allows no
    /// references.
    pub allowed_folders: *const *const c_char,
    pub allowed_folder_count: usize,
    /// Explicit joint pairs, which take precedence over name matching.
    pub name_map: *const ls_name_pair,
    pub name_map_count: usize,
    /// Any ls_name_rule values. A name that fits several joints matches none.
    pub name_rules: u32,
    /// Do not load meshes.
    pub skip_meshes: ls_bool,
    /// Gives each vertex exactly this many influences, such as 4 or 8: the strongest, renormalised. At most
    /// 256. Zero keeps all.
    pub max_influences: u32,
    /// Convert the rig, its meshes and every clip that is bound to it to the unit, up axis and handedness in
    /// the next three fields.
    pub convert: ls_bool,
    /// The target unit's length in metres, such as 0.01 for centimetres. Default: 1.
    pub convert_metres_per_unit: f64,
    /// An ls_up_axis. Default: Y.
    pub convert_up_axis: u32,
    /// Convert to left-handed axes, by negating Z if Y is up, and Y if Z is up.
    pub convert_left_handed: ls_bool,
    /// If not zero, resample all FBX curves to this many linear keys a second.
    pub fbx_sample_rate: f64,
    /// The most bytes read. Each limit is for one file with all that it refers to. Default: 1 GiB.
    pub limit_file_bytes: u64,
    /// The most bytes that are unzipped or decoded. Default: 1 GiB.
    pub limit_unpacked_bytes: u64,
    /// The most keys, over all channels of all clips. Default: 16,000,000.
    pub limit_keys: u64,
    /// The deepest nesting of USD prims, dictionaries and packages, up to 2,048. Default: 128.
    pub limit_nesting: u32,
    /// The most joints in a skeleton. Default: 16,384.
    pub limit_joints: u32,
    /// The most USD layers, or glTF buffer files. Default: 20,000.
    pub limit_layers: u32,
    /// The most prims in a composed USD scene, or nodes in another format. Default: 200,000.
    pub limit_nodes: u32,
    /// If not zero, overrides the unit that the file states, or that is guessed for BVH. It does not apply to
    /// clip_files, which are fitted to the rig by their bone lengths.
    pub metres_per_unit: f64,
    /// Clips from other files keep only their rotations and the hips' translation, which is scaled by the
    /// ratio of the leg lengths. Use it when their skeleton has other bone lengths than the rig.
    pub rotations_only: ls_bool,
    /// Follow FBX curves between their keys even where they are baked on every frame. Such clips are several times
    /// larger and slower.
    pub fbx_exact_curves: ls_bool,
}

growable!(ls_load_options {
    convert_metres_per_unit: 1.0,
    limit_file_bytes: LoadLimits::DEFAULT.file_bytes,
    limit_unpacked_bytes: LoadLimits::DEFAULT.unpacked_bytes,
    limit_keys: LoadLimits::DEFAULT.keys,
    limit_nesting: LoadLimits::DEFAULT.nesting,
    limit_joints: LoadLimits::DEFAULT.joints,
    limit_layers: LoadLimits::DEFAULT.layers,
    limit_nodes: LoadLimits::DEFAULT.nodes,
});

impl ls_load_options {
    /// # Safety
    /// Strings are NULL or NUL-terminated, and arrays and structs are readable for their sizes, throughout `'a`.
    pub(in crate::ffi) unsafe fn checked<'a>(&self) -> Result<LoadOptions<'a>> {
        // SAFETY: the caller meets this function's `# Safety` conditions.
        let (skeleton, clip_files, variants, folders, name_rules) = unsafe {
            (
                optional_text(self.skeleton_path, "skeleton_path")?,
                texts(self.clip_files, self.clip_file_count, "clip_files")?,
                texts(self.variants, self.variant_count, "variants")?,
                texts(self.allowed_folders, self.allowed_folder_count, "allowed_folders")?,
                self.checked_name_rules()?,
            )
        };
        let (user, most_bytes) = (self.read_user, self.limit_file_bytes);
        #[allow(clippy::arc_with_non_send_sync, reason = "the reader stays on the calling thread")]
        let reader =
            self.read.map(|read| Arc::new(HostReader { read, user, most_bytes }) as Arc<dyn FileReader>);
        let convention = Convention {
            metres_per_unit: self.convert_metres_per_unit,
            up_axis: enum_from_c(self.convert_up_axis, &UP_AXES, "convert_up_axis")?,
            is_left_handed: self.convert_left_handed != 0,
        };
        Ok(LoadOptions {
            skeleton,
            clip_files: clip_files.into_iter().map(Source::from).collect(),
            variants,
            name_rules,
            convert: (self.convert != 0).then_some(convention),
            reader,
            on_read: None,
            allowed_folders: (!self.allowed_folders.is_null())
                .then(|| folders.into_iter().map(Path::new).collect()),
            limits: LoadLimits {
                file_bytes: self.limit_file_bytes,
                unpacked_bytes: self.limit_unpacked_bytes,
                keys: self.limit_keys,
                nesting: self.limit_nesting,
                joints: self.limit_joints,
                layers: self.limit_layers,
                nodes: self.limit_nodes,
            },
            max_influences: self.max_influences as usize,
            fbx_sample_rate: Some(self.fbx_sample_rate).filter(|&rate| rate != 0.0),
            metres_per_unit: Some(self.metres_per_unit).filter(|&unit| unit != 0.0),
            rotations_only: self.rotations_only != 0,
            fbx_exact_curves: self.fbx_exact_curves != 0,
            skip_meshes: self.skip_meshes != 0,
            strict_parents: self.strict_parents != 0,
            strict_geometry_bind: self.strict_geometry_bind != 0,
            keep_exact_keys: self.keep_exact_keys != 0,
        })
    }

    /// # Safety
    /// The name map is readable for its count, and holds C strings.
    pub(in crate::ffi) unsafe fn checked_name_rules(&self) -> Result<NameRules> {
        let rules = NameRules::from_bits(self.name_rules);
        crate::error::require(rules.bits() == self.name_rules, "name_rules", "made of ls_name_rule values")?;
        // SAFETY: the caller meets this function's `# Safety` conditions.
        let map = unsafe {
            let pair = |pair: &ls_name_pair| {
                Ok((text(pair.clip_joint, "clip_joint")?.into(), text(pair.rig_joint, "rig_joint")?.into()))
            };
            array(self.name_map, self.name_map_count, "name_map")?.iter().map(pair).collect::<Result<_>>()?
        };
        Ok(NameRules { map, ..rules })
    }

    pub(in crate::ffi) fn warn(&self, warning: Warning) {
        send_warning(self.on_warning, self.warning_user, warning);
    }
}

pub(in crate::ffi) fn send_warning(callback: ls_warning_callback, user: *mut c_void, warning: Warning) {
    use ls_warning_code::*;
    let Some(callback) = callback else { return };
    let code = match warning.code {
        WarningCode::ClipFileUnreadable => LS_WARNING_CLIP_FILE_UNREADABLE,
        WarningCode::ClipFileWithoutAnimation => LS_WARNING_CLIP_FILE_WITHOUT_ANIMATION,
        WarningCode::ClipDrivesNothing => LS_WARNING_CLIP_DRIVES_NOTHING,
        WarningCode::ClipRenamed => LS_WARNING_CLIP_RENAMED,
        WarningCode::UnmatchedJoints => LS_WARNING_UNMATCHED_JOINTS,
        WarningCode::ClipNotExact => LS_WARNING_CLIP_NOT_EXACT,
        WarningCode::PoseDerived => LS_WARNING_POSE_DERIVED,
        WarningCode::GeometryBindsDiffer => LS_WARNING_GEOMETRY_BINDS_DIFFER,
        WarningCode::IrregularBinding => LS_WARNING_IRREGULAR_BINDING,
        WarningCode::CacheUnwritable => LS_WARNING_CACHE_UNWRITABLE,
        WarningCode::ExportNotExact => LS_WARNING_EXPORT_NOT_EXACT,
        WarningCode::Composition => LS_WARNING_COMPOSITION,
        WarningCode::FileRepaired => LS_WARNING_FILE_REPAIRED,
        WarningCode::UnitGuessed => LS_WARNING_UNIT_GUESSED,
        WarningCode::RestPoseDiffers => LS_WARNING_REST_POSE_DIFFERS,
        WarningCode::UnmatchedCurves => LS_WARNING_UNMATCHED_CURVES,
        WarningCode::ClipNotPacked => LS_WARNING_CLIP_NOT_PACKED,
        WarningCode::EventNeverFires => LS_WARNING_EVENT_NEVER_FIRES,
        WarningCode::NoFootfalls => LS_WARNING_NO_FOOTFALLS,
        WarningCode::ImplausibleSize => LS_WARNING_IMPLAUSIBLE_SIZE,
        WarningCode::MeshSkipped => LS_WARNING_MESH_SKIPPED,
    };
    let [subject, message] = [warning.subject, warning.message]
        .map(|text| CString::new(text.replace('\0', "?")).unwrap_or_default());
    // SAFETY: the host's own callback and pointer, with strings that outlast the call.
    unsafe { callback(user, code as u32, subject.as_ptr(), message.as_ptr()) }
}

struct HostReader {
    read: unsafe extern "C" fn(*mut c_void, *const c_char, *mut ls_file_sink) -> i32,
    user: *mut c_void,
    most_bytes: u64,
}

impl FileReader for HostReader {
    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let name = CString::new(name)?;
        let mut sink = ls_file_sink { bytes: Vec::new(), most_bytes: self.most_bytes, fault: None };
        // SAFETY: the host's own callback and pointer, with a name and a sink that outlast the call.
        let status = unsafe { (self.read)(self.user, name.as_ptr(), &mut sink) };
        match (sink.fault, status) {
            (Some(fault), _) => Err(fault),
            (_, 0) => Ok(sink.bytes),
            _ if status == ls_status::LS_ERROR_FILE_NOT_FOUND as i32 => Err(io::ErrorKind::NotFound.into()),
            _ => Err(io::Error::other(format!("the read callback returned {status}"))),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_load_options_init(options: *mut ls_load_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

/// Appends bytes to the file that a read callback is reading. Call it only inside that callback. If it fails,
/// the whole read fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_file_sink_write(
    sink: Option<&mut ls_file_sink>,
    data: *const c_void,
    size: usize,
) -> ls_status {
    guard(|| {
        let sink = non_null(sink, "the sink")?;
        if (sink.bytes.len() as u64).saturating_add(size as u64) > sink.most_bytes {
            sink.fault = Some(io::ErrorKind::FileTooLarge.into());
            return Err(Error::LimitExceeded { most: sink.most_bytes, what: "bytes", option: "file_bytes" });
        }
        // SAFETY: `data` is readable for `size` elements.
        let written = unsafe { array(data.cast::<u8>(), size, "the data") }.and_then(|bytes| {
            sink.bytes.try_reserve(size).map_err(|cause| Error::Unreadable(cause.to_string()))?;
            sink.bytes.extend_from_slice(bytes);
            Ok(())
        });
        if written.is_err() {
            sink.fault = Some(io::Error::other("ls_file_sink_write failed in the read callback"));
        }
        written
    })
}
