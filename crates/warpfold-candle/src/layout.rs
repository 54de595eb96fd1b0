//! From tensors of any layout to contiguous rows, and back. candle's own `contiguous` has no kernel for `i16` or `i32`.

use crate::site::{Item, Locked, Result, Site};
use candle_core::{Layout, Tensor};
use std::ops::Range;
use warpfold::expr::{constant, index};
use warpfold::{Backend, DeviceTransform, Expr, Segments, View};

/// Where in its storage each item of a `layout` is.
fn places<'a, B: Backend>(layout: &Layout) -> Expr<'a, B, u64> {
    // Each axis costs a division, so those that continue the one within are merged with it. The innermost comes first.
    let mut axes = Vec::<(u64, u64)>::new();
    for (&len, &stride) in
        layout.dims().iter().zip(layout.stride()).rev().filter(|axis| *axis.0 != 1)
    {
        match axes.last_mut() {
            Some(inner) if inner.0 * inner.1 == stride as u64 => inner.0 *= len as u64,
            _ => axes.push((len as u64, stride as u64)),
        }
    }
    let (_, outermost) = axes.pop().unwrap_or((1, 0));
    let (mut rest, mut place) =
        (index(layout.shape().elem_count()), constant(layout.start_offset() as u64));
    for (len, stride) in axes {
        let outer = &rest / len;
        place = place + (rest - &outer * len) * stride;
        rest = outer;
    }
    place + rest * outermost
}

/// The `len` values of an `expression`, in new memory.
pub(crate) fn evaluate<S: Site, T: Item>(
    site: &S,
    len: usize,
    expression: &Expr<'_, S::Backend, T>,
) -> Result<S::Array<T>> {
    let (plan, mut output) =
        (DeviceTransform::evaluate(site.queue(), len, expression)?, site.alloc(len)?);
    plan.run(&mut site.temp(plan.temp_storage_bytes())?, expression, &mut output)?;
    Ok(output)
}

/// A contiguous copy of a `tensor`.
pub(crate) fn copy<S: Site, T: Item>(site: &S, tensor: &Tensor) -> Result<Tensor> {
    let mut output = site.alloc::<T>(tensor.elem_count())?;
    if tensor.elem_count() != 0 {
        let places = places(tensor.layout());
        let plan =
            DeviceTransform::gather(site.queue(), tensor.elem_count())?.for_input(&places)?;
        plan.run(
            &mut site.temp(plan.temp_storage_bytes())?,
            &site.lock(tensor)?.whole()?,
            &places,
            &mut output,
        )?;
    }
    site.tensor(output, tensor.shape())
}

/// The `tensor` itself if it is contiguous, and otherwise a copy.
pub(crate) fn contiguous<S: Site, T: Item>(site: &S, tensor: &Tensor) -> Result<Tensor> {
    if tensor.is_contiguous() { Ok(tensor.clone()) } else { copy::<S, T>(site, tensor) }
}

/// The items of a contiguous tensor.
pub(crate) struct Items<L> {
    storage: L,
    range: Range<usize>,
}

/// Locks the items of a `tensor`, which must be contiguous.
pub(crate) fn items<S: Site, T: Item>(
    site: &S,
    tensor: &Tensor,
) -> Result<Items<impl Locked<S::Backend, T>>> {
    let (start, end) = tensor.layout().contiguous_offsets().expect("it was made contiguous");
    // An empty view may begin past the end of its storage.
    Ok(Items { storage: site.lock(tensor)?, range: if start == end { 0..0 } else { start..end } })
}

impl<L> Items<L> {
    pub(crate) fn view<B: Backend, T: Item>(&self) -> Result<View<'_, B, T>>
    where
        L: Locked<B, T>,
    {
        Ok(self.storage.whole()?.slice(self.range.clone())?)
    }
}

/// A tensor as contiguous rows along one of its dimensions.
pub(crate) struct Rows {
    /// That dimension has changed places with the last.
    pub(crate) tensor: Tensor,
    dim: usize,
    pub(crate) count: usize,
    pub(crate) width: usize,
}

impl Rows {
    pub(crate) fn new<S: Site, T: Item>(site: &S, tensor: &Tensor, dim: usize) -> Result<Self> {
        let tensor = contiguous::<S, T>(site, &tensor.transpose(dim, tensor.rank() - 1)?)?;
        let (&width, others) = tensor.dims().split_last().expect("it has that dimension");
        Ok(Self { count: if width == 0 { 0 } else { others.iter().product() }, width, dim, tensor })
    }

    pub(crate) fn len(&self) -> usize {
        self.count * self.width
    }

    pub(crate) fn segments<'a, B: Backend>(&self) -> Segments<'a, B> {
        Segments::rows(self.width.max(1))
    }

    /// The tensor of an `array` that has a row of this `width` for each of these, along the same dimension.
    pub(crate) fn restore<S: Site, T: Item>(
        &self,
        site: &S,
        array: S::Array<T>,
        width: usize,
    ) -> Result<Tensor> {
        let (mut shape, last) = (self.tensor.dims().to_vec(), self.tensor.rank() - 1);
        shape[last] = width;
        contiguous::<S, T>(site, &site.tensor(array, shape)?.transpose(self.dim, last)?)
    }
}
