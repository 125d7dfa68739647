//! The module order of docs/architecture.md holds in the code.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::in_project;

fn files_in(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_in(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let manual = fs::read_to_string(in_project("docs/architecture.md")).unwrap();
    let table = manual.split("## Modules").nth(1).unwrap().split("\n## ").next().unwrap();
    let order: Vec<_> =
        table.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let rank = |module: &str| {
        order
            .iter()
            .position(|&known| known == module)
            .unwrap_or_else(|| panic!("`{module}` is not in the table"))
    };
    let mut checked = 0;
    for file in files_in(&in_project("src")) {
        let first = file.strip_prefix(in_project("src")).unwrap().iter().next().unwrap();
        let module = first.to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main", "internals", "exact_samples", "no_cxx_runtime"].contains(&module) {
            continue;
        }
        for path in fs::read_to_string(&file).unwrap().split("crate::").skip(1) {
            let names = match path.strip_prefix('{') {
                Some(group) => group.split('}').next().unwrap(),
                None => path.split(|c: char| !c.is_alphanumeric()).next().unwrap(),
            };
            for name in names.split(',').map(str::trim) {
                assert!(rank(name) <= rank(module), "{} imports `{name}`", file.display());
                checked += 1;
            }
        }
    }
    assert!(checked > 100);
}
