//! Runs Open Image Denoise in another process.
//!
//! A process has one libstdc++. NumPy loads the system's, which is often too old for conda-forge's build. `dlmopen` is
//! no way out: glibc crashes when TBB opens a library globally there.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Device, Images};

/// The threads, the width and height, the floats of a pixel, and the number of offsets and each of them. The floats
/// follow. The answer is the length of an error and then its text, or 0 and then red, green and blue.
type Request = [usize; 8];

static COMMAND: OnceLock<(OsString, Vec<OsString>)> = OnceLock::new();
/// Each with the process that started it. They end when their input does.
static IDLE: Mutex<Vec<(u32, Child)>> = Mutex::new(Vec::new());

/// Names a program that calls [`serve`], for when Open Image Denoise cannot run in this process. Only the first call
/// counts, and it must come before any denoising.
pub fn set_command(program: OsString, arguments: Vec<OsString>) {
    let _ = COMMAND.set((program, arguments));
}

/// Answers requests on the standard input and output until they end.
pub fn serve() -> io::Result<()> {
    let (mut input, mut output, mut request) = (io::stdin().lock(), io::stdout().lock(), Request::default());
    while input.read_exact(cast_slice_mut(&mut request)).is_ok() {
        let [threads, width, height, step, count, offsets @ ..] = request;
        let (mut values, mut out) = (vec![0f32; width * height * step], vec![0f32; width * height * 3]);
        input.read_exact(cast_slice_mut(&mut values))?;
        let images =
            Images { values: &values, size: [width, height], step, offsets: offsets[..count].into() };
        let run = |device: Device| if out.is_empty() { Ok(()) } else { device.denoise(&images, &mut out, 3) };
        let failure = Device::new(threads)
            .and_then(run)
            .err()
            .map(|cause| if cause.is_empty() { "an error".into() } else { cause });
        output.write_all(&failure.as_ref().map_or(0, String::len).to_ne_bytes())?;
        output.write_all(failure.as_ref().map_or(cast_slice(&out), String::as_bytes))?;
        output.flush()?;
    }
    Ok(())
}

/// Nothing if there is no command.
pub(super) fn denoise(
    threads: usize,
    images: &Images,
    out: &mut [f32],
    channels: usize,
) -> Option<Result<(), String>> {
    let ((program, arguments), process) = (COMMAND.get()?, std::process::id());
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let start = || {
        // Its chatter would mix with the answers.
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env_remove("OIDN_VERBOSE")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
    };
    let known = idle().pop_if(|(parent, _)| *parent == process);
    let outcome = known.map_or_else(start, |(_, child)| Ok(child)).and_then(|mut child| {
        let answer = ask(&mut child, threads, images);
        match answer {
            Ok(Ok(_)) => idle().push((process, child)),
            _ => drop(child.kill().and_then(|()| child.wait())),
        }
        answer
    });
    let colors = outcome.map_err(|cause| format!("its helper process failed: {cause}")).flatten();
    Some(colors.map(|colors| {
        out.chunks_mut(channels).zip(colors).for_each(|(out, color)| out[..3].copy_from_slice(&color))
    }))
}

fn ask(child: &mut Child, threads: usize, images: &Images) -> io::Result<Result<Vec<[f32; 3]>, String>> {
    let (input, output) = child.stdin.as_mut().zip(child.stdout.as_mut()).expect("both are piped");
    let (&Images { values, size: [width, height], step, .. }, count) = (images, images.offsets.len());
    let mut request: Request = [threads, width, height, step, count, 0, 0, 0];
    request[5..][..count].copy_from_slice(&images.offsets);
    input.write_all(cast_slice(&request))?;
    input.write_all(cast_slice(values))?;

    let (mut length, mut colors, mut cause) = ([0usize], vec![[0.0; 3]; width * height], String::new());
    output.read_exact(cast_slice_mut(&mut length))?;
    match length {
        [0] => output.read_exact(cast_slice_mut(&mut colors)).map(|()| Ok(colors)),
        [length] => output.take(length as u64).read_to_string(&mut cause).map(|_| Err(cause)),
    }
}
