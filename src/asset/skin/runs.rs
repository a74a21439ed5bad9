//! A mesh's vertices grouped by their number of influences, so that skinning has no branch for each vertex.

use super::influences::InfluenceTable;

/// Vertices are grouped within chunks of this many, which stay in the nearest cache from one run to the next.
const CHUNK: usize = 1024;

/// Vertices with the same number of influences.
#[derive(Debug)]
pub(crate) struct InfluenceRun {
    pub(crate) count: usize,
    pub(crate) vertices: Box<[u32]>,
    /// `count` for each vertex, with no padding.
    pub(crate) joints: Box<[u16]>,
    pub(crate) weights: Box<[f32]>,
    pub(crate) has_negative_weights: bool,
    /// Every weight is 1.
    pub(crate) has_unit_weights: bool,
}

impl InfluenceRun {
    /// The runs that hold every vertex once.
    pub(super) fn all(table: &InfluenceTable) -> Box<[Self]> {
        let (mut runs, mut by_count) = (Vec::new(), vec![Vec::new(); table.width + 1]);
        let mut rows = table.rows().zip(0..).peekable();
        while rows.peek().is_some() {
            for ((_, weights), vertex) in rows.by_ref().take(CHUNK) {
                by_count[weights.iter().take_while(|&&weight| weight != 0.0).count()].push(vertex);
            }
            for (count, vertices) in by_count.iter_mut().enumerate().filter(|(_, list)| !list.is_empty()) {
                runs.push(Self::new(table, count, std::mem::take(vertices)));
            }
        }
        runs.into()
    }

    fn new(table: &InfluenceTable, count: usize, vertices: Vec<u32>) -> Self {
        let entries = || vertices.iter().flat_map(|&vertex| (vertex as usize * table.width..).take(count));
        let joints = entries().map(|at| table.joints[at]).collect();
        let weights: Box<[f32]> = entries().map(|at| table.weights[at]).collect();
        let has_negative_weights = weights.iter().any(|&weight| weight < 0.0);
        let has_unit_weights = weights.iter().all(|&weight| weight == 1.0);
        Self { count, vertices: vertices.into(), joints, weights, has_negative_weights, has_unit_weights }
    }
}
