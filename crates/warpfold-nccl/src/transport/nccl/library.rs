//! The functions of NCCL that this crate calls. They are looked up at run time, so that a missing library is an error.

use crate::{Error, Result};
use std::ffi::{CStr, c_char, c_int};
use std::mem::ManuallyDrop;

/// A communicator or a stream.
pub(crate) type Handle = usize;

/// An `ncclUniqueId`, which is passed by value.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Id(pub(crate) [u8; 128]);

/// Communicators that do not block came with 2.14. But older versions than this keep their pending calls in the memory of the calling
/// thread, so a group could not move to another.
const OLDEST: c_int = 22800;

const IN_PROGRESS: c_int = 7;

/// Values of `ncclDataType_t` and `ncclRedOp_t`.
pub(super) const U8: c_int = 1;
pub(super) const U64: c_int = 5;
pub(super) const F64: c_int = 8;
pub(super) const SUM: c_int = 0;

/// `ncclConfig_t` as in 2.14. Later versions go by the size and the version, and give their other fields the defaults.
#[repr(C)]
pub(super) struct Config {
    size: usize,
    magic: u32,
    version: u32,
    blocking: c_int,
}

pub(super) const NOT_BLOCKING: Config =
    Config { size: size_of::<Config>(), magic: 0xcafe_beef, version: 21400, blocking: 0 };

macro_rules! library {
    ($(fn $name:ident($($argument:ident: $ty:ty),*);)*) => {
        #[allow(non_snake_case)]
        #[derive(Clone, Copy)]
        pub(crate) struct Library {
            error_string: unsafe extern "C" fn(c_int) -> *const c_char,
            $($name: unsafe extern "C" fn($($ty),*) -> c_int,)*
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Library {
            /// # Safety
            ///
            /// `library` must be NCCL, and must stay loaded.
            unsafe fn resolve(library: &libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of nccl.h.
                unsafe {
                    Ok(Self {
                        error_string: *library.get(b"ncclGetErrorString\0")?,
                        $($name: *library.get(concat!(stringify!($name), "\0").as_bytes())?,)*
                    })
                }
            }

            $(pub(super) unsafe fn $name(&self, $($argument: $ty),*) -> Result<()> {
                // SAFETY: the caller keeps to NCCL's contract.
                self.is_done(stringify!($name), unsafe { (self.$name)($($argument),*) }).map(drop)
            })*
        }
    };
}

library! {
    fn ncclGetVersion(version: *mut c_int);
    fn ncclGetUniqueId(id: *mut Id);
    fn ncclCommInitRankConfig(communicator: *mut Handle, ranks: c_int, id: Id, rank: c_int, config: *mut Config);
    fn ncclCommCount(communicator: Handle, ranks: *mut c_int);
    fn ncclCommUserRank(communicator: Handle, rank: *mut c_int);
    fn ncclCommGetAsyncError(communicator: Handle, state: *mut c_int);
    fn ncclCommFinalize(communicator: Handle);
    fn ncclCommDestroy(communicator: Handle);
    fn ncclCommAbort(communicator: Handle);
    fn ncclGroupStart();
    fn ncclGroupEnd();
    fn ncclBroadcast(from: u64, into: u64, count: usize, number: c_int, root: c_int, communicator: Handle, stream: Handle);
    fn ncclAllGather(from: u64, into: u64, count: usize, number: c_int, communicator: Handle, stream: Handle);
    fn ncclAllReduce(from: u64, into: u64, count: usize, number: c_int, operator: c_int, communicator: Handle, stream: Handle);
    fn ncclSend(from: u64, count: usize, number: c_int, peer: c_int, communicator: Handle, stream: Handle);
    fn ncclRecv(into: u64, count: usize, number: c_int, peer: c_int, communicator: Handle, stream: Handle);
}

impl Library {
    /// If the process has loaded NCCL already, as PyTorch and cudarc do, this is the same copy.
    pub(crate) fn load() -> Result<Self> {
        // SAFETY: this is NCCL's name. It is never unloaded, as its threads would outlive its code.
        let library = unsafe {
            libloading::Library::new("libnccl.so.2")
                .and_then(|library| Self::resolve(&ManuallyDrop::new(library)))
        };
        let library = library.map_err(|error| Error::NoNccl {
            cause: format!(
                "{error}; install NCCL 2.28 or newer, and name its folder in LD_LIBRARY_PATH"
            ),
        })?;
        let mut version = 0;
        // SAFETY: the pointer is to a local.
        unsafe { library.ncclGetVersion(&mut version)? };
        if version < OLDEST {
            let cause = format!(
                "its version is {}.{}; it must be 2.28 or newer",
                version / 10000,
                version / 100 % 100
            );
            return Err(Error::NoNccl { cause });
        }
        Ok(library)
    }

    pub(crate) fn new_id(&self) -> Result<Id> {
        let mut id = Id([0; _]);
        // SAFETY: the pointer is to a local.
        unsafe { self.ncclGetUniqueId(&mut id) }.map(|()| id)
    }

    /// Whether a result of `call` says that it has succeeded, rather than that it is still in progress.
    pub(super) fn is_done(&self, call: &str, result: c_int) -> Result<bool> {
        if let 0 | IN_PROGRESS = result {
            return Ok(result == 0);
        }
        // SAFETY: it returns a static string for any number.
        let text = unsafe { CStr::from_ptr((self.error_string)(result)) }.to_string_lossy();
        Err(Error::Transport { cause: format!("{call} returned {result}, {text}") })
    }
}
