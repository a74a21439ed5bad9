//! Draws the path that was asked for and the one that was taken, above the database's coverage.

use super::drive::{Drive, Waypoint};
use lissom::cook::DatabaseReport;
use lissom::glam::Vec2;

/// The corner and the size of the map, and of the chart of speeds.
const MAP: [Vec2; 2] = [Vec2::new(20.0, 36.0), Vec2::new(380.0, 330.0)];
const CHART: [Vec2; 2] = [Vec2::new(430.0, 36.0), Vec2::new(650.0, 320.0)];
const ASKED: &str = "stroke='#eb9a38' stroke-width='3'";
const TAKEN: &str = "stroke='#1f5fb8'";

fn line(points: impl Iterator<Item = Vec2>, style: &str) -> String {
    let points: String = points.map(|point| format!("{:.1},{:.1} ", point.x, point.y)).collect();
    format!("<polyline points='{points}' fill='none' {style}/>\n")
}

pub fn plot(drive: &Drive, report: &DatabaseReport) -> String {
    let all = || drive.waypoints.iter();
    let places = all().flat_map(|it| [it.position, it.asked.position]);
    let (low, high) = places.fold((Vec2::ZERO, Vec2::ZERO), |(low, high), it| (low.min(it), high.max(it)));
    let scale = (MAP[1] / (high - low).max(Vec2::splat(1e-3))).min_element();
    let on_map = |point: Vec2| MAP[0] + (point - low) * scale;
    let map = line(all().map(|it| on_map(it.asked.position)), ASKED)
        + &line(all().map(|it| on_map(it.position)), TAKEN);

    let fastest = all().map(|it| it.velocity.length().max(it.asked.velocity.length())).fold(1e-3, f32::max);
    let on_chart = |at: usize, speed: f32| {
        CHART[0] + CHART[1] * Vec2::new(at as f32 / all().len() as f32, 1.0 - speed / fastest)
    };
    let speeds = |of: fn(&Waypoint) -> Vec2, style| {
        line(all().enumerate().map(|(at, it)| on_chart(at, of(it).length())), style)
    };
    let chart = speeds(|it| it.asked.velocity, ASKED) + &speeds(|it| it.velocity, TAKEN);
    let jumps = all().enumerate().filter(|(_, it)| it.has_jumped).map(|(at, _)| on_chart(at, 0.0));
    let jumps: String = jumps.map(|it| format!("M{:.1} {:.1}v8", it.x, it.y + 6.0)).collect();
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='1100' height='760' font-family='sans-serif' font-size='12' fill='#2b3342'>\n\
         <rect width='100%' height='100%' fill='white'/>\n<g font-weight='bold'>\n\
         <text x='10' y='20'>Path, {:.0} m across: asked in orange, taken in blue</text>\n\
         <text x='430' y='20'>Speed up to {fastest:.1} m/s over {:.0} s, with a mark for each jump</text>\n</g>\n\
         {map}{chart}<path d='{jumps}' stroke='#2b3342' stroke-width='0.5'/>\n\
         <g transform='translate(0 380)'>\n{}</g>\n</svg>\n",
        (high - low).x,
        drive.seconds(),
        report.plot(),
    )
}
