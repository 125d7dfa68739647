//! `louver devices`.

use clap::Args;
use serde_json::json;

use super::terminal;
use crate::device::cuda::{Card, Driver};
use crate::error::Result;
use crate::measure::figures::counted;
use crate::measure::{Machine, SCHEMA};

/// List what can trace rays here, or say why no GPU can
#[derive(Args)]
#[command(after_help = "Examples:
  louver devices --json")]
pub struct Devices {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Devices {
    pub fn run(&self) -> Result<()> {
        let usable = |card: Card| card.check().map(|()| card);
        let found: Vec<_> = match Driver::find() {
            Ok(driver) => (0..driver.cards).map(|index| driver.card(index).and_then(usable)).collect(),
            Err(reason) => vec![Err(reason)],
        };
        let cards: Vec<_> = found.iter().flatten().collect();
        let problems: Vec<_> =
            found.iter().filter_map(|card| Some(card.as_ref().err()?.to_string())).collect();
        let machine = Machine::this();
        if self.json {
            let report = json!({ "schema": SCHEMA, "machine": machine, "gpus": cards, "problems": problems });
            return terminal::print(format_args!("{report:#}"));
        }
        let mut lines = vec![format!("cpu     {machine}; {}", machine.simd.join(", "))];
        lines.extend(cards.into_iter().map(describe));
        lines.extend(problems.iter().map(|problem| format!("cuda    unusable: {problem}")));
        terminal::print(lines.join("\n"))
    }
}

fn describe(card: &Card) -> String {
    let Card { index, name, compute_capability, cuda_version, .. } = card;
    format!(
        "cuda:{index:<2} {name}, {}, {:.0} GiB, compute capability {compute_capability}, CUDA {cuda_version}",
        counted(card.multiprocessors.into(), "multiprocessor"),
        card.memory_bytes as f64 / f64::from(1 << 30),
    )
}
