//! The operations that keep some items. Each first counts them, which it must wait for, and then writes a result of just that size.

use crate::layout::{contiguous, evaluate, items};
use crate::site::{Item, Result, Site, check_u32};
use candle_core::Tensor;
use warpfold::expr::{constant, index, lookup};
use warpfold::{DeviceRadixSort, DeviceRunLength, DeviceSelect, Direction, Is};

pub(crate) fn nonzero<S: Site, T: Item>(site: &S, tensor: &Tensor) -> Result<Tensor> {
    tensor.dims().iter().try_for_each(|&len| check_u32("a dimension's length", len))?;
    let (queue, tensor) = (site.queue(), contiguous::<S, T>(site, tensor)?);
    let (input, is_kept) = (items::<S, T>(site, &tensor)?, Is::not_equal_to(T::zero()));
    let (count, rank) = (queue.count_if(&input.view()?, is_kept)?, tensor.rank());
    if count * rank == 0 {
        return site.tensor(site.alloc::<u32>(0)?, (count, rank));
    }
    let (plan, mut found) =
        (DeviceSelect::indices_as(queue, tensor.elem_count())?, site.alloc::<i64>(count)?);
    plan.run(
        &mut site.temp(plan.temp_storage_bytes())?,
        &input.view()?,
        &mut found,
        &mut site.count()?,
        is_kept,
    )?;

    // Each item of the result picks the length and the stride of its own dimension.
    let (item, mut stride) = (index(count * rank), 1);
    let (row, own) = (&item / rank as u64, item % rank as u64);
    let (mut own_len, mut own_stride) = (constant(1_u64), constant(1_u64));
    for (dim, &len) in tensor.dims().iter().enumerate().rev().filter(|dim| *dim.1 != 1) {
        let is_own = own.eq(dim as u64);
        (own_len, own_stride) =
            (is_own.if_else(len as u64, own_len), is_own.if_else(stride, own_stride));
        stride *= len as u64;
    }
    let coordinate = lookup(&found, row).cast::<u64>() / own_stride % own_len;
    site.tensor(evaluate(site, count * rank, &coordinate.cast::<u32>())?, (count, rank))
}

/// The `mask` has the shape of the `tensor`.
pub(crate) fn masked_select<S: Site, T: Item>(
    site: &S,
    tensor: &Tensor,
    mask: &Tensor,
) -> Result<Tensor> {
    let (tensor, mask) = (contiguous::<S, T>(site, tensor)?, contiguous::<S, u8>(site, mask)?);
    let (input, flags) = (items::<S, T>(site, &tensor)?, items::<S, u8>(site, &mask)?);
    let count = site.queue().count_if(&flags.view()?, Is::not_equal_to(0))?;
    let (plan, mut kept) =
        (DeviceSelect::flagged(site.queue(), tensor.elem_count())?, site.alloc::<T>(count)?);
    plan.run(
        &mut site.temp(plan.temp_storage_bytes())?,
        &input.view()?,
        &flags.view()?,
        &mut kept,
        &mut site.count()?,
    )?;
    site.tensor(kept, count)
}

pub(crate) fn unique<S: Site, T: Item>(site: &S, tensor: &Tensor) -> Result<(Tensor, Tensor)> {
    let (queue, len) = (site.queue(), tensor.elem_count());
    check_u32("the number of items", len)?;
    let (tensor, mut sorted) = (contiguous::<S, T>(site, tensor)?, site.alloc::<T>(len)?);
    let (sort, encode) =
        (DeviceRadixSort::sort_keys(queue, len)?, DeviceRunLength::encode(queue, len)?);
    let (mut temp, mut count) =
        (site.temp(sort.temp_storage_bytes().max(encode.temp_storage_bytes()))?, site.count()?);
    sort.run(&mut temp, &items::<S, T>(site, &tensor)?.view()?, &mut sorted, Direction::Ascending)?;

    encode.run(
        &mut temp,
        &sorted,
        &mut site.alloc::<T>(0)?,
        &mut site.alloc::<u32>(0)?,
        &mut count,
    )?;
    let runs = queue.download(&count)?[0] as usize;
    let (mut values, mut counts) = (site.alloc::<T>(runs)?, site.alloc::<u32>(runs)?);
    encode.run(&mut temp, &sorted, &mut values, &mut counts, &mut count)?;
    Ok((site.tensor(values, runs)?, site.tensor(counts, runs)?))
}
