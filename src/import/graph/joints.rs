//! Which nodes are the skeleton.

use super::{Hierarchy, Node};
use crate::error::{Error, Result};
use crate::import::limits::Limit;
use crate::import::scene::{Request, Wanted};
use glam::DMat4;

/// A glTF skin, or an FBX skin deformer.
pub(in crate::import) struct Skin {
    /// Its first mesh; `None` if no mesh uses it.
    pub(in crate::import) mesh: Option<String>,
    /// Each node, with the transform from the mesh's space to the node's.
    pub(in crate::import) binds: Vec<(usize, DMat4)>,
    /// Where the mesh stood in the scene when it was bound. `None` if its own space is that of the bind pose.
    pub(in crate::import) mesh_to_world: Option<DMat4>,
}

/// What a file does with its nodes. The flags are for each node.
pub(in crate::import) struct Roles {
    pub(in crate::import) skins: Vec<Skin>,
    pub(in crate::import) is_bone: Vec<bool>,
    /// It is part of the character if it moves, wherever it is. Cameras and control rigs are not.
    pub(in crate::import) is_prop: Vec<bool>,
    pub(in crate::import) has_keys: Vec<bool>,
    /// Some key takes it from its rest transform. Exporters also write keys that do not.
    pub(in crate::import) moves: Vec<bool>,
}

pub(in crate::import) struct Joints<'a> {
    pub(super) hierarchy: &'a Hierarchy,
    pub(super) roles: &'a Roles,
    /// Each joint's node.
    pub(in crate::import) nodes: Vec<usize>,
    pub(super) paths: Vec<String>,
    /// Each node's joint.
    pub(super) joints: Vec<Option<usize>>,
    /// For each node, the nearest of itself and its ancestors that is a joint.
    pub(super) carriers: Vec<Option<usize>>,
    /// For each node, from its space to its carrier's.
    pub(super) to_carriers: Vec<DMat4>,
    /// The node that all joints hang from. Its space is model space.
    pub(super) base: Option<usize>,
    /// For each node, whether it belongs to some other character.
    pub(super) is_foreign: Vec<bool>,
}

impl<'a> Joints<'a> {
    /// The joints of the skins and the bones, or else the nodes with keys; then the moving nodes that
    /// are above or below those, or are props; then all that lie between.
    pub(in crate::import) fn choose(
        hierarchy: &'a Hierarchy,
        roles: &'a Roles,
        request: &Request,
    ) -> Result<Self> {
        let count = hierarchy.nodes.len();
        let is_foreign = foreign_nodes(hierarchy, roles, request)?;
        let mut is_joint = roles.is_bone.clone();
        roles.skins.iter().flat_map(|skin| &skin.binds).for_each(|&(node, _)| is_joint[node] = true);
        if !(0..count).any(|node| is_joint[node] && !is_foreign[node]) {
            is_joint.clone_from(&roles.has_keys);
        }
        (0..count).for_each(|node| is_joint[node] &= !is_foreign[node]);

        let hangs_from_joint = hierarchy.nearest(|node| is_joint[node]);
        for node in (0..count).filter(|&node| roles.moves[node] && !is_foreign[node]) {
            is_joint[node] |= hangs_from_joint[node].is_some() || roles.is_prop[node];
        }
        let lowest = common_ancestor(hierarchy, &is_joint);
        let highest_mover = hierarchy.lineage(lowest).filter(|&node| roles.moves[node]).last();
        let base = highest_mover.map_or(lowest, |node| hierarchy.nodes[node].parent);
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
        let carriers = hierarchy.nearest(|node| is_joint[node]);
        let mut to_carriers = vec![DMat4::IDENTITY; count];
        for &node in hierarchy.order.iter().filter(|&&node| !is_joint[node]) {
            let Node { parent, matrix, .. } = hierarchy.nodes[node];
            to_carriers[node] = parent.map_or(matrix, |parent| to_carriers[parent] * matrix);
        }
        Ok(Self { hierarchy, roles, nodes, paths, joints, carriers, to_carriers, base, is_foreign })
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

/// A character is the top-level nodes that skins tie together, or else what lies under the node asked for.
fn foreign_nodes(hierarchy: &Hierarchy, roles: &Roles, request: &Request) -> Result<Vec<bool>> {
    let tops: Vec<usize> =
        hierarchy.nearest(|node| hierarchy.nodes[node].parent.is_none()).into_iter().flatten().collect();
    let skins = || roles.skins.iter().filter(|skin| !skin.binds.is_empty());
    if let Some(asked) = request.options.skeleton {
        if let Some(top) = hierarchy.find(asked) {
            let is_inside = hierarchy.nearest(|node| node == top);
            let mut is_foreign: Vec<bool> = is_inside.iter().map(Option::is_none).collect();
            let touching =
                skins().filter(|skin| skin.binds.iter().any(|&(node, _)| is_inside[node].is_some()));
            touching.flat_map(|skin| &skin.binds).for_each(|&(node, _)| is_foreign[node] = false);
            return Ok(is_foreign);
        }
        if matches!(request.wanted, Wanted::Rig) {
            let nodes = hierarchy.nodes.iter().filter(|node| node.parent.is_none());
            let listed = nodes.take(8).map(|node| &*node.name).collect::<Vec<_>>().join("', '");
            return Err(Error::NoSkeleton(format!("there is no node '{asked}'; at the top are '{listed}'")));
        }
    }
    let mut ties = vec![Vec::new(); tops.len()];
    for skin in skins() {
        let first = tops[skin.binds[0].0];
        for &(node, _) in &skin.binds {
            ties[first].push(tops[node]);
            ties[tops[node]].push(first);
        }
    }
    let chosen = skins().find(|skin| skin.mesh.is_some()).or_else(|| skins().next());
    let mut pending = Vec::from_iter(chosen.map(|skin| tops[skin.binds[0].0]));
    while let Some(top) = pending.pop() {
        pending.append(&mut ties[top]);
    }
    Ok(tops.iter().map(|&top| !ties[top].is_empty()).collect())
}
