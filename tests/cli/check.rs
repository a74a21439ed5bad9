//! `lissom check` finds each fault that is put in on purpose, and none in sound graphs.

use super::{assert_fails, lissom};
use serde_json::Value;

#[cfg(feature = "gltf")]
#[path = "../support/corpus.rs"]
mod corpus;

const MANNEQUIN: &str = "../../assets/mannequin.usda --skip-meshes";
const FEET: &str = "--setup ../../assets/mannequin.setup";
const BRIEFLY: &str = "--phases 2 --sequences 0";
const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/check");

/// Writes a file, and returns its path.
fn file(name: &str, text: &str) -> String {
    let path = format!("{FOLDER}/{name}");
    std::fs::create_dir_all(FOLDER).and_then(|()| std::fs::write(&path, text)).unwrap();
    path
}

fn report(name: &str, arguments: &str) -> Value {
    let run = lissom(&format!("check {arguments} --json --captures {FOLDER}/{name}"));
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
    assert_eq!(run.code, i32::from(report["passed"] == false), "{}", run.stderr);
    report
}

/// The faults of a graph that must fail.
fn faults(name: &str, rig: &str, graph: &str, flags: &str) -> Vec<Value> {
    let report = report(name, &format!("{rig} {} {flags}", file(&format!("{name}.graph"), graph)));
    assert_eq!(report["passed"], false, "{report}");
    report["faults"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_is(fault: &Value, [kind, joint]: [&str; 2], clip: Option<&str>) {
    let found = (fault["kind"].as_str(), fault["joint"].as_str(), fault["clip"].as_str());
    assert_eq!(found, (Some(kind), Some(joint), clip), "{fault}");
}

#[track_caller]
fn assert_near(number: &Value, expected: f64, tolerance: f64) {
    assert!((number.as_f64().unwrap() - expected).abs() <= tolerance, "{number} is not {expected}");
}

#[test]
fn the_mannequin_s_graph_has_no_fault() {
    let arguments = format!("{MANNEQUIN} ../../assets/mannequin.graph {FEET}");
    let report = report("mannequin", &arguments);
    assert_eq!(
        (&report["faults"], &report["untaken"]),
        (&Value::Array(vec![]), &Value::Array(vec![])),
        "{report}"
    );
    assert_eq!(report["hinges"], serde_json::json!(["forearm_l", "forearm_r", "shin_l", "shin_r"]));
    // Four states, one with two points; three transitions on parameters, and one on its phase; the sequences.
    assert_eq!(report["runs"], 5 + 3 * 12 + 2 + 16);
}

#[cfg(feature = "gltf")]
#[test]
fn a_humanoid_that_rolls_attacks_and_jumps_has_only_its_clips_faults() {
    let Some(rig) = corpus::corpus("gltf/quaternius/human-base-animations.glb") else { return };
    let flags = "--setup humanoid.setup --allow-clip-faults --phases 1 --sequences 1 --seconds 8";
    let report = report("humanoid", &format!("{} --skip-meshes humanoid.graph {flags}", rig.display()));
    assert_eq!(
        (&report["passed"], &report["untaken"]),
        (&Value::Bool(true), &Value::Array(vec![])),
        "{report:#}"
    );
}

#[test]
fn the_clips_own_faults_are_reported_as_theirs() {
    let report = report("clips", "faulty_leg.usda");
    let [buckle, glitch, lurch, swing, twitch] = &report["faults"].as_array().unwrap()[..] else {
        panic!("{report:#}")
    };
    assert_is(buckle, ["backward_bend", "shin_l"], Some("buckle"));
    assert_near(&buckle["size"], 30.0, 0.5);
    assert_near(&buckle["clip_time"], 0.5, 0.02);
    // The ankle, 0.9 m from the hip, turns back from 40 degrees in a thirtieth of a second.
    assert_is(glitch, ["velocity_jump", "foot_l"], Some("glitch"));
    assert_near(&glitch["size"], 2.0 * 0.9 * 40f64.to_radians() * 30.0, 1.5);
    assert_is(lurch, ["root_speed_spike", "root"], Some("lurch"));
    assert_near(&lurch["size"], 9.0, 0.1);
    for (fault, kind, clip, degrees) in
        [(swing, "unclosed_loop", "swing_loop", 10f64), (twitch, "pop", "twitch", 20.0)]
    {
        assert_is(fault, [kind, "foot_l"], Some(clip));
        assert_near(&fault["size"], 2.0 * 900.0 * (degrees / 2.0).to_radians().sin(), 2.0);
    }
    assert_near(&twitch["clip_time"], 0.41, 0.001);
    assert_eq!(
        (&report["passed"], &self::report("allowed", "faulty_leg.usda --allow-clip-faults")["passed"]),
        (&false.into(), &true.into())
    );
}

#[test]
fn a_cut_pops_and_its_capture_replays() {
    let graph = |handover| {
        format!(
            "parameter go trigger\nstate low clip squat\nstate up clip stand\ntransition low -> up {handover} when go"
        )
    };
    let [pop] = &faults("cut", "faulty_leg.usda", &graph("cut"), "")[..] else { panic!() };
    assert_is(pop, ["pop", "foot_l"], None);
    assert_eq!((&pop["from"], &pop["state"]), (&"low".into(), &"up".into()));
    // The worst of the phases is near the knee's full bend.
    assert_near(&pop["size"], 450.0 * 2f64.sqrt(), 50.0);

    let replay = lissom(&format!("replay faulty_leg.usda {}", pop["capture"].as_str().unwrap()));
    let first_up = replay.stdout.lines().find(|line| line.contains(" up 1.00"));
    assert!(
        first_up.is_some_and(|line| line.starts_with(&format!("tick {} ", pop["tick"]))),
        "{}",
        replay.stdout
    );

    for handover in ["fade 0.1", "inertialize 0.2"] {
        let run = lissom(&format!(
            "check faulty_leg.usda {} --captures {FOLDER}/smooth",
            file("smooth.graph", &graph(handover))
        ));
        assert!(run.code == 0 && run.stdout.contains("0 faults"), "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn a_cut_between_equal_poses_is_a_velocity_jump() {
    let graph =
        "parameter go trigger\nstate up clip stand\nstate kick clip kick once\ntransition up -> kick when go";
    let [jump] = &faults("kick", "faulty_leg.usda", graph, BRIEFLY)[..] else { panic!() };
    assert_is(jump, ["velocity_jump", "foot_l"], None);
    assert_eq!(jump["state"], "kick");
    assert_near(&jump["size"], 0.9 * 30f64.to_radians() * 6.0, 0.2);
}

#[test]
fn a_layer_that_bends_a_knee_backwards_is_the_graph_s_fault() {
    let graph = "clip unbend from stand additive frame squat 0.25\nstate up clip stand\n\
                 layer extra additive\nstate unbend clip unbend";
    let [bend] = &faults("unbend", "faulty_leg.usda", graph, "")[..] else { panic!() };
    assert_is(bend, ["backward_bend", "shin_l"], None);
    assert_near(&bend["size"], 45.0, 0.5);
}

#[test]
fn a_clip_that_travels_too_fast_slides() {
    let found = faults("slide", MANNEQUIN, "clip walk travel 0 0 2.6\nstate walk clip walk", FEET);
    let slide = found.iter().find(|fault| fault["kind"] == "foot_slide" && fault["clip"].is_null());
    // A stance of 19 frames at 30 Hz, 1.3 m/s too fast.
    assert!(
        slide.is_some_and(|slide| (300.0..900.0).contains(&slide["size"].as_f64().unwrap())),
        "{found:?}"
    );
}

/// The blend swings the trailing foot under the floor. Without a lift, it scrapes along for 15 cm.
#[test]
fn a_foot_that_is_released_in_a_blend_of_gaits_does_not_scrape() {
    let graph = "version 2\nparameter speed float damp 0.15\n\
        clip walk travel 0 0 1.3\nmarker left 0\nmarker right 0.5333\n\
        clip run travel 0 0 3.5\nmarker left 0\nmarker right 0.3667\n\
        layer body\nstate idle clip idle\nstate move blend1d speed\npoint walk 1.3\npoint run 3.5\n\
        transition idle -> move fade 0.3 when speed > 0.1\ntransition move -> idle fade 0.3 when speed <= 0.1";
    let graph = file("scrape.graph", graph);
    let report = report("scrape", &format!("{MANNEQUIN} {graph} {FEET} --phases 1 --sequences 3"));
    assert_eq!(report["faults"], Value::Array(vec![]), "{report}");
}

#[test]
fn a_tag_that_drags_a_planted_foot_slides() {
    let setup =
        file("drag.setup", "tag wave 0.5 end position foot_l additive at 0.05 0 0 ramps 0.3 0 priority 9");
    let found = faults("drag", MANNEQUIN, "state wave clip wave once", &format!("{FEET} --setup {setup}"));
    let [slide] = &found[..] else { panic!("{found:?}") };
    assert_is(slide, ["planted_foot_slide", "foot_l"], None);
    assert_near(&slide["size"], 50.0, 5.0);
}

#[test]
fn layers_whose_root_motions_add_up_spike_the_root_s_speed() {
    let graph = "clip stand travel 0 0 2\nclip push from stand additive frame stand 0 travel 0 0 1.5\n\
                 state up clip stand\nlayer extra additive root_motion true\nstate push clip push";
    let [spike] = &faults("spike", "faulty_leg.usda", graph, BRIEFLY)[..] else { panic!() };
    assert_is(spike, ["root_speed_spike", "root"], None);
    assert_near(&spike["size"], 3.5, 0.01);
}

#[test]
fn a_slot_is_played_with_its_sections_and_with_the_clips_that_are_named() {
    let graph = "state idle clip idle\nslot action blend_in 0\n";
    let report = report("idle_slot", &format!("{MANNEQUIN} {} {BRIEFLY}", file("idle_slot.graph", graph)));
    assert_eq!(report["passed"], true, "{report}");
    let with_section = format!("{graph}section dash clip run\n");
    for (name, graph, flag) in [("run", graph, "--slot-clip run"), ("dash", &with_section, "")] {
        let faults = faults(name, MANNEQUIN, graph, &format!("{BRIEFLY} {flag}"));
        let is_cut =
            |fault: &Value| fault["kind"] == "pop" && fault["from"] == "none" && fault["state"] == name;
        assert!(faults.iter().any(is_cut), "{faults:?}");
    }
    assert_fails(&format!("check {MANNEQUIN} {FOLDER}/run.graph --slot-clip rnu"), 1, "rnu");
}

#[test]
fn a_slide_in_a_transition_counts_only_on_request() {
    let arguments =
        format!("{MANNEQUIN} ../../assets/mannequin.graph {FEET} {BRIEFLY} --max-transition-slide 100");
    let report = report("skating", &arguments);
    let is_start = |fault: &Value| fault["kind"] == "foot_slide" && fault["from"] == "idle";
    assert!(report["faults"].as_array().unwrap().iter().any(is_start), "{report}");
}

#[test]
fn a_transition_that_another_always_beats_is_listed() {
    let graph = "parameter n int\nstate a clip stand\nstate b clip stand\nstate c clip stand\n\
                 transition a -> b when n > 1\ntransition a -> c when n == 3";
    let report = report("beaten", &format!("faulty_leg.usda {}", file("beaten.graph", graph)));
    assert_eq!(report["untaken"], serde_json::json!([{"from": "a", "to": "c", "line": 6}]));
}

#[test]
fn bad_input_names_its_cause() {
    assert_fails("check faulty_leg.usda gone.graph", 1, "gone.graph");
    assert_fails("check faulty_leg.usda --loop wlak", 1, "wlak");
    assert_fails("check faulty_leg.usda --hinge foot_l", 1, "must have a parent and a child");
    assert_fails("check faulty_leg.usda --captures README.md", 1, "cannot write README.md");
    assert_fails("check faulty_leg.usda --max-pop 0", 2, "positive");
}
