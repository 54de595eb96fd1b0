//! Selects whose values only go along with their keys, and so may have any size.

use super::launch::Run;
use crate::device::{Code, Entered, Function};
use crate::fusion::{Kernels, Splice};
use crate::pairs::pieces_of;
use crate::plan::Plan;
use crate::{Backend, Queue, Result};
use bytemuck::Pod;
use warpfold_kernels::image::Image;
use warpfold_kernels::select::{AsRecords, Rule, Select};
use warpfold_kernels::table::select::OfRecords;
use warpfold_kernels::tile::{Hole, Unread};

type Typed<K, V, R, S> = Select<Hole<K>, Hole<V, 1>, R, S>;

/// The kernel for one type of value, or its twin for records of any size.
#[derive(Clone, Copy)]
pub(crate) enum Either<T, R> {
    Typed(T),
    Records(R),
}

/// The kernel that moves values `V` beside keys `K`, by the rule `R` into the sink `S`.
pub(super) type Moving<K, V, R, S> =
    Either<Function<Typed<K, V, R, S>>, Function<OfRecords<K, V, R, S>>>;
type MovingCode<K, V, R, S> = Either<Code<Typed<K, V, R, S>>, Code<OfRecords<K, V, R, S>>>;

/// The code of a [`Moving`].
///
/// # Safety
///
/// `image` must be able to serve the typed kernel, or with `moves_records` its twin.
pub(super) const unsafe fn code<B: Backend, K: Pod, V: Pod, R: Rule<K>, S: AsRecords<K, V>>(
    image: Image,
    moves_records: bool,
) -> MovingCode<K, V, R, S> {
    // SAFETY: the caller's promise.
    unsafe {
        if moves_records {
            Either::Records(Code::of::<B>(image.serving()))
        } else {
            Either::Typed(Code::of::<B>(image.serving()))
        }
    }
}

/// A plan for that code.
pub(super) fn plan<B: Backend, K: Pod, V: Pod, R: Rule<K>, S: AsRecords<K, V>>(
    queue: &Queue<B>,
    max_items: usize,
    code: MovingCode<K, V, R, S>,
) -> Result<Plan<B, Moving<K, V, R, S>>> {
    pieces_of::<V>()?;
    match code {
        Either::Typed(code) => {
            let size = |limits: &_, items| Typed::<K, V, R, S>::temp_bytes(limits, items, 0);
            Plan::new::<(K, V)>(queue, max_items, size, |device: &Entered<'_>| {
                device.function(code).map(Either::Typed)
            })
        }
        Either::Records(code) => {
            let size = |limits: &_, items| {
                OfRecords::<K, V, R, S>::temp_bytes(limits, items, size_of::<V>() as u32)
            };
            Plan::new::<(K, V)>(queue, max_items, size, |device: &Entered<'_>| {
                device.function(code).map(Either::Records)
            })
        }
    }
}

/// Enqueues a run of it.
///
/// # Safety
///
/// The sink's outputs must come from `run.call`.
pub(super) unsafe fn launch<B: Backend, K: Pod, V: Pod, R: Rule<K>, S: AsRecords<K, V>>(
    run: Run<'_, B, Moving<K, V, R, S>, K, Hole<V, 1>>,
    rule: R,
    sink: S,
) -> Result<()> {
    let values = run.values.source.0;
    // SAFETY: the caller's promise, and the values are from that call too.
    unsafe {
        match run.kernels {
            Either::Typed(function) => run.by(function, |values| values).launch(rule, sink),
            Either::Records(function) => {
                run.by(function, |_| Unread::new(values)).launch(rule, sink.as_records(values))
            }
        }
    }
}

impl<T: Kernels, R: Kernels> Kernels for Either<T, R> {
    fn each(&mut self, splice: &mut Splice<'_>) -> Result<()> {
        match self {
            Self::Typed(kernels) => kernels.each(splice),
            Self::Records(kernels) => kernels.each(splice),
        }
    }
}
