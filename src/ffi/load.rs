//! Loading rigs and clips, with the host's callbacks.

use super::arguments::{array, give_boxed, give_shared, given, optional_text, shared, text, texts};
use super::sized::{self, growable};
use super::*;
use crate::{Clip, Error, FileReader, LoadOptions, Result, Rig, Source, Warning, WarningCode};
use std::ffi::{CString, c_char, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// A fault that did not stop a load. Later versions may add more.
#[repr(u32)]
pub enum ls_warning_code {
    /// An extra clip file could not be read, or a clip in it is malformed.
    LS_WARNING_CLIP_FILE_UNREADABLE = 1,
    /// An extra clip file holds no animation.
    LS_WARNING_CLIP_FILE_WITHOUT_ANIMATION = 2,
    /// A clip drives neither a joint nor a curve, and was dropped.
    LS_WARNING_CLIP_DRIVES_NOTHING = 3,
    /// A clip's name was taken. The subject is its new one.
    LS_WARNING_CLIP_RENAMED = 4,
    /// Some of a clip's joints are not in the rig.
    LS_WARNING_UNMATCHED_JOINTS = 5,
    /// The file animates in a way that the clip only approximates.
    LS_WARNING_CLIP_NOT_EXACT = 6,
    /// The rest or bind pose is missing or cannot be held as it is, and was derived.
    LS_WARNING_POSE_DERIVED = 7,
    /// The meshes' geometry bind transforms differ, so none is in the palette.
    LS_WARNING_GEOMETRY_BINDS_DIFFER = 8,
    /// A binding was accepted though it lacks its schema, or was ignored because its target is wrong.
    LS_WARNING_IRREGULAR_BINDING = 9,
    /// A layer is missing or forms a cycle; what it holds was left out.
    LS_WARNING_COMPOSITION = 10,
}

/// Takes the bytes of one file from a read callback.
pub struct ls_file_sink {
    bytes: Vec<u8>,
    is_short: bool,
}

/// The clips of one file, bound to no rig.
pub struct ls_clip_list {
    _owned: Vec<Arc<Clip>>,
    pointers: Vec<*const Clip>,
}

/// Hears of a fault: an ls_warning_code, the file, clip or joint concerned, and a sentence. The strings
/// last until it returns.
pub type ls_warning_callback = Option<
    unsafe extern "C" fn(user: *mut c_void, code: u32, subject: *const c_char, message: *const c_char),
>;

/// Reads a whole file from the host's file system into the sink, by ls_file_sink_write. Returns LS_OK,
/// LS_ERROR_FILE_NOT_FOUND, or any other value if the file cannot be read. It runs on the calling thread, but
/// perhaps on a stack of Lissom's own, so it must return: no exception, no longjmp.
pub type ls_read_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, name: *const c_char, sink: *mut ls_file_sink) -> i32>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_load_options {
    pub struct_size: u32,
    /// Refuse a joint whose direct parent is not listed, instead of using its nearest listed ancestor.
    pub strict_parents: ls_bool,
    /// Fail, instead of warning, if the meshes' geometry bind transforms differ.
    pub strict_geometry_bind: ls_bool,
    /// Pack no clip: exact, but larger and slower.
    pub keep_exact_keys: ls_bool,
    /// The prim path of the skeleton to load. NULL prefers one that a mesh binds.
    pub skeleton_path: *const c_char,
    /// More files to take clips from. Their skeletons are ignored, and their faults are only warnings.
    pub clip_files: *const *const c_char,
    pub clip_file_count: usize,
    /// NULL drops the warnings.
    pub on_warning: ls_warning_callback,
    pub warning_user: *mut c_void,
    /// If set, every file and layer is read through it, and the disk is never touched.
    pub read: ls_read_callback,
    pub read_user: *mut c_void,
}

growable!(ls_load_options {});

impl ls_load_options {
    fn warn(&self, warning: Warning) {
        use ls_warning_code::*;
        let Some(callback) = self.on_warning else { return };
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
            WarningCode::Composition => LS_WARNING_COMPOSITION,
        };
        let [subject, message] = [warning.subject, warning.message]
            .map(|text| CString::new(text.replace('\0', "?")).unwrap_or_default());
        // SAFETY: the host's own callback and pointer, with strings that outlast the call.
        unsafe { callback(self.warning_user, code as u32, subject.as_ptr(), message.as_ptr()) }
    }
}

struct HostReader {
    read: unsafe extern "C" fn(*mut c_void, *const c_char, *mut ls_file_sink) -> i32,
    user: *mut c_void,
}

impl FileReader for HostReader {
    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let (name, mut sink) = (CString::new(name)?, ls_file_sink { bytes: Vec::new(), is_short: false });
        // SAFETY: the host's own callback and pointer, with a name and a sink that outlast the call.
        match unsafe { (self.read)(self.user, name.as_ptr(), &mut sink) } {
            _ if sink.is_short => {
                Err(io::Error::other("not all of the read callback's bytes could be taken"))
            }
            0 => Ok(sink.bytes),
            status if status == ls_status::LS_ERROR_FILE_NOT_FOUND as i32 => {
                Err(io::ErrorKind::NotFound.into())
            }
            status => Err(io::Error::other(format!("the read callback returned {status}"))),
        }
    }
}

type Loader<T> = fn(Source, &LoadOptions, &mut dyn FnMut(Warning)) -> Result<T>;

const RIG: Loader<Arc<Rig>> = |source, options, warn| Rig::load(source, options, warn);
const CLIPS: Loader<ls_clip_list> = |source, options, warn| {
    let clips = Clip::load(source, options, warn)?;
    Ok(ls_clip_list { pointers: clips.iter().map(Arc::as_ptr).collect(), _owned: clips })
};

