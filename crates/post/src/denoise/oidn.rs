//! Intel Open Image Denoise 2, loaded at run time. The declarations follow its `oidn.h`.

#![allow(unsafe_code, reason = "a C library")]

use std::error::Error as _;
use std::ffi::{CStr, OsStr, OsString, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::{LazyLock, mpsc};

use libloading::Library;
use louver_scene::film::Aov;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::noisy::Noisy;

/// Names the library's file.
const VARIABLE: &str = "LOUVER_OIDN";
const FILE: &str = cfg_select! {
    windows => "OpenImageDenoise.dll",
    target_os = "macos" => "libOpenImageDenoise.2.dylib",
    _ => "libOpenImageDenoise.so.2",
};
const DEVICE_TYPE_CPU: c_int = 1;
const FORMAT_FLOAT3: c_int = 3;

type Handle = *mut c_void;
type Name = *const c_char;

/// It is never unloaded, since its threads may outlive a device.
static LOADED: LazyLock<Result<Loaded, String>> = LazyLock::new(Loaded::find);

struct Loaded {
    api: Api,
    /// If it has a link-map namespace of its own: the one thread that calls it. A second C library is set up only for
    /// the thread that loaded it, and would take the thread-local keys of the first for its own.
    host: Option<ThreadPool>,
    /// That which has its threads.
    process: u32,
}

type Opened = Result<Library, String>;

fn describe(error: libloading::Error) -> String {
    error.source().map_or(error.to_string(), ToString::to_string)
}

fn open(file: &OsStr) -> Opened {
    // SAFETY: the user vouches for the library's initialisers.
    unsafe { Library::new(file) }.map_err(describe)
}

/// With its own copies of all that it needs. NumPy loads the system's libstdc++, which is too old for conda-forge's build.
fn open_apart(file: &OsStr) -> Opened {
    cfg_select! {
        all(target_os = "linux", target_env = "gnu") => {
            let file = std::ffi::CString::new(file.as_encoded_bytes()).map_err(|cause| cause.to_string())?;
            // SAFETY: as in `open`. The name ends in a zero.
            let handle = unsafe { libc::dlmopen(libc::LM_ID_NEWLM, file.as_ptr(), libc::RTLD_NOW) };
            // SAFETY: it is an open library that nothing else owns.
            let library = || unsafe { libloading::os::unix::Library::from_raw(handle) }.into();
            (!handle.is_null()).then(library).ok_or("it does not load".into())
        }
        _ => Err(format!("{} does not load", file.display())),
    }
}

macro_rules! api {
    ($($field:ident = $symbol:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn of(library: Library) -> Result<Self, String> {
                // SAFETY: the types are those of its header, and the pointers are kept with it.
                unsafe { Ok(Self { $($field: *library.get(stringify!($symbol)).map_err(describe)?,)* _library: library }) }
            }
        }
    };
}

api! {
    new_device = oidnNewDevice(c_int) -> Handle;
    set_device_int = oidnSetDeviceInt(Handle, Name, c_int);
    set_device_bool = oidnSetDeviceBool(Handle, Name, bool);
    commit_device = oidnCommitDevice(Handle);
    take_error = oidnGetDeviceError(Handle, *mut Name) -> c_int;
    release_device = oidnReleaseDevice(Handle);
    new_filter = oidnNewFilter(Handle, Name) -> Handle;
    share_image = oidnSetSharedFilterImage(Handle, Name, *mut c_void, c_int, usize, usize, usize, usize, usize);
    set_filter_bool = oidnSetFilterBool(Handle, Name, bool);
    commit_filter = oidnCommitFilter(Handle);
    execute_filter = oidnExecuteFilter(Handle);
    release_filter = oidnReleaseFilter(Handle);
}

/// The file that the user named, if any.
pub fn named_file() -> Option<OsString> {
    std::env::var_os(VARIABLE).filter(|file| !file.is_empty())
}

impl Api {
    /// It has made a device.
    fn find(open: fn(&OsStr) -> Opened) -> Result<Self, String> {
        let in_conda = || {
            let folder = if cfg!(windows) { "Library/bin" } else { "lib" };
            open(Path::new(&std::env::var_os("CONDA_PREFIX")?).join(folder).join(FILE).as_ref()).ok()
        };
        let api = match named_file() {
            Some(file) => open(&file).and_then(Self::of).map_err(|cause| format!("{VARIABLE}: {cause}")),
            None => (open(FILE.as_ref()).or_else(|cause| in_conda().ok_or(cause)).and_then(Self::of))
                .map_err(|cause| format!("{cause}; install it, or name its library in {VARIABLE}")),
        };
        let api = ManuallyDrop::new(api?);
        Device::new(&api, 1)?;
        Ok(ManuallyDrop::into_inner(api))
    }
}

impl Loaded {
    fn find() -> Result<Self, String> {
        let process = std::process::id();
        Api::find(open).map(|api| Self { api, host: None, process }).or_else(|cause| {
            let apart = ThreadPoolBuilder::new().num_threads(1).build().ok().and_then(|host| {
                // Unlike `install`, this wait takes up no other job, which might need `LOADED` too.
                let (sender, receiver) = mpsc::channel();
                host.spawn(move || _ = sender.send(Api::find(open_apart)));
                Some(Self { api: receiver.recv().ok()?.ok()?, host: Some(host), process })
            });
            apart.ok_or(cause)
        })
    }
}

/// Runs `work` with a new device.
pub fn with_device(
    threads: usize,
    work: impl FnOnce(&Device) -> Result<(), String> + Send,
) -> Result<(), String> {
    let Loaded { api, host, process } = LOADED.as_ref().map_err(Clone::clone)?;
    if *process != std::process::id() {
        return Err("its threads were left behind when this process was forked".into());
    }
    let run = || work(&Device::new(api, threads)?);
    match host {
        Some(host) => host.install(run),
        None => run(),
    }
}

/// The library's CPU device.
pub struct Device<'a> {
    api: &'a Api,
    handle: Handle,
}

