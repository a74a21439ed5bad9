//! The text of a graph: its faults by line, and the ways in which editors save it.

use crate::fixtures::{EVERYTHING, both_graphs, graph, test_rig};
use crate::synthetic::Random;
use lissom::animator::*;
use lissom::*;

#[test]
fn each_fault_names_its_line_and_its_cause() {
    let rig = test_rig();
    let prelude = "parameter x float\nparameter on bool\nparameter go trigger\n";
    // Lines are parted by semicolons, and the fault is in the one that starts with an exclamation mark.
    let faults = [
        ("!stat s clip a", "found 'stat'"),
        ("!state s clip wlak", "no clip named 'wlak'"),
        ("!state s clip a rate 1,5", "no comma"),
        ("!state s clip a rate inf", "expected a rate"),
        ("!state s clip a once loop", "'loop' cannot follow 'once'"),
        ("!state s clip a start 2", "from 0 to 1"),
        ("!state s clip \"a", "not closed"),
        ("!state any clip a", "cannot name a state"),
        ("state s clip a;!state s clip b", "declared twice"),
        ("state s clip a;!state s/t clip b", "the other's group"),
        ("!state s blend1d speed;point a 0", "no parameter named 'speed'"),
        ("!state s blend1d go;point a 0", "is a trigger"),
        ("!state s blend1d x", "no points"),
        ("state s blend1d x;point a 1;!point b 1", "degenerate blend cell"),
        ("state s blend1d x;!point a 1 2", "one number"),
        ("!state s blend2d x x;point a 0 0;point b 0.1 0.1;point c 0.3 0.3", "degenerate blend cell"),
        ("state s clip a;!point a 0", "must follow its blend1d"),
        ("state s clip a;!state t clip b", "'t' is unreachable"),
        (
            "state s clip a;!state t clip b;state u clip c;transition t -> u when on;transition u -> t when go",
            "unreachable",
        ),
        ("state s clip a;!transition s -> t", "no state named 't'"),
        ("state s clip a;!transition s -> s when x", "compare it"),
        ("state s clip a;!transition s -> s when on > 1", "not a number"),
        ("state s clip a;!transition s -> s when go on", "expected 'and'"),
        ("state s clip a;!transition s -> s when go and", "the line ends"),
        ("state s clip a;!transition s -> s fade -1 when go", "zero or more"),
        (
            "state s clip a;state t clip b;transition s -> t;!transition t -> s fade 1",
            "zero-time cycle: s -> t -> s",
        ),
        (
            "state s clip a;state t clip b;transition s -> t when x > 1;!transition t -> s when x < 2",
            "while 'x' is 1.0000001",
        ),
        ("state s clip a;!transition s -> s when on", "s -> s loops forever while 'on' is true"),
        ("!parameter time float;state s clip a", "choose another name"),
        ("!parameter x int;state s clip a", "declared twice"),
        ("mask m;!subtree tail;state s clip a", "no joint named 'tail'"),
        ("!layer l mask m;state s clip a", "no mask named 'm'"),
        ("layer l;state s clip a;!layer m", "'m' has no state"),
        ("layer l additive;!state s clip a", "'a' is not additive"),
        ("clip a additive rest;!state s clip a", "'a' is additive"),
        ("!clip a mirrored;state s clip a", "no `mirror sides`"),
        ("clip a;!event e 1.2;event f 0;state s clip a", "lasts 1.000 s"),
        ("state s clip a;!event e 0", "must follow its clip"),
        ("!sync g;state s clip a sync g", "has markers"),
        ("sync g phase;!state s clip a once sync g", "only a state that loops"),
        (
            "clip a;marker l 0;marker r 0.5;clip b;marker l 0;state s blend1d x;point a 0;!point b 1",
            "do not repeat",
        ),
    ];
    for (lines, cause) in faults {
        let line = 4 + lines.split(';').position(|line| line.starts_with('!')).unwrap();
        let text = format!("{prelude}{}", lines.replace(';', "\n").replace('!', ""));
        let message = Graph::parse(&rig, &text, &GraphOptions::default()).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("line {line}: ")) && message.contains(cause),
            "{lines}: {message}"
        );
    }
    assert!(
        Graph::parse(&rig, "# nothing", &GraphOptions::default())
            .unwrap_err()
            .to_string()
            .contains("no state")
    );
}

