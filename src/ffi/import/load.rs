//! Loading rigs and clips.

use crate::ffi::arguments::{array, non_null, shared, text, write_out, write_out_boxed, write_out_shared};
use crate::ffi::*;
use crate::{Clip, LoadOptions, NameRules, Result, Rig, Source, Warning};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// The clips of one file, loaded without a rig.
pub struct ls_clip_list {
    _owned: Vec<Arc<Clip>>,
    pointers: Vec<*const Clip>,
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
/// Strings are NULL or NUL-terminated, and arrays and structs are readable for their sizes.
unsafe fn load<T>(
    loader: Loader<T>,
    name: *const c_char,
    memory: Option<(*const c_void, usize)>,
    options: *const ls_load_options,
) -> Result<T> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    let (source, host, options) = unsafe {
        let source = match memory {
            None => text(name, "the path")?.into(),
            Some((data, size)) => {
                Source::Memory { name: text(name, "the name")?, bytes: array(data.cast(), size, "the data")? }
            }
        };
        let host = sized::read_options(options)?;
        (source, host, host.checked()?)
    };
    loader(source, &options, &mut |warning| host.warn(warning))
}

/// Loads a skeleton, its meshes and every clip from a package or a USD, glTF, VRM, FBX or BVH file. The format is
/// detected from the content. Release the rig with ls_rig_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_load(
    path: *const c_char,
    options: *const ls_load_options,
    out: Option<&mut MaybeUninit<*mut ls_rig>>,
) -> ls_status {
    // SAFETY: `path` is NULL or a C string; `options` is NULL or initialised, with valid pointers.
    guard(|| write_out_shared(out, || unsafe { load(RIG, path, None, options) }))
}

/// As ls_rig_load, from a file's bytes. `name` acts as its path: a file's only clip is named after it, and
/// other layers are found relative to it, through the read callback or else on disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_load_memory(
    name: *const c_char,
    data: *const c_void,
    size: usize,
    options: *const ls_load_options,
    out: Option<&mut MaybeUninit<*mut ls_rig>>,
) -> ls_status {
    // SAFETY: `name` is NULL or a C string; `data` is readable for `size` bytes; `options` is NULL or
    // initialised, with valid pointers.
    guard(|| write_out_shared(out, || unsafe { load(RIG, name, Some((data, size)), options) }))
}

/// Makes a new rig with these clips added. The old rig and its characters are unaffected. A clip whose name
/// is taken is renamed, and one that animates nothing in the rig is dropped. Only the warning callback, name
/// rules and name map of the options are used; rules and a map, if set, replace those that the clips were
/// loaded with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_with_clips(
    rig: Option<&ls_rig>,
    clips: *const *const ls_clip,
    count: usize,
    options: *const ls_load_options,
    out: Option<&mut MaybeUninit<*mut ls_rig>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `clips` holds `count` handles, each NULL or live; `options` is NULL or initialised, with
        // valid pointers.
        let (host, rules, mut clips) = unsafe {
            let clips = array(clips, count, "the clips")?.iter().map(|&clip| shared(clip, "a clip"));
            let host = sized::read_options(options)?;
            (host, host.checked_name_rules()?, clips.collect::<Result<Vec<_>>>()?)
        };
        if rules != NameRules::default() {
            clips.iter_mut().for_each(|clip| *clip = clip.with_name_rules(&rules));
        }
        write_out_shared(out, || {
            Ok(non_null(rig, "the rig")?.with_clips(&clips, &mut |warning| host.warn(warning)))
        })
    })
}

/// Loads only the clips of a file, such as an animation-only FBX. A file with none gives
/// LS_ERROR_NO_ANIMATION. The clips adapt to the unit, axes and conversion of whichever loaded rig plays
/// them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_clip_list_load(
    path: *const c_char,
    options: *const ls_load_options,
    out: Option<&mut MaybeUninit<*mut ls_clip_list>>,
) -> ls_status {
    // SAFETY: `path` is NULL or a C string; `options` is NULL or initialised, with valid pointers.
    guard(|| write_out_boxed(out, || unsafe { load(CLIPS, path, None, options) }))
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
    // SAFETY: `name` is NULL or a C string; `data` is readable for `size` bytes; `options` is NULL or
    // initialised, with valid pointers.
    guard(|| write_out_boxed(out, || unsafe { load(CLIPS, name, Some((data, size)), options) }))
}

/// Frees the list. Clips that were retained, or added to a rig, stay alive.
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

/// Suggests the fewest ls_name_rule flags that would match more of a clip's joints to the rig's, together
/// with those that the clip was loaded with; zero if no rule would help.
#[unsafe(no_mangle)]
pub extern "C" fn ls_clip_suggest_name_rules(
    clip: Option<&ls_clip>,
    rig: Option<&ls_rig>,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    guard(|| {
        let (clip, rig) = (non_null(clip, "the clip")?, non_null(rig, "the rig")?);
        write_out(out, || Ok(clip.suggest_name_rules(rig.skeleton()).map_or(0, |rules| rules.bits())))
    })
}
