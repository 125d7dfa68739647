//! A sweep as SVG: speed-up against ideal scaling, and each row's time.

use super::Sweep;
use crate::measure::figures::{markup, seconds};

const WIDTH: f64 = 860.0;
const HEAD: f64 = 84.0;
const CHART_HEIGHT: f64 = 320.0;
const BAR_PITCH: f64 = 22.0;
/// Okabe and Ito's palette, which suits colour-blind readers.
const COLORS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"];
const STYLE: &str = "text{font:12px system-ui,sans-serif;fill:#333}.title{font-size:18px;font-weight:600}\
    .heading{font-weight:600}.quiet{fill:#777}.grid{stroke:#e4e4e4}.ideal{stroke-dasharray:5 4;opacity:.55}";

/// Maps a range of values to a range of pixels, logarithmically.
#[derive(Clone, Copy)]
struct Axis {
    values: [f64; 2],
    pixels: [f64; 2],
}

impl Axis {
    fn at(self, value: f64) -> f64 {
        let share = (value / self.values[0]).ln() / (self.values[1] / self.values[0]).ln();
        ((self.pixels[0] + share * (self.pixels[1] - self.pixels[0])) * 10.0).round() / 10.0
    }

    fn powers_of_two(self) -> impl Iterator<Item = f64> {
        (self.values[0].log2().ceil() as i32..=self.values[1].log2().floor() as i32)
            .map(|exponent| 2f64.powi(exponent))
    }
}

fn text(x: f64, y: f64, anchor: &str, class: &str, content: &str) -> String {
    format!("<text x='{x}' y='{y}' text-anchor='{anchor}' class='{class}'>{}</text>\n", markup(content))
}

fn line([x1, y1]: [f64; 2], [x2, y2]: [f64; 2], attributes: &str) -> String {
    format!("<line x1='{x1}' y1='{y1}' x2='{x2}' y2='{y2}' {attributes}/>\n")
}

fn range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, f64::MIN], |[least, most], value| [least.min(value), most.max(value)])
}

impl Sweep {
    /// The speed-up against ideal scaling, as SVG.
    pub fn plot(&self) -> String {
        let has_scaling = self.series().iter().any(|series| series.len() > 1);
        let legend_height = 18.0 * (self.series().len() + 1) as f64;
        let bars_top = HEAD + if has_scaling { CHART_HEIGHT.max(legend_height) + 84.0 } else { 0.0 };
        let height = bars_top + BAR_PITCH * self.rows.len() as f64 + 34.0;
        [
            format!("<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' viewBox='0 0 {WIDTH} {height}'>\n"),
            format!("<style>{STYLE}</style><rect width='100%' height='100%' fill='#fff'/>\n"),
            text(24.0, 30.0, "start", "title", &self.name),
            text(24.0, 50.0, "start", "quiet", &format!("{}. {}", self.description, self.machine)),
            if has_scaling { self.scaling_chart() } else { String::new() },
            self.time_bars(bars_top),
            "</svg>\n".into(),
        ]
        .concat()
    }

