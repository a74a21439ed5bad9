use crate::{assert_fails, lissom};
use serde_json::Value;

#[test]
fn it_measures_the_mannequin_alone_in_a_crowd_and_on_threads() {
    let run = lissom("bench --simd plain --characters 20 --threads 2 --time 1 --json");
    let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    assert_eq!((&report["joints"], &report["clips"][1]), (&22.into(), &"run".into()));
    let cases: Vec<_> =
        ["cases", "game_cases"].iter().flat_map(|key| report[key].as_array().unwrap()).collect();
    let number = |case: &Value, name: &str| case[name].as_f64().unwrap();
    let shapes: Vec<_> =
        cases.iter().map(|case| (number(case, "characters"), number(case, "threads"))).collect();
    assert_eq!(shapes, [(1.0, 1.0), (20.0, 1.0), (20.0, 2.0)].repeat(2));
    for case in cases {
        assert!([0.0, number(case, "min_ns"), number(case, "median_ns"), number(case, "p99_ns")].is_sorted());
    }
}

#[test]
fn it_measures_a_file_and_names_what_is_wrong() {
    let run = lissom("bench arm.usda --simd plain --characters 3 --time 1");
    assert!(
        run.stdout.starts_with("2 joints, playing arm") && run.stdout.contains("\nplain  "),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert_fails("bench arm.usda --clip gone", 1, "no clip named 'gone'");
    assert_fails("bench --head gone", 1, "gone");
    assert_fails("bench arm.usda --setup gone.setup", 1, "gone.setup");
    assert_fails("bench gone.usda", 1, "file not found");
    assert_fails("bench --characters 0", 2, "--characters");
    assert_fails("bench --simd mmx", 2, "no SIMD level");
}
