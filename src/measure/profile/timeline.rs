//! Which thread ran which band, and when.

use louver_trace::stats::{BandRecord, imbalance};
use serde_json::{Value, json};

use super::Profile;
use crate::measure::SCHEMA;
use crate::measure::figures::{counted, percent, seconds};

fn rows(band: &BandRecord) -> String {
    match band.rows {
        1 => format!("row {}", band.first_row),
        rows => format!("rows {}-{}", band.first_row, band.first_row + rows - 1),
    }
}

impl Profile<'_> {
    pub(super) fn imbalance(&self) -> f64 {
        imbalance(&self.stats.bands, self.renderer.cpu.threads())
    }

    pub(super) fn balance(&self) -> String {
        let (bands, height) =
            (counted(self.stats.bands.len() as u64, "band"), counted(self.stats.bands[0].rows.into(), "row"));
        format!(
            "With {bands} of {height}, the mean thread worked {} less than the busiest.",
            percent(self.imbalance())
        )
    }

    /// In Chrome's Trace Event Format, which Perfetto opens. Times are in microseconds.
    pub(super) fn trace(&self) -> Value {
        let name = |kind: &str, thread: usize, name: String| json!({ "ph": "M", "pid": 1, "tid": thread + 1, "name": kind, "args": { "name": name } });
        let threads = (0..self.renderer.cpu.threads())
            .map(|thread| name("thread_name", thread, format!("worker {thread}")));
        let bands = self.stats.bands.iter().map(|band| {
            json!({
                "ph": "X",
                "pid": 1,
                "tid": band.thread + 1,
                "cat": "band",
                "name": rows(band),
                "ts": band.start.as_nanos() as f64 / 1e3,
                "dur": (band.end - band.start).as_nanos() as f64 / 1e3,
                "args": { "first_row": band.first_row, "rows": band.rows, "rays": band.rays.total() },
            })
        });
        let events: Vec<_> = [name("process_name", 0, format!("louver: {}", self.job.scene.name()))]
            .into_iter()
            .chain(threads)
            .chain(bands)
            .collect();
        json!({ "schema": SCHEMA, "displayTimeUnit": "ms", "traceEvents": events })
    }

    pub(super) fn timeline_svg(&self) -> String {
        let (threads, total) = (self.renderer.cpu.threads(), self.stats.time.as_secs_f64());
        let (left, width, pitch) = (70.0, 1000.0, (480.0 / threads as f64).clamp(1.0, 30.0));
        let bottom = pitch * threads as f64;
        let mut svg = format!(
            "<svg viewBox=\"0 0 {} {}\" role=img aria-label=\"Bands on threads\">",
            left + width + 30.0,
            bottom + 24.0
        );
        for thread in (0..threads).step_by((16.0 / pitch).ceil() as usize) {
            svg += &format!(
                "<text x=0 y={:.1}>worker {thread}</text>",
                (pitch * (thread as f64 + 0.5)).max(6.0) + 3.0
            );
        }
        for tick in 0..=5 {
            let (x, time) = (left + width * f64::from(tick) / 5.0, seconds(total * f64::from(tick) / 5.0));
            svg += &format!(
                "<line x1={x} x2={x} y1=0 y2={} /><text x={x} y={} text-anchor=middle>{time}</text>",
                bottom + 4.0,
                bottom + 18.0
            );
        }
        for (index, band) in self.stats.bands.iter().enumerate() {
            let (start, length) = (band.start.as_secs_f64(), (band.end - band.start).as_secs_f64());
            // The hue runs from the top of the picture to its bottom; neighbours differ in lightness.
            let (hue, lightness) =
                (190 + 150 * index / self.stats.bands.len(), 48 + 14 * (index / threads % 2));
            svg += &format!(
                "<rect x={:.2} y={:.1} width={:.2} height={:.1} fill=\"hsl({hue} 62% {lightness}%)\"><title>{}: {}, {}</title></rect>",
                left + width * start / total,
                pitch * band.thread as f64,
                width * length / total,
                pitch * 0.84,
                rows(band),
                seconds(length),
                counted(band.rays.total(), "ray"),
            );
        }
        svg + "</svg>"
    }
}
