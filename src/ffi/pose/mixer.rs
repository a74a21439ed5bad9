//! Blends of any number of inputs, and layers.

use crate::error::require;
use crate::ffi::arguments::{array, enum_from_c, non_null, texts, writable, write_out_boxed};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::{BlendInput, Error, LayerMode, Mixer, PoseSource, Result};
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// How a layer acts on the pose beneath it.
#[repr(u32)]
pub enum ls_layer_mode {
    /// Blends each joint towards the layer's local transform.
    LS_LAYER_OVERRIDE = 0,
    /// As override, but rotations are blended in model space (mesh space).
    LS_LAYER_MODEL_SPACE = 1,
    /// The layer is an additive clip, whose delta is scaled by the weight and added.
    LS_LAYER_ADDITIVE = 2,
}

pub(in crate::ffi) const LAYER_MODES: [LayerMode; 3] =
    [LayerMode::Override, LayerMode::ModelSpace, LayerMode::Additive];

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_mixer_options {
    pub struct_size: u32,
    /// Extra curves to blend, in addition to those of the rig's clips.
    pub curve_names: *const *const c_char,
    pub curve_count: usize,
}

growable!(ls_mixer_options {});

/// One input of a blend, or one layer. Set either playhead or pose.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_blend_input {
    pub struct_size: u32,
    /// Zero or more in a blend; from 0 to 1 for a layer. At 0 the input is not sampled. Default: 1.
    pub weight: f32,
    pub playhead: *const ls_playhead,
    /// Must not be the output pose.
    pub pose: *const ls_pose,
    /// Multiplies the weight, joint by joint. May be NULL.
    pub mask: *const ls_mask,
    /// For a pose: a value for each of the mixer's curves, or none.
    pub curve_values: *const f32,
    pub curve_count: usize,
}

growable!(ls_blend_input { weight: 1.0 });

const NOT_THE_OUTPUT: &str = "another pose than the output";

impl ls_blend_input {
    /// # Safety
    /// Its handles are NULL or live, and `curve_values` is readable for its count, throughout `'a`.
    unsafe fn input<'a>(&self, output: *const ls_pose) -> Result<BlendInput<'a>> {
        require(self.pose.is_null() || self.pose != output, "an input pose", NOT_THE_OUTPUT)?;
        // SAFETY: the caller meets this function's `# Safety` conditions.
        let (playhead, pose, mask, curves) = unsafe {
            let curves = array(self.curve_values, self.curve_count, "curve_values")?;
            (self.playhead.as_ref(), self.pose.as_ref(), self.mask.as_ref(), curves)
        };
        let source = match (playhead, pose) {
            (Some(playhead), None) => PoseSource::Clip(playhead),
            (None, Some(pose)) => PoseSource::Pose(pose, curves),
            _ => {
                return Err(Error::InvalidArgument {
                    what: "an input",
                    expected: "given a playhead or a pose",
                });
            }
        };
        Ok(BlendInput { source, weight: self.weight, mask })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mixer_options_init(options: *mut ls_mixer_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_blend_input_init(input: *mut ls_blend_input, size: usize) {
    // SAFETY: `input` is NULL or writable for `size` bytes.
    unsafe { sized::init(input, size) }
}

/// Creates a mixer, which blends poses and applies layers. One mixer can serve any number of characters in
/// turn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mixer_create(
    rig: Option<&ls_rig>,
    options: *const ls_mixer_options,
    out: Option<&mut MaybeUninit<*mut ls_mixer>>,
) -> ls_status {
    // SAFETY: `options` is NULL or readable for its `struct_size`; `options.curve_names` holds
    // `options.curve_count` C strings.
    guard(|| unsafe {
        let options = sized::read_options(options)?;
        let names = texts(options.curve_names, options.curve_count, "curve_names")?;
        write_out_boxed(out, || Mixer::with_curves(non_null(rig, "the rig")?, &names))
    })
}

/// Frees a mixer.
#[unsafe(no_mangle)]
pub extern "C" fn ls_mixer_destroy(mixer: Option<Box<ls_mixer>>) {
    drop(mixer);
}

/// N-way blend: sets a pose to the weighted average of the inputs, with the weights normalised for each
/// joint. A joint with no weight takes the rest pose. The mixer's curves are blended too; a curve that an
/// input lacks counts as 0, or as its blend shape's default weight.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mixer_blend(
    mixer: Option<&mut ls_mixer>,
    pose: *mut ls_pose,
    inputs: *const ls_blend_input,
    count: usize,
) -> ls_status {
    // SAFETY: `inputs` holds `count` initialised structs with valid pointers. `pose` is NULL or live, and is
    // borrowed only after the check that it is not an input.
    guard(|| unsafe {
        let inputs = sized::read_each(inputs, count).map(|input| input?.input(pose));
        inputs.clone().try_for_each(|input| input.map(drop))?;
        non_null(mixer, "the mixer")?.blend_each(writable(pose.as_mut(), "the pose")?, inputs.flatten())
    })
}

/// Applies one input as a layer over a pose and over the mixer's curves. `mode` is an ls_layer_mode. Layers
/// apply in the order of the calls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mixer_layer(
    mixer: Option<&mut ls_mixer>,
    pose: *mut ls_pose,
    input: *const ls_blend_input,
    mode: u32,
) -> ls_status {
    // SAFETY: `input` is NULL or initialised, with valid pointers. `pose` is NULL or live, and is borrowed
    // only after the check that it is not the input.
    guard(|| unsafe {
        let (input, mode) =
            (sized::read(input)?.input(pose)?, enum_from_c(mode, &LAYER_MODES, "the layer mode")?);
        non_null(mixer, "the mixer")?.layer(writable(pose.as_mut(), "the pose")?, input, mode)
    })
}

/// The curve values that result from the last blend and the layers applied since. Borrowed from the mixer.
#[unsafe(no_mangle)]
pub extern "C" fn ls_mixer_curves(mixer: Option<&ls_mixer>) -> *const ls_curves {
    mixer.map_or(std::ptr::null(), |mixer| mixer.curves())
}

/// Copies another pose's transforms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_copy(pose: *mut ls_pose, other: *const ls_pose) -> ls_status {
    // SAFETY: `pose` and `other` are NULL or live handles.
    unsafe { ls_pose_interpolate(pose, other, other, 0.0) }
}

/// Interpolates between two other poses: exactly `from` at 0, and exactly `to` at 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_interpolate(
    pose: *mut ls_pose,
    from: *const ls_pose,
    to: *const ls_pose,
    fraction: f32,
) -> ls_status {
    // SAFETY: `from`, `to` and `pose` are NULL or live handles. The poses are borrowed only once they are
    // known to differ.
    guard(|| unsafe {
        require(pose.is_null() || ![from, to].contains(&pose.cast_const()), "an input pose", NOT_THE_OUTPUT)?;
        let (from, to) =
            (non_null(from.as_ref(), "the first pose")?, non_null(to.as_ref(), "the second pose")?);
        writable(pose.as_mut(), "the pose")?.interpolate(from, to, fraction)
    })
}
