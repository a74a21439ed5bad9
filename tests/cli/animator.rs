use crate::{assert_fails, lissom};
use ::lissom::animator::{Animator, AnimatorOptions, Graph, GraphOptions};
use ::lissom::{LoadOptions, Rig};

#[test]
fn graph_prints_the_plan_or_the_line_at_fault() {
    let run = lissom("graph ../../assets/mannequin.usda ../../assets/mannequin.graph");
    assert_eq!(run.code, 0, "{}", run.stderr);
    assert!(run.stdout.contains("along speed: synced clip 0 at 1.3, synced clip 1 at 3.5"), "{}", run.stdout);
    assert_fails(
        "graph arm.usda ../../assets/mannequin.graph",
        1,
        "graph: line 9: there is no joint named 'spine'",
    );
}

#[test]
fn replay_prints_each_tick_of_a_capture() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/mannequin.usda");
    let rig = Rig::load(path, &LoadOptions::default(), &mut |_| {}).unwrap();
    let text = "clip walk travel 0 0 2\nevent step 0.75\nstate go clip walk";
    let graph = Graph::parse(&rig, text, &GraphOptions::default()).unwrap();
    let mut animator = Animator::new(&graph, AnimatorOptions::default()).unwrap();
    animator.start_capture(1024).and(animator.tick(0.5)).and(animator.tick(0.5)).unwrap();
    let capture = concat!(env!("CARGO_TARGET_TMPDIR"), "/walk.capture");
    std::fs::write(capture, animator.capture().unwrap().bytes()).unwrap();

    let output =
        std::process::Command::new(env!("CARGO_BIN_EXE_lissom")).args(["replay", path, capture]).output();
    let printed = String::from_utf8(output.unwrap().stdout).unwrap();
    assert_eq!(printed.lines().nth(2), Some("tick 2 at 0.000 0.000 2.000: go 1.00; !step"), "{printed}");
    assert_fails("replay arm.usda README.md", 1, "README.md: the capture must be complete");
}
