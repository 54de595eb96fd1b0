//! Sizing and launching the select kernel, for every plan that is built on it.

use crate::backend::device::{Code, Function};
use crate::call::{Call, Storage};
use crate::plan::Plan;
use crate::{Backend, Error, Input, Output, Queue, Result, Temp};
use bytemuck::Pod;
use warpfold_kernels::launch::{Carver, Limits};
use warpfold_kernels::memory::{Global, Source, Span};
use warpfold_kernels::select::{LookBack, Rule, Sector, Select, Sink, States};

/// A select kernel, as far as a plan needs to know it.
pub(crate) trait Sizing {
    /// Everything that is read for one item.
    type Read;

    fn temp_bytes(limits: &Limits, max_items: u64) -> usize;
}

impl<K: Pod, V: Pod, R: Rule<K>, S: Sink<K, V>> Sizing for Select<K, V, R, S> {
    type Read = (K, V);

    fn temp_bytes(limits: &Limits, max_items: u64) -> usize {
        Carver::bytes(|carver| carve::<S::Carry>(carver, Self::most_tiles(limits, max_items)))
    }
}

/// A sector for the turn, where there is no header to hold it, and the states. One tile needs neither.
fn carve<C: Pod>(carver: &mut Carver, tiles: u64) -> Span<Sector> {
    carver.take(if tiles > 1 { 1 + States::<C>::sectors(tiles) } else { 0 })
}

impl<B: Backend> Plan<B> {
    pub(crate) fn select<S: Sizing>(
        queue: &Queue<B>,
        max_items: usize,
        code: Code,
    ) -> Result<Self> {
        Self::new::<S::Read>(queue, max_items, S::temp_bytes, |load| load(code))
    }
}

/// A run whose inputs are checked.
pub(crate) struct Run<'a, B, K, V> {
    pub(crate) call: Call<'a, B>,
    limits: &'a Limits,
    temp: Storage,
    keys_name: &'static str,
    keys: Source<K>,
    values: Source<V>,
    count: Global<u64>,
    in_place: bool,
}

/// The name of an argument, and the argument.
pub(crate) type Named<T> = (&'static str, T);

impl<'a, B: Backend, K: Pod> Run<'a, B, K, ()> {
    /// A run over one input, or over keys that [`Self::with_values`] adds to.
    pub(crate) fn new<F>(
        plan: &'a Plan<B, F>,
        temp: &'a mut impl Temp<B>,
        keys: Named<&'a impl Input<B, K>>,
        count: Named<&'a mut impl Output<B, u64>>,
    ) -> Result<Self> {
        let (mut call, temp) = plan.begin(temp)?;
        let (keys_name, keys) = (keys.0, plan.input(&mut call, keys.0, keys.1)?);
        let count = call.scalar(count.0, count.1)?;
        Ok(Self {
            call,
            limits: plan.limits(),
            temp,
            keys_name,
            keys,
            values: Source::ABSENT,
            count,
            in_place: false,
        })
    }

    /// A run that overwrites its keys, and those as an output.
    pub(crate) fn in_place(
        plan: &'a Plan<B>,
        temp: &'a mut impl Temp<B>,
        items: &'a mut impl Output<B, K>,
        count: &'a mut impl Output<B, u64>,
    ) -> Result<(Self, Span<K>)> {
        let (mut call, temp) = plan.begin(temp)?;
        let span = call.output("items", items)?;
        plan.check_len("items", span.len)?;
        let (keys, count) =
            (Source { span, limit: Global::NULL }, call.scalar("num_selected", count)?);
        Ok((
            Self {
                call,
                limits: plan.limits(),
                temp,
                keys_name: "items",
                keys,
                values: Source::ABSENT,
                count,
                in_place: true,
            },
            span,
        ))
    }

    pub(crate) fn with_values<V: Pod>(
        mut self,
        values: Named<&'a impl Input<B, V>>,
    ) -> Result<Run<'a, B, K, V>> {
        let source = self.call.input(values.0, values.1)?;
        self.adding(values.0, source, false)
    }

    /// Adds values that the run overwrites, and returns those as an output.
    pub(crate) fn with_values_in_place<V: Pod>(
        mut self,
        items: &'a mut impl Output<B, V>,
    ) -> Result<(Run<'a, B, K, V>, Span<V>)> {
        let span = self.call.output("items", items)?;
        Ok((self.adding("items", Source { span, limit: Global::NULL }, true)?, span))
    }

    fn adding<V>(
        self,
        argument: &'static str,
        values: Source<V>,
        in_place: bool,
    ) -> Result<Run<'a, B, K, V>> {
        let Self { call, limits, temp, keys_name, keys, count, .. } = self;
        if values.span.len != keys.span.len {
            let needed = format!("as long as `{keys_name}`, which has {}", keys.span.len);
            return Err(Error::invalid(
                argument,
                format_args!("{} items long", values.span.len),
                needed,
            ));
        }
        Ok(Run { call, limits, temp, keys_name, keys, values, count, in_place })
    }
}

impl<'a, B: Backend, K: Pod, V: Pod> Run<'a, B, K, V> {
    /// An output for a partition, which fills it from both ends.
    pub(crate) fn whole_output<T: Pod>(
        &mut self,
        output: &'a mut impl Output<B, T>,
    ) -> Result<Span<T>> {
        let output = self.call.output("output", output)?;
        Error::check_len("output", output.len, self.keys.span.len).map(|()| output)
    }

    /// Enqueues the select.
    ///
    /// # Safety
    ///
    /// `function` must be the plan's, for `Select<K, V, R, S>`, and the sink's outputs from `self.call`.
    pub(crate) unsafe fn launch<R: Rule<K>, S: Sink<K, V>>(
        mut self,
        function: Function,
        rule: R,
        sink: S,
    ) -> Result<()> {
        let Self { keys, values, count, in_place, .. } = self;
        let (tiling, geometry) = Select::<K, V, R, S>::tile(self.limits, keys, values);
        let sectors = carve::<S::Carry>(&mut self.temp.carver, geometry.blocks.into());
        let turn = match self.temp.header {
            Some(header) => header.turn,
            // SAFETY: the plan sized the temp storage for at least these tiles.
            None => unsafe { self.call.zero(sectors).map(|()| sectors.start.cast())? },
        };
        let look_back = LookBack { states: States::new(sectors.part(1, u64::MAX), turn), in_place };
        let kernel = Select { keys, values, count, look_back, tiling, sink, rule };
        // SAFETY: each word of the states is zero or as the last select left it; the rest is the caller's promise.
        unsafe { self.call.launch(function, geometry, &kernel) }
    }
}