    fn scaling_chart(&self) -> String {
        let (left, right, top, bottom) = (70.0, WIDTH - 190.0, HEAD + 12.0, HEAD + 12.0 + CHART_HEIGHT);
        let [fewest, most] = range(self.rows.iter().filter_map(|row| Some(row.setting.threads()? as f64)));
        let [slowest, fastest] = range(self.rows.iter().map(|row| row.speedup));
        let x = Axis { values: [fewest / 1.1, most * 1.1], pixels: [left, right] };
        let y = Axis { values: [slowest / 1.2, (fastest * 1.5).max(slowest * 2.2)], pixels: [bottom, top] };

        let mut svg = text(24.0, HEAD, "start", "heading", "Speed-up against the first row");
        let cpus = self.machine.usable_cpus as f64;
        if most > cpus {
            let from = x.at(cpus).max(left);
            svg += &format!(
                "<rect x='{from}' y='{top}' width='{}' height='{CHART_HEIGHT}' fill='#f6f3ee'/>\n",
                right - from
            );
            svg += &text(right - 8.0, bottom - 8.0, "end", "quiet", "more threads than CPUs");
        }
        for speedup in y.powers_of_two() {
            svg += &line([left, y.at(speedup)], [right, y.at(speedup)], "class='grid'");
            svg += &text(left - 8.0, y.at(speedup) + 4.0, "end", "", &format!("{speedup}×"));
        }
        let mut counts: Vec<_> = self.rows.iter().filter_map(|row| row.setting.threads()).collect();
        counts.sort_unstable();
        counts.dedup_by(|next, kept| x.at(*next as f64) - x.at(*kept as f64) < 26.0);
        for threads in counts {
            let at = x.at(threads as f64);
            svg += &(line([at, top], [at, bottom], "class='grid'")
                + &text(at, bottom + 18.0, "middle", "", &threads.to_string()));
        }
        svg += &text((left + right) / 2.0, bottom + 38.0, "middle", "quiet", "threads");

        let mut legend_y = top + 8.0;
        let mut legend = |attributes: &str, name: &str| {
            legend_y += 18.0;
            line([right + 16.0, legend_y - 22.0], [right + 40.0, legend_y - 22.0], attributes)
                + &text(right + 46.0, legend_y - 18.0, "start", "", name)
        };
        for (series, color) in self.series().iter().zip(COLORS.iter().cycle()) {
            let point = |threads: f64, speedup: f64| [x.at(threads), y.at(speedup)];
            let (stroke, speedup) = (format!("stroke='{color}' stroke-width='2'"), series[0].speedup);
            svg += &legend(&stroke, &series[0].setting.series_name());
            let Some(threads) = series[0].setting.threads().map(|threads| threads as f64) else {
                // A GPU has no threads to vary, so it is a level for the others to reach.
                svg += &line([left, y.at(speedup)], [right, y.at(speedup)], &stroke);
                continue;
            };
            if series.len() > 1 {
                let growth = (most / threads).min(y.values[1] / speedup);
                svg += &line(
                    point(threads, speedup),
                    point(threads * growth, speedup * growth),
                    &format!("class='ideal' stroke='{color}'"),
                );
            }
            let points: Vec<_> = series
                .iter()
                .filter_map(|row| Some(point(row.setting.threads()? as f64, row.speedup)))
                .collect();
            points.windows(2).for_each(|pair| svg += &line(pair[0], pair[1], &stroke));
            for (row, [cx, cy]) in series.iter().zip(points) {
                let (fill, name) = (if row.oversubscribed { "#fff" } else { color }, row.setting.name());
                svg += &format!(
                    "<circle cx='{cx}' cy='{cy}' r='4' fill='{fill}' {stroke}><title>{name}: {:.2}×</title></circle>\n",
                    row.speedup
                );
            }
        }
        svg + &legend("class='ideal' stroke='#333'", "ideal scaling")
    }

    fn time_bars(&self, top: f64) -> String {
        let (left, right) = (230.0, WIDTH - 150.0);
        let [_, longest] = range(self.rows.iter().map(|row| row.time.max));
        let x = |time: f64| (left + time / longest * (right - left)).round();
        let series = self.series();
        let mut svg = text(24.0, top, "start", "heading", "Median time, with the range of the runs");
        for (index, row) in self.rows.iter().enumerate() {
            let y = top + BAR_PITCH * (index + 1) as f64;
            let color =
                COLORS[series.iter().position(|rows| rows[0].setting.same_series(row.setting)).unwrap_or(0)
                    % COLORS.len()];
            let (width, opacity) = (x(row.time.median) - left, if row.oversubscribed { 0.45 } else { 0.9 });
            let class = if index == self.best() { "heading" } else { "" };
            svg += &text(left - 8.0, y + 4.0, "end", class, &row.setting.name());
            svg += &format!(
                "<rect x='{left}' y='{}' width='{width}' height='14' rx='2' fill='{color}' opacity='{opacity}'/>\n",
                y - 7.0
            );
            svg += &line([x(row.time.min), y], [x(row.time.max), y], "stroke='#222'");
            svg += &text(
                x(row.time.max) + 8.0,
                y + 4.0,
                "start",
                class,
                &format!("{}, {:.2}×", seconds(row.time.median), row.speedup),
            );
        }
        svg
    }
}
