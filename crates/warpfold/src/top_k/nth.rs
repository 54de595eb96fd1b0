//! Medians and percentiles.

use super::DeviceTopK;
use crate::device::{Entered, Function, code};
use crate::fusion::{Along, for_input, written_out};
use crate::plan::{Plan, plan};
use crate::{Backend, Error, Index, Input, Number, Output, Queue, Result, SortOrder, Temp};
use warpfold_kernels::memory::{self, IndexSpan};
use warpfold_kernels::table::top_k as table;
use warpfold_kernels::tile::Length;
use warpfold_kernels::top_k as kernel;

plan! {
    /// The plan of [`DeviceTopK::nth`].
    Nth<K> where [K: Number] has (Function<kernel::Nth<K>>, u64)
}

impl<B: Backend> DeviceTopK<B> {
    /// Plans to find the keys that a sort would put at up to 1,024 ranks, which count from 0 and may come in any order. Of zeros, or
    /// of NaNs, it gives one of the input's, but perhaps not the very one that the stable sort would.
    ///
    /// For up to four ranks, it reads keys of four bytes three times.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let times = queue.upload(&[30.0, 10.0, 50.0, 20.0, 40.0])?;
    /// assert_eq!(queue.nth(&times, &[2, 4], Direction::Ascending)?, [30.0, 50.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn nth<K: Number>(queue: &Queue<B>, max_items: usize) -> Result<Nth<B, K>> {
        let load = |device: &Entered<'_>| {
            Ok((device.function(code!(B, table::nth::<K>()))?, queue.faults.address(&**device)?))
        };
        Plan::new::<K>(queue, max_items, |_, _| memory::Temp::bytes(kernel::Nth::<K>::take), load)
            .map(Nth::new)
    }
}

impl<B: Backend, K: Number> Nth<B, K> {
    for_input!(keys: K => |_| written_out(Along::Nothing));

    /// Enqueues the search. `values` is as long as `ranks`. A rank that is not below the number of keys gives [`Error::BadData`].
    pub fn run<I: Index>(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        ranks: &impl Input<B, I>,
        values: &mut impl Output<B, K>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        let ((function, record), mut call) = (self.plan().kernels, self.plan().begin(temp)?);
        let (keys, ranks) =
            (self.plan().input(&mut call, "keys", keys)?, call.input("ranks", ranks)?);
        let (len, most) = (ranks.source.len() as usize, kernel::Nth::<K>::MOST_RANKS as usize);
        if len > most {
            return Err(Error::invalid(
                "ranks",
                format_args!("{len} long"),
                format!("at most {most}"),
            ));
        }
        let inputs =
            ((keys.source, Length::of(&keys)), (IndexSpan::new(ranks.source), Length::of(&ranks)));
        // There is a value for each rank, however many keys a filter keeps.
        call.fused.closes_up = None;
        let values = call.output_of(len as u64, "values", values)?;
        // SAFETY: the record is that of the plan's queue, and all spans are from this call.
        unsafe {
            call.write_out()?;
            let faults = call.faults(record);
            let (limits, temp) = call.resources();
            let launches =
                kernel::Nth::launches(limits, temp, inputs, (values, faults), order.into());
            call.launch_all(function, launches)
        }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceTopK::nth`] in one call, with the ranks and the values on the host.
    pub fn nth<K: Number>(
        &self,
        keys: &impl Input<B, K>,
        ranks: &[usize],
        order: impl Into<SortOrder>,
    ) -> Result<Vec<K>> {
        self.reporting(|queue| {
            let len = queue.kept(("keys", keys))?;
            if let Some(rank) = ranks.iter().find(|&&rank| rank as u64 >= len) {
                return Err(Error::invalid(
                    "rank",
                    rank,
                    format!("below the number of keys, {len}"),
                ));
            }
            let (plan, ranks) = (
                DeviceTopK::nth(queue, keys.capacity())?.for_input(keys)?,
                queue.upload::<u64>(bytemuck::cast_slice(ranks))?,
            );
            let mut values = queue.unwritten(ranks.len())?;
            queue.with_temp(plan.temp_storage_bytes(), |temp| {
                plan.run(temp, keys, &ranks, &mut values, order)
            })?;
            queue.read(&values)
        })
    }
}
