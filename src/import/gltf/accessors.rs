//! Reads accessors with bounds checks. The gltf crate's own readers trust the file's offsets and types.

use super::compression::{DracoMesh, DracoPrimitive};
use super::document::{Document, item};
use crate::error::{Error, Result};
use crate::import::files::beside;
use crate::import::limits::Limit;
use crate::import::scene::Request;
use crate::import::unreadable;
use base64::Engine;
use gltf::accessor::{DataType, Dimensions};
use gltf::json::validation::{Checked, USize64};
use gltf::json::{Accessor, Index};
use percent_encoding::percent_decode_str;
use std::cell::OnceCell;

pub(super) struct Accessors<'a> {
    document: &'a Document,
    request: &'a Request<'a>,
    binary_chunk: Option<&'a [u8]>,
    /// Each is read when it is first needed.
    buffers: Vec<OnceCell<Result<Vec<u8>>>>,
    /// The same for the buffer views that are compressed.
    decoded_views: Vec<OnceCell<Result<Vec<u8>>>>,
}

/// How an accessor's elements are stored.
#[derive(Clone, Copy)]
struct Layout {
    kind: DataType,
    width: usize,
    count: usize,
}

impl<'a> Accessors<'a> {
    pub(super) fn new(
        document: &'a Document,
        binary_chunk: Option<&'a [u8]>,
        request: &'a Request<'a>,
    ) -> Self {
        let [buffers, decoded_views] =
            [document.buffers.len(), document.buffer_views.len()].map(|count| vec![OnceCell::new(); count]);
        Self { document, request, binary_chunk, buffers, decoded_views }
    }

    /// Elements of `N` components. Integers are normalized if the accessor says so.
    pub(super) fn floats<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>> {
        let is_normalized = item(&self.document.accessors, index.value(), "accessor")?.normalized;
        self.read(index, is_normalized, |value| value as f32)
    }

    /// As [`Self::floats`], but integers are always normalized.
    pub(super) fn normalized<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>> {
        self.read(index, true, |value| value as f32)
    }

    pub(super) fn integers<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[u32; N]>> {
        self.read(index, false, |value| value as u32)
    }

    pub(super) fn draco_mesh(&self, primitive: &DracoPrimitive) -> Result<DracoMesh> {
        DracoMesh::decode(self.view(primitive.buffer_view)?.0, &self.request.files.budget)
    }

    /// An attribute of a Draco mesh, which the accessor `index` describes.
    pub(super) fn draco_floats<const N: usize>(
        &self,
        mesh: &DracoMesh,
        id: u32,
        index: Index<Accessor>,
        always_normalize: bool,
    ) -> Result<Vec<[f32; N]>> {
        let accessor = item(&self.document.accessors, index.value(), "accessor")?;
        let mut values = mesh.attribute(id, &self.request.files.budget)?;
        if let Checked::Valid(kind) = &accessor.component_type
            && let Some(largest) = largest(kind.0).filter(|_| always_normalize || accessor.normalized)
        {
            values
                .as_flattened_mut()
                .iter_mut()
                .for_each(|value| *value = (*value / largest as f32).max(-1.0));
        }
        Ok(values)
    }

    fn read<T: Copy + Default, const N: usize>(
        &self,
        index: Index<Accessor>,
        is_normalized: bool,
        convert: fn(f64) -> T,
    ) -> Result<Vec<[T; N]>> {
        let accessor = item(&self.document.accessors, index.value(), "accessor")?;
        let fault = |cause: &str| unreadable(format_args!("accessor {index} {cause}"));
        let (Checked::Valid(kind), Checked::Valid(shape)) = (&accessor.component_type, accessor.type_) else {
            return Err(fault("is of an unknown type"));
        };
        if shape.multiplicity() != N || shape == Dimensions::Mat2 {
            return Err(fault(&format!("has {} components where {N} are needed", shape.multiplicity())));
        }
        let layout = Layout { kind: kind.0, width: N, count: size(accessor.count) };
        let rows = |view: Index<_>, offset: USize64, layout: Layout| {
            let (bytes, stride) = self.view(view.value())?;
            layout.rows(bytes, size(offset), stride).ok_or_else(|| fault("does not fit its buffer view"))
        };
        let dense =
            accessor.buffer_view.map(|view| rows(view, accessor.byte_offset.unwrap_or_default(), layout));
        let dense = dense.transpose()?;
        self.request
            .files
            .budget
            .spend(Limit::UnpackedBytes, layout.count.saturating_mul(size_of::<[T; N]>()))?;
        let element = |row: &[u8]| {
            std::array::from_fn(|at| convert(number(&row[at * kind.0.size()..], kind.0, is_normalized)))
        };
        let mut elements: Vec<[T; N]> = match dense {
            Some(rows) => rows.map(element).collect(),
            None => vec![[T::default(); N]; layout.count],
        };
        let Some(sparse) = &accessor.sparse else { return Ok(elements) };
        let Checked::Valid(index_kind) = &sparse.indices.component_type else {
            return Err(fault("has sparse indices of an unknown type"));
        };
        let count = Some(size(sparse.count)).filter(|&count| count <= layout.count);
        let count = count.ok_or_else(|| fault("has more sparse values than elements"))?;
        let index_layout = Layout { kind: index_kind.0, width: 1, count };
        let places = rows(sparse.indices.buffer_view, sparse.indices.byte_offset, index_layout)?;
        let values = rows(sparse.values.buffer_view, sparse.values.byte_offset, Layout { count, ..layout })?;
        for (place, row) in places.zip(values) {
            let place = elements.get_mut(number(place, index_kind.0, false) as usize);
            *place.ok_or_else(|| fault("has a sparse index past its end"))? = element(row);
        }
        Ok(elements)
    }

