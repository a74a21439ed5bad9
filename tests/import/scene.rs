//! Small scenes, served from memory.

use lissom::glam::{Affine3A, Vec3};
use lissom::{
    Error, FileReader, LoadOptions, PlayMode, Playhead, PlayheadOptions, Pose, Rig, Warning, WarningCode,
};
use std::collections::HashMap;
use std::io;
use std::sync::Arc;

pub const ARM: &str = include_str!("../fixtures/arm.usda");
pub const ARM_BINARY: &[u8] = include_bytes!("../fixtures/arm.usdc");
pub const NESTED_PACKAGE: &[u8] = include_bytes!("../fixtures/nested.usdz");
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
        let mut pose = Pose::new(&self.rig, Default::default()).unwrap();
        if let Some(clip) = self.rig.default_clip() {
            let mut options = PlayheadOptions::default();
            (options.mode, options.start_time) = (PlayMode::Once, time);
            pose.sample(&Playhead::new(&self.rig, clip, options).unwrap()).unwrap();
        }
        pose.model_transform(pose.joint_count() - 1).unwrap()
    }

    #[track_caller]
    pub fn assert_hand(&self, time: f64, expected: [f32; 3]) {
        assert_near(self.hand(time).translation.into(), expected);
    }

    #[track_caller]
    pub fn assert_raises(&self) {
        assert_eq!(self.duration(), 1.0);
        self.assert_hand(0.5, [0.0, 3.0, 0.0]);
        self.assert_hand(1.0, [-2.0, 1.0, 0.0]);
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
