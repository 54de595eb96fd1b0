//! The back end that runs the kernels' source on the CPU.

use super::{Backend, Stream};
use crate::device::{
    Adapter, Device, Guests, Lease, Mark, Opened, Parameters, RawCode, RawFunction, Region,
    Splicer, lock,
};
use crate::{Error, Queue, Result};
use std::alloc::{self, Layout};
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe, RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;
use std::{fmt, ptr};
use warpfold_emulator::Launch;
use warpfold_kernels::launch::{Geometry, Limits};
use warpfold_kernels::segments::Fault;

/// Runs the same kernel source on the CPU, for tests and machines without a GPU. It is meant for up to a
/// few million items.
///
/// Work is done by the time a call returns. A panic in a predicate or operator unwinds out of the call,
/// and leaves the queue unusable as a fault on a GPU would.
///
/// Every access is checked, for its bounds and for a race with another thread's.
///
/// An emulator stands for one context: its clones share buffers, and other emulators do not.
///
/// ```
/// use warpfold::{Emulator, Queue};
///
/// let queue = Queue::new(Emulator::new().with_seed(7).with_architecture(75)?)?;
/// assert_eq!(queue.max(&queue.upload(&[3, 9, 4])?)?, Some(9));
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone)]
pub struct Emulator {
    seed: u64,
    limits: Limits,
    context: Arc<Context>,
}

#[derive(Default)]
struct Context {
    allocations: Mutex<BTreeMap<u64, Layout>>,
    launched: Mutex<BTreeSet<&'static str>>,
    witness: OnceLock<Box<Witness>>,
    /// How many more allocations succeed, if not all.
    ration: Mutex<Option<usize>>,
}

/// Is shown the name of each kernel that is spliced, and what does that to its PTX.
type Witness = dyn Fn(&str, &Splicer<'_>) + Send + Sync + UnwindSafe + RefUnwindSafe;

/// Few multiprocessors and little private state, so that small inputs take the paths that large ones take on a
/// GPU.
const fn limits(threads_per_multiprocessor: u32, shared_kib: u32) -> Limits {
    Limits {
        multiprocessors: 3,
        threads_per_multiprocessor,
        shared_bytes: shared_kib << 10,
        state_bytes: 8 << 10,
    }
}

impl Emulator {
    /// An emulator that poses as sm_90.
    pub fn new() -> Self {
        Self { seed: 0, limits: limits(2048, 227), context: Arc::default() }
    }

    /// Sets the seed that decides how blocks and warps interleave. The same calls with the same seed run
    /// the same way.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Poses as the architecture `sm`, such as 86 for sm_86, with its limits on threads and shared memory.
    pub fn with_architecture(self, sm: u32) -> Result<Self> {
        let limits = match sm {
            75 => limits(1024, 64),
            80 => limits(2048, 163),
            86 | 89 | 120 => limits(1536, 99),
            90 | 100 => limits(2048, 227),
            _ => return Err(Error::invalid("sm", sm, "75, 80, 86, 89, 90, 100 or 120")),
        };
        Ok(Self { limits, ..self })
    }

    /// The kernels that ran so far, for the test that all of them do.
    #[doc(hidden)]
    pub fn __launched(&self) -> BTreeSet<&'static str> {
        lock(&self.context.launched).clone()
    }

    /// Lets only so many more `allocations` succeed, for the tests of running out of memory.
    #[doc(hidden)]
    pub fn __ration(&self, allocations: Option<usize>) {
        *lock(&self.context.ration) = allocations;
    }

    /// Sets that once, for the test that assembles what a GPU would be given.
    #[doc(hidden)]
    pub fn __witness_splices(&self, witness: Box<Witness>) {
        self.context.witness.get_or_init(|| witness);
    }
}

impl fmt::Debug for Emulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emulator").field("seed", &self.seed).finish_non_exhaustive()
    }
}

impl Default for Emulator {
    fn default() -> Self {
        Self::new()
    }
}

impl Adapter for Emulator {
    const __EMULATED: bool = true;
}

impl Backend for Emulator {}

impl Stream for Emulator {
    type Backend = Self;

    fn __open(self) -> Result<Opened<Self>> {
        let device = Emulated {
            emulator: self.clone(),
            launches: AtomicU64::new(0),
            fault: OnceLock::new(),
            records: Mutex::default(),
        };
        Ok(Opened(self, Arc::new(device)))
    }
}

impl Queue<Emulator> {
    /// The emulator that it was made from. A queue on a clone of that shares this one's buffers.
    pub fn stream(&self) -> &Emulator {
        &self.backend
    }
}

struct Emulated {
    emulator: Emulator,
    launches: AtomicU64,
    /// A kernel that stopped halfway may have left owned temp storage dirty.
    fault: OnceLock<String>,
    records: Mutex<Vec<u64>>,
}

impl Drop for Emulated {
    fn drop(&mut self) {
        for &record in &*lock(&self.records) {
            // SAFETY: it is from `allocate`, and every plan that has it keeps the device.
            unsafe { self.free(record, Guests::new()) }
        }
    }
}

