//! The few operations that a back end provides. Everything above them is written once.

use crate::Result;
use std::any::Any;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, Weak};
use warpfold_emulator::Computed;
pub(crate) use warpfold_emulator::Region;
use warpfold_kernels::image::ImageOf;
use warpfold_kernels::launch::{Geometry, Limits};

/// A back end. Queues, plans and buffers carry it in their type, so that host memory cannot reach a GPU
/// kernel. This trait is sealed.
pub trait Backend: Adapter + Clone + std::fmt::Debug + Send + Sync + 'static {}

/// Seals [`Backend`].
pub trait Adapter {
    /// Whether kernels run as host code rather than PTX.
    const __EMULATED: bool = false;
}

/// A back end and the device behind its stream.
#[allow(missing_debug_implementations)]
pub struct Opened<B>(pub(crate) B, pub(crate) Arc<dyn Device>);

/// The part of an image that one back end needs. It is picked at compile time, so that a program
/// links no code for the others.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawCode {
    pub(crate) name: &'static str,
    #[cfg_attr(not(feature = "raw"), allow(dead_code))]
    pub(crate) ptx: Option<&'static str>,
    pub(crate) emulate: Option<unsafe fn(*const u8)>,
}

/// The code of the kernel `K`.
pub(crate) struct Code<K>(RawCode, PhantomData<K>);

impl<K: Copy> Code<K> {
    pub(crate) const fn of<B: Backend>(image: ImageOf<K>) -> Self {
        let image = image.image();
        let (ptx, emulate) =
            if B::__EMULATED { (None, Some(image.emulate)) } else { (image.ptx, None) };
        Self(RawCode { name: image.name, ptx, emulate }, PhantomData)
    }

    pub(crate) const fn of_any<B: Backend>(image: Option<ImageOf<K>>) -> Option<Self> {
        match image {
            Some(image) => Some(Self::of::<B>(image)),
            None => None,
        }
    }
}

/// The [`Code`] that runs an image on a back end.
macro_rules! code {
    ($backend:ty, $image:expr) => {
        const { $crate::device::Code::of::<$backend>($image) }
    };
}
pub(crate) use code;

/// A loaded kernel, valid for as long as its device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawFunction {
    pub(crate) code: RawCode,
    #[cfg_attr(not(feature = "raw"), allow(dead_code))]
    pub(crate) handle: usize,
    /// Whether it has expressions in its holes, and so a second parameter.
    pub(crate) is_spliced: bool,
}

/// Keeps a spliced kernel loaded.
pub(crate) type Lease = Arc<usize>;

/// Makes the PTX of a spliced kernel from that of the shipped one.
pub(crate) type Splicer<'a> = dyn Fn(&str) -> Result<String> + 'a;

/// What a launch is given: the kernel's own parameter and, if it is spliced, the second.
#[derive(Clone, Copy)]
pub(crate) struct Parameters<'a> {
    pub(crate) own: *const u8,
    #[cfg_attr(not(feature = "raw"), allow(dead_code))]
    pub(crate) slots: &'a [u64],
    /// What the emulator has in place of the pasted code.
    pub(crate) computed: &'a Computed<'a>,
}

/// A loaded kernel whose parameter is `K`, and that a launch of no other kernel can be given to.
pub(crate) struct Function<K>(RawFunction, PhantomData<fn(K)>);

impl<K> Function<K> {
    pub(crate) fn raw(self) -> RawFunction {
        self.0
    }

    /// One that is not loaded, and must be spliced before it is launched.
    pub(crate) fn template(code: Code<K>) -> Self {
        Self(RawFunction { code: code.0, handle: 0, is_spliced: false }, PhantomData)
    }

    /// For a splice, which keeps its parameter.
    pub(crate) fn raw_mut(&mut self) -> &mut RawFunction {
        &mut self.0
    }
}

impl<K> Clone for Function<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Function<K> {}

/// The state of the calling thread that entering a device changed.
#[derive(Clone, Copy, Default)]
#[cfg_attr(not(feature = "raw"), allow(dead_code))]
pub(crate) struct Restore {
    pub(crate) pushed: bool,
    pub(crate) capture_mode: u32,
}

/// The other queues that have enqueued work on an allocation.
pub(crate) type Guests = Vec<Weak<dyn Device>>;

/// One stream of one device. Apart from the first three, `free` and `give_back_staging`, methods are called through [`Entered`].
pub(crate) trait Device: Send + Sync {
    fn limits(&self) -> &Limits;

    /// The same for devices that can use each other's memory.
    fn address_space(&self) -> usize;

    /// Makes the device's context current.
    fn enter(&self) -> Result<Restore> {
        Ok(Restore::default())
    }

    fn leave(&self, _: Restore) {}

    /// The driver's handle of the stream, if it is of a primary context and the same on all threads.
    fn stream(&self) -> Option<usize> {
        None
    }

