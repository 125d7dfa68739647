//! Links the command without its local symbols, which are a tenth of it. Profiles take their names from the debug
//! information.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-bins=-Wl,--discard-all");
    }
}
