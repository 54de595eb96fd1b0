//! Integers of one or two bytes, without values, are only counted and then written out again.

use crate::call::{Call, InputSpan};
use crate::device::{Code, Entered, Function};
use crate::histogram::ValueCounts;
use crate::scan::Starts;
use crate::{Backend, Number, Result};
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::{Span, SpanMut, Temp};
use warpfold_kernels::number::Bits;
use warpfold_kernels::sort::Expand;
use warpfold_kernels::table::sort as table;
use warpfold_kernels::tile::Length;

/// With fewer keys of two bytes, going through all their values takes longer than two passes.
const FEWEST_OF_TWO_BYTES: u64 = 1 << 21;

/// The kernels that sort keys `K` that way. The histogram and the scan are those that every user has.
#[derive(Clone, Copy)]
pub(crate) struct Tally<K: Number> {
    histogram: ValueCounts,
    scan: Option<Starts>,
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
        let scan = Self::SCANS.then(|| Starts::load::<B>(device));
        Ok(Some(Self {
            histogram: ValueCounts::load::<B, K>(device)?,
            scan: scan.transpose()?,
            expand,
        }))
    }

    /// Takes from `temp` what it would.
    pub(super) fn reserve(limits: &Limits, temp: &mut Temp, len: u64) {
        if Self::suits(len) && len > Expand::<K>::MOST_UNCOUNTED {
            temp.scratch::<u64>(Expand::<K>::VALUES.into());
            if Self::SCANS {
                Starts::reserve(limits, temp, Expand::<K>::VALUES.into());
            }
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
        let len = Length::of(&keys);
        // SAFETY: the caller's promise, and the scratch is the call's too.
        unsafe {
            let mut tallies = Span::EMPTY;
            if len.most() > Expand::<K>::MOST_UNCOUNTED {
                let counts = call.resources().1.scratch(Expand::<K>::VALUES.into());
                self.histogram.count(call, keys, counts)?;
                self.scan.map_or(Ok(()), |scan| scan.scan(call, counts))?;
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