fn pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Device for Emulated {
    fn limits(&self) -> &Limits {
        &self.emulator.limits
    }

    fn address_space(&self) -> usize {
        Arc::as_ptr(&self.emulator.context).addr()
    }

    fn check(&self, argument: &'static str, region: &Region) -> Result<()> {
        match lock(&self.emulator.context.allocations).range(..=region.address).next_back() {
            Some((start, layout))
                if region.address + region.bytes <= start + layout.size() as u64 =>
            {
                Ok(())
            }
            _ => Err(Error::other_context(argument)),
        }
    }

    fn load(&self, code: RawCode) -> Result<RawFunction> {
        Ok(RawFunction { code, handle: 0, is_spliced: false })
    }

    fn load_spliced(
        &self,
        code: RawCode,
        _: &[u8],
        splice: &Splicer<'_>,
    ) -> Result<(RawFunction, Lease)> {
        if let Some(witness) = self.emulator.context.witness.get() {
            witness(code.name, splice);
        }
        Ok((RawFunction { code, handle: 0, is_spliced: true }, Lease::default()))
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        let out_of_memory = || Error::OutOfMemory { bytes: bytes as u128 };
        if let Some(left) = &mut *lock(&self.emulator.context.ration) {
            *left = left.checked_sub(1).ok_or_else(out_of_memory)?;
        }
        let layout = Layout::from_size_align(bytes.max(1), 256).map_err(|_| out_of_memory())?;
        // SAFETY: the size is not zero.
        let memory =
            ptr::NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).ok_or_else(out_of_memory)?;
        let address = memory.as_ptr().expose_provenance() as u64;
        lock(&self.emulator.context.allocations).insert(address, layout);
        Ok(address)
    }

    fn new_record(&self) -> Result<u64> {
        self.allocate(size_of::<Fault>()).inspect(|&record| lock(&self.records).push(record))
    }

    unsafe fn free(&self, address: u64, _: Guests) {
        if let Some(layout) = lock(&self.emulator.context.allocations).remove(&address) {
            // SAFETY: `allocate` made it with this layout.
            unsafe { alloc::dealloc(pointer(address), layout) }
        }
    }

    unsafe fn launch(
        &self,
        function: RawFunction,
        geometry: Geometry,
        Parameters { own: parameter, computed, .. }: Parameters<'_>,
        regions: &[Region],
    ) -> Result<()> {
        self.synchronize()?;
        let Geometry { blocks, threads, shared_bytes } = geometry;
        let RawCode { name, emulate, .. } = function.code;
        let kernel = emulate.expect("code for the emulator has an entry");
        assert!(
            shared_bytes <= self.limits().shared_bytes,
            "`{name}` asks for more shared memory than the device has"
        );
        lock(&self.emulator.context.launched).insert(name);

        let seed =
            self.emulator.seed.rotate_left(32) ^ self.launches.fetch_add(1, Ordering::Relaxed);
        let launch = Launch { blocks, threads, shared_bytes, regions, computed, seed };
        // SAFETY: the regions are live allocations, and the caller vouches for the parameter.
        match panic::catch_unwind(AssertUnwindSafe(|| unsafe { launch.run(&|| kernel(parameter)) }))
        {
            Ok(Ok(())) => {}
            Ok(Err(fault)) => _ = self.fault.set(format!("`{name}` on the emulator: {fault}")),
            Err(payload) => {
                _ = self.fault.set(format!("`{name}` panicked"));
                panic::resume_unwind(payload)
            }
        }
        self.synchronize()
    }

    unsafe fn fill(&self, address: u64, bytes: usize, byte: u8) -> Result<()> {
        // SAFETY: the caller's promise.
        self.synchronize().map(|()| unsafe { pointer(address).write_bytes(byte, bytes) })
    }

    unsafe fn copy(&self, into: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.synchronize().map(|()| unsafe { pointer(into).copy_from(pointer(from), bytes) })
    }

    unsafe fn upload(&self, address: u64, from: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        self.synchronize()
            .map(|()| unsafe { pointer(address).copy_from(from.as_ptr(), from.len()) })
    }

    unsafe fn download(&self, address: u64, into: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        self.synchronize()
            .map(|()| unsafe { pointer(address).copy_to(into.as_mut_ptr(), into.len()) })
    }

    unsafe fn start_download(&self, address: u64, into: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(into, address, bytes) }
    }

    fn take_staging(&self, bytes: usize) -> Result<u64> {
        self.allocate(bytes)
    }

    unsafe fn give_back_staging(&self, address: u64, _: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.free(address, Guests::new()) }
    }

    fn record(&self, _: bool) -> Result<Box<dyn Mark>> {
        self.synchronize().map(|()| Box::new(Instant::now()) as _)
    }

    fn follow(&self, _: &dyn Mark) -> Result<()> {
        self.synchronize()
    }

    fn synchronize(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |cause| Err(Error::EarlierFault { cause: cause.clone() }))
    }
}

/// Work is done as it is enqueued, so a mark is only a time.
impl Mark for Instant {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn since(&self, earlier: &dyn Mark) -> Result<f64> {
        let earlier = *earlier.own::<Self>();
        Ok((*self - earlier).as_secs_f64() - (earlier - *self).as_secs_f64())
    }
}
