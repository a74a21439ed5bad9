//! Joint indices and weights, from any layout to one table.

use super::builder::{Influences, MeshBuilder, MeshJoint};
use super::{Checked, MAX_ENTRIES, require_finite, require_length, require_points};
use crate::asset::Skeleton;
use crate::sort;

/// The largest `max_influences`.
pub(crate) const MAX_INFLUENCES: usize = 256;

/// `width` influences for each vertex, the largest weight first, then padding of weight zero.
#[derive(Debug)]
pub(crate) struct InfluenceTable {
    pub(crate) width: usize,
    pub(crate) joints: Box<[u16]>,
    pub(crate) weights: Box<[f32]>,
}

#[derive(Clone, Copy)]
struct Influence {
    /// The point; zero throughout a rigid mesh.
    row: u32,
    joint: u32,
    weight: f32,
}

impl InfluenceTable {
    /// `points` gives the point behind each vertex. `map` gains an entry if some point must stand still.
    pub(super) fn new(mesh: &MeshBuilder, points: &[u32], map: &mut Vec<MeshJoint>) -> Checked<Self> {
        if mesh.max_influences > MAX_INFLUENCES {
            return Err(format!("max_influences is {}; the most is {MAX_INFLUENCES}", mesh.max_influences));
        }
        if map.len() > Skeleton::MAX_JOINTS {
            return Err(format!(
                "its joint map has {} entries; the most is {}",
                map.len(),
                Skeleton::MAX_JOINTS
            ));
        }
        let is_rigid = matches!(mesh.influences, Influences::None | Influences::Rigid { .. });
        let normalizes =
            mesh.normalize_weights || mesh.max_influences > 0 || mesh.influences == Influences::None;
        let mut list = list(mesh, map.len())?;
        let mut rows: Vec<&[Influence]> = vec![&[]; if is_rigid { 1 } else { mesh.points.len() }];
        for row in list.chunk_by_mut(|a, b| a.row == b.row) {
            let index = row[0].row as usize;
            sort::by(row, |a, b| b.weight.total_cmp(&a.weight));
            let kept = if mesh.max_influences == 0 { row.len() } else { row.len().min(mesh.max_influences) };
            let row = &mut row[..kept];
            if !normalizes || normalize(row) {
                rows[index] = row;
            }
        }
        let still = [Influence { row: 0, joint: map.len() as u32, weight: 1.0 }];
        // Padding needs an entry to name too.
        if map.is_empty() || normalizes && rows.iter().any(|row| row.is_empty()) {
            map.push(MeshJoint { joint: None, inverse_bind: None });
        }
        rows.iter_mut().filter(|row| normalizes && row.is_empty()).for_each(|row| *row = &still);

        let width = rows.iter().map(|row| row.len()).fold(mesh.max_influences.max(1), usize::max);
        let mut table = Self::zeroed(width, points.len())?;
        for (vertex, &point) in points.iter().enumerate() {
            table.set_row(vertex, rows[if is_rigid { 0 } else { point as usize }]);
        }
        Ok(table)
    }

    fn zeroed(width: usize, vertices: usize) -> Checked<Self> {
        let Some(size) = width.checked_mul(vertices).filter(|&size| size <= MAX_ENTRIES) else {
            return Err(format!(
                "{width} influences on {vertices} vertices are too many: set max_influences"
            ));
        };
        Ok(Self { width, joints: vec![0; size].into(), weights: vec![0.0; size].into() })
    }

    /// The `width` strongest influences of each vertex, normalised. A vertex without any follows the entry `still`.
    pub(super) fn strongest(&self, width: usize, still: u32) -> Checked<Self> {
        let (mut table, mut row) = (Self::zeroed(width, self.joints.len() / self.width)?, Vec::new());
        for (vertex, (joints, weights)) in self.rows().enumerate() {
            let kept = joints.iter().zip(weights).filter(|(_, weight)| **weight != 0.0).take(width);
            row.clear();
            row.extend(kept.map(|(&joint, &weight)| Influence { row: 0, joint: joint.into(), weight }));
            if !normalize(&mut row) {
                row = vec![Influence { row: 0, joint: still, weight: 1.0 }];
            }
            table.set_row(vertex, &row);
        }
        Ok(table)
    }

    fn set_row(&mut self, vertex: usize, row: &[Influence]) {
        for (at, influence) in (vertex * self.width..).zip(row) {
            (self.joints[at], self.weights[at]) = (influence.joint as u16, influence.weight);
        }
    }

    /// Each vertex's joints and weights.
    #[inline(always)]
    pub(crate) fn rows(&self) -> impl Iterator<Item = (&[u16], &[f32])> + Clone {
        self.joints.chunks_exact(self.width).zip(self.weights.chunks_exact(self.width))
    }
}

/// The influences that count, by row and joint, each pair once.
fn list(mesh: &MeshBuilder, joint_count: usize) -> Checked<Vec<Influence>> {
    let (joints, weights, row_of): (_, _, &dyn Fn(usize) -> u32) = match &mesh.influences {
        Influences::None => return Ok(Vec::new()),
        Influences::Rigid { joints, weights } => (joints, weights, &|_| 0),
        Influences::PerPoint { count, joints, weights } => {
            let of = format!("points at {count} each");
            if count.checked_mul(mesh.points.len()) != Some(joints.len()) {
                return Err(format!("it has {} joint indices for {} {of}", joints.len(), mesh.points.len()));
            }
            (joints, weights, &move |at| (at / count) as u32)
        }
        Influences::Listed { points, joints, weights } => {
            require_length(points.len(), joints.len(), "influenced points", "joint indices")?;
            require_points(points, mesh.points.len(), "influence")?;
            (joints, weights, &move |at| points[at])
        }
    };
    require_length(weights.len(), joints.len(), "weights", "joint indices")?;
    require_finite(weights, f32::is_finite, "weight")?;
    let mut list = Vec::new();
    for (at, (&joint, &weight)) in joints.iter().zip(weights).enumerate().filter(|(_, (_, w))| **w != 0.0) {
        let row = row_of(at);
        if joint as usize >= joint_count {
            return Err(format!("point {row} is bound to joint {joint}, but there are {joint_count}"));
        }
        list.push(Influence { row, joint, weight });
    }
    sort::by_key(&mut list, |influence| (influence.row, influence.joint));
    list.dedup_by(|later, first| {
        let is_repeat = (later.row, later.joint) == (first.row, first.joint);
        if is_repeat {
            first.weight += later.weight;
        }
        is_repeat
    });
    list.retain(|influence| influence.weight != 0.0);
    match list.iter().find(|influence| !influence.weight.is_finite()) {
        Some(influence) => Err(format!("the weights of point {} are too large to add", influence.row)),
        None => Ok(list),
    }
}

/// Makes the weights sum to 1, keeping their bits if they do. False if there is no weight to share out.
fn normalize(row: &mut [Influence]) -> bool {
    let sum: f64 = row.iter().map(|influence| f64::from(influence.weight)).sum();
    let size: f64 = row.iter().map(|influence| f64::from(influence.weight.abs())).sum();
    let has_weight = sum > 1e-6 * size;
    if has_weight && (sum - 1.0).abs() > f64::from(f32::EPSILON) {
        row.iter_mut().for_each(|influence| influence.weight = (f64::from(influence.weight) / sum) as f32);
    }
    has_weight
}
