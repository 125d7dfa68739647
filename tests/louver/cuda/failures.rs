//! What happens when there is no GPU, or it fails.

use super::standin::skip;
use crate::support::{CLASSIC, Folder, Outcome};

const FLAGS: &str = "--size 32x32 --band-height 8 -o a.png --stats a.json --progress none --device";

/// One line, status 4, and no file.
#[track_caller]
fn assert_refused(folder: &Folder, outcome: Outcome, saying: &[&str]) {
    let stderr = outcome.exits(4, saying).stderr;
    assert!(stderr.starts_with("error: ") && stderr.lines().count() == 1, "{stderr}");
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0, "{stderr}");
}

#[track_caller]
fn assert_fell_back(folder: &Folder, outcome: Outcome, reason: &str) {
    outcome.exits(0, &["note: rendering on the CPU, because", reason]);
    assert_eq!(folder.json("a.json")["device"], "cpu");
}

#[test]
fn a_machine_with_no_driver_says_so() {
    let folder = Folder::new();
    // Asked of the loader, so that a fault in louver's own search cannot skip the test.
    let preloaded = Outcome::of(folder.command().arg("--version").env("LD_PRELOAD", "libcuda.so.1"));
    if preloaded.stderr.is_empty() {
        return skip("the missing driver: this machine has one");
    }
    let reason = "no NVIDIA driver was found";
    assert_refused(&folder, folder.run("render", CLASSIC, &format!("{FLAGS} cuda")), &[reason]);
    assert_refused(&folder, folder.run("sweep", CLASSIC, "--device cpu,cuda --json a.json"), &[reason]);
    assert!(Outcome::of(folder.command().arg("devices")).ok().stdout.contains(reason));
    assert_fell_back(&folder, folder.run("render", CLASSIC, &format!("{FLAGS} auto")), reason);
}

#[test]
fn a_gpu_that_cannot_start_is_an_error_unless_the_device_is_auto() {
    for (settings, reason) in [
        ("DEVICES=0", "the NVIDIA driver found no GPU"),
        ("VERSION=11080", "too old: it has CUDA 11.8, and louver needs 12.0"),
        ("CAPABILITY=61", "compute capability 6.1, and louver needs 7.5"),
        ("COMPUTE_MODE=2", "its compute mode is \"prohibited\""),
        ("FAIL=cuInit FAIL_WITH=803", "cannot start: no reason is given (CUDA error 803)"),
        ("FAIL=cuInit FAIL_WITH=34", "stub"),
        ("FAIL=cuDevicePrimaryCtxRetain FAIL_WITH=2", "cannot start: out of memory"),
    ] {
        let folder = Folder::new();
        let render =
            |device| folder.run_on_standin(settings, &["render", CLASSIC], &format!("{FLAGS} {device}"));
        assert_refused(&folder, render("cuda"), &[reason]);
        assert_fell_back(&folder, render("auto"), reason);
    }
}

#[test]
fn running_out_of_memory_and_failed_launches_are_errors() {
    for (settings, saying) in [
        ("MEMORY=1000", ["cannot take the scene", "out of memory"]),
        ("MEMORY=5000", ["cannot make room for the picture", "out of memory"]),
        (
            "FAIL=cuMemHostAlloc FAIL_WITH=2 FAIL_AFTER=2",
            ["cannot make room for the picture", "out of memory"],
        ),
        ("FAIL=cuModuleLoadData FAIL_WITH=222", ["cannot load its kernel", "222"]),
        ("FAIL=cuLaunchKernel FAIL_AFTER=3", ["cannot run its kernel", "a launch failed"]),
        // A fault shows only later, when the host waits.
        ("FAULT_IN_LAUNCH=3", ["cannot run its kernel", "a launch failed"]),
    ] {
        let folder = Folder::new();
        let outcome = folder.run_on_standin(settings, &["render", CLASSIC], &format!("{FLAGS} cuda"));
        assert_refused(&folder, outcome, &saying);
    }
}

#[test]
fn no_failing_call_of_the_driver_panics_or_hangs() {
    let calls = "cuDriverGetVersion cuDeviceGetCount cuDeviceGet cuDeviceGetName cuDeviceGetAttribute cuDeviceTotalMem_v2 cuCtxSetCurrent \
        cuStreamCreate cuModuleGetFunction cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags cuStreamSynchronize";
    let repeated = "cuCtxGetCurrent cuMemAlloc_v2 cuMemsetD8Async cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2 cuEventCreate \
        cuEventRecord cuEventSynchronize cuEventElapsedTime cuStreamWaitEvent";
    let late = repeated.split_whitespace().map(|call| (call, 3));
    for (call, after) in
        calls.split_whitespace().chain(repeated.split_whitespace()).map(|call| (call, 0)).chain(late)
    {
        let (folder, settings) = (Folder::new(), format!("FAIL={call} FAIL_AFTER={after} FAIL_WITH=999"));
        let outcome = folder.run_on_standin(&settings, &["render", CLASSIC], &format!("{FLAGS} cuda"));
        assert_refused(&folder, outcome, &["CUDA error 999"]);
    }
}

#[test]
fn a_device_that_does_not_exist_is_refused() {
    let folder = Folder::new();
    let render =
        |device| folder.run_on_standin("DEVICES=2", &["render", CLASSIC], &format!("{FLAGS} {device}"));
    assert_refused(&folder, render("cuda:2"), &["there is no cuda:2; the last GPU is cuda:1"]);
    assert_refused(&folder, render("cuda:4294967296"), &["there is no cuda:4294967296"]);
    for nonsense in ["gpu", "cuda:", "cuda:-1", "cuda:x"] {
        render(nonsense).exits(2, &["cpu, cuda, cuda:N or auto"]);
    }
    folder.run("profile", CLASSIC, "--device cuda").exits(2, &["needs --device cpu"]);
}
