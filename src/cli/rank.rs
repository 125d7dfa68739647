//! `--shard`: this process's share, as given or as its launcher numbers it.

use std::str::FromStr;

use louver::text::quoted;
use louver::{Error, Result, Shard};

use super::terminal;

/// The variables of a rank and a count. MPI's come first: under Slurm, `mpirun`'s ranks inherit those of the step
/// that started its daemons. `SLURM_NTASKS` is not here, as `sbatch -n 2` sets it for a script that runs once.
const LAUNCHERS: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS"],
];

#[derive(Clone, Copy, PartialEq)]
pub enum Rank {
    Given(Shard),
    Auto,
}

impl FromStr for Rank {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        if text == "auto" { Ok(Self::Auto) } else { text.parse().map(Self::Given) }
    }
}

impl Rank {
    pub fn shard(self) -> Result<Shard> {
        let Self::Given(shard) = self else {
            let launched = launched(|name| std::env::var(name).ok());
            let launched = launched.map_err(|cause| Error::usage(format_args!("--shard auto: {cause}")))?;
            if launched.is_none() {
                terminal::note("no srun, job array or mpirun started this process, so its shard is 0/1");
            }
            return Ok(launched.unwrap_or(Shard::WHOLE));
        };
        Ok(shard)
    }
}

/// The tasks of a step or of `mpirun`, within each task of a job array.
fn launched(variable: impl Fn(&str) -> Option<String>) -> std::result::Result<Option<Shard>, String> {
    let number = |name: &str| {
        let parse =
            |text: String| text.trim().parse::<u32>().map_err(|_| format!("{name} is {}", quoted(&text)));
        variable(name).map(parse).transpose().map(|number| number.map(u64::from))
    };
    let mut task = None;
    for [rank, count] in LAUNCHERS.into_iter().rev() {
        task = number(rank)?.zip(number(count)?).or(task);
    }
    let task = task.map(|(rank, count)| Shard::new(rank, count)).transpose()?;
    let of_array = |name: &str| number(&format!("SLURM_ARRAY_TASK_{name}"));
    let Some(id) = of_array("ID")? else { return Ok(task) };
    let (first, step) = (of_array("MIN")?.unwrap_or(0), of_array("STEP")?.unwrap_or(1).max(1));
    let count = of_array("COUNT")?.filter(|&count| count > 0).ok_or("SLURM_ARRAY_TASK_COUNT is not set")?;
    let last = first + (count - 1) * step;
    if of_array("MAX")?.is_some_and(|max| max != last)
        || !(first..=last).contains(&id)
        || (id - first) % step != 0
    {
        return Err("the job array's numbers are not one evenly spaced range; give --shard I/N".into());
    }
    let Shard { index: rank, count: tasks } = task.unwrap_or(Shard::WHOLE);
    Shard::new((id - first) / step * u64::from(tasks) + u64::from(rank), count * u64::from(tasks)).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shard_in(variables: &str) -> std::result::Result<Option<String>, String> {
        let variables = variables.replace("A_", "SLURM_ARRAY_TASK_");
        let find = |name: &str| {
            Some(variables.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?.into())
        };
        launched(find).map(|shard| shard.map(|shard| shard.to_string()))
    }

    #[test]
    fn each_launcher_gives_its_rank() {
        for (variables, expected) in [
            ("", None),
            ("SLURM_PROCID=0 SLURM_NTASKS=2", None),
            ("SLURM_PROCID=1 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=2", Some("1/2")),
            ("SLURM_PROCID=0 A_ID=8 A_MIN=2 A_MAX=8 A_STEP=3 A_COUNT=3", Some("2/3")),
            ("SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 A_ID=2 A_MIN=1 A_MAX=3 A_STEP=1 A_COUNT=3", Some("3/6")),
            (
                "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=7",
                Some("5/7"),
            ),
            ("PMI_RANK=2 PMI_SIZE=4", Some("2/4")),
        ] {
            assert_eq!(shard_in(variables).unwrap().as_deref(), expected, "{variables}");
        }
        for (variables, saying) in [
            ("A_ID=1 A_MIN=1 A_MAX=6 A_STEP=1 A_COUNT=3", "evenly spaced"),
            ("A_ID=1", "COUNT"),
            ("PMI_RANK=4 PMI_SIZE=4", "count from 0"),
            ("PMI_RANK=x PMI_SIZE=4", "PMI_RANK is `x`"),
        ] {
            assert!(shard_in(variables).unwrap_err().contains(saying), "{variables}");
        }
    }
}
