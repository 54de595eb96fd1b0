//! One call's arguments: each is checked as it is taken, before anything is enqueued.

use crate::device::{Device, Entered, Function, Parameters, Region};
use crate::fusion::{Fused, Rows};
use crate::memory::{Allocation, Guard, Loan, check_count};
use crate::profile::Range;
use crate::{Backend, Error, Input, Output, Queue, Result, Temp};
use bytemuck::Pod;
use smallvec::SmallVec;
use std::alloc::Layout;
use std::sync::Arc;
use warpfold_kernels::launch::{Kernel, Launch, Limits};
use warpfold_kernels::memory::{Span, SpanMut, Temp as Storage};
use warpfold_kernels::segments::{Fault, Faults};
use warpfold_kernels::tile::Counted;

/// A search in ranges, with every argument counted, has this many. Only a call with a large expression has more.
const REGIONS: usize = 17;

/// A checked input.
pub(crate) type InputSpan<T> = Counted<Span<T>>;

/// The name of an argument, and the argument.
pub(crate) type Named<T> = (&'static str, T);

/// The spans that a call hands out are valid for the launches that it makes itself.
pub(crate) struct Call<'a, B> {
    pub(crate) backend: &'a B,
    storage: Storage,
    arguments: Arguments<'a>,
    pub(crate) fused: Fused<'a, B>,
    pub(crate) range: Option<Range>,
}

