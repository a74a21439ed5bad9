//! What a package holds beside rig and clips, and poses for a network.

use super::arguments::{
    array, buffer, enum_from_c, non_null, optional_text, shared, writable, write_out, write_out_shared,
};
use super::sized::{self, growable};
use super::*;
use crate::{Document, DocumentKind, PoseEncoding};
use std::ffi::c_char;
use std::mem::MaybeUninit;

const KINDS: [DocumentKind; 2] = [DocumentKind::Graph, DocumentKind::Setup];

/// The kind of a text document stored in a package.
#[repr(u32)]
pub enum ls_document_kind {
    LS_DOCUMENT_GRAPH = 0,
    /// Limits, shapes, sockets, legs and tags.
    LS_DOCUMENT_SETUP = 1,
}

fn documents(rig: Option<&ls_rig>, kind: u32) -> impl Iterator<Item = &Document> {
    let all = rig.map_or(&[][..], |rig| rig.documents()).iter();
    all.filter(move |document| KINDS.get(kind as usize) == Some(&document.kind))
}

/// The number of graphs or setups that the rig's package holds. `kind` is an ls_document_kind.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_document_count(rig: Option<&ls_rig>, kind: u32) -> u32 {
    documents(rig, kind).count() as u32
}

/// A document's name, borrowed from the rig; NULL if there is no such index.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_document_name(rig: Option<&ls_rig>, kind: u32, index: u32) -> *const c_char {
    let document = documents(rig, kind).nth(index as usize);
    document.map_or(std::ptr::null(), |document| document.name.as_c_str().as_ptr())
}

/// The text of the document with this name, or of the first for NULL. It is borrowed from the rig.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_document_text(
    rig: Option<&ls_rig>,
    kind: u32,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `name` is NULL or a C string.
        let name = unsafe { optional_text(name, "the name") }?;
        let document =
            non_null(rig, "the rig")?.find_document(enum_from_c(kind, &KINDS, "the kind")?, name)?;
        write_out(out, || Ok(document.text.as_c_str().as_ptr()))
    })
}

/// Compiles the graph with this name in the rig's package; NULL gives the first. It uses the constraint tags
/// of the package's first setup. Release it with ls_graph_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_graph(
    rig: *const ls_rig,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*mut ls_graph>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `rig` is NULL or a live handle; `name` is NULL or a C string.
        write_out_shared(out, || unsafe { shared(rig, "the rig")?.graph(optional_text(name, "the name")?) })
    })
}

/// Compiles the setup with this name in the rig's package; NULL gives the first. Release it with
/// ls_setup_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_setup(
    rig: Option<&ls_rig>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*mut ls_setup>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `name` is NULL or a C string.
        write_out_shared(out, || non_null(rig, "the rig")?.setup(unsafe { optional_text(name, "the name") }?))
    })
}

/// A rotation in 48 bits, the same on every platform.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_quat48 {
    pub bytes: [u8; 6],
}

/// Quantises a rotation with the smallest-three encoding. The decoded rotation is within 0.009 degrees.
#[unsafe(no_mangle)]
pub extern "C" fn ls_quat_encode(rotation: ls_quat, out: Option<&mut MaybeUninit<ls_quat48>>) -> ls_status {
    guard(|| write_out(out, || Ok(ls_quat48 { bytes: crate::encode_rotation(rotation.into())? })))
}

/// Decodes a rotation. A code that ls_quat_encode cannot produce gives LS_ERROR_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub extern "C" fn ls_quat_decode(code: ls_quat48, out: Option<&mut MaybeUninit<ls_quat>>) -> ls_status {
    guard(|| write_out(out, || Ok(crate::decode_rotation(code.bytes)?.into())))
}

/// The precision of ls_pose_encode.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_pose_encoding {
    pub struct_size: u32,
    /// The bits for each of a rotation's three stored components, from 6 to 15, so a rotation takes 20 to 47
    /// bits. Default: 15.
    pub component_bits: u32,
    /// A translation or scale is omitted if it differs from the rest pose's by less than this fraction.
    /// Default: 0.0001.
    pub rest_tolerance: f32,
}

growable!(ls_pose_encoding {
    component_bits: PoseEncoding::default().component_bits,
    rest_tolerance: PoseEncoding::default().rest_tolerance,
});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_encoding_init(encoding: *mut ls_pose_encoding, size: usize) {
    // SAFETY: `encoding` is NULL or writable for `size` bytes.
    unsafe { sized::init(encoding, size) }
}

/// The most bytes that ls_pose_encode writes for any pose of the rig.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_encoded_pose_capacity(rig: Option<&ls_rig>) -> usize {
    rig.map_or(0, PoseEncoding::most_bytes)
}

/// Quantises the local transforms for network replication, omitting those at rest, and gives the number of
/// bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_encode(
    pose: Option<&ls_pose>,
    encoding: *const ls_pose_encoding,
    bytes: *mut u8,
    capacity: usize,
    out_size: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `encoding` is NULL or readable for its `struct_size`; `bytes` is writable for `capacity`
        // elements.
        let (ls_pose_encoding { component_bits, rest_tolerance, .. }, bytes) =
            unsafe { (sized::read_options(encoding)?, buffer(bytes, capacity, capacity, "bytes")?) };
        let encoding = PoseEncoding { component_bits, rest_tolerance };
        write_out(out_size, || non_null(pose, "the pose")?.encode(&encoding, bytes))
    })
}

/// Decodes a pose that ls_pose_encode wrote for the same rig; pass its exact size. Untrusted bytes are safe:
/// anything that the encoder cannot have written is rejected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_decode(
    pose: Option<&mut ls_pose>,
    bytes: *const u8,
    size: usize,
) -> ls_status {
    // SAFETY: `bytes` is readable for `size` elements.
    guard(|| writable(pose, "the pose")?.decode(unsafe { array(bytes, size, "the bytes") }?))
}
