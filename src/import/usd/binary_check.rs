//! Checks a binary layer before openusd reads it.
//!
//! openusd allocates whatever a count in the file asks for and follows offsets without end. Neither a
//! failed allocation nor an overflowed stack can be caught, so every count is checked against the file's size
//! here, in the order in which openusd will read it.

use super::{binary_patch, is_well_formed_path, unreadable};
use crate::error::Result;
use crate::import::limits::{Budget, Limit};
use openusd::usdc::CrateFile;
use std::collections::HashMap;
use std::io::Cursor;

/// What is wrong with the file.
type Checked<T> = Result<T, &'static str>;

const TOO_DEEP: &str = "it nests too deep";
/// The most that LZ4 can expand a byte to.
const LZ4_RATIO: usize = 255;
/// Compressed integers take at least two bits each before LZ4.
const INTEGERS_PER_BYTE: usize = 4;

/// Returns the layer as openusd is to read it.
pub(super) fn check(mut layer: Vec<u8>, budget: &Budget) -> Result<Vec<u8>> {
    let damaged = |fault| match fault {
        TOO_DEEP => budget.exceed(Limit::Nesting),
        _ => unreadable(format_args!("it is damaged or cut short: {fault}")),
    };
    let nesting = budget.left(Limit::Nesting) as usize;
    if let Some(&[major, minor, patch]) =
        layer.get(8..11).filter(|version| version[0] != 0 || !(7..=14).contains(&version[1]))
    {
        return Err(unreadable(format_args!(
            "it is binary USD of version {major}.{minor}.{patch}, and only 0.7 to 0.14 are read: convert it to .usda"
        )));
    }
    binary_patch::lower_version(&mut layer);
    let bytes = &*layer;
    let tables = check_sections(bytes, nesting).map_err(damaged)?;
    budget.spend(Limit::UnpackedBytes, tables)?;
    let file = CrateFile::open(Cursor::new(bytes)).map_err(unreadable)?;
    if !file.paths.iter().all(|path| is_well_formed_path(path.as_str().as_bytes())) {
        return Err(damaged("a path is malformed"));
    }
    let mut values = Values {
        bytes,
        nesting,
        checked: HashMap::new(),
        records_left: bytes.len() * 16,
        decoded: 0,
        has_array_edit: false,
    };
    let mut has_array_edit = Vec::new();
    for field in &file.fields {
        (values.decoded, values.has_array_edit) = (0, false);
        values.check(field.value_rep.0, 0).map_err(damaged)?;
        // Only the fields that a rig needs are decoded, one at a time, and then widened to doubles.
        budget.check(Limit::UnpackedBytes, values.decoded.saturating_mul(3))?;
        has_array_edit.push(values.has_array_edit);
    }
    Ok(binary_patch::patched(bytes, &file, &has_array_edit).unwrap_or(layer))
}

/// The rest of the file from some point.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn at(bytes: &'a [u8], offset: u64) -> Checked<Self> {
        usize::try_from(offset)
            .ok()
            .and_then(|offset| bytes.get(offset..))
            .map(Self)
            .ok_or("an offset lies past its end")
    }

    fn bytes(&mut self, count: usize, width: usize) -> Checked<&'a [u8]> {
        count
            .checked_mul(width)
            .and_then(|length| self.0.split_off(..length))
            .ok_or("a count reaches past its end")
    }

    fn array<const N: usize>(&mut self) -> Checked<[u8; N]> {
        Ok(self.bytes(1, N)?.as_chunks().0[0])
    }

    fn word(&mut self) -> Checked<u64> {
        self.array().map(u64::from_le_bytes)
    }

    fn count(&mut self) -> Checked<usize> {
        Ok(usize::try_from(self.word()?).unwrap_or(usize::MAX))
    }

    /// A count, then that many items.
    fn list(&mut self, width: usize) -> Checked<&'a [u8]> {
        let count = self.count()?;
        self.bytes(count, width)
    }

    /// An LZ4 block that is said to unpack to at least `least` bytes.
    fn block(&mut self, least: usize) -> Checked<&'a [u8]> {
        match self.list(1)? {
            [0, block @ ..] if least / LZ4_RATIO <= block.len() => Ok(block),
            _ => Err("a compressed block does not fit its count"),
        }
    }

    fn skip_integers(&mut self, count: usize) -> Checked<&'a [u8]> {
        self.block(count / INTEGERS_PER_BYTE)
    }

    /// Each is stored as a difference from the last: a common one, or one of 1, 2 or 4 bytes.
    fn integers(&mut self, count: usize) -> Checked<Vec<i32>> {
        let block = self.skip_integers(count)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let code_bytes = count.div_ceil(INTEGERS_PER_BYTE);
        let unpacked =
            lz4_flex::decompress(block, 4 + code_bytes + 4 * count).map_err(|_| "a block does not unpack")?;
        let mut reader = Reader(&unpacked);
        let (common, codes) = (i32::from_le_bytes(reader.array()?), reader.bytes(code_bytes, 1)?);
        let mut last = 0_i32;
        let next = |index: usize| {
            last = last.wrapping_add(match codes[index / 4] >> (index % 4 * 2) & 3 {
                0 => common,
                1 => i8::from_le_bytes(reader.array()?).into(),
                2 => i16::from_le_bytes(reader.array()?).into(),
                _ => i32::from_le_bytes(reader.array()?),
            });
            Ok(last)
        };
        (0..count).map(next).collect()
    }
}

