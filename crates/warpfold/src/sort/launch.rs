//! Loading and launching the kernels of a radix sort, for every plan that is built on them.

use crate::call::Call;
use crate::device::{Entered, Function, code};
use crate::{Backend, Direction, Number, Result};
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::{Payload, Pieces, Span, SpanMut, Temp};
use warpfold_kernels::sort::{Count, Finish, Gather, Indices, Passes, Request};
use warpfold_kernels::table::sort as table;
use warpfold_kernels::tile::Length;

/// The kernels that a plan for short inputs does without.
type Long<K, const PAIRS: bool> = (Function<Count<K>>, Function<Passes<K, PAIRS>>);

/// The kernels that sort keys `K`.
#[derive(Clone, Copy)]
pub(crate) struct Sorter<K: Number, const PAIRS: bool> {
    long: Option<Long<K, PAIRS>>,
    finish: Function<Finish<K>>,
}

impl<K: Number, const PAIRS: bool> Sorter<K, PAIRS> {
    /// The kernels for up to `max_items` with values of these `pieces`.
    pub(super) fn load<B: Backend>(
        device: &Entered<'_>,
        max_items: usize,
        pieces: Pieces,
    ) -> Result<Self> {
        let long = || {
            Ok((
                device.function(code!(B, table::count::<K>()))?,
                device.function(code!(B, table::passes::<K, PAIRS>()))?,
            ))
        };
        let is_short = Request::<K>::is_short(device.limits(), max_items as u64, pieces);
        Ok(Self {
            long: (!is_short).then(long).transpose()?,
            finish: device.function(code!(B, table::finish::<K>()))?,
        })
    }

    /// Takes from `temp` what a sort of up to `len` would.
    pub(super) fn reserve(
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
        temp.briefly(|temp| request.launches::<PAIRS>(limits, temp));
    }

    /// Enqueues a sort. Its temp storage is free again for whatever follows.
    ///
    /// # Safety
    ///
    /// The spans must come from `call`, and the kernels must have been loaded for at least this length and these pieces.
    pub(super) unsafe fn sort<B: Backend>(
        &self,
        call: &mut Call<'_, B>,
        request: Request<K>,
    ) -> Result<()> {
        let (limits, temp) = call.resources();
        let launches = temp.briefly(|temp| request.launches::<PAIRS>(limits, temp));
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(first) = &launches.count {
                let (count, passes) = self.long.expect("the plan is for inputs this long");
                call.launch(count, first)?;
                launches
                    .passes
                    .iter()
                    .flatten()
                    .try_for_each(|launch| call.launch(passes, launch))?;
            }
            call.launch(self.finish, &launches.finish)
        }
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
