//! What the page is given: the rig, and its clips as the runtime plays them.

use base64::prelude::{BASE64_STANDARD, Engine};
use lissom::glam::{Mat4, Vec3};
use lissom::{BlendInput, Clip, LayerMode, Mesh, Mixer, PlayMode, Playhead, PlayheadOptions, Pose, Result};
use lissom::{Rig, Skin, SkinFrame, SkinningMethod};
use serde::Serialize;
use std::sync::Arc;

const FRAMES_PER_SECOND: f64 = 60.0;
/// Beyond this many joint transforms over all frames, the frames are spread more thinly.
const MAX_TRANSFORMS: f64 = 1e6;

/// Little-endian values of four bytes, in base64.
type Packed = String;

fn floats(values: impl IntoIterator<Item = f32>) -> Packed {
    integers(values.into_iter().map(f32::to_bits))
}

fn vectors(values: &[Vec3]) -> Packed {
    floats(values.iter().flat_map(Vec3::to_array))
}

fn integers(values: impl IntoIterator<Item = u32>) -> Packed {
    BASE64_STANDARD.encode(values.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())
}

pub fn triangles(mesh: &Mesh) -> Packed {
    integers(mesh.triangles().as_flattened().iter().copied())
}

#[derive(Serialize)]
pub struct Page<'a> {
    title: &'a str,
    placement: Mat4,
    joints: Vec<Joint<'a>>,
    meshes: Vec<MeshData>,
    rest: Packed,
    clips: Vec<ClipData<'a>>,
    default_clip: Option<&'a str>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Joint<'a> {
    name: Option<&'a str>,
    parent: Option<usize>,
}

#[derive(Serialize)]
struct MeshData {
    positions: Packed,
    normals: Packed,
    triangles: Packed,
    joint_map: Vec<Option<usize>>,
    binds: Packed,
    influences: usize,
    joint_indices: Packed,
    joint_weights: Packed,
    /// The vertices and offsets of each shape target.
    targets: Vec<[Packed; 2]>,
}

/// A frame is ten floats for each joint, then the share of each shape target.
#[derive(Serialize)]
struct ClipData<'a> {
    name: &'a str,
    duration: f64,
    frame_count: usize,
    first: Packed,
    /// Which of a frame's floats ever change.
    moving: Packed,
    /// Those floats, for frames spread evenly from the start to the end.
    frames: Packed,
}

impl<'a> Page<'a> {
    pub fn new(title: &'a str, rig: &'a Arc<Rig>, mut warnings: Vec<String>) -> Result<Self> {
        let skeleton = rig.skeleton();
        let seconds: f64 = rig.clips().iter().map(|clip| clip.duration()).sum();
        let rate = FRAMES_PER_SECOND.min(MAX_TRANSFORMS / (seconds * skeleton.joint_count() as f64));
        if rate < FRAMES_PER_SECOND {
            warnings.push(format!("To keep the page small, clips are shown with {rate:.1} keys a second."));
        }
        if rig
            .meshes()
            .iter()
            .any(|mesh| mesh.method() != SkinningMethod::Linear || !mesh.dual_quaternion_weights().is_empty())
        {
            warnings.push("The file asks for dual quaternions, but this page skins linearly.".into());
        }
        let mut player = Player {
            rig,
            pose: Pose::new(rig, Default::default())?,
            mixer: Mixer::new(rig)?,
            skin: Skin::new(rig, Default::default())?,
        };
        Ok(Self {
            title,
            placement: rig.placement().into(),
            joints: (0..skeleton.joint_count())
                .map(|joint| Joint { name: skeleton.joint_name(joint), parent: skeleton.parent(joint) })
                .collect(),
            meshes: rig.meshes().iter().map(|mesh| MeshData::new(mesh)).collect(),
            rest: floats(player.frame(None)?),
            clips: rig.clips().iter().map(|clip| player.record(clip, rate)).collect::<Result<_>>()?,
            default_clip: rig.default_clip().map(|clip| clip.name()),
            warnings,
        })
    }
}

impl MeshData {
    fn new(mesh: &Mesh) -> Self {
        let binds = mesh.inverse_binds().iter().map(|inverse| *inverse * mesh.geometry_bind());
        Self {
            positions: vectors(mesh.positions()),
            normals: vectors(mesh.normals()),
            triangles: triangles(mesh),
            joint_map: mesh.joint_map().collect(),
            binds: floats(binds.flat_map(|bind| bind.as_mat4().to_cols_array())),
            influences: mesh.influences_per_vertex(),
            joint_indices: integers(mesh.joint_indices().iter().map(|&index| index.into())),
            joint_weights: floats(mesh.joint_weights().iter().copied()),
            targets: (mesh.shape_targets().iter())
                .map(|target| [integers(target.indices.iter().copied()), vectors(&target.offsets)])
                .collect(),
        }
    }
}

struct Player<'a> {
    rig: &'a Rig,
    pose: Pose,
    mixer: Mixer,
    skin: Skin,
}

impl Player<'_> {
    fn frame(&mut self, playhead: Option<&Playhead>) -> Result<Vec<f32>> {
        let mut weights = self.rig.default_blend_shape_weights().to_vec();
        self.pose.set_rest();
        if let Some(playhead) = playhead {
            if playhead.clip().is_additive() {
                self.mixer.layer(&mut self.pose, BlendInput::new(playhead, 1.0), LayerMode::Additive)?;
            } else {
                self.pose.sample(playhead)?;
            }
            self.rig.sample_blend_shapes(playhead, &mut weights)?;
        }
        let mut frame = Vec::new();
        for local in self.pose.local_transforms() {
            frame.extend(local.translation.to_array());
            frame.extend(local.rotation.to_array());
            frame.extend(local.scale.to_array());
        }
        self.skin.update(&mut self.pose, &weights)?;
        for (index, mesh) in self.rig.meshes().iter().enumerate() {
            let start = frame.len();
            frame.resize(start + mesh.shape_targets().len(), 0.0);
            self.skin.target_weights(index, SkinFrame::Current, &mut frame[start..])?;
        }
        Ok(frame)
    }

    fn record<'a>(&mut self, clip: &'a Arc<Clip>, rate: f64) -> Result<ClipData<'a>> {
        let mut options = PlayheadOptions::default();
        options.mode = PlayMode::Once;
        let mut playhead = Playhead::new(self.rig, clip, options)?;
        let steps = (clip.duration() * rate).round().max(1.0) as usize;
        let mut frames = Vec::new();
        for step in 0..=steps {
            playhead.seek(clip.duration() * (step as f64 / steps as f64))?;
            frames.push(self.frame(Some(&playhead))?);
        }
        let first = &frames[0];
        let moving: Vec<usize> =
            (0..first.len()).filter(|&at| frames.iter().any(|frame| frame[at] != first[at])).collect();
        Ok(ClipData {
            name: clip.name(),
            duration: clip.duration(),
            frame_count: frames.len(),
            first: floats(first.iter().copied()),
            moving: integers(moving.iter().map(|&at| at as u32)),
            frames: floats(frames.iter().flat_map(|frame| moving.iter().map(|&at| frame[at]))),
        })
    }
}