/// The part of a [`Call`] that is the same for every back end and item type.
struct Arguments<'a> {
    regions: SmallVec<[Region; REGIONS]>,
    names: SmallVec<[&'static str; REGIONS]>,
    /// Dropped before `device`, so that they act while its context is current.
    guards: SmallVec<[[Guard<'a>; 2]; REGIONS]>,
    device: Entered<'a>,
    queue: &'a Arc<dyn Device>,
}

impl<'a> Arguments<'a> {
    fn admit(
        &mut self,
        argument: &'static str,
        loan: Loan<'a>,
        item: Layout,
        writable: bool,
    ) -> Result<()> {
        self.guards.push(loan.guards);
        let region = Self::region(argument, loan.address, loan.len, item, writable)?;
        if loan.private_bytes != 0 && !loan.owner.is_some_and(|owner| owner.belongs_to(self.queue))
        {
            return Err(Error::ForeignMemory {
                argument,
                problem: "is temp storage of another queue",
            });
        }
        self.add(argument, region, loan.owner)?;
        let Some((address, owner)) = loan.limit else { return Ok(()) };
        self.add("count", Self::region("count", address, 1, Layout::new::<u64>(), writable)?, owner)
    }

    fn region(
        argument: &'static str,
        address: u64,
        len: usize,
        item: Layout,
        writable: bool,
    ) -> Result<Region> {
        let bytes = (len as u64)
            .checked_mul(item.size() as u64)
            .filter(|&bytes| address.checked_add(bytes).is_some());
        let bytes = bytes.ok_or_else(|| {
            Error::invalid(argument, format_args!("{len} items long"), "within the address space")
        })?;
        if bytes != 0 && !address.is_multiple_of(item.align() as u64) {
            return Err(Error::Misaligned { argument, address, align: item.align() });
        }
        Ok(Region { address, bytes, writable })
    }

    /// The device is asked about any region that warpfold did not allocate.
    fn add(
        &mut self,
        argument: &'static str,
        region: Region,
        owner: Option<&Allocation>,
    ) -> Result<()> {
        let Region { address, bytes, writable } = region;
        if bytes == 0 {
            return Ok(());
        }
        match owner {
            Some(owner) => owner.lend_to(self.queue, argument)?,
            None => self.device.check(argument, &region)?,
        }
        let overlaps = |other: &Region| {
            address < other.address + other.bytes && other.address < address + bytes
        };
        if let Some(other) =
            self.regions.iter().position(|other| (writable || other.writable) && overlaps(other))
        {
            return Err(Error::Overlap { first: self.names[other], second: argument });
        }
        self.regions.push(region);
        self.names.push(argument);
        Ok(())
    }
}

impl<'a, B: Backend> Call<'a, B> {
    pub(crate) fn new(queue: &'a Queue<B>) -> Result<Self> {
        let device = Entered::new(&*queue.device)?;
        let arguments = Arguments {
            regions: SmallVec::new(),
            names: SmallVec::new(),
            guards: SmallVec::new(),
            device,
            queue: &queue.device,
        };
        Ok(Self {
            backend: &queue.backend,
            storage: Storage::borrowed(SpanMut::EMPTY),
            arguments,
            fused: Fused::default(),
            range: None,
        })
    }

    pub(crate) fn device(&self) -> &dyn Device {
        &*self.arguments.device
    }

    pub(crate) fn input<T: Pod>(
        &mut self,
        argument: &'static str,
        input: &'a (impl Input<B, T> + ?Sized),
    ) -> Result<InputSpan<T>> {
        let loan = input.__lend(self.backend, argument)?;
        let (len, bytes) =
            (loan.len as u64, self.readable_bytes(argument, loan, Layout::new::<T>())?);
        // SAFETY: they were checked as items of `T`.
        let source = unsafe { Span::new(bytes.source.address(), len) };
        Ok(Counted { source, count: bytes.count })
    }

    /// The bytes of an input whose items have this layout.
    pub(crate) fn readable_bytes(
        &mut self,
        argument: &'static str,
        loan: Loan<'a>,
        item: Layout,
    ) -> Result<InputSpan<u8>> {
        let (address, len, limit) = (loan.address, loan.len as u64, loan.limit);
        self.arguments.admit(argument, loan, item, false)?;
        // SAFETY: both were just checked, and stay borrowed for as long as the call.
        unsafe {
            Ok(Counted {
                source: Span::new(address, len * item.size() as u64),
                count: Span::new(limit.map_or(0, |limit| limit.0), limit.is_some().into()),
            })
        }
    }

    /// How many of `len` items a `count` of this call leaves, for which it may have to be read.
    pub(crate) fn resolve(&self, len: u64, count: Span<u64>) -> Result<u64> {
        let mut limit = u64::MAX;
        if count.len() != 0 {
            // SAFETY: the count was checked along with its input.
            unsafe { self.device().download(count.address(), bytemuck::bytes_of_mut(&mut limit))? };
        }
        Ok(len.min(limit))
    }

    /// The same as [`Self::count`] of `rows` that were lent as `u64`.
    pub(crate) fn as_count(&self, rows: Rows) -> Result<Span<u64>> {
        check_count("count", rows.len, rows.count.len() != 0)?;
        // SAFETY: that is what they are.
        Ok(unsafe { rows.typed().source })
    }

    /// A count on the device, which is one item.
    pub(crate) fn count(&mut self, count: &'a dyn Input<B, u64>) -> Result<Span<u64>> {
        let count = self.input("count", count)?;
        check_count("segments", count.source.len(), count.count.len() != 0).map(|()| count.source)
    }

    /// Lets its kernels report bad data in the `record` at that address.
    ///
    /// # Safety
    ///
    /// That must be one of the call's device.
    pub(crate) unsafe fn faults(&mut self, record: u64) -> Faults {
        if self.arguments.regions.iter().all(|region| region.address != record) {
            self.arguments.regions.push(Region {
                address: record,
                bytes: size_of::<Fault>() as u64,
                writable: true,
            });
            self.arguments.names.push("the record of faults");
        }
        // SAFETY: the caller's promise.
        Faults(unsafe { SpanMut::new(record, 1) })
    }

    pub(crate) fn output<T: Pod>(
        &mut self,
        argument: &'static str,
        output: &'a mut (impl Output<B, T> + ?Sized),
    ) -> Result<SpanMut<T>> {
        let loan = output.__lend_mut(self.backend, argument)?;
        self.writable(argument, loan)
    }

    /// An output of exactly `len` items.
    pub(crate) fn output_of<T: Pod>(
        &mut self,
        len: u64,
        argument: &'static str,
        output: &'a mut (impl Output<B, T> + ?Sized),
    ) -> Result<SpanMut<T>> {
        let span = self.output(argument, output)?;
        Error::check_len(argument, span.len(), len).map(|()| span)
    }

    /// An output of exactly one item.
    pub(crate) fn scalar<T: Pod>(
        &mut self,
        argument: &'static str,
        output: &'a mut impl Output<B, T>,
    ) -> Result<SpanMut<T>> {
        self.output_of(1, argument, output)
    }

    fn writable<T: Pod>(&mut self, argument: &'static str, loan: Loan<'a>) -> Result<SpanMut<T>> {
        let (len, bytes) =
            (loan.len as u64, self.writable_bytes(argument, loan, Layout::new::<T>())?);
        // SAFETY: they were checked as items of `T`.
        Ok(unsafe { SpanMut::new(bytes.address(), len) })
    }

    /// The bytes of an output whose items have this layout.
    pub(crate) fn writable_bytes(
        &mut self,
        argument: &'static str,
        loan: Loan<'a>,
        item: Layout,
    ) -> Result<SpanMut<u8>> {
        let (address, len, limit) = (loan.address, loan.len as u64, loan.limit);
        self.arguments.admit(argument, loan, item, true)?;
        if let Some((count, _)) = limit {
            let Some(unclaimed) = self.fused.closes_up.as_mut().filter(|count| count.len() == 0)
            else {
                return Err(Error::unsupported(format!(
                    "`{argument}` is a `CountedMut`, but this run has no count for it: only an evaluation, scan, sort or top-k \
                     of a filtered expression writes one, to an output with an item for each row"
                )));
            };
            // SAFETY: it was checked along with the items.
            *unclaimed = unsafe { SpanMut::new(count, 1) };
        }
        // SAFETY: it was just checked, and stays borrowed exclusively for as long as the call.
        Ok(unsafe { SpanMut::new(address, len * item.size() as u64) })
    }

    pub(crate) fn take_temp(&mut self, temp: &'a mut impl Temp<B>, needed: usize) -> Result<()> {
        let loan = temp.__lend_temp(self.backend)?;
        let (private, bytes) = (loan.private_bytes, loan.len - loan.private_bytes as usize);
        if bytes < needed {
            return Err(Error::TempTooSmall { bytes, needed });
        }
        let whole = self.writable::<u8>("temp", loan)?;
        self.storage = match private {
            0 => Storage::borrowed(whole),
            _ => Storage::owned(whole.part(0, private), whole.part(private, u64::MAX)),
        };
        Ok(())
    }

    /// What a kernel's tuning makes a launch from.
    pub(crate) fn resources(&mut self) -> (&Limits, &mut Storage) {
        (self.arguments.device.limits(), &mut self.storage)
    }

    /// Enqueues a fill with zeros.
    ///
    /// # Safety
    ///
    /// `span` must come from this call.
    pub(crate) unsafe fn zero<T: Pod>(&self, span: SpanMut<T>) -> Result<()> {
        if span.len() == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { self.device().fill(span.address(), span.len() as usize * size_of::<T>(), 0) }
    }

    /// Enqueues a copy of as many items as both spans have.
    ///
    /// # Safety
    ///
    /// They must come from this call.
    pub(crate) unsafe fn copy<T: Pod>(&self, from: Span<T>, into: SpanMut<T>) -> Result<()> {
        match from.len().min(into.len()) as usize * size_of::<T>() {
            0 => Ok(()),
            // SAFETY: the caller's promise.
            bytes => unsafe { self.device().copy(into.address(), from.address(), bytes) },
        }
    }

    /// Enqueues several launches of one kernel.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch`].
    pub(crate) unsafe fn launch_all<K: Kernel>(
        &mut self,
        function: Function<K>,
        launches: impl IntoIterator<Item = Launch<K>>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        launches.into_iter().try_for_each(|launch| unsafe { self.launch(function, &launch) })
    }

    /// Enqueues a kernel, after any fill of temp storage that it asked for.
    ///
    /// # Safety
    ///
    /// `function` must be this queue's, and every span in `launch` must come from this call.
    pub(crate) unsafe fn launch<K: Kernel>(
        &mut self,
        function: Function<K>,
        launch: &Launch<K>,
    ) -> Result<()> {
        let (to_zero, slots) = (self.storage.take_to_zero(), &self.fused.slots[..]);
        let fusion = self.fused.fusion.filter(|_| function.raw().is_spliced);
        // A run in place takes its items without binding them.
        if fusion.is_some_and(|fusion| fusion.slots() != slots.len()) {
            return Err(Error::in_memory("items"));
        }
        let computed =
            |input, address, into: &mut [u8]| fusion?.emulate(slots, (input, address), into);
        let parameters = Parameters {
            own: std::ptr::from_ref(launch.kernel()).cast(),
            slots,
            computed: &computed,
        };
        // SAFETY: the function takes a `K`, the regions were checked as they were added, and the caller vouches that
        // the kernel keeps to them.
        unsafe {
            self.zero(to_zero)?;
            self.device().launch(
                function.raw(),
                launch.geometry(),
                parameters,
                &self.arguments.regions,
            )
        }
    }
}
