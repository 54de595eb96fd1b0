//! Integers of one or two bytes, without values, are only counted and then written out again.

use crate::call::{Call, InputSpan};
use crate::device::{Code, Entered, Function, code};
use crate::histogram::ValueCounts;
use crate::{Backend, Number, Result};
use bytemuck::Zeroable;
use warpfold_kernels::launch::{Launch, Limits};
use warpfold_kernels::memory::{Span, SpanMut, Temp};
use warpfold_kernels::number::Bits;
use warpfold_kernels::scan::{Form, OneRun, Scan};
use warpfold_kernels::sort::{Count, Expand, Request};
use warpfold_kernels::table::{scan, sort as table};
use warpfold_kernels::tile::{Counted, Length};

/// With fewer keys of two bytes, going through all their values takes longer than two passes.
const FEWEST_OF_TWO_BYTES: u64 = 1 << 21;

type Sums = scan::Sum<u64, u64>;

#[derive(Clone, Copy)]
enum Counter<K: Number> {
    Bytes(Function<Count<K>>),
    /// The histogram and the scan that every user has.
    TwoBytes(ValueCounts, Function<Sums>),
}

/// The kernels that sort keys `K` that way.
#[derive(Clone, Copy)]
pub(crate) struct Tally<K: Number> {
    counter: Counter<K>,
    expand: Function<Expand<K>>,
}

impl<K: Number> Tally<K> {
    /// Whether it is the quickest way for `len` keys.
    pub(super) fn suits(len: u64) -> bool {
        !K::FLOAT && (size_of::<K>() == 1 || size_of::<K>() == 2 && len >= FEWEST_OF_TWO_BYTES)
    }

    pub(super) fn load<B: Backend>(device: &Entered<'_>, max_items: usize) -> Result<Option<Self>> {
        let code = const { Code::of_any::<B>(table::expand::<K>()) };
        let Some(expand) = device.any_function(code.filter(|_| Self::suits(max_items as u64)))?
        else {
            return Ok(None);
        };
        let counter = match size_of::<K>() {
            1 => Counter::Bytes(device.function(code!(B, table::count::<K>()))?),
            _ => Counter::TwoBytes(
                ValueCounts::load::<B>(device)?,
                device.function(code!(B, scan::sum::<u64, u64>()))?,
            ),
        };
        Ok(Some(Self { counter, expand }))
    }

    /// The counts of keys of two bytes, and the launch that turns them into starts.
    fn starts(limits: &Limits, temp: &mut Temp) -> (SpanMut<u64>, Launch<Sums>) {
        let counts = temp.scratch(ValueCounts::VALUES.into());
        let (input, functions) =
            ((Counted::whole(counts.span()), OneRun), (Zeroable::zeroed(), Zeroable::zeroed()));
        (counts, Scan::launch(limits, temp, input, functions, (counts, Form::exclusive(0))))
    }

    /// Takes from `temp` what it would.
    pub(super) fn reserve(limits: &Limits, temp: &mut Temp, len: u64) {
        match size_of::<K>() {
            _ if !Self::suits(len) => {}
            1 => _ = Request::<K>::tally(limits, temp, Span::EMPTY, Length::exactly(len)),
            _ => _ = Self::starts(limits, temp),
        }
    }

    /// Enqueues a sort of a length that it [suits](Self::suits).
    ///
    /// # Safety
    ///
    /// The spans must come from `call`.
    pub(super) unsafe fn sort<B: Backend>(
        &self,
        call: &mut Call<'_, B>,
        (keys, output): (InputSpan<K>, SpanMut<K>),
        order: crate::SortOrder,
    ) -> Result<()> {
        let (len, (limits, temp)) = (Length::of(&keys), call.resources());
        // SAFETY: the caller's promise, and the scratch is the call's too.
        unsafe {
            let starts = match self.counter {
                Counter::Bytes(_) if len.most() <= Expand::<K>::MOST_UNCOUNTED => Span::EMPTY,
                Counter::Bytes(count) => {
                    let (launch, starts) = Request::tally(limits, temp, keys.source, len);
                    call.launch(count, &launch).map(|()| starts)?
                }
                Counter::TwoBytes(histogram, scan) => {
                    let (counts, launch) = Self::starts(limits, temp);
                    let keys = Counted {
                        source: Span::new(keys.source.address(), len.most()),
                        count: keys.count,
                    };
                    histogram.count(call, keys, K::LOWEST != K::zeroed(), counts)?;
                    call.launch(scan, &launch).map(|()| counts.span())?
                }
            };
            let launch = Expand::launch(
                call.resources().0,
                (keys.source, len),
                starts,
                order.into(),
                output,
            );
            call.launch(self.expand, &launch)
        }
    }
}
