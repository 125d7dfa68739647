//! `louver devices`.

use clap::Args;
use louver::devices::Card;
use louver::measure::{Machine, SCHEMA};
use louver::text::counted;
use louver::{Result, devices};
use serde_json::json;

use super::terminal;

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
        let found = devices::cards();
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
