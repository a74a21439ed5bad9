//! Replaces the values of a binary layer that openusd would misread.
//!
//! Each field of the file has a 64-bit record: flags, a type, and the value or its offset.

use openusd::usdc::CrateFile;
use std::io::Cursor;

/// The newest minor version that openusd opens. Later ones add only kinds of splines, which are ignored, and
/// array edits.
const NEWEST_MINOR_VERSION: u8 = 12;
const ARRAY_EDIT_BIT: u64 = 1 << 60;
const OFFSET_MASK: u64 = (1 << 48) - 1;
const PAYLOAD: u64 = 47;
const PAYLOAD_LIST_EDIT: u64 = 55;

pub(super) fn lower_version(bytes: &mut [u8]) {
    if let Some(minor) = bytes.get_mut(9) {
        *minor = NEWEST_MINOR_VERSION.min(*minor);
    }
}

pub(super) fn is_array_edit(record: u64) -> bool {
    record & ARRAY_EDIT_BIT != 0
}

/// The layer with its records replaced; `None` if none needs it. `has_array_edit` is for each field.
pub(super) fn patched(
    bytes: &[u8],
    file: &CrateFile<Cursor<&[u8]>>,
    has_array_edit: &[bool],
) -> Option<Vec<u8>> {
    let word = |at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    // `payload = None` is stored as an empty payload, which openusd takes for one of the default prim.
    let is_empty_payload = |record: u64| {
        let indices = word((record & OFFSET_MASK) as usize)?;
        let asset = file.tokens.get(*file.strings.get(indices as u32 as usize)?)?;
        Some(asset.is_empty() && file.paths.get((indices >> 32) as usize)?.is_empty())
    };
    let empty_list = PAYLOAD_LIST_EDIT << 48 | bytes.len() as u64;
    let old = file.fields.iter().map(|field| field.value_rep.0);
    let replace = |(record, &has_array_edit): (u64, &bool)| match record >> 48 {
        // A record of no type fails only the attribute that has it, and only if that is read.
        _ if has_array_edit => 0,
        PAYLOAD if is_empty_payload(record) == Some(true) => empty_list,
        _ => record,
    };
    let records: Vec<u64> = old.clone().zip(has_array_edit).map(replace).collect();
    if old.eq(records.iter().copied()) {
        return None;
    }

    // The section is a count, then the names and the records, each a compressed block after its length.
    let contents = word(16)? as usize;
    let mut entries = (0..file.sections.len()).map(|section| contents + 8 + 32 * section);
    let entry = entries.find(|&entry| bytes[entry..].starts_with(b"FIELDS\0"))?;
    let start = word(entry + 16)? as usize;
    let count_and_names = bytes.get(start..)?.get(..16 + word(start + 8)? as usize)?;
    let block = lz4_flex::compress(&Vec::from_iter(records.into_iter().flat_map(u64::to_le_bytes)));
    let section = [count_and_names, &(block.len() as u64 + 1).to_le_bytes(), &[0], &block].concat();
    // The byte 1 is the explicit, empty list.
    let mut out = [bytes, &[1], &section].concat();
    out[entry + 16..entry + 24].copy_from_slice(&(bytes.len() as u64 + 1).to_le_bytes());
    out[entry + 24..entry + 32].copy_from_slice(&(section.len() as u64).to_le_bytes());
    Some(out)
}