/// Estimates the memory that the tables will take.
fn check_sections(bytes: &[u8], nesting: usize) -> Checked<usize> {
    let mut memory = 0_usize;
    let contents = Reader::at(bytes, 16)?.word()?;
    for entry in Reader::at(bytes, contents)?.list(32)?.chunks_exact(32).take(64) {
        let name = entry[..16].split(|&byte| byte == 0).next().unwrap_or_default();
        let mut section = Reader::at(bytes, Reader(&entry[16..]).word()?)?;
        let count = section.count()?;
        match name {
            b"TOKENS" => {
                let unpacked = section.count()?;
                section.block(unpacked)?;
                memory = memory.saturating_add(unpacked);
                if count > unpacked {
                    return Err("it counts more tokens than it has");
                }
            }
            b"STRINGS" => drop(section.bytes(count, 4)?),
            b"FIELDS" => {
                section.skip_integers(count)?;
                section.block(count.saturating_mul(8))?;
            }
            b"FIELDSETS" => drop(section.skip_integers(count)?),
            b"PATHS" => check_paths(section, count, nesting)?,
            b"SPECS" => (0..3).try_for_each(|_| section.skip_integers(count).map(drop))?,
            _ => continue,
        }
        memory = memory.saturating_add(count.saturating_mul(64));
    }
    Ok(memory)
}

/// The paths form a tree in which each entry says whether a child follows and where its sibling is.
fn check_paths(mut section: Reader, slots: usize, nesting: usize) -> Checked<()> {
    const BROKEN: &str = "its tree of paths is broken";
    let count = section.count()?;
    section.skip_integers(count)?;
    section.skip_integers(count)?;
    let jumps = section.integers(count)?;
    // The empty path has a slot but no entry.
    if slots > 2 * count + 1 {
        return Err(BROKEN);
    }
    let (mut pending, mut visits) = (Vec::from_iter((count > 0).then_some((0, 0))), 0);
    while let Some((index, depth)) = pending.pop() {
        visits += 1;
        let &jump = jumps.get(index).filter(|_| visits <= count).ok_or(BROKEN)?;
        if depth > 2 * nesting + 2 {
            return Err(TOO_DEEP);
        }
        if jump >= 0 {
            pending.push((index + jump.max(1) as usize, depth));
        }
        if jump > 0 || jump == -1 {
            pending.push((index + 1, depth + 1));
        }
    }
    Ok(())
}

struct Values<'a> {
    bytes: &'a [u8],
    nesting: usize,
    /// Time samples that have been checked, with their `decoded`; fields share them.
    checked: HashMap<u64, usize>,
    /// The bytes that the arrays of one field come to. Its samples can all be one large array.
    decoded: usize,
    /// Bounds the work, which dictionaries that share their entries could make exponential.
    records_left: usize,
    /// Whether the current field has one, which openusd would misread.
    has_array_edit: bool,
}

