//! Histograms: their plans, and their one-call forms on [`Queue`](crate::Queue).
//!
//! Bins are decided in exact arithmetic, so every machine gives the same counts. NaN and samples out of
//! range are not counted. A histogram needs no temp storage; its plans report 0 bytes. An owned
//! [`TempStorage`](crate::TempStorage), even an empty one, spares it the fill of a small output.

mod edges;
mod even;
mod launch;
mod layout;
mod range;
mod sample;
mod weighted;

pub use edges::BinEdges;
pub use even::{HistogramEven, MultiHistogramEven};
pub(crate) use launch::ValueCounts;
pub use layout::Layout;
pub use range::{HistogramRange, MultiHistogramRange};
pub use sample::{BinRange, Level, Sample};
pub use weighted::{Total, WeightedHistogram};

use crate::Number;
use std::marker::PhantomData;

/// Makes the plans that count samples into bins: from 1 to 2^28 of them.
#[derive(Debug)]
pub struct DeviceHistogram<B>(PhantomData<B>);

/// The type of a histogram's counters: `u32` or `u64`. A plan whose `max_items` could overflow them is
/// refused. This trait is sealed.
pub trait Counter: Number + Unsigned {}

mod sealed {
    use warpfold_kernels::histogram::Outputs;
    use warpfold_kernels::memory::SpanMut;

    pub trait Unsigned: Sized {
        fn __outputs(counters: SpanMut<Self>) -> Outputs;
    }

    impl Unsigned for u32 {
        fn __outputs(counters: SpanMut<Self>) -> Outputs {
            Outputs::Narrow(counters)
        }
    }

    impl Unsigned for u64 {
        fn __outputs(counters: SpanMut<Self>) -> Outputs {
            Outputs::Wide(counters)
        }
    }
}
use sealed::Unsigned;

impl Counter for u32 {}
impl Counter for u64 {}
