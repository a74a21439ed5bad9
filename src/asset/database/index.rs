//! A database's frames, laid out for the search: a tree of bounding boxes with 16 children to a node, over leaves of 16
//! frames.
//!
//! The tree is complete, so the children of node `n` are `16 n` and the 15 after it. Its boxes bound only the head of a
//! point, which is the axes of most variance. The search reads a leaf's tail only if the head leaves it a chance.

use super::schema::MAX_FEATURES;
use super::space::Point;

pub(crate) const FANOUT: usize = 16;

/// For each child or frame: a cost, a set of tags, or two coordinates.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct IntRow(pub(crate) [i32; FANOUT]);

/// The nodes at one height.
#[derive(Debug, Default)]
pub(crate) struct Level {
    /// For each node, its children's least biases, and then for each pair of the head their least and greatest.
    pub(crate) boxes: Vec<IntRow>,
    /// For each node, the tags that any frame of a child has, and those that all have. Empty without tags.
    pub(crate) tags: Vec<[IntRow; 2]>,
}

#[derive(Debug, Default)]
pub(crate) struct Index {
    /// The pairs of coordinates in a head and in a tail.
    pub(crate) head_pairs: usize,
    pub(crate) tail_pairs: usize,
    /// For each leaf, its frames' biases and then their heads.
    pub(crate) heads: Vec<IntRow>,
    pub(crate) tails: Vec<IntRow>,
    /// A leaf that is not full repeats its last frame.
    pub(crate) frames: Vec<[u32; FANOUT]>,
    /// For each leaf. Empty without tags.
    pub(crate) tags: Vec<IntRow>,
    /// The leaves after these hold the frames that are not searched.
    pub(crate) searched_leaves: usize,
    /// From the leaves' parents up to the root.
    pub(crate) levels: Vec<Level>,
    /// Each frame's leaf times 16, plus its lane.
    slots: Vec<u32>,
}

/// What a node knows about one child.
#[derive(Clone, Copy)]
struct Summary {
    corners: [Point; 2],
    bias: i32,
    tags: [u32; 2],
}

impl Summary {
    fn merged(mut self, other: Self) -> Self {
        let [low, high] = &mut self.corners;
        low.iter_mut().zip(other.corners[0].iter()).for_each(|(own, &it)| *own = it.min(*own));
        high.iter_mut().zip(other.corners[1].iter()).for_each(|(own, &it)| *own = it.max(*own));
        let tags = [self.tags[0] | other.tags[0], self.tags[1] & other.tags[1]];
        Self { bias: self.bias.min(other.bias), tags, ..self }
    }
}

impl Point {
    /// Two coordinates, as a row holds them.
    #[inline(always)]
    pub(crate) fn pair(&self, pair: usize) -> i32 {
        i32::from(self[2 * pair] as u16) | i32::from(self[2 * pair + 1]) << 16
    }
}

fn row<T>(items: &[T; FANOUT], value: impl Fn(&T) -> i32) -> IntRow {
    IntRow(items.each_ref().map(value))
}

impl Index {
    /// `order` lists at least one frame, and none twice. `describe` gives a frame's bias and its tags.
    pub(super) fn new(
        points: &[i16],
        width: usize,
        order: &[u32],
        describe: &dyn Fn(u32) -> (i32, u32),
    ) -> Self {
        let (count, pairs) = (points.len() / width, width / 2);
        let head_pairs = (pairs / 2 + 1).min(pairs);
        let (tail_pairs, searched_leaves) = (pairs - head_pairs, order.len().div_ceil(FANOUT));
        let mut index =
            Self { head_pairs, tail_pairs, searched_leaves, slots: vec![u32::MAX; count], ..Self::default() };
        let leaves = searched_leaves + (count - order.len()).div_ceil(FANOUT);
        index.heads.reserve_exact(leaves * (1 + head_pairs));
        index.tails.reserve_exact(leaves * tail_pairs);
        index.frames.reserve_exact(leaves);

        let summary = |frame: u32| {
            let (mut point, (bias, tags)) = (Point::default(), describe(frame));
            point[..width].copy_from_slice(&points[frame as usize * width..][..width]);
            Summary { corners: [point; 2], bias, tags: [tags; 2] }
        };
        let mut children: Vec<_> = order.chunks(FANOUT).map(|leaf| index.add_leaf(leaf, &summary)).collect();
        let others: Vec<_> = (0..count as u32).filter(|&it| index.slots[it as usize] == u32::MAX).collect();
        others.chunks(FANOUT).for_each(|leaf| _ = index.add_leaf(leaf, &summary));
        while index.levels.is_empty() || children.len() > 1 {
            let mut level = Level::default();
            children = children.chunks(FANOUT).map(|node| level.add_node(node, head_pairs)).collect();
            level.boxes.shrink_to_fit();
            index.levels.push(level);
        }
        if children[0].tags[0] == 0 {
            index.tags = Vec::new();
            index.levels.iter_mut().for_each(|level| level.tags = Vec::new());
        }
        index
    }

