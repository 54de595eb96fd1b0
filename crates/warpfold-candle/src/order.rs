//! The operations that rest on the order of items. One row goes to a device-wide primitive, and several to a segmented one.

use crate::Side;
use crate::layout::{Rows, contiguous, copy, evaluate, items};
use crate::site::{Item, Result, Site, check_u32, refuse};
use candle_core::Tensor;
use warpfold::Direction::Ascending;
use warpfold::expr::{constant, index};
use warpfold::{DeviceFind, DeviceRadixSort, DeviceSegmentedSort, DeviceTopK, Input, SortOrder};

/// The rows along a `dim` whose indices are `u32`.
fn indexed<S: Site, T: Item>(site: &S, tensor: &Tensor, dim: usize) -> Result<Rows> {
    check_u32("the dimension's length", tensor.dim(dim)?)
        .and_then(|()| Rows::new::<S, T>(site, tensor, dim))
}

pub(crate) fn sort<S: Site, T: Item>(
    site: &S,
    tensor: &Tensor,
    dim: usize,
    order: SortOrder,
) -> Result<(Tensor, Tensor)> {
    let (queue, rows) = (site.queue(), indexed::<S, T>(site, tensor, dim)?);
    let (keys, len) = (items::<S, T>(site, &rows.tensor)?, rows.len());
    let places = evaluate(site, len, &(index(len) % rows.width.max(1) as u64).cast::<u32>())?;
    let (mut values, mut indices) = (site.alloc::<T>(len)?, site.alloc::<u32>(len)?);
    if rows.count <= 1 {
        let plan = DeviceRadixSort::sort_pairs(queue, len)?;
        plan.run(
            &mut site.temp(plan.temp_storage_bytes())?,
            &keys.view()?,
            &places,
            &mut values,
            &mut indices,
            order,
        )?;
    } else {
        let plan = DeviceSegmentedSort::sort_pairs(queue, len, rows.count)?;
        let temp = &mut site.temp(plan.temp_storage_bytes())?;
        plan.run(temp, &keys.view()?, &places, rows.segments(), &mut values, &mut indices, order)?;
    }
    Ok((rows.restore(site, values, rows.width)?, rows.restore(site, indices, rows.width)?))
}

pub(crate) fn argsort<S: Site, T: Item>(
    site: &S,
    tensor: &Tensor,
    dim: usize,
    order: SortOrder,
) -> Result<Tensor> {
    let (queue, rows) = (site.queue(), indexed::<S, T>(site, tensor, dim)?);
    let (keys, mut indices) = (items::<S, T>(site, &rows.tensor)?, site.alloc::<u32>(rows.len())?);
    if rows.count <= 1 {
        let plan = DeviceRadixSort::argsort(queue, rows.len())?;
        plan.run(&mut site.temp(plan.temp_storage_bytes())?, &keys.view()?, &mut indices, order)?;
    } else {
        let plan = DeviceSegmentedSort::argsort(queue, rows.len(), rows.count)?;
        plan.run(
            &mut site.temp(plan.temp_storage_bytes())?,
            &keys.view()?,
            rows.segments(),
            &mut indices,
            order,
        )?;
    }
    rows.restore(site, indices, rows.width)
}

pub(crate) fn top_k<S: Site, T: Item>(
    site: &S,
    tensor: &Tensor,
    k: usize,
    dim: usize,
    order: SortOrder,
) -> Result<(Tensor, Tensor)> {
    if k > tensor.dim(dim)? {
        return refuse(format!("k is {k}, but dimension {dim} of {:?} is shorter", tensor.shape()));
    }
    let rows = indexed::<S, T>(site, tensor, dim)?;
    let (keys, len) = (items::<S, T>(site, &rows.tensor)?, rows.count * k);
    let (mut values, mut indices) = (site.alloc::<T>(len)?, site.alloc::<u32>(len)?);
    let plan = DeviceTopK::segmented_top_k(site.queue(), rows.len(), rows.count, k)?;
    plan.run(
        &mut site.temp(plan.temp_storage_bytes())?,
        &keys.view()?,
        rows.segments(),
        &mut values,
        &mut indices,
        order,
    )?;
    Ok((rows.restore(site, values, k)?, rows.restore(site, indices, k)?))
}

