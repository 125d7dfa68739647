//! Intel Open Image Denoise 2, loaded at run time. The declarations follow its `oidn.h`.

#![allow(unsafe_code, reason = "a C library")]

use std::error::Error as _;
use std::ffi::{CStr, OsString, c_char, c_int, c_void};
use std::path::Path;
use std::sync::LazyLock;

use libloading::Library;

use super::Images;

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
static API: LazyLock<Result<Api, String>> = LazyLock::new(Api::find);

macro_rules! api {
    ($($field:ident = $symbol:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn load(file: &OsString) -> Result<Self, libloading::Error> {
                // SAFETY: the user vouches for the library's initialisers, the types are those of its header,
                // and the pointers are kept with it.
                unsafe {
                    let library = Library::new(file)?;
                    Ok(Self { $($field: *library.get(stringify!($symbol))?,)* _library: library })
                }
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
    fn find() -> Result<Self, String> {
        let cause = |error: libloading::Error| error.source().map_or(error.to_string(), ToString::to_string);
        if let Some(file) = named_file() {
            return Self::load(&file).map_err(|error| format!("{VARIABLE}: {}", cause(error)));
        }
        let in_conda = || {
            let folder = if cfg!(windows) { "Library/bin" } else { "lib" };
            Self::load(&Path::new(&std::env::var_os("CONDA_PREFIX")?).join(folder).join(FILE).into()).ok()
        };
        Self::load(&FILE.into())
            .or_else(|error| in_conda().ok_or(error))
            .map_err(|error| format!("{}; install it, or name its library in {VARIABLE}", cause(error)))
    }
}

/// The library's CPU device.
pub struct Device {
    api: &'static Api,
    handle: Handle,
}

impl Device {
    pub fn new(threads: usize) -> Result<Self, String> {
        let api = API.as_ref().map_err(Clone::clone)?;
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
    pub fn denoise(&self, images: &Images, out: &mut [f32], channels: usize) -> Result<(), String> {
        let (api, &Images { values, size: [width, height], step, .. }) = (self.api, images);
        assert!(channels >= 3 && out.len() == width * height * channels);
        assert!(
            values.len() == width * height * step && images.offsets.iter().all(|offset| offset + 3 <= step)
        );
        let inputs = [c"color", c"albedo", c"normal"].into_iter().zip(&images.offsets);
        let inputs = inputs.map(|(name, &offset)| (name, values.as_ptr().cast_mut(), offset, step));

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

impl Drop for Device {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: this is the only reference, and its filters have been released.
            unsafe { (self.api.release_device)(self.handle) }
        }
    }
}
