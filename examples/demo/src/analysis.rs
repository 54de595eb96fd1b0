//! The work on the device, and its check against the reference.

use crate::item::Item;
use anyhow::{Result, ensure};
use warpfold::Direction::{Ascending, Descending};
use warpfold::{Backend, Buffer, Is, Queue};
use warpfold_reference::{self as reference, EvenBins, Exact, Value};

const LARGEST: usize = 5;
const PERCENTILES: [usize; 7] = [1, 5, 25, 50, 75, 95, 99];

pub struct Analysis<T: Item> {
    pub count: usize,
    pub sum: T::Wide,
    pub min_max: Option<(T, T)>,
    pub arg_min: Option<usize>,
    pub arg_max: Option<usize>,
    /// Each with its index. NaN is left out of these and the percentiles.
    pub largest: Vec<(u64, T)>,
    /// For each percentage, the least item that so many are at or below.
    pub percentiles: Vec<(usize, T)>,
    pub bins: EvenBins,
    pub histogram: Vec<u64>,
    pub selected: Vec<T>,
}

pub fn analyse<B: Backend, T: Item>(
    queue: &Queue<B>,
    items: &[T],
    bins: usize,
    range: Option<(Exact, Exact)>,
    above: Exact,
) -> Result<Analysis<T>> {
    let input = queue.upload(items)?;
    let (bins, histogram) = histogram(queue, &input, items, bins, range)?;
    let threshold = T::threshold(above);
    let numbers = queue.count_if(&input, !Is::nan())?;
    let found = Analysis {
        count: items.len(),
        sum: queue.sum(&input)?,
        min_max: queue.min_max(&input)?,
        arg_min: queue.arg_min(&input)?.map(|(index, _)| index),
        arg_max: queue.arg_max(&input)?.map(|(index, _)| index),
        largest: largest(queue, &input, items, LARGEST.min(numbers))?,
        percentiles: percentiles(queue, &input, items, numbers)?,
        bins,
        histogram,
        selected: queue.download(&queue.select_if(&input, T::above(threshold))?)?,
    };

    // Printed, two NaNs are equal and the two zeros are not.
    let expected_ends = reference::min(items).zip(reference::max(items));
    agree("sum", reference::sum(items, T::zeroed()).matches(found.sum))?;
    agree("min and max", format!("{:?}", found.min_max) == format!("{expected_ends:?}"))?;
    agree("argmin", found.arg_min == reference::arg_min(items).map(|(index, _)| index))?;
    agree("argmax", found.arg_max == reference::arg_max(items).map(|(index, _)| index))?;
    agree(
        "selection",
        found.selected == reference::select_if(items, |item| Some(item) > threshold),
    )?;
    Ok(found)
}

fn agree(what: &str, same: bool) -> Result<()> {
    ensure!(same, "the {what} differs from the reference");
    Ok(())
}

/// NaN comes last in both directions.
fn largest<B: Backend, T: Item>(
    queue: &Queue<B>,
    input: &Buffer<B, T>,
    items: &[T],
    k: usize,
) -> Result<Vec<(u64, T)>> {
    let (values, indices) = queue.top_k::<T, u64>(input, k, Descending)?;
    let found = Vec::from_iter(queue.download(&indices)?.into_iter().zip(queue.download(&values)?));
    let order = reference::NumberOrder { is_descending: true, nan_first: false };
    let expected = reference::top_k(items, k, |a, b| order.less(a, b))
        .into_iter()
        .map(|index| (index as u64, items[index]));
    agree("list of the largest", found.iter().copied().eq(expected)).map(|()| found)
}

/// Those of the so many `numbers` that are not NaN, which come first.
fn percentiles<B: Backend, T: Item>(
    queue: &Queue<B>,
    input: &Buffer<B, T>,
    items: &[T],
    numbers: usize,
) -> Result<Vec<(usize, T)>> {
    let ranks = Vec::from_iter(
        PERCENTILES.iter().filter_map(|percent| (percent * numbers).div_ceil(100).checked_sub(1)),
    );
    let (found, order) = (
        queue.nth(input, &ranks, Ascending)?,
        reference::NumberOrder { is_descending: false, nan_first: false },
    );
    agree(
        "list of percentiles",
        found == reference::gather(&reference::sort(items, |a, b| order.less(a, b)), &ranks),
    )?;
    Ok(PERCENTILES.into_iter().zip(found).collect())
}

fn histogram<B: Backend, T: Item>(
    queue: &Queue<B>,
    input: &Buffer<B, T>,
    items: &[T],
    bins: usize,
    range: Option<(Exact, Exact)>,
) -> Result<(EvenBins, Vec<u64>)> {
    let closed = range.is_none();
    let (lo, hi) = match range {
        Some(range) => range,
        None => {
            let (min, max) = queue.finite_min_max(input)?.unwrap_or((T::zeroed(), T::zeroed()));
            (min.exact(), max.exact())
        }
    };
    let bounds = T::bound(lo).zip(T::bound(hi));
    let Some((lo, hi)) =
        bounds.filter(|(own_lo, own_hi)| own_lo != own_hi || lo.to_f64() == hi.to_f64())
    else {
        // The item type cannot state this range, but doubles can.
        let (lo, hi) = (lo.to_f64(), hi.to_f64());
        ensure!(lo.is_finite() && hi.is_finite(), "the range {lo}..{hi} must be finite");
        let doubles: Vec<f64> = items.iter().map(|item| item.exact().to_f64()).collect();
        let is_exact = |(item, double): (&T, &f64)| !matches!(item.exact(), Exact::Int(value) if value != *double as i128);
        ensure!(
            items.iter().zip(&doubles).all(is_exact),
            "integers beyond 2^53 need a range of whole numbers within ±2^94, not {lo}..{hi}"
        );
        return histogram(queue, &queue.upload(&doubles)?, &doubles, bins, range);
    };

    let counts = if closed {
        queue.histogram_even(input, bins, lo..=hi)?
    } else {
        queue.histogram_even(input, bins, lo..hi)?
    };
    let bins = EvenBins { lo: lo.exact(), hi: hi.exact(), closed, bins };
    agree("histogram", counts == reference::histogram_even(items, bins))?;
    Ok((bins, counts))
}
