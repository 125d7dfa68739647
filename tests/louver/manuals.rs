//! `init`, the help, completions and manual pages.

use crate::support::Folder;

fn commands(folder: &Folder) -> Vec<String> {
    let help = String::from_utf8(folder.command().arg("--help").output().unwrap().stdout).unwrap();
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).map(String::from).collect()
}

#[test]
fn init_writes_a_scene_that_renders_and_overwrites_nothing() {
    let folder = Folder::new();
    assert!(folder.command().arg("init").output().unwrap().status.success());
    assert!(folder.render("scene.toml", "--spp 1 --strict").coverage() > 0.5);
    folder.write("mine.toml", "# mine").run("init", "mine.toml", "").exits(5, &["exists"]);
    assert_eq!(folder.read("mine.toml"), b"# mine");
}

#[test]
fn every_command_has_examples_a_manual_page_and_completions() {
    let folder = Folder::new();
    folder.run("man", "--out-dir", "man").ok();
    let commands = commands(&folder);
    assert!(commands.len() >= 11 && folder.read("man/louver.1").starts_with(b".ie"));
    for command in &commands {
        assert!(folder.run(command, "--help", "").ok().stdout.contains("Examples:\n"), "{command}");
        let page = String::from_utf8(folder.read(&format!("man/louver-{command}.1"))).unwrap();
        assert_eq!(page.trim_end(), folder.run("man", command, "").ok().stdout.trim_end());
    }
    assert!(folder.run("man", "render", "").stdout.contains("\\-\\-checkpoint"));
    folder.run("man", "paint", "").exits(2, &["no command `paint`"]);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = folder.run("completions", shell, "").ok().stdout;
        assert!(
            script.contains("time-limit") && commands.iter().all(|command| script.contains(command)),
            "{shell}"
        );
    }
}
