//! One call's arguments: each is checked as it is taken, before anything is enqueued.

use crate::backend::device::{Device, Entered, Function, Region};
use crate::memory::{Guard, Loan};
use crate::{Backend, Error, Input, Output, Queue, Result, Temp};
use arrayvec::ArrayVec;
use bytemuck::Pod;
use std::alloc::Layout;
use warpfold_kernels::launch::{Carver, Geometry, Header, Kernel};
use warpfold_kernels::memory::{Global, Source, Span};

/// A four-channel histogram with given edges has the most.
const MOST_REGIONS: usize = 12;

/// Checked temp storage.
pub(crate) struct Storage {
    pub(crate) carver: Carver,
    /// Only owned storage has one.
    pub(crate) header: Option<Header>,
}

pub(crate) struct Call<'a, B> {
    backend: &'a B,
    arguments: Arguments<'a>,
}

/// The part of a [`Call`] that is the same for every back end and item type.
struct Arguments<'a> {
    regions: ArrayVec<Region, MOST_REGIONS>,
    names: ArrayVec<&'static str, MOST_REGIONS>,
    /// Dropped before `device`, so that they act while its context is current.
    guards: ArrayVec<[Guard<'a>; 2], MOST_REGIONS>,
    device: Entered<'a>,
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
        let is_own =
            loan.owner.is_some_and(|owner| std::ptr::addr_eq(&*owner.device, &*self.device));
        if let Some(owner) = loan.owner.filter(|_| !is_own) {
            if loan.has_header {
                return Err(Error::ForeignMemory {
                    argument,
                    problem: "is temp storage of another queue",
                });
            }
            // The addresses of a destroyed context may have been handed out again.
            Entered::new(&*owner.device)?;
        }
        let region = Self::region(argument, loan.address, loan.len, item, writable)?;
        self.add(argument, region, is_own)?;
        match loan.limit {
            Some(limit) => self.add(
                "count",
                Self::region("count", limit, 1, Layout::new::<u64>(), false)?,
                false,
            ),
            None => Ok(()),
        }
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

    /// The device is asked about any region that this queue did not allocate itself.
    fn add(&mut self, argument: &'static str, region: Region, is_own: bool) -> Result<()> {
        let Region { address, bytes, writable } = region;
        if bytes == 0 {
            return Ok(());
        }
        if !is_own {
            self.device.check(argument, &region)?;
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
            regions: ArrayVec::new(),
            names: ArrayVec::new(),
            guards: ArrayVec::new(),
            device,
        };
        Ok(Self { backend: &queue.backend, arguments })
    }

    pub(crate) fn device(&self) -> &dyn Device {
        &*self.arguments.device
    }

    pub(crate) fn input<T: Pod>(
        &mut self,
        argument: &'static str,
        input: &'a impl Input<B, T>,
    ) -> Result<Source<T>> {
        let loan = input.__lend(self.backend, argument)?;
        let span = Span { start: Global::at(loan.address), len: loan.len as u64 };
        let limit = loan.limit.map_or(Global::NULL, Global::at);
        self.arguments.admit(argument, loan, Layout::new::<T>(), false)?;
        Ok(Source { span, limit })
    }

    pub(crate) fn output<T: Pod>(
        &mut self,
        argument: &'static str,
        output: &'a mut impl Output<B, T>,
    ) -> Result<Span<T>> {
        let loan = output.__lend_mut(self.backend, argument)?;
        let span = Span { start: Global::at(loan.address), len: loan.len as u64 };
        self.arguments.admit(argument, loan, Layout::new::<T>(), true)?;
        Ok(span)
    }

    /// An output of exactly one item.
    pub(crate) fn scalar<T: Pod>(
        &mut self,
        argument: &'static str,
        output: &'a mut impl Output<B, T>,
    ) -> Result<Global<T>> {
        let span = self.output(argument, output)?;
        Error::check_len(argument, span.len, 1).map(|()| span.start)
    }

    pub(crate) fn temp(&mut self, temp: &'a mut impl Temp<B>, needed: usize) -> Result<Storage> {
        let mut loan = temp.__lend_temp(self.backend)?;
        if loan.len < needed {
            return Err(Error::TempTooSmall { bytes: loan.len, needed });
        }
        let carver = Carver::at(loan.address);
        let header = loan.has_header.then(|| {
            (loan.address, loan.len) =
                (loan.address - Header::BYTES, loan.len + Header::BYTES as usize);
            Header::at(loan.address)
        });
        self.arguments
            .admit("temp", loan, Layout::new::<u8>(), true)
            .map(|()| Storage { carver, header })
    }

    /// Enqueues a fill with zeros.
    ///
    /// # Safety
    ///
    /// `span` must lie in an output or the temp storage of this call.
    pub(crate) unsafe fn zero<T>(&self, span: Span<T>) -> Result<()> {
        if span.len == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { self.device().zero(span.start.address, span.len as usize * size_of::<T>()) }
    }

    /// Enqueues a kernel.
    ///
    /// # Safety
    ///
    /// `function` must be this queue's, for `K`, and `geometry` what the kernel's tuning gives. Every
    /// address in `kernel` must come from this call, and be prepared as its field says.
    pub(crate) unsafe fn launch<K: Kernel>(
        &self,
        function: Function,
        geometry: Geometry,
        kernel: &K,
    ) -> Result<()> {
        // SAFETY: the caller's promise; the regions were checked as they were added.
        unsafe {
            self.device().launch(
                function,
                geometry,
                std::ptr::from_ref(kernel).cast(),
                &self.arguments.regions,
            )
        }
    }
}
