//! `lissom vary`, on the mannequin.

use super::{assert_fails, lissom};
use serde_json::Value;

const BODY: &str = "vary ../../assets/mannequin.usda --setup ../../assets/mannequin.setup --rate 10";
const INTERACTION: &str = "--setup ../../assets/interaction.setup --scale-prop-places";
const POST: &str = "--prop prop=../../assets/post.setup";
const THRESHOLDS: &str = "--max-residual 5 --max-angle 2 --max-penetration 5";

fn vary(arguments: &str) -> (i32, Value) {
    let run = lissom(&format!("{BODY} {arguments} --json"));
    (run.code, serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr)))
}

#[test]
fn a_sound_interaction_passes_on_every_body_and_slope() {
    let (code, report) =
        vary(&format!("{INTERACTION} {POST}@-0.15,1.15,0.35 --slopes 0,15 --limbs 0.9,1.1 {THRESHOLDS}"));
    assert_eq!((code, &report["passed"]), (0, &Value::Bool(true)), "{report}");
    assert_eq!(report["cases"].as_array().unwrap().len(), 3 * 2 * 2 * 2);
    assert_eq!(report["cases"][0]["goals"].as_array().unwrap().len(), 4 + 2);
}

#[test]
fn a_broken_interaction_fails_where_it_is_broken() {
    let heat_map = concat!(env!("CARGO_TARGET_TMPDIR"), "/vary.svg");
    let (code, report) = vary(&format!(
        "--setup broken_interaction.setup --widths 1 --limbs 1 --heat-map {heat_map} {THRESHOLDS}"
    ));
    assert_eq!(code, 1);
    let [small, _, large] = &report["cases"].as_array().unwrap()[..] else { panic!("{report}") };
    // 30 mm into a hip at any size; a shelf at 1.9 m, for the tall only; and a prop that nobody binds.
    for case in [small, large] {
        assert!((case["goals"][0]["penetration_mm"].as_f64().unwrap() - 30.0).abs() < 1.0, "{case}");
        assert_eq!(case["goals"][2]["failures"][0], "never resolved");
    }
    assert_eq!(small["goals"][1]["failures"][0], "residual");
    assert!(small["goals"][1]["reach"].as_f64().unwrap() > 2.0);
    assert_eq!(large["goals"][1]["failures"], Value::Array(Vec::new()));
    let svg = std::fs::read_to_string(heat_map).unwrap();
    assert_eq!(svg.matches(">never resolved<").count(), 3);
}

#[test]
fn without_thresholds_it_only_reports() {
    let run = lissom(&format!("{BODY} {INTERACTION} --sizes 1 --limbs 1 --widths 1"));
    assert_eq!(run.code, 0);
    assert!(
        run.stdout.contains("size 1, limbs 1, width 1, slope 0\n")
            && run.stdout.contains("FAILS: never resolved")
    );
    assert_fails(&format!("{BODY} --sizes 0"), 2, "positive");
    assert_fails(&format!("{BODY} --setup README.md"), 1, "README.md: line 3: expected one of limit, shape");
}
