//! Loading and launching the kernels of a radix sort, for every plan that is built on them.

use crate::call::Call;
use crate::device::{Entered, Function, code};
use crate::{Backend, Direction, Number, Result};
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::{Payload, Pieces, Span, SpanMut, Temp};
use warpfold_kernels::sort::{Enumerate, Gather, Indices, RadixSort, Request};
use warpfold_kernels::table::sort as table;
use warpfold_kernels::tile::Length;

/// The kernels that sort keys `K`.
#[derive(Clone, Copy)]
pub(crate) struct Sorter<K: Number, const PAIRS: bool> {
    enumerate: Function<Enumerate<K>>,
    radix_sort: Function<RadixSort<K, PAIRS>>,
}

impl<K: Number, const PAIRS: bool> Sorter<K, PAIRS> {
    pub(crate) fn load<B: Backend>(device: &Entered<'_>) -> Result<Self> {
        Ok(Self {
            enumerate: device.function(code!(B, table::enumerate::<K>()))?,
            radix_sort: device.function(code!(B, table::radix_sort::<K, PAIRS>()))?,
        })
    }

    /// Takes from `temp` what a sort of up to `len` would.
    pub(crate) fn reserve(
        limits: &Limits,
        temp: &mut Temp,
        len: u64,
        pieces: Pieces,
        wants_keys: bool,
    ) {
        let payload = Payload { pieces, ..Payload::NONE };
        let request = Request::<K> {
            keys: Span::EMPTY,
            output: wants_keys.then_some(SpanMut::EMPTY),
            payload,
            len: Length::exactly(len),
            order: Direction::Ascending.into(),
            bits: (0, 0),
        };
        temp.briefly(|temp| request.launch::<PAIRS>(limits, temp));
    }

    /// Enqueues a sort. Its temp storage is free again for whatever follows.
    ///
    /// # Safety
    ///
    /// The spans must come from `call`.
    pub(crate) unsafe fn sort<B: Backend>(
        &self,
        call: &mut Call<'_, B>,
        request: Request<K>,
    ) -> Result<()> {
        let (limits, temp) = call.resources();
        if let Some(launch) = Enumerate::launch(limits, &request) {
            // SAFETY: the caller's promise.
            return unsafe { call.launch(self.enumerate, &launch) };
        }
        let launch = temp.briefly(|temp| request.launch(limits, temp));
        // SAFETY: the caller's promise, and the scratch is the call's too.
        unsafe { call.launch(self.radix_sort, &launch) }
    }
}

/// What puts items of any size in the order of some indices.
#[derive(Clone, Copy)]
pub(crate) struct Mover(Function<Gather>);

impl Mover {
    pub(super) fn load<B: Backend>(device: &Entered<'_>) -> Result<Self> {
        device.function(code!(B, table::GATHER)).map(Self)
    }

    /// Takes from `temp` what moving `len` items in place would.
    pub(super) fn reserve(temp: &mut Temp, len: u64, pieces: Pieces) -> SpanMut<u8> {
        temp.briefly(|temp| temp.scratch(len * u64::from(pieces.bytes())))
    }

    /// Enqueues the move. In place, it goes through scratch.
    ///
    /// # Safety
    ///
    /// The spans must come from `call`.
    pub(super) unsafe fn gather<B: Backend>(
        &self,
        call: &mut Call<'_, B>,
        mut payload: Payload,
        indices: Indices,
        len: Length,
    ) -> Result<()> {
        if payload.input.address() == payload.output.address() {
            let (limits, temp) = call.resources();
            let spare = Self::reserve(temp, len.most(), payload.pieces);
            let aside = Gather::launch(
                limits,
                Payload { output: spare, ..payload },
                Indices::UNCHANGED,
                len,
            );
            // SAFETY: the caller's promise, and the scratch is the call's too.
            unsafe { call.launch(self.0, &aside)? };
            payload.input = spare.span();
        }
        let gather = Gather::launch(call.resources().0, payload, indices, len);
        // SAFETY: as above.
        unsafe { call.launch(self.0, &gather) }
    }
}
