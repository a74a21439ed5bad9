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
fn it_says_why_it_cannot_match() {
    assert_fails("match", 2, "FILE");
    assert_fails("match gone.bvh", 1, "error: gone.bvh: file not found");
    assert_fails("match version2.lsr", 1, "error: no legs were found");
}
