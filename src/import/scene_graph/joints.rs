//! Chooses the nodes that become the skeleton's joints.

use super::{Hierarchy, Node};
use crate::error::{Error, Result};
use crate::import::limits::Limit;
use crate::import::scene::{LoadTarget, Request};
use glam::DMat4;
use std::collections::HashSet;

/// A glTF skin, or an FBX skin deformer.
pub(in crate::import) struct Skin {
    /// Its first mesh; `None` if no mesh uses it.
    pub(in crate::import) mesh: Option<String>,
    /// Each node, with the transform from the mesh's space to the node's.
    pub(in crate::import) binds: Vec<(usize, DMat4)>,
    /// Where the mesh stood in the scene when it was bound. `None` if its own space is that of the bind pose.
    pub(in crate::import) mesh_to_world: Option<DMat4>,
}

/// How a file uses its nodes. Each list of flags is indexed by node.
pub(in crate::import) struct NodeUsage {
    pub(in crate::import) skins: Vec<Skin>,
    pub(in crate::import) is_bone: Vec<bool>,
    /// The node becomes a joint if it moves, wherever it is in the scene. False for cameras and control rigs.
    pub(in crate::import) is_prop: Vec<bool>,
    pub(in crate::import) has_keys: Vec<bool>,
    /// Some key differs from the rest transform. Exporters also write keys that never do.
    pub(in crate::import) moves: Vec<bool>,
    /// The node is not in the scene that the file shows.
    pub(in crate::import) is_hidden: Vec<bool>,
}

impl NodeUsage {
    pub(in crate::import) fn new(node_count: usize, skins: Vec<Skin>) -> Self {
        let [is_bone, is_prop, has_keys, moves, is_hidden] = [(); 5].map(|()| vec![false; node_count]);
        Self { skins, is_bone, is_prop, has_keys, moves, is_hidden }
    }

    /// Makes every ancestor of a prop a prop too, so that a mesh follows whatever moves it.
    pub(in crate::import) fn spread_props(&mut self, hierarchy: &Hierarchy) {
        for &node in hierarchy.order.iter().rev() {
            if let Some(parent) = hierarchy.nodes[node].parent {
                self.is_prop[parent] |= self.is_prop[node];
            }
        }
    }
}

pub(in crate::import) struct Joints<'a> {
    pub(super) hierarchy: &'a Hierarchy,
    pub(super) usage: &'a NodeUsage,
    /// Each joint's node.
    pub(in crate::import) nodes: Vec<usize>,
    pub(super) paths: Vec<String>,
    /// Each node's joint.
    pub(in crate::import) joints: Vec<Option<usize>>,
    /// For each node, the nearest of itself and its ancestors that is a joint.
    pub(in crate::import) attach_joints: Vec<Option<usize>>,
    /// For each node, the transform to its entry in `attach_joints`.
    pub(super) to_attach_joints: Vec<DMat4>,
    /// The topmost bones whose parents are joints only because they move.
    pub(super) below_locators: Vec<usize>,
    /// The parent of the root joints. Its space is model space.
    pub(super) base: Option<usize>,
    /// For each node, whether it belongs to some other character.
    pub(super) is_other_character: Vec<bool>,
}

