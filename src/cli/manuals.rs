//! `louver completions` and `louver man`, which are made from the definitions of the flags.

use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::Man;
use louver::{Error, Result, files};

use super::terminal;

/// Print the script that completes louver's flags in a shell
#[derive(Args)]
#[command(after_help = "Examples:
  louver completions bash > ~/.local/share/bash-completion/completions/louver
  louver completions fish > ~/.config/fish/completions/louver.fish")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(&self, mut louver: Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut louver, "louver", &mut script);
        terminal::print(String::from_utf8_lossy(&script).trim_end())
    }
}

/// Print a manual page, or write them all
#[derive(Args)]
#[command(after_help = "Examples:
  louver man render | man -l -
  louver man --out-dir ~/.local/share/man/man1")]
pub struct Manual {
    /// The command whose page is printed [default: louver itself]
    #[arg(conflicts_with = "out_dir")]
    command: Option<String>,
    /// Write louver.1 and a page for each command here
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

impl Manual {
    pub fn run(&self, louver: Command) -> Result<()> {
        let mut louver = louver.disable_help_subcommand(true);
        louver.build();
        let page = |command: &Command| {
            Man::new(command.clone()).source(concat!("louver ", env!("CARGO_PKG_VERSION")))
        };
        if let Some(folder) = &self.out_dir {
            let pages: Vec<_> = [&louver].into_iter().chain(louver.get_subcommands()).map(page).collect();
            let paths: Vec<_> = pages.iter().map(|page| folder.join(page.get_filename())).collect();
            return terminal::write_each(paths.iter().zip(pages), |path, page| {
                files::write(path, |out| page.render(out))
            });
        }
        let find = |name| {
            louver
                .find_subcommand(name)
                .ok_or_else(|| Error::usage(format_args!("there is no command `{name}`")))
        };
        let mut text = Vec::new();
        page(self.command.as_ref().map_or(Ok(&louver), find)?)
            .render(&mut text)
            .expect("a vector takes any bytes");
        terminal::print(String::from_utf8_lossy(&text).trim_end())
    }
}
