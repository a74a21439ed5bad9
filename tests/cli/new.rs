use crate::Run;
use lissom::glam::Vec3;
use lissom::{Pose, Rig};
use serde_json::Value;
use std::fs;
use tempfile::TempDir;

const MANNEQUIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/mannequin.usda");
const ARM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/arm.usda");

/// An empty folder in which the tool runs.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn run(&self, arguments: &[&str]) -> Run {
        crate::lissom_in(self.0.path(), arguments)
    }

    #[track_caller]
    fn succeed(&self, arguments: &[&str]) -> String {
        let run = self.run(arguments);
        assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
        run.stdout
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.0.path().join(file), text).unwrap();
    }

    fn count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    /// Writes the mannequin as glTF, with its joints and clips renamed. A clip that `clip` does not name is left out.
    fn write_mannequin(
        &self,
        file: &str,
        joint: impl Fn(&str) -> String,
        clip: impl Fn(&str) -> Option<&'static str>,
    ) {
        self.succeed(&["export", MANNEQUIN, "-o", "plain.gltf"]);
        let mut gltf: Value = serde_json::from_str(&self.read("plain.gltf")).unwrap();
        for node in gltf["nodes"].as_array_mut().unwrap() {
            node["name"] = joint(node["name"].as_str().unwrap_or_default()).into();
        }
        gltf["animations"].as_array_mut().unwrap().retain_mut(|animation| {
            animation["name"] = clip(animation["name"].as_str().unwrap()).into();
            animation["name"].is_string()
        });
        self.write(file, &gltf.to_string());
    }

    #[track_caller]
    fn assert_has(&self, file: &str, parts: &[&str]) {
        let text = self.read(file);
        parts.iter().for_each(|part| assert!(text.contains(part), "{file} lacks '{part}':\n{text}"));
    }

    /// Cooks a project and plays a little of it.
    #[track_caller]
    fn assert_plays(&self, project: &str) {
        self.succeed(&["check", project, "--phases", "1", "--sequences", "0"]);
    }
}

#[test]
fn the_mannequin_gets_the_speeds_and_shapes_that_were_authored_for_it() {
    let folder = Folder::new();
    let output = folder.succeed(&["new", MANNEQUIN]);
    assert!(output.contains("Wrote mannequin.graph: idle, walk, run, wave\n"), "{output}");
    assert!(output.contains("  lissom preview mannequin.cook\n"), "{output}");
    assert_eq!(folder.count(), 3);
    // The speeds are those of assets/mannequin.graph, the run's to a tenth.
    folder.assert_has("mannequin.graph", &["\nversion 2\n", "walk travel 0 0 1.3\n", "run travel 0 0 3.5"]);
    folder.assert_has(
        "mannequin.setup",
        &["\nleg left foot_l ", "\nleg right foot_r ", "\nlimit shin_l hinge 1 0 0 "],
    );
    folder.assert_plays("mannequin.cook");

    folder.succeed(&["cook", "mannequin.cook"]);
    let rig = Rig::load(&folder.0.path().join("mannequin.lsr"), &Default::default(), &mut drop).unwrap();
    let markers = &rig.find_clip("walk").unwrap().notes().markers;
    assert_eq!(markers.len(), 2);
    assert!(((markers[1].time - markers[0].time).abs() - 0.5333).abs() < 0.02);

    let authored = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/mannequin.setup");
    let setups =
        [rig.setup(None), lissom::constraints::Setup::load(Some(&rig), None, authored)].map(Result::unwrap);
    let rest = Pose::new(&rig, Default::default()).unwrap();
    for name in ["head", "upper_arm_l", "forearm_r", "hand_l", "thigh_r", "shin_l", "foot_r"] {
        let [fitted, authored]: [Vec3; 2] = setups.each_ref().map(|setup| {
            let shape = setup.parts().shapes.iter().find(|shape| shape.name == name).unwrap();
            rest.model_transform(shape.joint.unwrap()).unwrap().transform_point3(shape.position)
        });
        assert!(fitted.distance(authored) < 0.04, "{name}: {fitted} and {authored}");
    }
}

#[test]
fn check_plays_the_graph_and_the_setup_of_a_project() {
    let folder = Folder::new();
    folder.succeed(&["new", MANNEQUIN, "--name", "hero"]);
    folder.write("hero.graph", &folder.read("hero.graph").replace("action/wave fade 0.2", "action/wave cut"));
    let run = folder.run(&["check", "hero.cook", "--phases", "1", "--sequences", "0"]);
    assert_eq!(run.code, 1);
    assert!(run.stdout.contains("  pop: ") && run.stdout.contains("Feet: foot_l, foot_r"), "{}", run.stdout);
}

#[test]
fn it_overwrites_nothing_and_writes_all_files_or_none() {
    let folder = Folder::new();
    folder.write("arm.graph", "mine");
    for (arguments, code, cause) in [
        (&["new", ARM][..], 1, "arm.graph already exists"),
        (&["new", "gone.glb"], 1, "gone.glb: file not found"),
        (&["new", ARM, "gone.fbx", "--name", "other"], 1, "gone.fbx: file not found"),
        (&["new", MANNEQUIN, ARM], 1, "arm.usda: its clips are for another skeleton"),
        (&["new", MANNEQUIN, "arm.graph"], 1, "no known format"),
        (&["new", ARM, "-o", "arm.graph"], 1, "cannot write"),
        (&["new", ARM, "--name", "../arm"], 2, "expected letters"),
    ] {
        let run = folder.run(arguments);
        assert!(run.code == code && run.stderr.contains(cause), "{arguments:?}: {}", run.stderr);
        assert_eq!((folder.count(), folder.read("arm.graph")), (1, "mine".into()));
    }
    folder.write("other.lsr", "mine");
    folder.succeed(&["new", ARM, "--name", "other"]);
    folder.assert_has("other.cook", &["\noutput other_2.lsr\n"]);
}

