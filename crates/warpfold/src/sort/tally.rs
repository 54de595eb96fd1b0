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
use warpfold_kernels::sort::Expand;
use warpfold_kernels::table::{scan, sort as table};
use warpfold_kernels::tile::{Counted, Length};

/// With fewer keys of two bytes, going through all their values takes longer than two passes.
const FEWEST_OF_TWO_BYTES: u64 = 1 << 21;

type Sums = scan::Sum<u64, u64>;

/// The kernels that sort keys `K` that way. The histogram and the scan are those that every user has.
#[derive(Clone, Copy)]
pub(crate) struct Tally<K: Number> {
    histogram: ValueCounts,
    scan: Option<Function<Sums>>,
    expand: Function<Expand<K>>,
}

impl<K: Number> Tally<K> {
    /// Bytes have so few counts that each block of the last kernel scans them instead.
    const SCANS: bool = size_of::<K>() > 1;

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
        let scan = Self::SCANS.then(|| device.function(code!(B, scan::sum::<u64, u64>())));
        Ok(Some(Self {
            histogram: ValueCounts::load::<B, K>(device)?,
            scan: scan.transpose()?,
            expand,
        }))
    }

    /// The counts, and any launch that turns them into starts.
    fn take(limits: &Limits, temp: &mut Temp) -> (SpanMut<u64>, Option<Launch<Sums>>) {
        let counts = temp.scratch(Expand::<K>::VALUES.into());
        let (input, functions) =
            ((Counted::whole(counts.span()), OneRun), (Zeroable::zeroed(), Zeroable::zeroed()));
        let scan = || Scan::launch(limits, temp, input, functions, (counts, Form::exclusive(0)));
        (counts, Self::SCANS.then(scan))
    }

    /// Takes from `temp` what it would.
    pub(super) fn reserve(limits: &Limits, temp: &mut Temp, len: u64) {
        if Self::suits(len) && len > Expand::<K>::MOST_UNCOUNTED {
            Self::take(limits, temp);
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
            let mut tallies = Span::EMPTY;
            if len.most() > Expand::<K>::MOST_UNCOUNTED {
                let (counts, launch) = Self::take(limits, temp);
                self.histogram.count(call, keys, counts)?;
                self.scan
                    .zip(launch)
                    .map_or(Ok(()), |(scan, launch)| call.launch(scan, &launch))?;
                tallies = counts.span();
            }
            let launch = Expand::launch(
                call.resources().0,
                (keys.source, len),
                tallies,
                order.into(),
                output,
            );
            call.launch(self.expand, &launch)
        }
    }
}
