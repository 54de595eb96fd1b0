//! Where a [`Queue`](crate::Queue) runs.
//!
//! | back end | feature | [`Queue::new`](crate::Queue::new) takes | buffers, besides warpfold's own |
//! |---|---|---|---|
//! | [`Emulator`] | | an `Emulator` | |
//! | `Cust` | `cust` | a `Stream` or an `Arc` of one | `DeviceBuffer`, `DeviceBox` |
//! | `Cudarc` | `cudarc-019` | an `Arc<CudaStream>` | `CudaSlice`, `CudaView`, `CudaViewMut` |
//! | `Raw` | `raw` | a `RawStream` | views made with `from_raw` |

#[cfg(feature = "raw")]
mod cuda;
#[cfg(feature = "cudarc-019")]
mod cudarc;
#[cfg(feature = "cust")]
mod cust;
mod emulator;
#[cfg(feature = "raw")]
mod raw;

#[cfg(feature = "cudarc-019")]
pub use self::cudarc::Cudarc;
#[cfg(feature = "cudarc-019")]
pub(crate) use self::cudarc::Tracked;
#[cfg(feature = "cust")]
pub use self::cust::Cust;
pub use crate::device::Backend;
// Not at the root, where it would clash with that of cust's prelude.
pub use crate::event::Event;
pub use emulator::Emulator;
#[cfg(feature = "raw")]
pub use raw::{Raw, RawStream};

use crate::Result;
use crate::device::Opened;

/// Checks that NVIDIA's driver library can be loaded. Call it before cudarc, which panics without one.
#[cfg(feature = "raw")]
pub fn check_driver() -> Result<()> {
    cuda::Driver::load().map(drop)
}

/// A stream that a [`Queue`](crate::Queue) can be made from. This trait is sealed.
pub trait Stream {
    /// The back end that it belongs to.
    type Backend: Backend;

    #[doc(hidden)]
    fn __open(self) -> Result<Opened<Self::Backend>>;
}
