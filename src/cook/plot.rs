//! The report as a picture.

use super::database::PLOT_HEIGHT;
use super::report::{ClipReport, CookReport, millimetres};
use crate::output::svg_text;

const WIDTH: usize = 1100;
const TOP: usize = 34;
const ROW: usize = 40;
/// Each column's left edge.
const BYTES: f32 = 220.0;
const DECODE: f32 = 400.0;
const ERROR: f32 = 570.0;
const WORST: f32 = 870.0;
const LONGEST_BAR: f32 = 100.0;
const CURVE_SIZE: [f32; 2] = [284.0, 28.0];
const LONGEST_NAME: usize = 30;

impl CookReport {
    /// An SVG picture with a row for each clip: its bytes, its decode time, and its error over time under its bound.
    /// The coverage of each database follows.
    pub fn plot(&self) -> String {
        let height = TOP + ROW * self.clips.len() + 6;
        let most = |measure: fn(&ClipReport) -> f32| self.clips.iter().map(measure).fold(1.0, f32::max);
        let largest = [most(|clip| clip.bytes as f32), most(|clip| clip.decode_time.as_nanos() as f32)];
        let headings = [
            (10.0, "Clip"),
            (BYTES, "Bytes"),
            (DECODE, "Decode time, ns"),
            (ERROR, "Error over time, under its bound"),
            (WORST, "Worst error"),
        ];
        let headings: String = headings.into_iter().map(|(x, heading)| text(x, 22.0, heading)).collect();
        let row = |(at, clip): (usize, &ClipReport)| {
            format!("<g transform='translate(0 {})'>\n{}</g>\n", TOP + ROW * at, row(clip, largest))
        };
        let rows: String = self.clips.iter().enumerate().map(row).collect();
        let top = |database: usize| height + PLOT_HEIGHT * database;
        let databases = self.databases.iter().enumerate();
        let databases: String = databases
            .map(|(at, it)| format!("<g transform='translate(0 {})'>\n{}</g>\n", top(at), it.plot()))
            .collect();
        document(
            top(self.databases.len()),
            &format!("<g font-weight='bold'>\n{headings}</g>\n{rows}{databases}"),
        )
    }
}

pub(super) fn document(height: usize, content: &str) -> String {
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' \
         font-family='sans-serif' font-size='12' fill='#2b3342'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{content}</svg>\n"
    )
}

fn row(clip: &ClipReport, [most_bytes, most_time]: [f32; 2]) -> String {
    let [width, height] = CURVE_SIZE;
    let (worst, top) = (&clip.worst, clip.tolerance.max(clip.worst.distance));
    let y = |distance: f32| 6.0 + height * (1.0 - distance / top);
    let step = width / (clip.error_curve.len().max(2) - 1) as f32;
    // A span between two probes has no measure.
    let measured = clip.error_curve.iter().enumerate().filter(|(_, distance)| **distance > 0.0);
    let points: String = measured
        .map(|(at, &distance)| format!("{:.1},{:.1} ", ERROR + step * at as f32, y(distance)))
        .collect();
    let worst_x = ERROR + width * (worst.time / clip.duration.max(f64::MIN_POSITIVE)) as f32;
    [
        format!("<path d='M0 0H{WIDTH}' stroke='#e3e6eb'/>\n"),
        text(10.0, 24.0, &shortened(&clip.name)),
        bar(BYTES, clip.bytes as f32, most_bytes, "#4d8adb"),
        bar(DECODE, clip.decode_time.as_nanos() as f32, most_time, "#40b36b"),
        format!("<rect x='{ERROR}' y='6' width='{width}' height='{height}' fill='#f3f5f8'/>\n"),
        format!("<polyline points='{points}' fill='none' stroke='#4d8adb'/>\n"),
        format!(
            "<path d='M{ERROR} {:.1}h{width}' stroke='#eb4238' stroke-dasharray='3'/>\n",
            y(clip.tolerance)
        ),
        format!("<circle cx='{worst_x:.1}' cy='{:.1}' r='2.5' fill='#eb4238'/>\n", y(worst.distance)),
        text(
            WORST,
            17.0,
            &format!(
                "{} of {} mm at {:.3} s",
                millimetres(worst.distance),
                millimetres(clip.tolerance),
                worst.time
            ),
        ),
        text(WORST, 32.0, &shortened(worst.place())),
    ]
    .concat()
}

fn bar(x: f32, value: f32, largest: f32, colour: &str) -> String {
    let width = LONGEST_BAR * value / largest;
    format!("<rect x='{x}' y='13' width='{width:.1}' height='14' fill='{colour}'/>")
        + &text(x + width + 5.0, 24.0, &value.to_string())
}

pub(super) fn text(x: f32, y: f32, text: &str) -> String {
    format!("<text x='{x:.1}' y='{y}'>{}</text>\n", svg_text(text))
}

fn shortened(name: &str) -> String {
    name.char_indices().nth(LONGEST_NAME).map_or(name.into(), |(end, _)| format!("{}…", &name[..end]))
}
