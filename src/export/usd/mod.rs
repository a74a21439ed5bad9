//! Writes a USD layer as text: one SkelRoot with the skeleton, its meshes, and a SkelAnimation for each clip.

mod animations;
mod meshes;
mod text;

use super::scene::Scene;
use crate::asset::UpAxis;
use crate::math::affine;
use glam::DMat4;
use std::fmt::{self, Display, Formatter};
use text::{Identifiers, array, matrix, number, quoted};

const ROOT: &str = "/Character";

pub(in crate::export) struct Layer<'a>(pub(in crate::export) &'a Scene<'a>);

impl Display for Layer<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (scene, rig) = (self.0, self.0.rig);
        let rate = animations::frame_rate(scene);
        writeln!(out, "#usda 1.0\n(\n    defaultPrim = {}", quoted(&ROOT[1..]))?;
        writeln!(out, "    metersPerUnit = {}", number(rig.metres_per_unit()))?;
        writeln!(out, "    upAxis = {}", quoted(if rig.up_axis() == UpAxis::Z { "Z" } else { "Y" }))?;
        writeln!(out, "    timeCodesPerSecond = {rate}\n    framesPerSecond = {rate}")?;
        if let Some(clip) = scene.clips.first() {
            writeln!(
                out,
                "    startTimeCode = 0\n    endTimeCode = {}",
                animations::time_code(clip.duration, rate)
            )?;
        }
        writeln!(out, ")\n\ndef SkelRoot {}\n{{", quoted(&ROOT[1..]))?;
        writeln!(out, "    matrix4d xformOp:transform = {}", matrix(rig.node_transform()))?;
        writeln!(out, "    uniform token[] xformOpOrder = [\"xformOp:transform\"]")?;

        let mut prims = Identifiers::default();
        let skeleton = prims.add("Skeleton");
        let clips: Vec<String> = scene.clips.iter().map(|clip| prims.add(&clip.name)).collect();
        let paths = joint_paths(scene);
        writeln!(
            out,
            "\n    def Skeleton \"{skeleton}\" (\n        prepend apiSchemas = [\"SkelBindingAPI\"]\n    )\n    {{"
        )?;
        writeln!(out, "        uniform token[] joints = {}", array(paths.iter().map(|path| quoted(path))))?;
        writeln!(
            out,
            "        uniform token[] jointNames = {}",
            array(scene.joints.iter().map(|it| quoted(it.name)))
        )?;
        let binds =
            scene.joints.iter().map(|joint| affine::inverse(&joint.inverse_bind).unwrap_or(DMat4::IDENTITY));
        writeln!(out, "        uniform matrix4d[] bindTransforms = {}", array(binds.map(matrix)))?;
        let rests = scene.joints.iter().map(|joint| matrix(affine::widen(&joint.rest.to_affine())));
        writeln!(out, "        uniform matrix4d[] restTransforms = {}", array(rests))?;
        if let Some(first) = clips.first() {
            writeln!(out, "        rel skel:animationSource = <{ROOT}/{first}>")?;
        }
        writeln!(out, "    }}")?;

        for skinned in &scene.meshes {
            let name = prims.add(skinned.mesh.name().rsplit('/').next().unwrap_or_default());
            meshes::write(out, skinned, &name, &skeleton)?;
        }
        for (clip, name) in scene.clips.iter().zip(&clips) {
            animations::write(out, scene, clip, name, &paths, rate)?;
        }
        writeln!(out, "}}")
    }
}

fn joint_paths(scene: &Scene) -> Vec<String> {
    let mut siblings: Vec<Identifiers> = (0..=scene.joints.len()).map(|_| Identifiers::default()).collect();
    let mut paths: Vec<String> = Vec::with_capacity(scene.joints.len());
    for joint in &scene.joints {
        let name = siblings[joint.parent.unwrap_or(scene.joints.len())].add(joint.name);
        paths.push(joint.parent.map_or(name.clone(), |parent| format!("{}/{name}", paths[parent])));
    }
    paths
}
