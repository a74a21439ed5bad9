//! A grid of cases and goals, each cell coloured by the metric that comes nearest to its threshold.

use super::report::{CaseReport, Thresholds};

const ROW: usize = 20;
const TOP: usize = 56;
/// The approximate width of a character, in pixels.
const CHAR_WIDTH: usize = 7;

/// From pale yellow at nothing to orange at the threshold, and dark red beyond it.
fn colours(share: f64) -> (String, &'static str) {
    if share > 1.0 {
        return ("#a50f15".into(), "#fff");
    }
    let mix = |from: f64, to: f64| (from + (to - from) * share) as u8;
    (format!("rgb({},{},{})", mix(255.0, 253.0), mix(252.0, 141.0), mix(225.0, 60.0)), "#222")
}

pub fn svg(cases: &[CaseReport], thresholds: &Thresholds) -> String {
    let goals = cases.first().map_or(&[][..], |case| &case.goals);
    let left =
        CHAR_WIDTH * (2 + cases.iter().map(|case| case.case.title().chars().count()).max().unwrap_or(0));
    let column = CHAR_WIDTH * (2 + goals.iter().map(|goal| goal.name.chars().count()).fold(18, usize::max));
    let (width, height) = (left + column * goals.len() + CHAR_WIDTH, TOP + ROW * cases.len() + CHAR_WIDTH);
    let text = |x: usize, y: usize, anchor: &str, fill: &str, words: &str| {
        format!(
            "<text x='{x}' y='{y}' text-anchor='{anchor}' fill='{fill}'>{}</text>\n",
            lissom::output::svg_text(words)
        )
    };
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='#fff'/>\n"
    );
    svg += &text(
        CHAR_WIDTH,
        18,
        "start",
        "#222",
        "The worst figure of each goal, in mm or degrees. Dark red is past its threshold, or without one past 5.",
    );
    for (at, goal) in goals.iter().enumerate() {
        svg += &text(left + at * column + column / 2, TOP - 8, "middle", "#222", &goal.name);
    }
    for (row, CaseReport { case, goals, .. }) in cases.iter().enumerate() {
        let y = TOP + row * ROW;
        svg += &text(left - CHAR_WIDTH, y + 14, "end", "#222", &case.title());
        for (at, goal) in goals.iter().enumerate() {
            let ((name, value, share), x) = (thresholds.closest_to_threshold(goal), left + at * column);
            let (words, share) = if goal.resolved {
                (format!("{name} {value:.1}"), share)
            } else {
                ("never resolved".into(), f64::INFINITY)
            };
            let (fill, text_colour) = colours(share);
            svg += &format!(
                "<rect x='{x}' y='{y}' width='{}' height='{}' fill='{fill}'/>\n",
                column - 2,
                ROW - 2
            );
            svg += &text(x + column / 2, y + 14, "middle", text_colour, &words);
        }
    }
    svg + "</svg>\n"
}
