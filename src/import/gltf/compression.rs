//! Decodes meshopt buffer views and Draco primitives. The two crates are not used outside this file.

use crate::error::Result;
use crate::import::limits::{Budget, Limit};
use crate::import::unreadable;
use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use meshoptimizer_rs::{Limits, Workspace, codec};
use serde::Deserialize;
use std::collections::BTreeMap;

/// A buffer view's `EXT_meshopt_compression` or `KHR_meshopt_compression`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MeshoptView {
    pub(super) buffer: usize,
    #[serde(default)]
    pub(super) byte_offset: usize,
    pub(super) byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

impl MeshoptView {
    pub(super) fn decode(&self, source: &[u8], budget: &Budget) -> Result<Vec<u8>> {
        let (count, stride) = (self.count, self.byte_stride);
        budget.spend(Limit::UnpackedBytes, count.saturating_mul(stride))?;
        let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, ..Limits::default() });
        // The crate's own call for buffer views refuses the newer vertex format of the KHR extension.
        let mut decode = || {
            let mut bytes = match codec::Mode::parse(&self.mode)? {
                codec::Mode::Attributes => codec::decode_vertex_buffer(count, stride, source, workspace)?,
                mode => {
                    return codec::decode_buffer_view(
                        mode,
                        codec::Filter::None,
                        count,
                        stride,
                        source,
                        workspace,
                    );
                }
            };
            match codec::Filter::parse(self.filter.as_deref().unwrap_or("NONE"))? {
                codec::Filter::None => {}
                codec::Filter::Octahedral => codec::decode_filter_oct(&mut bytes, count, stride, workspace)?,
                codec::Filter::Quaternion => codec::decode_filter_quat(&mut bytes, count, stride, workspace)?,
                codec::Filter::Exponential => codec::decode_filter_exp(&mut bytes, count, stride, workspace)?,
            }
            Ok(bytes)
        };
        decode().map_err(|cause| unreadable(format_args!("its meshopt data is damaged: {cause}")))
    }
}

/// A primitive's `KHR_draco_mesh_compression`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DracoPrimitive {
    pub(super) buffer_view: usize,
    /// The id in the Draco data of each glTF attribute.
    pub(super) attributes: BTreeMap<String, u32>,
}

pub(super) struct DracoMesh(draco_core::Mesh);

impl DracoMesh {
    pub(super) fn decode(source: &[u8], budget: &Budget) -> Result<Self> {
        // The decoder's tables take about this many bytes for each point and each face.
        const BYTES_PER_ITEM: u64 = 128;
        let left = budget.left(Limit::UnpackedBytes);
        let limits = DecodeLimits::default()
            .with_max_points(left / BYTES_PER_ITEM)
            .with_max_faces(left / BYTES_PER_ITEM)
            .with_max_decoded_bytes(left);
        let mut mesh = draco_core::Mesh::new();
        let decoded =
            MeshDecoder::new().decode(&mut DecoderBuffer::new(source).with_limits(limits), &mut mesh);
        decoded.map_err(|cause| unreadable(format_args!("its Draco data cannot be decoded: {cause}")))?;
        budget.spend(Limit::UnpackedBytes, 12 * mesh.num_faces())?;
        Ok(Self(mesh))
    }

    /// Three for each triangle.
    pub(super) fn indices(&self) -> Vec<u32> {
        self.0.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// An attribute's values for each point, with integers as they are stored.
    pub(super) fn attribute<const N: usize>(&self, id: u32, budget: &Budget) -> Result<Vec<[f32; N]>> {
        let attribute =
            self.0.attribute_by_unique_id(id).filter(|found| usize::from(found.num_components()) == N);
        let attribute = attribute.ok_or_else(|| {
            unreadable(format_args!("its Draco data has no attribute {id} of {N} components"))
        })?;
        budget.spend(Limit::UnpackedBytes, self.0.num_points().saturating_mul(size_of::<[f32; N]>()))?;
        Ok(attribute.read_f32s(self.0.num_points(), N).as_chunks().0.to_vec())
    }
}