/// Loads the file `name`, or `memory` under that name.
///
/// # Safety
/// All pointers are as the header says.
unsafe fn load<T>(
    loader: Loader<T>,
    name: *const c_char,
    memory: Option<(*const c_void, usize)>,
    options: *const ls_load_options,
) -> Result<T> {
    // SAFETY: the caller's promise.
    let (source, host, skeleton, clip_files) = unsafe {
        let source = match memory {
            None => text(name, "the path")?.into(),
            Some((data, size)) => {
                Source::Memory { name: text(name, "the name")?, bytes: array(data.cast(), size, "the data")? }
            }
        };
        let host = sized::read_options(options)?;
        let skeleton = optional_text(host.skeleton_path, "skeleton_path")?;
        (source, host, skeleton, texts(host.clip_files, host.clip_file_count, "clip_files")?)
    };
    #[allow(clippy::arc_with_non_send_sync, reason = "the reader stays on the calling thread")]
    let reader =
        host.read.map(|read| Arc::new(HostReader { read, user: host.read_user }) as Arc<dyn FileReader>);
    let options = LoadOptions {
        skeleton,
        clip_files: clip_files.into_iter().map(Source::from).collect(),
        reader,
        strict_parents: host.strict_parents != 0,
        strict_geometry_bind: host.strict_geometry_bind != 0,
        keep_exact_keys: host.keep_exact_keys != 0,
    };
    loader(source, &options, &mut |warning| host.warn(warning))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_load_options_init(options: *mut ls_load_options, size: usize) {
    // SAFETY: the header's contract.
    unsafe { sized::init(options, size) }
}

/// Loads a skeleton and every clip from a .usda, .usdc, .usd or .usdz file, with composition. Release the
/// rig with ls_rig_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_load(
    path: *const c_char,
    options: *const ls_load_options,
    out: Option<&mut MaybeUninit<*mut ls_rig>>,
) -> ls_status {
    // SAFETY: the header's contract.
    guard(|| give_shared(out, || unsafe { load(RIG, path, None, options) }))
}

/// As ls_rig_load, from a file's bytes. The name stands for its path: it names its only clip, and other
/// layers are found relative to it, through the read callback or else on disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_load_memory(
    name: *const c_char,
    data: *const c_void,
    size: usize,
    options: *const ls_load_options,
    out: Option<&mut MaybeUninit<*mut ls_rig>>,
) -> ls_status {
    // SAFETY: the header's contract.
    guard(|| give_shared(out, || unsafe { load(RIG, name, Some((data, size)), options) }))
}

/// Makes a new rig that has these clips too; the old rig and its characters carry on. A clip whose name is
/// taken is renamed, and one that drives nothing is dropped. Of the options, only the warning callback counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_with_clips(
    rig: Option<&ls_rig>,
    clips: *const *const ls_clip,
    count: usize,
    options: *const ls_load_options,
    out: Option<&mut MaybeUninit<*mut ls_rig>>,
) -> ls_status {
    guard(|| {
        // SAFETY: the header's contract.
        let (host, clips) = unsafe {
            let clips = array(clips, count, "the clips")?.iter().map(|&clip| shared(clip, "a clip"));
            (sized::read_options(options)?, clips.collect::<Result<Vec<_>>>()?)
        };
        give_shared(out, || Ok(given(rig, "the rig")?.with_clips(&clips, &mut |warning| host.warn(warning))))
    })
}

/// Loads a file's clips alone. A file with none gives LS_ERROR_NO_ANIMATION.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_list_load(
    path: *const c_char,
    options: *const ls_load_options,
    out: Option<&mut MaybeUninit<*mut ls_clip_list>>,
) -> ls_status {
    // SAFETY: the header's contract.
    guard(|| give_boxed(out, || unsafe { load(CLIPS, path, None, options) }))
}

/// As ls_clip_list_load, from a file's bytes. See ls_rig_load_memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_list_load_memory(
    name: *const c_char,
    data: *const c_void,
    size: usize,
    options: *const ls_load_options,
    out: Option<&mut MaybeUninit<*mut ls_clip_list>>,
) -> ls_status {
    // SAFETY: the header's contract.
    guard(|| give_boxed(out, || unsafe { load(CLIPS, name, Some((data, size)), options) }))
}

#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_list_destroy(list: Option<Box<ls_clip_list>>) {
    drop(list);
}

/// The number of clips.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_list_count(list: Option<&ls_clip_list>) -> u32 {
    list.map_or(0, |list| list.pointers.len() as u32)
}

/// The clips, as an array borrowed from the list.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_list_clips(list: Option<&ls_clip_list>) -> *const *const ls_clip {
    list.map_or(std::ptr::null(), |list| list.pointers.as_ptr())
}

/// Inside a read callback, copies the next bytes of the file. After a failure the whole read fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_file_sink_write(
    sink: Option<&mut ls_file_sink>,
    data: *const c_void,
    size: usize,
) -> ls_status {
    guard(|| {
        let sink = given(sink, "the sink")?;
        // SAFETY: the header's contract.
        let written = unsafe { array(data.cast::<u8>(), size, "the data") }.and_then(|bytes| {
            sink.bytes.try_reserve(size).map_err(|cause| Error::Unreadable(cause.to_string()))?;
            sink.bytes.extend_from_slice(bytes);
            Ok(())
        });
        sink.is_short |= written.is_err();
        written
    })
}
