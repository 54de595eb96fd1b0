//! The driver functions that warpfold calls. They are looked up at run time, so that cust, cudarc and raw
//! streams share one implementation and a missing driver is an error.

use crate::{Error, Result};
use libloading::Library;
use std::ffi::{CStr, c_char, c_void};

/// A context, stream, module or function. The driver's handles may be used from any thread.
pub(crate) type Handle = usize;

const OUT_OF_MEMORY: u32 = 2;
const NULL_STREAM_IN_CAPTURE: u32 = 906;

/// The results that a fault in a kernel leaves on its context for good.
const KERNEL_FAULTS: [u32; 9] = [700, 702, 710, 714, 715, 716, 717, 718, 719];

macro_rules! driver {
    ($(fn $name:ident($($argument:ident: $ty:ty),*);)*) => {
        #[allow(non_snake_case)]
        #[derive(Clone)]
        pub(crate) struct Driver {
            error_name: unsafe extern "C" fn(u32, *mut *const c_char) -> u32,
            $($name: unsafe extern "C" fn($($ty),*) -> u32,)*
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Driver {
            /// # Safety
            ///
            /// `library` must be NVIDIA's driver, and must stay loaded.
            unsafe fn resolve(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of cuda.h.
                unsafe {
                    Ok(Self {
                        error_name: *library.get(b"cuGetErrorName\0")?,
                        $($name: *library.get(concat!(stringify!($name), "\0").as_bytes())?,)*
                    })
                }
            }

            $(pub(super) unsafe fn $name(&self, $($argument: $ty),*) -> Result<()> {
                // SAFETY: the caller keeps to the driver's contract.
                match unsafe { (self.$name)($($argument),*) } {
                    0 => Ok(()),
                    code => Err(self.error(stringify!($name), code)),
                }
            })*
        }
    };
}

driver! {
    fn cuDriverGetVersion(version: *mut i32);
    fn cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: i32);
    fn cuDevicePrimaryCtxGetState(device: i32, flags: *mut u32, active: *mut i32);
    fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32);
    fn cuDevicePrimaryCtxRelease_v2(device: i32);
    fn cuCtxGetCurrent(context: *mut Handle);
    fn cuCtxSynchronize();
    fn cuCtxGetDevice(device: *mut i32);
    fn cuCtxPushCurrent_v2(context: Handle);
    fn cuCtxPopCurrent_v2(context: *mut Handle);
    fn cuStreamGetCtx(stream: Handle, context: *mut Handle);
    fn cuStreamIsCapturing(stream: Handle, status: *mut u32);
    fn cuStreamSynchronize(stream: Handle);
    fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32);
    fn cuThreadExchangeStreamCaptureMode(mode: *mut u32);
    fn cuEventCreate(event: *mut Handle, flags: u32);
    fn cuEventRecord(event: Handle, stream: Handle);
    fn cuEventQuery(event: Handle);
    fn cuEventSynchronize(event: Handle);
    fn cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);
    fn cuEventDestroy_v2(event: Handle);
    fn cuPointerGetAttributes(count: u32, attributes: *const u32, values: *const *mut c_void, address: u64);
    fn cuMemAlloc_v2(address: *mut u64, bytes: usize);
    fn cuMemFree_v2(address: u64);
    fn cuMemHostAlloc(address: *mut u64, bytes: usize, flags: u32);
    fn cuMemFreeHost(address: u64);
    fn cuMemPoolCreate(pool: *mut Handle, properties: *const c_void);
    fn cuMemPoolSetAttribute(pool: Handle, attribute: u32, value: *const u64);
    fn cuMemPoolTrimTo(pool: Handle, bytes: usize);
    fn cuMemPoolDestroy(pool: Handle);
    fn cuMemAllocFromPoolAsync(address: *mut u64, bytes: usize, pool: Handle, stream: Handle);
    fn cuMemFreeAsync(address: u64, stream: Handle);
    fn cuMemcpyDtoDAsync_v2(into: u64, from: u64, bytes: usize, stream: Handle);
    fn cuMemsetD8Async(address: u64, value: u8, bytes: usize, stream: Handle);
    fn cuMemcpyHtoDAsync_v2(into: u64, from: *const u8, bytes: usize, stream: Handle);
    fn cuMemcpyDtoHAsync_v2(into: *mut u8, from: u64, bytes: usize, stream: Handle);
    fn cuModuleLoadDataEx(module: *mut Handle, image: *const u8, count: u32, options: *const u32, values: *mut usize);
    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    fn cuModuleUnload(module: Handle);
    fn cuFuncSetAttribute(function: Handle, attribute: u32, value: i32);
    fn cuLaunchKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, parameters: *const *const u8, extra: *const *const u8
    );
}

impl Driver {
    pub(crate) fn load() -> Result<Self> {
        let name = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
        // SAFETY: this is the driver's name. It is never unloaded, as its threads would outlive its code.
        let driver = unsafe {
            Library::new(name)
                .and_then(|library| Self::resolve(&std::mem::ManuallyDrop::new(library)))
        };
        driver.map_err(|error| Error::NoDriver { cause: error.to_string() })
    }

    #[cold]
    pub(crate) fn error(&self, call: &'static str, code: u32) -> Error {
        let mut name = std::ptr::null();
        // SAFETY: on success the driver points `name` at a static string.
        let name =
            unsafe { ((self.error_name)(code, &mut name) == 0).then(|| CStr::from_ptr(name)) };
        let name =
            name.map_or("an unknown error".into(), |name| name.to_string_lossy().into_owned());
        if KERNEL_FAULTS.contains(&code) {
            Error::EarlierFault { cause: name }
        } else if code == NULL_STREAM_IN_CAPTURE {
            Error::unsupported(
                "the queue is on the null stream, and work there would spoil the graph that another stream is \
                 capturing; give the queue a stream of its own, or capture on a non-blocking stream",
            )
        } else {
            Error::Driver { call, code, name }
        }
    }
}

/// The error of a failed allocation of so many `bytes`.
pub(super) fn of_allocation(error: Error, bytes: usize) -> Error {
    match error {
        Error::Driver { code: OUT_OF_MEMORY, .. } => Error::OutOfMemory { bytes: bytes as u128 },
        other => other,
    }
}

/// The value that a driver call writes through its pointer argument.
pub(super) fn get<T: Default>(call: impl FnOnce(*mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}