pub(crate) fn median<S: Site, T: Item>(site: &S, tensor: &Tensor, dim: usize) -> Result<Tensor> {
    let Some(middle) = tensor.dim(dim)?.checked_sub(1).map(|last| last / 2) else {
        return refuse(format!("dimension {dim} of {:?} is empty", tensor.shape()));
    };
    let (queue, rows) = (site.queue(), Rows::new::<S, T>(site, tensor, dim)?);
    let (keys, last) = (items::<S, T>(site, &rows.tensor)?, tensor.rank() - 1);
    if rows.count == 1 {
        let (plan, mut median) = (DeviceTopK::nth(queue, rows.len())?, site.alloc::<T>(1)?);
        let rank = evaluate(site, 1, &constant(middle as i64))?;
        plan.run(
            &mut site.temp(plan.temp_storage_bytes())?,
            &keys.view()?,
            &rank,
            &mut median,
            Ascending,
        )?;
        return site.tensor(median, vec![1; last]);
    }
    let (plan, mut sorted) = (
        DeviceSegmentedSort::sort_keys(queue, rows.len(), rows.count)?,
        site.alloc::<T>(rows.len())?,
    );
    plan.run(
        &mut site.temp(plan.temp_storage_bytes())?,
        &keys.view()?,
        rows.segments(),
        &mut sorted,
        Ascending,
    )?;
    let medians = site.tensor(sorted, rows.tensor.shape())?.narrow(last, middle, 1)?;
    copy::<S, T>(site, &medians.transpose(dim, last)?.squeeze(dim)?)
}

pub(crate) fn searchsorted<S: Site, T: Item>(
    site: &S,
    sorted: &Tensor,
    needles: &Tensor,
    dim: usize,
    side: Side,
) -> Result<Tensor> {
    let rows = indexed::<S, T>(site, sorted, dim)?;
    let (keys, len) = (items::<S, T>(site, &rows.tensor)?, needles.elem_count());
    if rows.count <= 1 {
        let needles = contiguous::<S, T>(site, needles)?;
        let found = bounds(site, &keys.view()?, &items::<S, T>(site, &needles)?.view()?, side)?;
        return site.tensor(found, needles.shape());
    }
    let (needles, mut found) = (Rows::new::<S, T>(site, needles, dim)?, site.alloc::<u32>(len)?);
    if len != 0 {
        let sought = items::<S, T>(site, &needles.tensor)?;
        let (keys, sought, most) = (keys.view()?, sought.view()?, rows.len().max(len));
        // The two plans have different types.
        macro_rules! search {
            ($plan:ident) => {{
                let plan = DeviceFind::$plan(site.queue(), most, rows.count)?;
                let (temp, segments) =
                    (&mut site.temp(plan.temp_storage_bytes())?, rows.segments());
                plan.run(temp, &keys, segments, &sought, needles.segments(), &mut found, Ascending)?
            }};
        }
        match side {
            Side::Left => search!(segmented_lower_bound),
            Side::Right => search!(segmented_upper_bound),
        }
    }
    needles.restore(site, found, needles.width)
}

fn bounds<S: Site, T: Item>(
    site: &S,
    sorted: &impl Input<S::Backend, T>,
    needles: &impl Input<S::Backend, T>,
    side: Side,
) -> Result<S::Array<u32>> {
    let (queue, mut found) = (site.queue(), site.alloc(needles.capacity())?);
    match side {
        Side::Left => {
            let plan = DeviceFind::lower_bound(queue, sorted.capacity())?;
            plan.run(
                &mut site.temp(plan.temp_storage_bytes())?,
                sorted,
                needles,
                &mut found,
                Ascending,
            )?;
        }
        Side::Right => {
            let plan = DeviceFind::upper_bound(queue, sorted.capacity())?;
            plan.run(
                &mut site.temp(plan.temp_storage_bytes())?,
                sorted,
                needles,
                &mut found,
                Ascending,
            )?;
        }
    }
    Ok(found)
}
