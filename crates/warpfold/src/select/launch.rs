//! Sizing and launching the select kernel, for every plan that is built on it.

use crate::backend::device::{Code, Function};
use crate::call::{Call, Temp};
use crate::plan::Plan;
use crate::{Backend, Error, Input, Output, Queue, Result};
use bytemuck::Pod;
use warpfold_kernels::launch::{Carver, Limits};
use warpfold_kernels::memory::{Global, Source, Span};
use warpfold_kernels::select::{self, Carries, LookBack, Rule, Select, Sink};

/// A select kernel, as far as a plan needs to know it.
pub(crate) trait Sizing {
    /// Everything that is read for one item.
    type Read;

    fn temp_bytes(limits: &Limits, max_items: u64) -> usize;
}

impl<K: Pod, V: Pod, R: Rule<K>, S: Sink<K, V>> Sizing for Select<K, V, R, S> {
    type Read = (K, V);

    fn temp_bytes(limits: &Limits, max_items: u64) -> usize {
        Carver::bytes(|carver| Self::carve(carver, Self::most_tiles(limits, max_items)))
    }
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
    temp: Temp,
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
        temp: &'a mut impl Output<B, u8>,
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
        temp: &'a mut impl Output<B, u8>,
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

    /// Enqueues the select. Its sink may use the carries of the temp storage, which is returned.
    ///
    /// # Safety
    ///
    /// `function` must be the plan's, for `Select<K, V, R, S>`, and the sink's outputs from `self.call`.
    pub(crate) unsafe fn launch_with<R: Rule<K>, S: Sink<K, V>>(
        &mut self,
        function: Function,
        rule: R,
        sink: impl FnOnce(Carries<V>) -> S,
    ) -> Result<select::Temp<V>> {
        let Self { keys, values, count, in_place, .. } = *self;
        let (tiling, geometry) = Select::<K, V, R, S>::tile(self.limits, keys, values);
        let temp = Select::<K, V, R, S>::carve(&mut self.temp.carver, geometry.blocks.into());
        let look_back = LookBack { states: temp.states, in_place };
        let kernel =
            Select { keys, values, count, look_back, tiling, sink: sink(temp.carries()), rule };
        // SAFETY: the plan sized the temp storage for at least these tiles; the rest is the caller's promise.
        unsafe {
            self.call.zero(temp.zeroed)?;
            self.call.launch(function, geometry, &kernel).map(|()| temp)
        }
    }

    /// Enqueues the select.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch_with`].
    pub(crate) unsafe fn launch<R: Rule<K>, S: Sink<K, V>>(
        mut self,
        function: Function,
        rule: R,
        sink: S,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.launch_with(function, rule, |_| sink).map(drop) }
    }
}
