//! The binary buffer, with its views and accessors. Each writer returns an accessor's index.

use serde_json::{Value, json};
use std::collections::HashMap;

const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

/// What a GPU uses a view for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    None = 0,
    Vertices = 34962,
    Indices = 34963,
}

#[derive(Default)]
pub(super) struct Buffer {
    /// Every element has a multiple of four bytes, so all is aligned.
    pub(super) bytes: Vec<u8>,
    pub(super) views: Vec<Value>,
    pub(super) accessors: Vec<Value>,
    /// The accessor of each list of key times, by their bits.
    times: HashMap<Vec<u32>, usize>,
}

fn float_bytes(values: &[f32]) -> impl Iterator<Item = u8> {
    values.iter().flat_map(|value| value.to_le_bytes())
}

impl Buffer {
    fn view(&mut self, bytes: impl Iterator<Item = u8>, target: Target) -> usize {
        let start = self.bytes.len();
        self.bytes.extend(bytes);
        let mut view = json!({"buffer": 0, "byteOffset": start, "byteLength": self.bytes.len() - start});
        if target != Target::None {
            view["target"] = (target as u32).into();
        }
        self.views.push(view);
        self.views.len() - 1
    }

    /// Without a view, its elements are zero.
    fn accessor(&mut self, view: Option<usize>, component: u32, width: usize, count: usize) -> usize {
        let kind = match width {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{width}"),
        };
        let mut accessor = json!({"componentType": component, "type": kind, "count": count});
        view.into_iter().for_each(|view| accessor["bufferView"] = view.into());
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    fn set_bounds<const N: usize>(
        &mut self,
        accessor: usize,
        values: impl Iterator<Item = [f32; N]> + Clone,
    ) {
        for (key, pick) in [("min", f32::min as fn(_, _) -> _), ("max", f32::max)] {
            let bound = |axis| values.clone().map(|value| value[axis]).reduce(pick);
            self.accessors[accessor][key] = (0..N).filter_map(bound).collect();
        }
    }

    pub(super) fn floats<const N: usize>(&mut self, values: &[[f32; N]], target: Target) -> usize {
        let view = self.view(float_bytes(values.as_flattened()), target);
        self.accessor(Some(view), FLOAT, N, values.len())
    }

    pub(super) fn positions(&mut self, values: &[[f32; 3]]) -> usize {
        let accessor = self.floats(values, Target::Vertices);
        self.set_bounds(accessor, values.iter().copied());
        accessor
    }

    pub(super) fn times(&mut self, times: &[f32]) -> usize {
        let bits: Vec<u32> = times.iter().map(|time| time.to_bits()).collect();
        self.times.get(&bits).copied().unwrap_or_else(|| {
            let accessor = self.floats(times.as_chunks::<1>().0, Target::None);
            self.set_bounds(accessor, times.iter().map(|&time| [time]));
            *self.times.entry(bits).or_insert(accessor)
        })
    }

    pub(super) fn joints(&mut self, values: &[[u16; 4]]) -> usize {
        let view = self.view(values.as_flattened().iter().flat_map(|it| it.to_le_bytes()), Target::Vertices);
        self.accessor(Some(view), UNSIGNED_SHORT, 4, values.len())
    }

    pub(super) fn indices(&mut self, values: &[u32]) -> usize {
        let view = self.view(values.iter().flat_map(|index| index.to_le_bytes()), Target::Indices);
        self.accessor(Some(view), UNSIGNED_INT, 1, values.len())
    }

    /// `count` vectors that are zero apart from those at `indices`, which rise.
    pub(super) fn sparse(&mut self, count: usize, indices: &[u32], values: &[[f32; 3]]) -> usize {
        // Some loaders skip an accessor that has no data at all.
        let (indices, values) =
            if values.is_empty() { (&[0][..], &[[0.0; 3]][..]) } else { (indices, values) };
        let index_view = self.view(indices.iter().flat_map(|index| index.to_le_bytes()), Target::None);
        let value_view = self.view(float_bytes(values.as_flattened()), Target::None);
        let accessor = self.accessor(None, FLOAT, 3, count);
        self.accessors[accessor]["sparse"] = json!({
            "count": values.len(),
            "indices": {"bufferView": index_view, "componentType": UNSIGNED_INT},
            "values": {"bufferView": value_view},
        });
        self.set_bounds(accessor, values.iter().copied().chain((values.len() < count).then_some([0.0; 3])));
        accessor
    }
}