impl<'a> Values<'a> {
    /// A record has three flags, a type and 48 bits that are the value or its offset.
    fn check(&mut self, record: u64, depth: usize) -> Checked<()> {
        let [is_array, is_inline, is_compressed] = [63, 62, 61].map(|bit| record >> bit & 1 == 1);
        let (kind, offset) = ((record >> 48) as u8, record & ((1 << 48) - 1));
        self.records_left = self.records_left.checked_sub(1).ok_or("its values refer to each other")?;
        if depth > self.nesting {
            return Err(TOO_DEEP);
        }
        let reader = Reader::at(self.bytes, offset);
        match kind {
            _ if binary_patch::is_array_edit(record) => {
                self.has_array_edit = true;
                Ok(())
            }
            _ if is_array && is_inline => Err("an array is marked as inline"),
            1..=30 | 56 | 57 if is_array && offset != 0 => self.check_array(reader?, kind, is_compressed),
            31 if is_inline => Ok(()),
            31 => self.check_dictionary(&mut reader?, depth),
            32..=34 | 36 | 38 | 54 => check_list_edit(reader?, |reader| reader.list(4).map(drop)),
            37 | 39 => check_list_edit(reader?, |reader| reader.list(8).map(drop)),
            35 => check_list_edit(reader?, |reader| {
                (0..reader.count()?)
                    .try_for_each(|_| reader.bytes(1, 24).and_then(|_| self.check_dictionary(reader, depth)))
            }),
            55 => check_list_edit(reader?, |reader| reader.list(24).map(drop)),
            40 | 41 | 50 => reader?.list(4).map(drop),
            45 | 58 => reader?.list(8).map(drop),
            46 => {
                let before = self.decoded;
                match self.checked.get(&record) {
                    Some(&decoded) => self.decoded = before.saturating_add(decoded),
                    None => self.check_time_samples(reader?, depth)?,
                }
                if !self.has_array_edit {
                    self.checked.insert(record, self.decoded - before);
                }
                Ok(())
            }
            48 => self.check_array(reader?, 9, is_compressed),
            49 => reader?.list(16).map(drop),
            _ => Ok(()),
        }
    }

    fn check_array(&mut self, reader: Reader, kind: u8, is_compressed: bool) -> Checked<()> {
        self.decoded = self.decoded.saturating_add(array_bytes(reader, kind, is_compressed)?);
        Ok(())
    }

    /// Resolves an offset that is relative to its own position.
    fn follow(&self, reader: &mut Reader<'_>) -> Checked<u64> {
        let position = (self.bytes.len() - reader.0.len()) as u64;
        Ok(position.wrapping_add(reader.word()?))
    }

    fn check_time_samples(&mut self, mut reader: Reader, depth: usize) -> Checked<()> {
        let mut times = Reader::at(self.bytes, self.follow(&mut reader)?)?;
        self.check(times.word()?, depth + 1)?;
        let records = Reader::at(self.bytes, self.follow(&mut times)?)?.list(8)?;
        records.as_chunks().0.iter().try_for_each(|&record| self.check(u64::from_le_bytes(record), depth + 1))
    }

    fn check_dictionary(&mut self, reader: &mut Reader<'a>, depth: usize) -> Checked<()> {
        for _ in 0..reader.count()? {
            reader.bytes(1, 4)?;
            *reader = Reader::at(self.bytes, self.follow(reader)?)?;
            self.check(reader.word()?, depth + 1)?;
        }
        Ok(())
    }
}

/// A byte whose bits 1 to 6 say which lists follow.
fn check_list_edit<'a>(
    mut reader: Reader<'a>,
    mut check_list: impl FnMut(&mut Reader<'a>) -> Checked<()>,
) -> Checked<()> {
    let [lists] = reader.array()?;
    (0..(lists & 0x7e).count_ones()).try_for_each(|_| check_list(&mut reader))
}

/// Checks an array, and gives its size once decoded.
fn array_bytes(mut reader: Reader, kind: u8, is_compressed: bool) -> Checked<usize> {
    /// The bytes of an item of each type, from bool to vec4i.
    const WIDTHS: [usize; 31] = [
        0, 1, 1, 4, 4, 8, 8, 2, 4, 8, 4, 4, 4, 32, 72, 128, 32, 16, 8, 16, 8, 4, 8, 24, 12, 6, 12, 32, 16, 8,
        16,
    ];
    let width = WIDTHS.get(usize::from(kind)).copied().unwrap_or(if kind == 56 { 8 } else { 4 });
    let count = reader.count()?;
    match kind {
        3..=6 if is_compressed && count >= 4 => reader.skip_integers(count),
        7..=9 | 56 if is_compressed && count >= 4 => {
            // Floats are stored as integers, or as a table and indices into it.
            if reader.array()? == *b"t" {
                let entries = u32::from_le_bytes(reader.array()?);
                reader.bytes(entries as usize, width)?;
            }
            reader.skip_integers(count)
        }
        _ => reader.bytes(count, width),
    }
    .map(|_| count.saturating_mul(width))
}
