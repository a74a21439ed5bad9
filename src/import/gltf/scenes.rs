//! Finds the nodes of the scene that a glTF file asks to show.

use super::document::Document;
use crate::import::scene_graph::Hierarchy;

/// For each node, whether it lies outside that scene. A `skeleton` in another scene selects that one instead.
pub(super) fn hidden_nodes(document: &Document, hierarchy: &Hierarchy, skeleton: Option<&str>) -> Vec<bool> {
    let count = document.nodes.len();
    let roots: Vec<usize> = hierarchy.roots();
    let shown_roots = |scene: usize| {
        let mut is_shown = vec![false; count];
        let listed = document.scenes.get(scene).into_iter().flat_map(|scene| &scene.nodes);
        listed.filter_map(|&node| roots.get(node)).for_each(|&root| is_shown[root] = true);
        is_shown
    };
    let mut is_shown = shown_roots(document.scene.unwrap_or(0));
    let asked_root = skeleton.and_then(|name| hierarchy.find(name)).map(|node| roots[node]);
    if let Some(root) = asked_root.filter(|&root| !is_shown[root]) {
        let scene = document.scenes.iter().position(|scene| scene.nodes.contains(&root));
        is_shown = scene.map_or(vec![true; count], shown_roots);
    }
    // Some exporters leave a skin's joints out of the scene.
    let mut is_used = vec![false; document.skins.len()];
    for node in (0..count).filter(|&node| is_shown[roots[node]]) {
        let skin = document.nodes[node].skin.and_then(|skin| is_used.get_mut(skin.value()));
        skin.into_iter().for_each(|is_used| *is_used = true);
    }
    let used_skins = document.skins.iter().zip(is_used).filter(|(_, is_used)| *is_used);
    for root in used_skins.flat_map(|(skin, _)| &skin.joints).filter_map(|joint| roots.get(joint.value())) {
        is_shown[*root] = true;
    }
    let is_hidden: Vec<bool> = roots.iter().map(|&root| !is_shown[root]).collect();
    // A scene with nothing to animate, such as one of lights, is not what the caller wants.
    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    let animated = channels.flat_map(|channel| channel.target.resolved(document)).map(|(node, _)| node);
    let joints = document.skins.iter().flat_map(|skin| &skin.joints).map(|joint| joint.value());
    let mut rigged = joints.chain(animated).peekable();
    if !is_shown.contains(&true)
        || rigged.peek().is_some() && rigged.all(|node| is_hidden.get(node) != Some(&false))
    {
        return vec![false; count];
    }
    is_hidden
}