impl<'a> Device<'a> {
    fn new(api: &'a Api, threads: usize) -> Result<Self, String> {
        // SAFETY: the argument is one of the header's.
        let device = Self { api, handle: unsafe { (api.new_device)(DEVICE_TYPE_CPU) } };
        if device.handle.is_null() {
            let cause = device.check().err().unwrap_or_default();
            return Err(format!("its CPU module did not load, or does not suit this processor ({cause})"));
        }
        // SAFETY: the device is alive, and the names end in zeros.
        unsafe {
            (api.set_device_int)(device.handle, c"numThreads".as_ptr(), threads as c_int);
            // Pinned threads would collide with those of other jobs on the machine.
            (api.set_device_bool)(device.handle, c"setAffinity".as_ptr(), false);
            (api.commit_device)(device.handle);
        }
        device.check().map(|()| device)
    }

    /// Fills the first three floats of each pixel of `out`, which has `channels`.
    pub fn denoise(&self, noisy: &Noisy, out: &mut [f32], channels: usize) -> Result<(), String> {
        let (api, [width, height], film) = (self.api, noisy.size, noisy.film);
        assert!(channels >= 3 && out.len() == width * height * channels);
        assert_eq!(film.values.len(), width * height * film.aovs.width());
        // It takes normals only beside albedos.
        let inputs = [(c"color", Aov::Color), (c"albedo", Aov::Albedo), (c"normal", Aov::Normal)]
            .into_iter()
            .map_while(|(name, aov)| Some((name, noisy.offset(aov)?)))
            .map(|(name, offset)| (name, film.values.as_ptr().cast_mut(), offset, film.aovs.width()));

        // SAFETY: the device is alive, and the name ends in a zero.
        let filter = unsafe { (api.new_filter)(self.handle, c"RT".as_ptr()) };
        self.check()?;
        // SAFETY: the filter is alive until the last line, and has finished by then. The assertions keep each
        // image within its slice, and the library writes only to the output.
        unsafe {
            for (name, start, offset, step) in inputs.chain([(c"output", out.as_mut_ptr(), 0, channels)]) {
                let [offset, pixel, row] =
                    [offset, step, step * width].map(|floats| floats * size_of::<f32>());
                (api.share_image)(
                    filter,
                    name.as_ptr(),
                    start.cast(),
                    FORMAT_FLOAT3,
                    width,
                    height,
                    offset,
                    pixel,
                    row,
                );
            }
            (api.set_filter_bool)(filter, c"hdr".as_ptr(), true);
            (api.commit_filter)(filter);
            (api.execute_filter)(filter);
            (api.release_filter)(filter);
        }
        self.check()
    }

    /// The first error since the last check.
    fn check(&self) -> Result<(), String> {
        let mut message = std::ptr::null();
        // SAFETY: the handle is alive or null, which asks why no device could be made.
        match unsafe { (self.api.take_error)(self.handle, &raw mut message) } {
            0 => Ok(()),
            code if message.is_null() => Err(format!("error {code}")),
            // SAFETY: the message ends in a zero, and lasts until the next call.
            _ => Err(unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned()),
        }
    }
}

impl Drop for Device<'_> {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: this is the only reference, and its filters have been released.
            unsafe { (self.api.release_device)(self.handle) }
        }
    }
}