    /// A view's bytes, and its stride if it has one.
    fn view(&self, index: usize) -> Result<(&[u8], Option<usize>)> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let stored = |buffer: usize, offset: usize, length: usize| {
            self.buffer(buffer)?.get(offset..).and_then(|bytes| bytes.get(..length)).ok_or_else(|| {
                unreadable(format_args!("buffer view {index} reaches past its buffer: is that cut short?"))
            })
        };
        let bytes = match view.extensions.as_ref().and_then(|extensions| extensions.meshopt.as_ref()) {
            Some(meshopt) => {
                let source = || stored(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length);
                let decode = || meshopt.decode(source()?, &self.request.files.budget);
                self.decoded_views[index].get_or_init(decode).as_deref().map_err(Clone::clone)?
            }
            None => stored(view.buffer, view.byte_offset, view.byte_length)?,
        };
        Ok((bytes, view.byte_stride.filter(|&stride| stride > 0)))
    }

    fn buffer(&self, index: usize) -> Result<&[u8]> {
        let Some(uri) = &item(&self.document.buffers, index, "buffer")?.uri else {
            let own = self.binary_chunk.filter(|_| index == 0);
            return own.ok_or_else(|| unreadable(format_args!("buffer {index} has no data")));
        };
        self.buffers[index].get_or_init(|| self.fetch(uri)).as_deref().map_err(Clone::clone)
    }

    fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, digits) =
                data.split_once(";base64,").ok_or_else(|| unreadable("a data URI is not base64"))?;
            let decoded =
                base64::engine::general_purpose::STANDARD_NO_PAD.decode(digits.trim_end_matches('='));
            return decoded.map_err(|cause| unreadable(format_args!("a data URI is damaged: {cause}")));
        }
        let (files, from) = (&self.request.files, self.request.source.to_string());
        let read = |name: &str| files.read_reference(&beside(&from, name), &from);
        files.budget.spend(Limit::Layers, 1)?;
        // Some exporters leave a percent sign in a file's name as it is.
        let decoded = percent_decode_str(uri).decode_utf8_lossy();
        let bytes = match read(&decoded) {
            Err(Error::FileNotFound) if decoded != uri => read(uri),
            outcome => outcome,
        };
        bytes.map_err(|cause| match cause {
            Error::FileNotFound => unreadable(format_args!("its buffer '{decoded}' is missing")),
            _ => cause.in_file(decoded),
        })
    }
}

impl Layout {
    /// The bytes from the start of each element on; `None` if they do not all lie in the view.
    fn rows(self, view: &[u8], offset: usize, stride: Option<usize>) -> Option<impl Iterator<Item = &[u8]>> {
        let length = self.kind.size() * self.width;
        let stride = Some(stride.unwrap_or(length)).filter(|&stride| stride >= length)?;
        let span =
            self.count.checked_sub(1).map_or(Some(0), |last| last.checked_mul(stride)?.checked_add(length));
        Some(view.get(offset..)?.get(..span?)?.chunks(stride))
    }
}

fn size(number: USize64) -> usize {
    usize::try_from(number.0).unwrap_or(usize::MAX)
}

fn number(bytes: &[u8], kind: DataType, is_normalized: bool) -> f64 {
    let (two, four) = (|| [bytes[0], bytes[1]], || [bytes[0], bytes[1], bytes[2], bytes[3]]);
    let value: f64 = match kind {
        DataType::F32 => f32::from_le_bytes(four()).into(),
        DataType::I8 => bytes[0].cast_signed().into(),
        DataType::U8 => bytes[0].into(),
        DataType::I16 => i16::from_le_bytes(two()).into(),
        DataType::U16 => u16::from_le_bytes(two()).into(),
        DataType::U32 => u32::from_le_bytes(four()).into(),
    };
    largest(kind).filter(|_| is_normalized).map_or(value, |largest| (value / largest).max(-1.0))
}

/// The integer that normalizes to 1.
fn largest(kind: DataType) -> Option<f64> {
    match kind {
        DataType::F32 => None,
        DataType::I8 => Some(i8::MAX.into()),
        DataType::U8 => Some(u8::MAX.into()),
        DataType::I16 => Some(i16::MAX.into()),
        DataType::U16 => Some(u16::MAX.into()),
        DataType::U32 => Some(u32::MAX.into()),
    }
}
