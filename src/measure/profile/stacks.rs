//! Sampled call stacks, and the tables that sum them up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;

use super::names::ROOT;
use crate::measure::figures::{exact, percent};
use crate::measure::table::Table;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame {
    pub function: String,
    /// With its modules.
    pub path: String,
    /// Empty, and line 0, where the compiler merged lines or left no debug information.
    pub file: String,
    pub line: u32,
}

pub struct Stacks {
    /// Each stack from its root, with its number of samples.
    pub(super) stacks: BTreeMap<Vec<Frame>, u64>,
    /// The CPU time that one sample stands for, as measured.
    pub(super) period: Duration,
    pub(super) wall_time: Duration,
}

#[derive(Serialize)]
pub struct Function<'a> {
    pub name: &'a str,
    /// The samples in the function itself.
    #[serde(rename = "self")]
    pub own: u64,
    /// With those in its callees. A recursive function counts once in each.
    pub total: u64,
}

impl Frame {
    pub fn named(function: &str) -> Self {
        Self { function: function.into(), path: String::new(), file: String::new(), line: 0 }
    }

    /// From its crate's folder, so that reports do not show where it was built.
    pub fn short_file(&self) -> &str {
        self.file
            .rfind("/src/")
            .and_then(|at| self.file[..at].rfind('/'))
            .map_or(&self.file, |at| &self.file[at + 1..])
    }
}

impl Stacks {
    pub fn total(&self) -> u64 {
        self.stacks.values().sum()
    }

    /// Samples for each second of CPU time.
    pub fn rate(&self) -> f64 {
        1.0 / self.period.as_secs_f64()
    }

    pub(super) fn share(&self, samples: u64) -> String {
        percent(samples as f64 / self.total() as f64)
    }

    /// The samples of each of the `keys` that the stacks give, most first.
    fn ranked<'a, K: Ord, I: IntoIterator<Item = K>>(
        &'a self,
        keys: impl Fn(&'a [Frame]) -> I,
    ) -> Vec<(K, u64)> {
        let mut counts = BTreeMap::new();
        for (stack, count) in &self.stacks {
            keys(stack)
                .into_iter()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .for_each(|key| *counts.entry(key).or_default() += count);
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|&(_, count)| Reverse(count));
        counts
    }

    /// By their own samples, most first.
    pub fn functions(&self) -> Vec<Function<'_>> {
        let own: BTreeMap<_, _> =
            self.ranked(|stack| stack.last().map(|frame| frame.function.as_str())).into_iter().collect();
        let totals = self
            .ranked(|stack| stack.iter().map(|frame| frame.function.as_str()).filter(|&name| name != ROOT));
        let mut functions: Vec<_> = totals
            .into_iter()
            .map(|(name, total)| Function { name, own: *own.get(name).unwrap_or(&0), total })
            .collect();
        functions.sort_by_key(|function| Reverse(function.own));
        functions
    }

    /// One line for each stack, as Brendan Gregg's tools read them.
    pub fn folded(&self) -> String {
        let mut lines = self.ranked(|stack| {
            [stack.iter().map(|frame| frame.function.as_str()).collect::<Vec<_>>().join(";")]
        });
        lines.sort();
        lines.iter().map(|(stack, count)| format!("{stack} {count}\n")).collect()
    }

    pub(super) fn flat_table(&self, most: usize) -> Table {
        let row = |function: Function| {
            [self.share(function.own), self.share(function.total), exact(function.own), function.name.into()]
        };
        Table::new(
            "Flat profile",
            &["self", "total", "samples", "function"],
            self.functions().into_iter().take(most).map(row),
        )
    }

    pub(super) fn callers_table(&self, most: usize) -> Table {
        let mut rows = Vec::new();
        for function in self.functions().into_iter().take(most) {
            rows.push([function.name.into(), self.share(function.total), String::new(), String::new()]);
            // In recursion, a sample has the caller of the outermost call and the callee of the innermost.
            let is_own = |frame: &Frame| frame.function == function.name;
            let callers =
                self.ranked(|stack| Some(&stack[..stack.iter().position(is_own)?].last()?.function));
            let callees =
                self.ranked(|stack| Some(&stack.get(stack.iter().rposition(is_own)? + 1)?.function));
            for (relation, others) in [("called by", callers), ("calls", callees)] {
                rows.extend(
                    others.into_iter().take(3).map(|(name, count)| {
                        [String::new(), self.share(count), relation.into(), name.clone()]
                    }),
                );
            }
        }
        Table::new("Callers and callees of the top functions", &["function", "share", "", ""], rows)
    }

    /// A sample inside the lane maths counts for the kernel line that uses it.
    pub(super) fn lines_table(&self, most: usize) -> Table {
        let lines = self.ranked(|stack| stack.iter().rfind(|frame| !frame.path.starts_with("simd::")));
        let row = |(frame, count): (&Frame, u64)| {
            if frame.line == 0 {
                return [self.share(count), frame.function.clone(), "(no single line)".into()];
            }
            // Only where the binary was built are its sources at hand.
            let file = std::fs::read_to_string(&frame.file).unwrap_or_default();
            let source = file.lines().nth(frame.line as usize - 1).unwrap_or_default().trim();
            let source = source
                .char_indices()
                .nth(56)
                .map_or(source.into(), |(end, _)| format!("{}…", &source[..end]));
            [self.share(count), format!("{}:{}", frame.short_file(), frame.line), source]
        };
        Table::new(
            "Hottest source lines",
            &["share", "place", "source"],
            lines.into_iter().take(most).map(row),
        )
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// `a` calls itself and `b`.
    pub fn made_up() -> Stacks {
        let stack = |names: &[&str], line| {
            names
                .iter()
                .map(|&name| Frame { file: "/build/kernel/src/k.rs".into(), line, ..Frame::named(name) })
                .collect()
        };
        let stacks =
            [(stack(&[ROOT, "a"], 1), 1), (stack(&[ROOT, "a"], 2), 2), (stack(&[ROOT, "a", "a", "b"], 3), 7)];
        Stacks {
            stacks: stacks.into(),
            period: Duration::from_millis(4),
            wall_time: Duration::from_millis(20),
        }
    }

    #[test]
    fn shares_match_a_hand_calculation() {
        let stacks = made_up();
        let functions: Vec<_> =
            stacks.functions().iter().map(|function| (function.name, function.own, function.total)).collect();
        assert_eq!(functions, [("b", 7, 7), ("a", 3, 10)]);
        assert_eq!(stacks.folded(), "louver;a 3\nlouver;a;a;b 7\n");
        let words = |table: Table| table.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(words(stacks.callers_table(1)).ends_with("b 70.0% 70.0% called by a"));
        assert!(words(stacks.callers_table(2)).ends_with("a 100.0% 100.0% called by louver 70.0% calls b"));
        assert!(words(stacks.lines_table(2)).ends_with("70.0% kernel/src/k.rs:3 20.0% kernel/src/k.rs:2"));
    }
}
