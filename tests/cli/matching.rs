use crate::{assert_fails, lissom};

#[test]
fn it_reports_on_a_package_and_plots() {
    let plot = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("match.svg");
    let run = lissom(&format!("match database.lsr --rate 10 --json --plot {}", plot.display()));
    let report: serde_json::Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    assert_eq!(report["frames"], 32);
    for key in [
        "search_us",
        "brute_force_us",
        "path_error_cm",
        "response_ms",
        "jumps_per_second",
        "foot_slide_mm",
        "pops",
    ] {
        assert!(report[key].is_number(), "{key}");
    }
    assert_eq!(report["database"]["gaps"][0], "standing still");
    let plot = std::fs::read_to_string(plot).unwrap();
    assert!(plot.contains("<polyline") && plot.contains("Gap: standing still"));
}

#[test]
fn the_unit_scales_the_speeds() {
    let run = lissom("match ../../assets/matching.cook --unit 0.5 --rate 10 --json");
    let report: serde_json::Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    // The mannequin walks at 1.3 m/s and runs at 3.5.
    for (at, expected) in [0.65, 1.75].into_iter().enumerate() {
        let speed = report["database"]["usual_speeds"][at].as_f64().unwrap();
        assert!((speed - expected).abs() < 0.1, "{speed}");
    }
}

#[test]
fn it_says_why_it_cannot_match() {
    assert_fails("match", 2, "FILE");
    assert_fails("match gone.bvh", 1, "error: gone.bvh: file not found");
    assert_fails("match version2.lsr", 1, "error: no legs were found");
    assert_fails("match database.lsr --unit 0.01", 1, "error: a cooked database keeps its unit");
}
