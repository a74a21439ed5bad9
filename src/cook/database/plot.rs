//! A database's coverage as a picture.

use super::DatabaseReport;
use super::coverage::TURN_RATES;
use crate::cook::plot::{document, text};

pub(in crate::cook) const PLOT_HEIGHT: usize = 380;
const TOP: f32 = 56.0;
const SIZE: f32 = 280.0;
/// The left edges of the two charts and of the findings.
const COLUMNS: [f32; 3] = [20.0, 370.0, 640.0];
const CELL_WIDTH: f32 = 34.0;
const LINE_HEIGHT: f32 = 15.0;

/// Grey for a gap, and blue that is darkest at a minute.
fn shade(seconds: f32) -> String {
    match seconds > 0.0 {
        true => {
            format!("fill='#1f5fb8' fill-opacity='{:.2}'", 0.12 + 0.88 * (seconds / 60.0).min(1.0).sqrt())
        }
        false => "fill='#f3f5f8'".into(),
    }
}

impl DatabaseReport {
    /// An SVG picture of 1100 by 380 pixels, with the seconds at each velocity and turn rate, and the findings.
    pub fn plot(&self) -> String {
        let title = format!(
            "Database {}: {} frames, {:.0} s. Darker is more, and grey is none.",
            self.name, self.frames, self.seconds
        );
        let headings = [
            (COLUMNS[0], 42.0, "Velocity, seen from above"),
            (COLUMNS[1], 42.0, "Speed in m/s, by turn rate"),
        ];
        let headings: String = headings.into_iter().map(|(x, y, heading)| text(x, y, heading)).collect();
        let finding = |(at, line): (usize, &String)| text(COLUMNS[2], TOP + LINE_HEIGHT * at as f32, line);
        let findings: String = self.findings().iter().take(21).enumerate().map(finding).collect();
        let (title, charts) = (text(10.0, 20.0, &title), self.velocities() + &self.turn_rates());
        document(
            PLOT_HEIGHT,
            &format!(
                "<g font-weight='bold'>\n{title}</g>\n{headings}{charts}<g font-size='11'>\n{findings}</g>\n"
            ),
        )
    }

    /// A ring for each speed, where forward is up.
    fn velocities(&self) -> String {
        let (centre, ring) =
            ([COLUMNS[0] + SIZE / 2.0, TOP + SIZE / 2.0], SIZE / (2.0 * self.directions.len() as f32 - 1.0));
        let point = |radius: f32, eighths: f32| {
            let (sine, cosine) = libm::sincosf(eighths * std::f32::consts::FRAC_PI_4);
            format!("{:.1} {:.1}", centre[0] - radius * sine, centre[1] - radius * cosine)
        };
        let standing = shade(self.directions.first().map_or(0.0, |row| row[0]));
        let mut chart =
            format!("<circle cx='{}' cy='{}' r='{:.1}' {standing}/>\n", centre[0], centre[1], ring / 2.0);
        for (row, cells) in self.directions.iter().enumerate().skip(1) {
            let [inner, outer] = [-0.5, 0.5].map(|side| ring * (row as f32 + side));
            for (at, &seconds) in cells.iter().enumerate() {
                let [from, to] = [-0.5, 0.5].map(|side| at as f32 + side);
                let [a, b, c, d] =
                    [point(inner, from), point(inner, to), point(outer, to), point(outer, from)];
                chart += &format!(
                    "<path d='M{a}A{inner:.1} {inner:.1} 0 0 0 {b}L{c}A{outer:.1} {outer:.1} 0 0 1 {d}Z' {} stroke='white'/>\n",
                    shade(seconds)
                );
            }
        }
        let rim = self.speed_step * (self.directions.len() as f32 - 0.5);
        chart + &text(COLUMNS[0], TOP + SIZE + 18.0, &format!("Forward is up, and the rim is {rim:.1} m/s"))
    }

    fn turn_rates(&self) -> String {
        let (height, mut chart) = (SIZE / self.turns.len() as f32, String::new());
        for (row, cells) in self.turns.iter().enumerate() {
            let y = TOP + SIZE - height * (row + 1) as f32;
            chart += &text(
                COLUMNS[1] - 28.0,
                (y + height / 2.0 + 4.0).round(),
                &format!("{:.1}", self.speed_step * row as f32),
            );
            for (at, &seconds) in cells.iter().enumerate() {
                let (x, fill) = (COLUMNS[1] + CELL_WIDTH * at as f32, shade(seconds));
                chart += &format!(
                    "<rect x='{x}' y='{y:.1}' width='{CELL_WIDTH}' height='{height:.1}' {fill} stroke='white'/>\n"
                );
            }
        }
        for (at, rate) in TURN_RATES.iter().enumerate() {
            chart += &text(
                COLUMNS[1] + CELL_WIDTH * (at + 1) as f32 - 8.0,
                TOP + SIZE + 16.0,
                &rate.abs().to_string(),
            );
        }
        chart + &text(COLUMNS[1] + 20.0, TOP + SIZE + 34.0, "Degrees a second, left and right")
    }
}