#[test]
fn comments_say_what_could_not_be_guessed() {
    let folder = Folder::new();
    let output = folder.succeed(&["new", ARM]);
    assert!(output.contains("  No legs were found"), "{output}");
    folder.assert_has("arm.setup", &["# No legs were found", "# There is no look-at"]);
    folder.assert_has("arm.graph", &["# No walk or run was found", "parameter speed float"]);
    folder.succeed(&["cook", "arm.cook"]);

    folder.write_mannequin("bare.gltf", str::to_owned, |_| None);
    folder.succeed(&["new", "bare.gltf"]);
    folder.assert_has("bare.graph", &["# There are no clips", "state ground/idle empty"]);
    folder.assert_plays("bare.cook");

    folder.write_mannequin("take.gltf", str::to_owned, |clip| (clip == "walk").then_some("Take 001"));
    folder.succeed(&["new", "take.gltf"]);
    folder.assert_has("take.graph", &["takes steps", "so one pose of", "walk travel 0 0 1.3\n"]);
    folder.assert_plays("take.cook");
}

#[test]
fn a_forward_loop_is_preferred_to_clips_that_are_only_named_like_one() {
    let folder = Folder::new();
    let names = [
        ("idle", "walk"),
        ("walk", "Armature|Walk_Fwd_Loop"),
        ("run", "RunBackward"),
        ("wave", "Crouch Idle"),
    ];
    folder.write_mannequin("hero.gltf", str::to_owned, |clip| Some(names.iter().find(|it| it.0 == clip)?.1));
    folder.succeed(&["new", "hero.gltf"]);
    folder.assert_has("hero.cook", &["clip walk_2 from Armature|Walk_Fwd_Loop\n"]);
    assert!(!folder.read("hero.cook").contains("Backward") && !folder.read("hero.cook").contains("Crouch"));
}

#[test]
fn clips_of_another_skeleton_are_retargeted_and_paths_lead_from_the_project() {
    let folder = Folder::new();
    folder.write_mannequin("hero.gltf", str::to_owned, |_| None);
    folder.write_mannequin("walk.gltf", str::to_owned, |clip| (clip == "walk").then_some("walk"));
    folder.write_mannequin(
        "run.gltf",
        |joint| format!("Bip01_{joint}"),
        |clip| (clip == "run").then_some("run"),
    );
    folder.succeed(&["new", "hero.gltf", "walk.gltf", "run.gltf", "hero.gltf", "-o", "game/hero"]);
    folder.assert_has(
        "game/hero/hero.cook",
        &["\nrig ../../hero.gltf\nclips ../../walk.gltf\nretarget ../../run.gltf"],
    );
    folder.assert_has("game/hero/hero.graph", &["walk travel 0 0 1.3\n", "run travel 0 0 3.5"]);
    folder.assert_plays("game/hero/hero.cook");
}

#[cfg(unix)]
#[test]
fn a_project_in_a_linked_folder_finds_its_rig_from_either_side_of_the_link() {
    let folder = Folder::new();
    fs::copy(ARM, folder.0.path().join("arm.usda")).unwrap();
    fs::create_dir_all(folder.0.path().join("game/assets")).unwrap();
    std::os::unix::fs::symlink("game/assets", folder.0.path().join("link")).unwrap();
    folder.succeed(&["new", "arm.usda", "-o", "link"]);
    folder.succeed(&["cook", "link/arm.cook"]);
    folder.succeed(&["cook", "game/assets/arm.cook"]);
}

#[cfg(unix)]
#[test]
fn odd_names_stay_names() {
    let folder = Folder::new();
    let joint = |name: &str| match name {
        "neck" => "=".into(),
        "toe_l" | "toe_r" => "toe".into(),
        _ => format!("{name} \"é\" #\n\u{1b}\\"),
    };
    let names =
        [("idle", "idle \"#\n"), ("walk", "*walk 歩く"), ("run", "*walk 歩く"), ("wave", "wave\nskip")];
    let file = "a \"b\" #c\né:.gltf";
    folder.write_mannequin(file, joint, |clip| Some(names.iter().find(|it| it.0 == clip)?.1));
    let output = folder.succeed(&["new", file, "--name", "hero", "-o", "it's here"]);
    assert!(output.contains(r"lissom cook 'it'\''s here/hero.cook'"), "{output}");
    assert!(
        output.contains("2 legs") && output.contains("a look-at") && !output.contains('\u{1b}'),
        "{output}"
    );
    folder.assert_has(
        "it's here/hero.cook",
        &[r#"clip wave from "wave\nskip""#, "clip walk from \"*walk 歩く\"\n"],
    );
    folder.assert_plays("it's here/hero.cook");

    assert!(folder.succeed(&["new", file]).contains("Wrote a__b___c_é_.cook"));
    folder.succeed(&["cook", "a__b___c_é_.cook"]);
}
