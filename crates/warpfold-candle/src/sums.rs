//! The operations that add up.

use crate::layout::{Rows, contiguous, evaluate, items};
use crate::site::{Item, Result, Site, check_u32, refuse};
use candle_core::Tensor;
use warpfold::expr::col;
use warpfold::histogram::Level;
use warpfold::{DeviceHistogram, DeviceSegmentedScan};

pub(crate) fn cumulative_sum<S: Site, T: Item>(
    site: &S,
    tensor: &Tensor,
    dim: usize,
) -> Result<Tensor> {
    let rows = Rows::new::<S, T>(site, tensor, dim)?;
    let (input, mut sums) = (items::<S, T>(site, &rows.tensor)?, site.alloc::<T::Sum>(rows.len())?);
    let plan = DeviceSegmentedScan::inclusive_sum(site.queue(), rows.len(), rows.count)?;
    plan.run(
        &mut site.temp(plan.temp_storage_bytes())?,
        &input.view()?,
        rows.segments(),
        &mut sums,
    )?;
    if size_of::<T::Sum>() == size_of::<T>() {
        return rows.restore(site, sums, rows.width);
    }
    rows.restore(site, evaluate(site, rows.len(), &col(&sums).cast::<T>())?, rows.width)
}

pub(crate) fn bincount<S: Site, T: Item + Into<i128>>(
    site: &S,
    tensor: &Tensor,
    min_len: usize,
) -> Result<Tensor>
where
    i128: Level<T>,
{
    check_u32("the number of items", tensor.elem_count())?;
    let tensor = contiguous::<S, T>(site, tensor)?;
    let samples = items::<S, T>(site, &tensor)?;
    let bins =
        match site.queue().min_max(&samples.view()?)?.map(|(min, max)| (min.into(), max.into())) {
            Some((min @ ..0, _)) => {
                return refuse(format!("the tensor holds {min}; no item may be negative"));
            }
            Some((_, max)) => min_len.max(max as usize + 1),
            None => min_len,
        };
    if bins == 0 {
        return site.tensor(site.alloc::<u32>(0)?, 0);
    }
    let plan = DeviceHistogram::histogram_even(site.queue(), tensor.elem_count(), bins)?;
    let mut counts = site.alloc::<u32>(bins)?;
    plan.run(
        &mut site.temp(plan.temp_storage_bytes())?,
        &samples.view()?,
        &mut counts,
        0..bins as i128,
    )?;
    site.tensor(counts, bins)
}
