//! The one error type.

use std::fmt::Debug;
use std::ops::RangeInclusive;

/// The result of a warpfold call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused or failed.
///
/// Arguments are checked before anything is enqueued, so a refused call leaves its outputs untouched and
/// the queue usable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value that is not allowed: a number of bins, a range, an edge, a stride or a size.
    #[error("`{argument}` is {value}; it must be {needed}")]
    #[non_exhaustive]
    InvalidArgument {
        /// Which argument.
        argument: &'static str,
        /// What was given.
        value: String,
        /// What is allowed.
        needed: String,
    },

    /// An input is longer than the plan allows.
    #[error("`{argument}` has {len} items; the plan is for at most {max_items}")]
    #[non_exhaustive]
    TooManyItems {
        /// Which argument.
        argument: &'static str,
        /// Its length.
        len: usize,
        /// The plan's limit.
        max_items: usize,
    },

    /// A buffer does not have the length that the call needs.
    #[error("`{argument}` has {len} items; it must have {needed}")]
    #[non_exhaustive]
    WrongLength {
        /// Which argument.
        argument: &'static str,
        /// Its length.
        len: usize,
        /// The right length.
        needed: usize,
    },

    /// The temp storage is smaller than the plan's `temp_storage_bytes`.
    #[error("`temp` has {bytes} bytes; the plan needs {needed}")]
    #[non_exhaustive]
    TempTooSmall {
        /// Its size.
        bytes: usize,
        /// The size needed.
        needed: usize,
    },

    /// Memory that the call writes is also part of another argument.
    #[error(
        "`{first}` and `{second}` overlap; what a call writes must be apart from its other arguments"
    )]
    #[non_exhaustive]
    Overlap {
        /// One argument.
        first: &'static str,
        /// The other.
        second: &'static str,
    },

    /// An address does not suit the item type.
    #[error("`{argument}` starts at {address:#x}; its items must be aligned to {align} bytes")]
    #[non_exhaustive]
    Misaligned {
        /// Which argument.
        argument: &'static str,
        /// Its address.
        address: u64,
        /// The alignment of its items.
        align: usize,
    },

    /// Memory that this queue cannot use.
    #[error("`{argument}` {problem}")]
    #[non_exhaustive]
    ForeignMemory {
        /// Which argument.
        argument: &'static str,
        /// Where it comes from.
        problem: &'static str,
    },

    /// An item on the device that a kernel found not to be allowed, such as an offset past the end of its input.
    ///
    /// The kernel has stayed in bounds, its results are unspecified, and the queue works as before. A one-call form returns this
    /// itself. After a plan's `run` or a graph's replay, the queue's next [`synchronize`](crate::Queue::synchronize) or
    /// [`download`](crate::Queue::download) returns it once, for the first such run.
    #[error("`{argument}` has {value} at position {position}; {}", needed(argument, allowed))]
    #[non_exhaustive]
    BadData {
        /// Which argument.
        argument: &'static str,
        /// Where in it. Of several bad items, this is any one.
        position: usize,
        /// The item.
        value: i128,
        /// What it may be there. For a divisor, that is its magnitude.
        allowed: RangeInclusive<u64>,
    },

    /// An allocation failed.
    #[error("out of memory: cannot allocate {bytes} bytes")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size asked for.
        bytes: u128,
    },

    /// Something that cannot work on this stream or device, or at this time.
    #[error("{reason}")]
    #[non_exhaustive]
    Unsupported {
        /// What it is, and what to do instead.
        reason: String,
    },

    /// The driver could not compile or load a kernel.
    #[error(
        "cannot load kernel `{kernel}` ({cause}): it needs PTX {ptx_version}, and the driver supports CUDA \
         {driver_version}. JIT log: {log}"
    )]
    #[non_exhaustive]
    KernelLoad {
        /// Which kernel.
        kernel: &'static str,
        /// The driver's name for the failure.
        cause: String,
        /// The PTX version of the kernel.
        ptx_version: String,
        /// The newest CUDA version of the driver.
        driver_version: String,
        /// What the driver's compiler printed.
        log: String,
    },

    /// A kernel that ran earlier in this context faulted, which makes every later call in it fail.
    #[error(
        "an earlier kernel in this context faulted ({cause}), so the context is unusable; look at the \
         application's own kernels, and for a panic in a predicate, reducer or transform"
    )]
    #[non_exhaustive]
    EarlierFault {
        /// The driver's or the emulator's name for the fault.
        cause: String,
    },

    /// The queue's context was destroyed or reset.
    #[error(
        "the queue's CUDA context was destroyed; keep it alive for as long as the queue is used"
    )]
    ContextDestroyed,

    /// NVIDIA's driver library is missing or too old.
    #[error("cannot load the CUDA driver: {cause}")]
    #[non_exhaustive]
    NoDriver {
        /// What the system's loader said.
        cause: String,
    },

    /// Any other failure of a driver call.
    #[error("{call} failed with {name} ({code})")]
    #[non_exhaustive]
    Driver {
        /// The driver function.
        call: &'static str,
        /// Its `CUresult`.
        code: u32,
        /// The name of that result.
        name: String,
    },
}

/// What an `argument` with bad data must be.
fn needed(argument: &str, allowed: &RangeInclusive<u64>) -> String {
    match argument {
        "divisor" => "an integer cannot be divided by zero".into(),
        _ if allowed.is_empty() => "there is no item that it could name".into(),
        _ => format!("it must be from {} to {}", allowed.start(), allowed.end()),
    }
}

impl Error {
    pub(crate) fn in_memory(argument: &str) -> Self {
        Self::unsupported(format!(
            "`{argument}` is in memory, but the plan was made for an expression in its place"
        ))
    }

    pub(crate) fn not_in_memory(argument: &str) -> Self {
        Self::unsupported(format!(
            "`{argument}` is an expression, but must be in memory here: `evaluate` it first (a plan takes one only after its `for_input`)"
        ))
    }

    pub(crate) fn other_shape(argument: &str) -> Self {
        Self::unsupported(format!(
            "`{argument}` has another shape than the plan's expression: only its buffers and constants may differ, and what that \
             shares, it must share"
        ))
    }

    pub(crate) fn invalid(
        argument: &'static str,
        value: impl Debug,
        needed: impl Into<String>,
    ) -> Self {
        Self::InvalidArgument { argument, value: format!("{value:?}"), needed: needed.into() }
    }

    pub(crate) fn unsupported(reason: impl Into<String>) -> Self {
        Self::Unsupported { reason: reason.into() }
    }

    pub(crate) fn other_context(argument: &'static str) -> Self {
        Self::ForeignMemory {
            argument,
            problem: "belongs to another context or device than the queue",
        }
    }

    /// Checks that two buffers, each a name and a length, are equally long.
    pub(crate) fn check_parallel(
        (argument, len): (&'static str, u64),
        (other, needed): (&str, u64),
    ) -> Result<()> {
        if len == needed {
            return Ok(());
        }
        let needed = format!("as long as `{other}`, which has {needed}");
        Err(Self::invalid(argument, format_args!("{len} items long"), needed))
    }

    pub(crate) fn check_len(argument: &'static str, len: u64, needed: u64) -> Result<()> {
        if len == needed {
            Ok(())
        } else {
            Err(Self::WrongLength { argument, len: len as usize, needed: needed as usize })
        }
    }
}
