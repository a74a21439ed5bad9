//! `lissom cook`, run as a user runs it.

use crate::temp_project::TempProject;
use serde_json::Value;
use std::fs;
use std::process::Command;

fn temp_project() -> TempProject {
    let folder = TempProject::new(&crate::synthetic::arm());
    let arm = include_str!("../fixtures/arm.usda");
    folder.write("arm.usda", arm).write("again.usda", arm).write("a&b.usda", arm);
    folder
}

/// The exit code, and all that it printed.
fn lissom(folder: &TempProject, arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lissom"));
    let output = command.current_dir(folder.path("")).args(arguments.split(' ')).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn json(folder: &TempProject, arguments: &str) -> Value {
    let (code, printed) = lissom(folder, arguments);
    assert_eq!(code, 0, "{printed}");
    serde_json::from_str(&printed).unwrap()
}

#[test]
fn a_package_is_cooked_reported_and_sampled() {
    let folder = temp_project();
    let cook =
        "cook arm.usda --clips again.usda a&b.usda --profile hero -o out.lsr --depfile out.d --plot out.svg";
    let report = json(&folder, &format!("{cook} --json"));
    let clips = report["clips"].as_array().unwrap();
    assert!(clips.iter().map(|clip| &clip["name"]).eq(["arm", "again", "a&b"].iter()));
    assert!(
        clips.iter().all(|clip| clip["max_error_mm"].as_f64().unwrap() <= 0.01 && clip["bytes"].is_u64())
    );
    assert!(
        fs::read_to_string(folder.path("out.d"))
            .unwrap()
            .starts_with("out.lsr: arm.usda again.usda a&b.usda\n")
    );
    assert!(fs::read_to_string(folder.path("out.svg")).unwrap().contains(">a&amp;b</text>"));

    // Without --clip it plays the clip that the source binds.
    let sampled = json(&folder, "sample out.lsr --time 0.5 --json");
    assert!((sampled["frames"][0]["model"][1][13].as_f64().unwrap() - 3.0).abs() < 1e-5);

    let (_, table) = lissom(&folder, cook);
    assert!(
        table.starts_with("clip ") && table.contains("imports 0, retargeted clips 0, compressed clips 0"),
        "{table}"
    );
    assert!(lissom(&folder, &format!("{cook} --no-cache")).1.contains("imports 3"));
}

#[test]
fn a_rig_with_no_clips_cooks() {
    let folder = temp_project();
    assert_eq!(json(&folder, "cook rig.lsr -o out.lsr --json"), serde_json::json!({"clips": []}));
    assert_eq!(json(&folder, "sample out.lsr --time 0 --json")["frames"][0]["model"][2][12], 2.0);
}

#[test]
fn a_printed_joint_map_is_read_back() {
    let folder = temp_project();
    let (_, map) = lissom(&folder, "joint-map arm.usda rig.lsr");
    assert_eq!(map, "map Shoulder -> Shoulder hips\n# at rest: Elbow\nmap Hand -> Hand\n");
    folder.write("arm.map", map);
    json(&folder, "cook rig.lsr --retarget arm.usda --joint-map arm.map -o out.lsr --json");
    let sampled = json(&folder, "sample out.lsr --clip arm --time 0.5 --json");
    assert!((sampled["frames"][0]["model"][2][13].as_f64().unwrap() - 2.0).abs() < 1e-4);
}

#[test]
fn a_failed_cook_leaves_the_old_output() {
    let folder = temp_project();
    folder.write("out.lsr", "old").write(
        "stranger.usda",
        include_str!("../fixtures/arm.usda").replace("Shoulder", "Wing").replace("blendShape", "no"),
    );
    for (arguments, code, cause) in [
        ("arm.usda --clips gone.usda", 1, "gone.usda: file not found"),
        ("arm.usda --clips stranger.usda", 1, "none of its clips drives the rig"),
        ("arm.usda --project arm.usda", 1, "arm.usda: line 2"),
        ("arm.usda --profile best", 2, "hero, standard, crowd"),
    ] {
        let (found, printed) = lissom(&folder, &format!("cook -o out.lsr {arguments}"));
        assert!(found == code && printed.contains(cause), "{printed}");
    }
    assert_eq!(fs::read(folder.path("out.lsr")).unwrap(), b"old");
}

#[test]
fn a_project_names_its_own_output_and_info_lists_its_notes() {
    let folder = temp_project();
    folder.write("main.graph", "state wave clip arm").write("body.setup", "");
    folder.write("game.cook", "rig arm.usda\noutput out.lsr\ngraph main.graph\nsetup body.setup\ntravel 0 0 2\nevent hit 0.5\nmarker top 0.25");
    json(&folder, "cook game.cook --json");
    let (_, text) = lissom(&folder, "info out.lsr");
    for line in [
        "events: hit at 0.500 s",
        "markers: top at 0.250 s",
        "travels 2.000 m, turns 0.0",
        "Graphs: main",
        "Setups: body",
    ] {
        assert!(text.contains(line), "{text}");
    }
    assert_eq!(json(&folder, "info out.lsr --json")["clips"][0]["root_motion"]["translation"][2], 2.0);
    assert_eq!(lissom(&folder, "cook arm.usda").0, 2);
    if cfg!(feature = "export") {
        assert_eq!(lissom(&folder, "export out.lsr -o out.usda").0, 0);
        let sampled = json(&folder, "sample out.usda --time 1 --json");
        assert!((sampled["frames"][0]["model"][0][14].as_f64().unwrap() - 2.0).abs() < 1e-4);
    }
}

#[test]
fn names_reach_the_terminal_and_the_plot_as_text() {
    let (folder, name) = (temp_project(), "\u{1b}[31m\u{ffff}");
    let rig = crate::synthetic::rig(&[name], &[lissom::Transform::IDENTITY]);
    folder
        .write("odd.lsr", rig.to_package().unwrap())
        .write("game.cook", format!("rig arm.usda\nclip \"{name}\" from arm"));
    for command in
        ["cook game.cook -o out.lsr --plot out.svg", "info out.lsr", "sample out.lsr --time 0 --clip x"]
    {
        let (_, printed) = lissom(&folder, command);
        assert!(printed.contains("\\u001b[31m") && !printed.contains('\u{1b}'), "{printed}");
    }
    assert!(fs::read_to_string(folder.path("out.svg")).unwrap().contains("> [31m </text>"));
    let (_, map) = lissom(&folder, "joint-map odd.lsr odd.lsr");
    assert_eq!(lissom::JointMap::parse(&rig, &rig, &map).unwrap().pairs.len(), 1);
}