    /// Checks that kernels may use `region`.
    fn check(&self, argument: &'static str, region: &Region) -> Result<()>;

    /// Refuses where the host may not allocate or wait.
    fn check_may_wait(&self) -> Result<()> {
        Ok(())
    }

    fn load(&self, code: RawCode) -> Result<RawFunction>;

    /// Loads what `splice` makes of a kernel, unless it has that already under the same `key`.
    fn load_spliced(
        &self,
        code: RawCode,
        key: &[u8],
        splice: &Splicer<'_>,
    ) -> Result<(RawFunction, Lease)>;

    /// Allocates at least one byte, aligned to 256, for the stream's later work.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// The address of a clear `Fault`, which the host and kernels can both use for as long as the device lives.
    fn new_record(&self) -> Result<u64>;

    /// Frees an allocation once the work of the stream and of its `guests` is done. It waits only for those.
    ///
    /// # Safety
    ///
    /// `address` must come from `allocate`, and must not be used again.
    unsafe fn free(&self, address: u64, guests: Guests);

    /// Waits, and hands back to the system what was freed.
    fn release_memory(&self) -> Result<()> {
        self.synchronize()
    }

    /// Enqueues a kernel.
    ///
    /// # Safety
    ///
    /// `parameters` must be those of `function`, and make it touch only `regions`, which must be checked.
    unsafe fn launch(
        &self,
        function: RawFunction,
        geometry: Geometry,
        parameters: Parameters<'_>,
        regions: &[Region],
    ) -> Result<()>;

    /// Enqueues a fill with `byte`.
    ///
    /// # Safety
    ///
    /// The bytes must be in a checked, writable region.
    unsafe fn fill(&self, address: u64, bytes: usize, byte: u8) -> Result<()>;

    /// Enqueues a copy on the device.
    ///
    /// # Safety
    ///
    /// As for `fill`, and the bytes that are read must be in another checked region.
    unsafe fn copy(&self, into: u64, from: u64, bytes: usize) -> Result<()>;

    /// Copies to the device after all queued work, and waits.
    ///
    /// # Safety
    ///
    /// As for `fill`.
    unsafe fn upload(&self, address: u64, from: &[u8]) -> Result<()>;

    /// Copies from the device after all queued work, and waits.
    ///
    /// # Safety
    ///
    /// The bytes must be in a checked region.
    unsafe fn download(&self, address: u64, into: &mut [u8]) -> Result<()>;

    /// Enqueues a copy from the device, and does not wait.
    ///
    /// # Safety
    ///
    /// As for `download`, and `into` must be staging that is not given back before the copy is done.
    unsafe fn start_download(&self, address: u64, into: u64, bytes: usize) -> Result<()>;

    /// The address of at least so many `bytes` of the host, which the device can copy to while the host goes on.
    fn take_staging(&self, bytes: usize) -> Result<u64>;

    /// It needs no current context.
    ///
    /// # Safety
    ///
    /// Both arguments must be those of one `take_staging`, and nothing may use the memory any more.
    unsafe fn give_back_staging(&self, address: u64, bytes: usize);

    /// Hands back to the system the staging that was given back.
    fn release_staging(&self) -> Result<()> {
        Ok(())
    }

    /// Marks the end of the work that is queued so far. An event that `is_timed` is waited for by spinning, and any other asleep.
    fn record(&self, is_timed: bool) -> Result<Box<dyn Mark>>;

    /// Has later work wait for a `mark` of the same back end, whose context is alive.
    fn follow(&self, mark: &dyn Mark) -> Result<()>;

    fn synchronize(&self) -> Result<()>;

    /// `synchronize`, where that is allowed.
    fn wait(&self) -> Result<()> {
        self.check_may_wait().and_then(|()| self.synchronize())
    }
}

/// A point in a device's work. Methods are called while that device is entered.
pub(crate) trait Mark: Any + Send + Sync {
    fn is_done(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;

    /// The seconds from an `earlier` mark of the same context. Both must be timed, and done.
    fn since(&self, earlier: &dyn Mark) -> Result<f64>;
}

impl dyn Mark {
    /// The type that its back end gave it.
    pub(crate) fn own<M: Mark>(&self) -> &M {
        (self as &dyn Any).downcast_ref().expect("events carry their back end in their type")
    }
}

/// A device whose context is current until this is dropped.
pub(crate) struct Entered<'a> {
    device: &'a dyn Device,
    restore: Restore,
}

impl<'a> Entered<'a> {
    pub(crate) fn new(device: &'a dyn Device) -> Result<Self> {
        Ok(Self { restore: device.enter()?, device })
    }

    pub(crate) fn function<K>(&self, code: Code<K>) -> Result<Function<K>> {
        self.load(code.0).map(|function| Function(function, PhantomData))
    }

    pub(crate) fn any_function<K>(&self, code: Option<Code<K>>) -> Result<Option<Function<K>>> {
        code.map(|code| self.function(code)).transpose()
    }
}

impl<'a> Deref for Entered<'a> {
    type Target = dyn Device + 'a;

    fn deref(&self) -> &Self::Target {
        self.device
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        self.device.leave(self.restore);
    }
}

/// Locks a mutex whose contents stay valid through a panic.
pub(crate) fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
