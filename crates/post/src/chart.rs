//! A picture's histograms as SVG.

use super::{LuminanceHistogram, Shown};

const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 230.0;
/// Of each of the two plots.
const PLOT: [f64; 2] = [448.0, 170.0];
const LEFTS: [f64; 2] = [24.0, 528.0];
const BASE: f64 = 200.0;
/// The luminances that are drawn, in stops from white.
const STOPS: [i32; 2] = [-14, 6];

impl Shown {
    /// The levels, and beside them the luminances if they were kept. In a page it takes the page's colours.
    pub fn chart(&self, is_in_page: bool) -> String {
        let alone = " xmlns='http://www.w3.org/2000/svg'>\
                     <style>text{font:12px system-ui,sans-serif;fill:#444}line{stroke:#e4e4e4}</style>\
                     <rect width='100%' height='100%' fill='#fff'/>";
        format!(
            "<svg viewBox='0 0 {WIDTH} {HEIGHT}'{}\n{}{}</svg>\n",
            if is_in_page { ">" } else { alone },
            self.level_plot(),
            self.luminances.as_ref().map(|histogram| self.luminance_plot(histogram)).unwrap_or_default(),
        )
    }

    fn level_plot(&self) -> String {
        let ticks = [0, 64, 128, 192, 255].map(|level| ((f64::from(level) + 0.5) / 256.0, level.to_string()));
        let tallest = self.levels.0.as_flattened().iter().copied().max().unwrap_or(0);
        let channels = self.levels.0.iter().zip(["#e0453a", "#2fa24f", "#3478e0"]);
        let outlines: String =
            channels.map(|(bins, color)| outline(LEFTS[0], bins, tallest, color)).collect();
        let clipped = 100.0 * self.levels.share_at_top();
        frame(LEFTS[0], &format!("Levels of red, green and blue; {clipped:.1}% at 255"), &ticks) + &outlines
    }

    fn luminance_plot(&self, histogram: &LuminanceHistogram) -> String {
        const BINS_IN_A_STOP: usize = 4;
        let span = f64::from(STOPS[1] - STOPS[0]);
        let mut bins = vec![0; span as usize * BINS_IN_A_STOP];
        // By index and not by mean, so that each of these bins takes equally many of the histogram's.
        for (index, count) in histogram.counts.iter().enumerate() {
            let stops = histogram.top - (index as f64 + 0.5) / LuminanceHistogram::BINS_IN_A_STOP as f64;
            let bin = (stops + f64::from(self.tone.exposure) - f64::from(STOPS[0])) * BINS_IN_A_STOP as f64;
            bins[(bin as usize).min(span as usize * BINS_IN_A_STOP - 1)] += count;
        }
        let tick = |stops: i32| (f64::from(stops - STOPS[0]) / span, stops.to_string());
        let ticks: Vec<_> = (STOPS[0]..=STOPS[1]).step_by(2).map(tick).collect();
        let title = format!("Luminance in stops from white, at an exposure of {:+.2}", self.tone.exposure);
        let tallest = bins.iter().copied().max().unwrap_or(0);
        frame(LEFTS[1], &title, &ticks) + &outline(LEFTS[1], &bins, tallest, "#8a8f98")
    }
}

/// Each tick is a share of the plot's width, with its label.
fn frame(left: f64, title: &str, ticks: &[(f64, String)]) -> String {
    let tick = |(share, label): &(f64, String)| {
        let (x, top, below) = (left + share * PLOT[0], BASE - PLOT[1], BASE + 16.0);
        format!(
            "<line x1='{x:.1}' x2='{x:.1}' y1='{top}' y2='{BASE}'/>\
             <text x='{x:.1}' y='{below}' text-anchor='middle'>{label}</text>\n"
        )
    };
    format!("<text x='{left}' y='18'>{title}</text>\n{}", ticks.iter().map(tick).collect::<String>())
}

/// Heights are square roots, so that a flat backdrop does not dwarf the rest.
fn outline(left: f64, bins: &[u64], tallest: u64, color: &str) -> String {
    let step = |(index, &count): (usize, &u64)| {
        let y = BASE - PLOT[1] * (count as f64 / tallest.max(1) as f64).sqrt();
        format!("V{y:.1}H{:.2}", left + PLOT[0] * (index + 1) as f64 / bins.len() as f64)
    };
    let steps: String = bins.iter().enumerate().map(step).collect();
    format!("<path d='M{left} {BASE}{steps}V{BASE}' stroke='{color}' fill='{color}' fill-opacity='.2'/>\n")
}