    fn add_leaf(&mut self, frames: &[u32], summary: &dyn Fn(u32) -> Summary) -> Summary {
        let first = (self.frames.len() * FANOUT) as u32;
        frames.iter().zip(first..).for_each(|(&frame, slot)| self.slots[frame as usize] = slot);
        let frames = std::array::from_fn(|lane| frames[lane.min(frames.len() - 1)]);
        let lanes = frames.map(summary);
        let mut rows =
            (0..self.head_pairs + self.tail_pairs).map(|at| row(&lanes, |it| it.corners[0].pair(at)));
        self.heads.push(row(&lanes, |it| it.bias));
        self.heads.extend(rows.by_ref().take(self.head_pairs));
        self.tails.extend(rows);
        self.tags.push(row(&lanes, |it| it.tags[0] as i32));
        self.frames.push(frames);
        lanes.into_iter().fold(lanes[0], Summary::merged)
    }

    /// A frame's coordinates and its bias.
    #[inline]
    pub(crate) fn frame(&self, frame: u32) -> (Point, i32) {
        let slot = self.slots[frame as usize] as usize;
        let ((leaf, lane), mut point) = ((slot / FANOUT, slot % FANOUT), Point::default());
        let (head, tail) = (self.head(leaf), self.tail(leaf));
        for (pair, row) in point.as_chunks_mut().0.iter_mut().zip(head[1..].iter().chain(tail)) {
            *pair = [row.0[lane] as i16, (row.0[lane] >> 16) as i16];
        }
        (point, head[0].0[lane])
    }

    #[inline(always)]
    pub(crate) fn head(&self, leaf: usize) -> &[IntRow] {
        &self.heads[leaf * (1 + self.head_pairs)..][..1 + self.head_pairs]
    }

    #[inline(always)]
    pub(crate) fn tail(&self, leaf: usize) -> &[IntRow] {
        &self.tails[leaf * self.tail_pairs..][..self.tail_pairs]
    }

    /// The `order` that it was made from, given its length.
    pub(super) fn order(&self, count: usize) -> &[u32] {
        &self.frames.as_flattened()[..count]
    }

    pub(super) fn bytes(&self) -> usize {
        let of_levels: usize = self.levels.iter().map(|it| it.boxes.len() + 2 * it.tags.len()).sum();
        let rows = self.heads.len() + self.tails.len() + self.frames.len() + self.tags.len() + of_levels;
        rows * size_of::<IntRow>() + size_of_val(&*self.slots)
    }
}

impl Level {
    fn add_node(&mut self, children: &[Summary], head_pairs: usize) -> Summary {
        // A missing child contains every query, and has a bias that no search reaches.
        let mut corners = [Point::default(); 2];
        corners[0].copy_from_slice(&[i16::MIN; MAX_FEATURES]);
        corners[1].copy_from_slice(&[i16::MAX; MAX_FEATURES]);
        let missing = Summary { corners, bias: i32::MAX, tags: [0; 2] };
        let lanes = std::array::from_fn(|lane| *children.get(lane).unwrap_or(&missing));
        self.boxes.push(row(&lanes, |it| it.bias));
        for pair in 0..head_pairs {
            self.boxes.extend([0, 1].map(|corner| row(&lanes, |it| it.corners[corner].pair(pair))));
        }
        self.tags.push([0, 1].map(|kind| row(&lanes, |it| it.tags[kind] as i32)));
        children.iter().copied().fold(children[0], Summary::merged)
    }
}
