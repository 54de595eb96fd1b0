//! The arguments of a run that puts keys, and perhaps their values, in another order.

use crate::call::{Call, InputSpan, Named};
use crate::plan::Plan;
use crate::{Backend, Error, Input, Output, Result, Temp};
use bytemuck::Pod;
use warpfold_kernels::memory::{Payload, Pieces, Span, SpanMut};
use warpfold_kernels::ops::MAX_ITEM_BYTES;
use warpfold_kernels::tile::{Counted, Length};

/// Refuses values of a size that kernels do not move.
pub(crate) fn pieces_of<V>() -> Result<Pieces> {
    let bytes = size_of::<V>();
    if (1..=MAX_ITEM_BYTES).contains(&bytes) {
        return Ok(Pieces::of::<V>());
    }
    let needed = format!("from 1 to {MAX_ITEM_BYTES} bytes; work on indices into larger ones");
    Err(Error::invalid("items", format_args!("{bytes} bytes each"), needed))
}

/// Such arguments, checked.
pub(crate) struct Pairs<'a, B, K> {
    pub(crate) call: Call<'a, B>,
    pub(crate) keys: InputSpan<K>,
    pub(crate) output: SpanMut<K>,
    pub(crate) payload: Payload,
    pub(crate) len: Length,
}

impl<'a, B: Backend, K: Pod> Pairs<'a, B, K> {
    /// Keys that are only read.
    pub(crate) fn reading<F>(
        plan: &'a Plan<B, F>,
        temp: &'a mut impl Temp<B>,
        keys: Named<&'a impl Input<B, K>>,
    ) -> Result<Self> {
        let mut call = plan.begin(temp)?;
        let keys = plan.input(&mut call, keys.0, keys.1)?;
        Ok(Self {
            call,
            keys,
            output: SpanMut::EMPTY,
            payload: Payload::NONE,
            len: Length::of(&keys),
        })
    }

    /// Keys, and an output that is as long.
    pub(crate) fn new<F>(
        plan: &'a Plan<B, F>,
        temp: &'a mut impl Temp<B>,
        keys: Named<&'a impl Input<B, K>>,
        output: Named<&'a mut impl Output<B, K>>,
    ) -> Result<Self> {
        let mut pairs = Self::reading(plan, temp, keys)?;
        pairs.output = pairs.call.output_of(pairs.len.most(), output.0, output.1)?;
        Ok(pairs)
    }

    /// Keys that are their own output.
    pub(crate) fn in_place<F>(
        plan: &'a Plan<B, F>,
        temp: &'a mut impl Temp<B>,
        keys: Named<&'a mut impl Output<B, K>>,
    ) -> Result<Self> {
        let mut call = plan.begin(temp)?;
        let output = plan.in_place(&mut call, keys.0, keys.1)?;
        Ok(Self {
            call,
            keys: Counted::whole(output.span()),
            output,
            payload: Payload::NONE,
            len: Length::exactly(output.len()),
        })
    }

    fn with<V: Pod>(self, values: InputSpan<V>, output: SpanMut<V>) -> Self {
        let payload = Payload {
            input: values.source.cast(),
            output: output.cast(),
            pieces: Pieces::of::<V>(),
        };
        Self { payload, len: self.len.and(&values), ..self }
    }

    pub(crate) fn with_values<V: Pod>(
        mut self,
        values: &'a impl Input<B, V>,
        output: &'a mut impl Output<B, V>,
    ) -> Result<Self> {
        let values = self.call.input("values", values)?;
        Error::check_parallel(("values", values.source.len()), ("keys", self.len.most()))?;
        self.call.check_closable(values.count)?;
        let output = self.call.output_of(self.len.most(), "output_values", output)?;
        Ok(self.with(values, output))
    }

    pub(crate) fn with_values_in_place<V: Pod>(
        mut self,
        values: &'a mut impl Output<B, V>,
    ) -> Result<Self> {
        let values = self.call.output("values", values)?;
        Error::check_parallel(("values", values.len()), ("keys", self.len.most()))?;
        Ok(self.with(Counted::whole(values.span()), values))
    }

    /// Has the keys' own indices go along with them.
    pub(crate) fn with_indices<I: Pod>(
        mut self,
        indices: &'a mut impl Output<B, I>,
    ) -> Result<Self> {
        let indices = self.call.output_of(self.len.most(), "indices", indices)?;
        Ok(self.with(Counted::whole(Span::EMPTY), indices))
    }
}
