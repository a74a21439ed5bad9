//! Small scenes, served from memory.

use lissom::glam::{Affine3A, Vec3};
use lissom::{
    Clip, Error, FileReader, LoadOptions, Mesh, PlayMode, Playhead, PlayheadOptions, Pose, Rig, Skin,
    SkinFrame, SkinOptions, SkinningMethod, Warning, WarningCode,
};
use std::collections::HashMap;
use std::io;
use std::sync::Arc;

pub const ARM: &str = include_str!("../fixtures/arm.usda");
pub const ARM_BINARY: &[u8] = include_bytes!("../fixtures/arm.usdc");
pub const NESTED_PACKAGE: &[u8] = include_bytes!("../fixtures/nested.usdz");
pub const ARM_GLTF: &str = include_str!("../fixtures/arm.gltf");
pub const ARM_GLB: &[u8] = include_bytes!("../fixtures/arm.glb");
pub const ARM_FBX: &str = include_str!("../fixtures/arm.fbx");
pub const ARM_FBX_BINARY: &[u8] = include_bytes!("../fixtures/arm_binary.fbx");
pub const BINDING: &str = "rel skel:animationSource = </Arm/Raise>";

/// The arm with some text replaced.
pub fn arm_with(old: &str, new: &str) -> String {
    assert!(ARM.contains(old), "{old}");
    ARM.replace(old, new)
}

/// The arm without the line that holds `word`.
pub fn arm_without(word: &str) -> String {
    arm_with(ARM.lines().find(|line| line.contains(word)).unwrap(), "")
}

/// The arm, bound to another animation of its shoulder. `metadata` and `body` are that prim's.
pub fn arm_playing(metadata: &str, body: &str) -> String {
    arm_with(BINDING, "rel skel:animationSource = </Move>")
        + &format!(
            "def SkelAnimation \"Move\" ({metadata}) {{\nuniform token[] joints = [\"Shoulder\"]\n{body}\n}}"
        )
}

/// A layer at the arm's rate of time codes.
pub fn layer(metadata: &str, body: &str) -> String {
    format!("#usda 1.0\n(\ntimeCodesPerSecond = 10\n{metadata}\n)\n{body}\n")
}

pub fn reader(files: &[(&str, impl AsRef<[u8]>)]) -> Arc<dyn FileReader> {
    let files: HashMap<String, Vec<u8>> =
        files.iter().map(|(name, bytes)| (name.to_string(), bytes.as_ref().into())).collect();
    Arc::new(move |name: &str| files.get(name).cloned().ok_or(io::ErrorKind::NotFound.into()))
}

#[derive(Debug)]
pub struct Loaded {
    pub rig: Arc<Rig>,
    pub warnings: Vec<Warning>,
}

/// Loads the first file, with the others beside it.
pub fn load_with<'a>(
    files: &[(&str, impl AsRef<[u8]>)],
    set: impl FnOnce(&mut LoadOptions<'a>),
) -> Result<Loaded, Error> {
    let (mut options, mut warnings) = (LoadOptions::default(), Vec::new());
    options.reader = Some(reader(files));
    set(&mut options);
    let rig = Rig::load(files[0].0, &options, &mut |warning| warnings.push(warning))?;
    Ok(Loaded { rig, warnings })
}

pub fn load(bytes: impl AsRef<[u8]>) -> Result<Loaded, Error> {
    load_with(&[("main.usda", bytes)], |_| {})
}

/// Loads a layer that has the arm and `others` beside it.
pub fn compose(main: &str, others: &[(&str, &str)]) -> Loaded {
    load_with(&[&[("main.usda", main), ("arm.usda", ARM)], others].concat(), |_| {}).unwrap()
}

impl Loaded {
    pub fn codes(&self) -> Vec<WarningCode> {
        self.warnings.iter().map(|warning| warning.code).collect()
    }

    pub fn clip_names(&self) -> Vec<&str> {
        self.rig.clips().iter().map(|clip| clip.name()).collect()
    }

    pub fn duration(&self) -> f64 {
        self.rig.default_clip().unwrap().duration()
    }

    /// The last joint's model transform under the default clip.
    pub fn hand(&self, time: f64) -> Affine3A {
        *Posed::new(&self.rig, self.rig.default_clip(), time).model.last().unwrap()
    }

    #[track_caller]
    pub fn assert_hand(&self, time: f64, expected: [f32; 3]) {
        assert_near(self.hand(time).translation.into(), expected);
    }

    #[track_caller]
    pub fn assert_raises(&self) {
        assert_eq!(self.duration(), 1.0);
        // In the unit in which the shoulder is 1 high.
        let place = |time| self.hand(time).translation / self.rig.skeleton().rest_pose()[0].translation.y;
        assert_near(place(0.5).into(), [0.0, 3.0, 0.0]);
        assert_near(place(1.0).into(), [-2.0, 1.0, 0.0]);
    }
}

/// A character at one time.
pub struct Posed {
    pub model: Vec<Affine3A>,
    /// In Y-up metres.
    pub placed: Vec<Affine3A>,
    /// For each mesh, in Y-up metres.
    pub vertices: Vec<Vec<Vec3>>,
    /// For each mesh, in model space.
    pub normals: Vec<Vec<Vec3>>,
}

impl Posed {
    pub fn new(rig: &Arc<Rig>, clip: Option<&Arc<Clip>>, time: f64) -> Self {
        let (mut pose, mut weights) = (Pose::new(rig, Default::default()).unwrap(), Vec::new());
        if let Some(clip) = clip {
            let mut options = PlayheadOptions::default();
            (options.mode, options.start_time) = (PlayMode::Once, time);
            let playhead = Playhead::new(rig, clip, options).unwrap();
            pose.sample(&playhead).unwrap();
            weights.resize(rig.blend_shape_names().len(), 0.0);
            rig.sample_blend_shapes(&playhead, &mut weights).unwrap();
        }
        let mut options = SkinOptions::default();
        options.method = Some(SkinningMethod::Linear);
        let mut skin = Skin::new(rig, options).unwrap();
        skin.update(&mut pose, &weights).unwrap();
        let skinned = |(index, mesh): (usize, &Arc<Mesh>)| {
            let [mut positions, mut normals] = [(); 2].map(|()| mesh.positions().to_vec());
            skin.vertices(index, SkinFrame::Current, Some(&mut positions), Some(&mut normals)).unwrap();
            (
                positions.into_iter().map(|position| rig.placement().transform_point3(position)).collect(),
                normals,
            )
        };
        let (vertices, normals) = rig.meshes().iter().enumerate().map(skinned).unzip();
        let model: Vec<_> =
            (0..pose.joint_count()).map(|joint| pose.model_transform(joint).unwrap()).collect();
        Self {
            placed: model.iter().map(|&model| rig.placement() * model).collect(),
            model,
            vertices,
            normals,
        }
    }

    pub fn position(&self, rig: &Rig, joint: &str) -> Vec3 {
        self.placed[rig.skeleton().find_joint(joint).unwrap()].translation.into()
    }
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: [f32; 3]) {
    assert!(found.abs_diff_eq(expected.into(), 1e-3), "{found} is not {expected:?}");
}

#[track_caller]
pub fn assert_says(text: impl ToString, words: &str) {
    assert!(text.to_string().contains(words), "\"{}\" lacks \"{words}\"", text.to_string());
}
