//! Flamegraphs: a file of its own, and nested boxes for the HTML report.

use std::collections::BTreeMap;
use std::io::{self, Write};

use pprof::flamegraph;

use super::Profile;
use super::stacks::{Frame, Stacks};
use crate::measure::figures::{counted, markup};

impl Profile<'_> {
    pub(super) fn write_flamegraph(&self, out: impl Write) -> io::Result<()> {
        let mut options = flamegraph::Options::default();
        options.title.clone_from(&self.job.scene.name());
        options.subtitle = Some(format!("{}; {}", self.setting(), self.sampling()));
        options.hash = true;
        options.text_truncate_direction = flamegraph::TextTruncateDirection::Right;
        flamegraph::from_lines(&mut options, self.stacks.folded().lines(), out).map_err(io::Error::other)
    }
}

impl Stacks {
    /// The root is on top. Each box is as wide as its share of its parent.
    pub(super) fn flamegraph_html(&self) -> String {
        self.boxes(self.stacks.iter().map(|(stack, &count)| (&stack[..], count)).collect(), self.total())
    }

    fn boxes(&self, stacks: Vec<(&[Frame], u64)>, parent_total: u64) -> String {
        let mut children: BTreeMap<&str, (&Frame, Vec<_>)> = BTreeMap::new();
        for (stack, count) in stacks {
            if let Some((first, rest)) = stack.split_first() {
                children.entry(&first.function).or_insert((first, Vec::new())).1.push((rest, count));
            }
        }
        let draw = |(frame, stacks): (&Frame, Vec<(&[Frame], u64)>)| {
            let total = stacks.iter().map(|&(_, count)| count).sum();
            let (name, width) = (markup(&frame.function), 100.0 * total as f64 / parent_total as f64);
            format!(
                "<div style=\"width:{width:.3}%\"><span class={} title=\"{name}: {}, {}\">{name}</span><div>{}</div></div>",
                area(&frame.path),
                self.share(total),
                counted(total, "sample"),
                self.boxes(stacks, total),
            )
        };
        children.into_values().map(draw).collect()
    }
}

/// The CSS class that colours a function by its part of the renderer.
fn area(path: &str) -> &'static str {
    match path.split("::").collect::<Vec<_>>()[..] {
        ["kernel", "simd", ..] => "maths",
        ["kernel", "ray", ..] | ["kernel", "shapes", .., "intersect"] => "tracing",
        ["kernel", "shapes", "triangle" | "slabs", ..] | ["trace", "cpu", "traverse", ..] => "tracing",
        ["kernel", "tile" | "camera" | "sampler", ..] => "camera",
        ["trace", "cpu", "band" | "sums" | "silhouette", ..] => "camera",
        ["kernel" | "trace", ..] => "shading",
        _ => "other",
    }
}
