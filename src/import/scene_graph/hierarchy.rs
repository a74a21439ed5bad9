//! A file's nodes, checked and in order.

use crate::asset::UniqueNames;
use crate::error::Result;
use crate::import::unreadable;
use crate::math::Transform;
use glam::DMat4;

pub(in crate::import) struct Node {
    /// May be empty, and need not be unique.
    pub(in crate::import) name: String,
    pub(in crate::import) parent: Option<usize>,
    /// As the file has it, since a clip may replace just one channel.
    pub(in crate::import) rest: Transform,
    /// The same as a matrix, including any shear.
    pub(in crate::import) matrix: DMat4,
}

pub(in crate::import) struct Hierarchy {
    /// Their names are valid in joint paths, and unique among siblings.
    pub(in crate::import) nodes: Vec<Node>,
    /// Depth first, with siblings in the file's order.
    pub(in crate::import) order: Vec<usize>,
    /// From each node's space at rest to the scene's.
    pub(in crate::import) world: Vec<DMat4>,
}

impl Hierarchy {
    /// Every parent must be one of the nodes.
    pub(in crate::import) fn new(mut nodes: Vec<Node>) -> Result<Self> {
        let (mut children, mut pending) = (vec![Vec::new(); nodes.len()], Vec::new());
        for (index, node) in nodes.iter().enumerate().rev() {
            node.parent.map_or(&mut pending, |parent| &mut children[parent]).push(index);
        }
        let (mut order, mut world) = (Vec::with_capacity(nodes.len()), vec![DMat4::IDENTITY; nodes.len()]);
        while let Some(index) = pending.pop() {
            let Node { parent, matrix, .. } = nodes[index];
            world[index] = parent.map_or(matrix, |parent| world[parent] * matrix);
            order.push(index);
            pending.append(&mut children[index]);
        }
        if let Some(node) = children.iter().position(|left| !left.is_empty()) {
            return Err(unreadable(format_args!("its nodes form a cycle, at or above node {node}")));
        }
        let mut names = UniqueNames::default();
        for (index, node) in nodes.iter_mut().enumerate() {
            let name = node.name.replace(['/', '\0'], "_");
            node.name =
                names.make_unique(node.parent, if name.is_empty() { format!("node_{index}") } else { name });
        }
        Ok(Self { nodes, order, world })
    }

    /// A node, then its ancestors.
    pub(super) fn ancestors(&self, node: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(node, |&node| self.nodes[node].parent)
    }

    /// A node's path from the scene's root; empty for `None`.
    pub(super) fn path(&self, node: Option<usize>) -> String {
        let mut names: Vec<&str> = self.ancestors(node).map(|node| &*self.nodes[node].name).collect();
        names.reverse();
        names.join("/")
    }

    /// The node with this path, or else the first with this name.
    pub(in crate::import) fn find(&self, path_or_name: &str) -> Option<usize> {
        let is_at_path = |&node: &usize| {
            let names = self.ancestors(Some(node)).map(|node| &*self.nodes[node].name);
            names.eq(path_or_name.trim_start_matches('/').rsplit('/'))
        };
        let nodes = || self.order.iter().copied();
        nodes().find(is_at_path).or_else(|| nodes().find(|&node| self.nodes[node].name == path_or_name))
    }

    /// For each node, its top-level ancestor or itself.
    pub(in crate::import) fn roots(&self) -> Vec<usize> {
        self.nearest(|node| self.nodes[node].parent.is_none()).into_iter().flatten().collect()
    }

    /// For each node, the nearest of itself and its ancestors that is wanted.
    pub(super) fn nearest(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let mut nearest = vec![None; self.nodes.len()];
        for &node in &self.order {
            let inherited = self.nodes[node].parent.and_then(|parent| nearest[parent]);
            nearest[node] = if is_wanted(node) { Some(node) } else { inherited };
        }
        nearest
    }
}