impl<'a> Joints<'a> {
    /// The joints of the skins and the bones, or else the nodes with keys; then the moving nodes that
    /// are above or below those, or are props; then all that lie between.
    pub(in crate::import) fn choose(
        hierarchy: &'a Hierarchy,
        usage: &'a NodeUsage,
        request: &Request,
    ) -> Result<Self> {
        let count = hierarchy.nodes.len();
        let mut is_other_character = other_character_nodes(hierarchy, usage, request)?;
        (0..count).for_each(|node| is_other_character[node] |= usage.is_hidden[node]);
        let mut is_joint = usage.is_bone.clone();
        usage.skins.iter().flat_map(|skin| &skin.binds).for_each(|&(node, _)| is_joint[node] = true);
        let mut is_skeleton = is_joint.clone();
        if !(0..count).any(|node| is_joint[node] && !is_other_character[node]) {
            is_joint.clone_from(&usage.has_keys);
        }
        // A clip file may have neither skin nor keys on the rig's roots, and still move them from above.
        if let LoadTarget::ClipsFor(Some(rig)) = request.target {
            let roots = (0..rig.joint_count()).filter(|&joint| rig.parent(joint).is_none());
            let names: HashSet<&str> = roots.filter_map(|root| rig.joint_name(root)).collect();
            let moving_above = hierarchy.nearest(|node| usage.moves[node]);
            for node in (0..count).filter(|&node| names.contains(&*hierarchy.nodes[node].name)) {
                is_skeleton[node] = true;
                is_joint[node] |= moving_above[node].is_some();
            }
        }
        (0..count).for_each(|node| is_joint[node] &= !is_other_character[node]);

        let joint_above = hierarchy.nearest(|node| is_joint[node]);
        for node in (0..count).filter(|&node| usage.moves[node] && !is_other_character[node]) {
            is_joint[node] |= joint_above[node].is_some() || usage.is_prop[node];
        }
        let lowest = common_ancestor(hierarchy, &is_joint);
        let highest_moving = hierarchy.ancestors(lowest).filter(|&node| usage.moves[node]).last();
        let base = highest_moving.map_or(lowest, |node| hierarchy.nodes[node].parent);
        for &node in hierarchy.order.iter().rev() {
            if let Some(parent) = hierarchy.nodes[node].parent.filter(|&parent| Some(parent) != base) {
                is_joint[parent] |= is_joint[node];
            }
        }

        let nodes: Vec<usize> = hierarchy.order.iter().copied().filter(|&node| is_joint[node]).collect();
        let budget = &request.files.budget;
        budget.check(Limit::Joints, nodes.len())?;
        let (mut joints, mut paths) = (vec![None::<usize>; count], Vec::<String>::new());
        for &node in &nodes {
            let (name, parent) = (&hierarchy.nodes[node].name, hierarchy.nodes[node].parent);
            let above = parent.and_then(|parent| joints[parent]).map(|parent| &paths[parent]);
            let path = above.map_or_else(|| name.clone(), |above| format!("{above}/{name}"));
            // A few copies of each path are alive at once.
            budget.spend(Limit::UnpackedBytes, 4 * path.len())?;
            joints[node] = Some(paths.len());
            paths.push(path);
        }
        let attach_joints = hierarchy.nearest(|node| is_joint[node]);
        let mut to_attach_joints = vec![DMat4::IDENTITY; count];
        for &node in hierarchy.order.iter().filter(|&&node| !is_joint[node]) {
            let Node { parent, matrix, .. } = hierarchy.nodes[node];
            to_attach_joints[node] = parent.map_or(matrix, |parent| to_attach_joints[parent] * matrix);
        }
        let skeleton_above = hierarchy.nearest(|node| is_skeleton[node]);
        let is_below_locator = |node: usize| {
            let parent = hierarchy.nodes[node].parent;
            is_skeleton[node]
                && parent.is_some_and(|parent| is_joint[parent] && skeleton_above[parent].is_none())
        };
        let below_locators = (0..nodes.len()).filter(|&joint| is_below_locator(nodes[joint])).collect();
        Ok(Self {
            below_locators,
            hierarchy,
            usage,
            nodes,
            paths,
            joints,
            attach_joints,
            to_attach_joints,
            base,
            is_other_character,
        })
    }

    pub(super) fn parent(&self, joint: usize) -> Option<usize> {
        self.joints[self.hierarchy.nodes[self.nodes[joint]].parent?]
    }
}

/// The lowest node that has all the marked ones below it.
fn common_ancestor(hierarchy: &Hierarchy, is_marked: &[bool]) -> Option<usize> {
    let mut below = vec![0; is_marked.len()];
    for &node in hierarchy.order.iter().rev() {
        if let Some(parent) = hierarchy.nodes[node].parent {
            below[parent] += below[node] + usize::from(is_marked[node]);
        }
    }
    let all = is_marked.iter().filter(|&&is_marked| is_marked).count();
    hierarchy.order.iter().copied().rfind(|&node| all > 0 && below[node] == all)
}

/// Marks the nodes outside the chosen character. That is the subtree that the options name, or else the
/// top-level nodes that share skins.
fn other_character_nodes(hierarchy: &Hierarchy, usage: &NodeUsage, request: &Request) -> Result<Vec<bool>> {
    let roots = hierarchy.roots();
    let skins =
        || usage.skins.iter().filter(|skin| skin.binds.first().is_some_and(|bind| !usage.is_hidden[bind.0]));
    if let Some(asked) = request.options.skeleton {
        if let Some(top) = hierarchy.find(asked) {
            let is_inside = hierarchy.nearest(|node| node == top);
            let mut is_other_character: Vec<bool> = is_inside.iter().map(Option::is_none).collect();
            let touching =
                skins().filter(|skin| skin.binds.iter().any(|&(node, _)| is_inside[node].is_some()));
            touching.flat_map(|skin| &skin.binds).for_each(|&(node, _)| is_other_character[node] = false);
            return Ok(is_other_character);
        }
        if matches!(request.target, LoadTarget::Rig) {
            let nodes = hierarchy.nodes.iter().filter(|node| node.parent.is_none());
            let listed = nodes.take(8).map(|node| &*node.name).collect::<Vec<_>>().join("', '");
            return Err(Error::NoSkeleton(format!("there is no node '{asked}'; at the top are '{listed}'")));
        }
    }
    let mut links = vec![Vec::new(); roots.len()];
    for skin in skins() {
        let first = roots[skin.binds[0].0];
        for &(node, _) in &skin.binds {
            links[first].push(roots[node]);
            links[roots[node]].push(first);
        }
    }
    let chosen = skins().find(|skin| skin.mesh.is_some()).or_else(|| skins().next());
    let mut pending = Vec::from_iter(chosen.map(|skin| roots[skin.binds[0].0]));
    while let Some(top) = pending.pop() {
        pending.append(&mut links[top]);
    }
    Ok(roots.iter().map(|&top| !links[top].is_empty()).collect())
}