#[test]
fn cycles_that_wait_or_exclude_each_other_are_accepted() {
    let rig = test_rig();
    let states =
        "parameter x float\nparameter on bool\nparameter go trigger\nstate s clip a\nstate t clip b\n";
    let pairs = [
        ("when x > 1", "when x <= 1"),
        ("when on", "when not on"),
        ("when go", "when go"),
        ("", "when finished"),
        ("when on", "when x > 1"),
        ("fade 0.5 uninterruptible", ""),
    ];
    for (there, back) in pairs {
        assert_eq!(
            graph(&rig, &format!("{states}transition s -> t {there}\ntransition t -> s {back}"))
                .states()
                .len(),
            2
        );
    }
}

#[test]
fn the_way_that_a_file_is_saved_does_not_matter() {
    let rig = test_rig();
    let wide = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    let files = [
        format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n")).into_bytes(),
        EVERYTHING.replace('\n', "\r").into_bytes(),
        EVERYTHING.replace(' ', "\t\u{a0}").replace('\n', " # why\n\n").into_bytes(),
        EVERYTHING.replace(" -> ", "->").replace(" == ", "=").replace("state ", "STATE ").into_bytes(),
        EVERYTHING.replace("shiver", "\u{201c}shiver\u{201d}").replace("-1.5", "\u{2212}15e-1").into_bytes(),
        [b"# caf\xe9", EVERYTHING.as_bytes()].concat(),
        wide(&format!("\u{feff}{EVERYTHING}"), u16::to_le_bytes),
        wide(EVERYTHING, u16::to_be_bytes),
    ];
    for bytes in &files {
        let loaded =
            Graph::load(&rig, Source::Memory { name: "g", bytes }, &GraphOptions::default()).unwrap();
        assert_eq!(loaded.to_string().replace(" = ", " == "), graph(&rig, EVERYTHING).to_string());
    }
    let error = Graph::load(
        &rig,
        Source::Memory { name: "g", bytes: b"\nstate caf\xe9 empty" },
        &GraphOptions::default(),
    );
    assert_eq!(error.unwrap_err().to_string(), "g: line 2: this is not text: save the file as UTF-8");
}

#[test]
fn shuffled_words_compile_or_are_refused_by_line() {
    for (rig, text) in both_graphs() {
        let mut random = Random(1);
        let words: Vec<&str> = text.split_inclusive([' ', '\n']).filter(|word| *word != " ").collect();
        let mut compiled = 0;
        for _ in 0..400 {
            let mut changed = words.clone();
            let [to, from] = [(); 2].map(|()| random.between(0.0, words.len() as f32) as usize);
            changed[to] = if random.chance(0.3) { "" } else { words[from] };
            match Graph::parse(&rig, &changed.concat(), &GraphOptions::default()) {
                Ok(graph) => {
                    compiled += 1;
                    let mut animator = crate::fixtures::animator(&graph);
                    animator
                        .tick(0.4)
                        .and(animator.evaluate(&mut crate::synthetic::rest_pose(&rig), None))
                        .unwrap();
                }
                Err(error) => assert!(matches!(error, Error::InvalidGraph { line: 1..=70, .. }), "{error}"),
            }
        }
        assert!((5..200).contains(&compiled), "{compiled}");
    }
}

#[test]
fn a_builder_writes_each_statement_as_it_was_read() {
    for (rig, text) in both_graphs() {
        let (statements, mut builder) = (graph(&rig, text).statements().unwrap(), GraphBuilder::new());
        statements.iter().for_each(|statement| _ = builder.add(statement));
        assert_eq!(builder.build(&rig, &GraphOptions::default()).unwrap().statements(), Ok(statements));
    }
}

#[test]
fn a_builder_quotes_the_line_at_fault() {
    let mut builder = GraphBuilder::new();
    builder.add(&Statement::State(StateDesc::new("idle", Plays::Clip("a".into()))));
    builder.add(&Statement::Transition(TransitionDesc::new("idle", "run away", Handover::Fade(0.2), "")));
    let message = builder.build(&test_rig(), &GraphOptions::default()).unwrap_err().to_string();
    assert_eq!(
        message,
        "line 2: there is no state named 'run away', in `transition idle -> \"run away\" fade 0.2`"
    );
}
