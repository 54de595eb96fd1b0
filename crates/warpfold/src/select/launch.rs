//! Launching the select kernel, for every plan that is built on it.

use crate::call::{Call, InputSpan, Named};
use crate::device::{Code, Function};
use crate::plan::Plan;
use crate::{Backend, Error, Input, Output, Queue, Result, Temp};
use bytemuck::Pod;
use warpfold_kernels::memory::SpanMut;
use warpfold_kernels::select::{Rule, Select, Sink};
use warpfold_kernels::tile::{Absent, Counted, Hole, Source};

/// The plan of a select over an array of `K` and the values `V`.
type SelectPlan<B, K, V, R, S> = Plan<B, Function<Select<Hole<K>, V, R, S>>>;

impl<B: Backend, K: Pod, V: Source, R: Rule<K>, S: Sink<K, V::Item>> SelectPlan<B, K, V, R, S> {
    pub(crate) fn select(
        queue: &Queue<B>,
        max_items: usize,
        code: Code<Select<Hole<K>, V, R, S>>,
    ) -> Result<Self> {
        let size = |limits: &_, items| Select::<Hole<K>, V, R, S>::temp_bytes(limits, items, 0);
        Self::of::<(K, V::Item)>(queue, max_items, size, code)
    }
}

/// A run of the kernels `F` whose inputs are checked.
pub(crate) struct Run<'a, B, F, K, V> {
    pub(crate) call: Call<'a, B>,
    pub(super) kernels: F,
    keys: Named<InputSpan<K>>,
    pub(super) values: Counted<V>,
    pub(super) count: SpanMut<u64>,
    in_place: bool,
}

impl<'a, B: Backend, F: Copy, K: Pod> Run<'a, B, F, K, Absent> {
    /// A run over one input, or over keys that [`Self::with_values`] adds to.
    pub(crate) fn new(
        plan: &'a Plan<B, F>,
        temp: &'a mut impl Temp<B>,
        keys: Named<&'a impl Input<B, K>>,
        count: Named<&'a mut impl Output<B, u64>>,
    ) -> Result<Self> {
        Self::counting(plan, temp, keys, (count, 1))
    }

    /// The same with several `counts`, of which that of the kept items is the first.
    pub(crate) fn counting(
        plan: &'a Plan<B, F>,
        temp: &'a mut impl Temp<B>,
        keys: Named<&'a impl Input<B, K>>,
        counts: (Named<&'a mut impl Output<B, u64>>, u64),
    ) -> Result<Self> {
        Self::within(plan.begin(temp)?, plan, keys, counts)
    }

    /// The same in a `call` that the plan has begun.
    pub(crate) fn within(
        mut call: Call<'a, B>,
        plan: &'a Plan<B, F>,
        keys: Named<&'a impl Input<B, K>>,
        (counts, len): (Named<&'a mut impl Output<B, u64>>, u64),
    ) -> Result<Self> {
        let keys = (keys.0, plan.input(&mut call, keys.0, keys.1)?);
        let (count, values) = (call.output_of(len, counts.0, counts.1)?, Counted::whole(Absent));
        Ok(Self { call, kernels: plan.kernels, keys, values, count, in_place: false })
    }

    /// A run that overwrites its keys, and those as an output.
    pub(crate) fn in_place(
        plan: &'a Plan<B, F>,
        temp: &'a mut impl Temp<B>,
        items: &'a mut impl Output<B, K>,
        count: &'a mut impl Output<B, u64>,
    ) -> Result<(Self, SpanMut<K>)> {
        let mut call = plan.begin(temp)?;
        let items = plan.in_place(&mut call, "items", items)?;
        let (keys, values) = (("items", Counted::whole(items.span())), Counted::whole(Absent));
        let count = call.scalar("num_selected", count)?;
        Ok((Self { call, kernels: plan.kernels, keys, values, count, in_place: true }, items))
    }

    pub(crate) fn with_values<V: Pod>(
        mut self,
        (argument, values): Named<&'a impl Input<B, V>>,
    ) -> Result<Run<'a, B, F, K, Hole<V, 1>>> {
        let values = self.call.operand(1, argument, values)?;
        self.adding((argument, values), false)
    }

    /// Adds values that the run overwrites, and returns those as an output.
    #[expect(clippy::type_complexity)]
    pub(crate) fn with_values_in_place<V: Pod>(
        mut self,
        items: &'a mut impl Output<B, V>,
    ) -> Result<(Run<'a, B, F, K, Hole<V, 1>>, SpanMut<V>)> {
        let items = self.call.output("items", items)?;
        Ok((self.adding(("items", Counted::whole(items.span())), true)?, items))
    }

    fn adding<V: Pod>(
        self,
        (argument, values): Named<InputSpan<V>>,
        in_place: bool,
    ) -> Result<Run<'a, B, F, K, Hole<V, 1>>> {
        let Self { call, kernels, keys, count, .. } = self;
        Error::check_parallel((argument, values.source.len()), (keys.0, keys.1.source.len()))?;
        Ok(Run { call, kernels, keys, values: values.hole(), count, in_place })
    }
}

impl<'a, B: Backend, F, K: Pod, V> Run<'a, B, F, K, V> {
    /// An output for a partition, which fills it from both ends.
    pub(crate) fn whole_output<T: Pod>(
        &mut self,
        output: &'a mut impl Output<B, T>,
    ) -> Result<SpanMut<T>> {
        self.call.output_of(self.keys.1.source.len(), "output", output)
    }
}

impl<'a, B: Backend, F, K: Pod, V: Pod> Run<'a, B, F, K, Hole<V, 1>> {
    /// The same run, by another kernel that sees the values as `source` does.
    pub(super) fn by<G, W>(
        self,
        kernels: G,
        source: impl FnOnce(Hole<V, 1>) -> W,
    ) -> Run<'a, B, G, K, W> {
        let Self { call, keys, values, count, in_place, .. } = self;
        Run {
            call,
            kernels,
            keys,
            values: Counted { source: source(values.source), count: values.count },
            count,
            in_place,
        }
    }
}

impl<B: Backend, K: Pod, V: Source, R: Rule<K>, S: Sink<K, V::Item>>
    Run<'_, B, Function<Select<Hole<K>, V, R, S>>, K, V>
{
    /// Enqueues the select.
    ///
    /// # Safety
    ///
    /// The sink's outputs must come from `self.call`.
    pub(crate) unsafe fn launch(mut self, rule: R, sink: S) -> Result<()> {
        let (limits, temp) = self.call.resources();
        let launch = Select::launch(
            limits,
            temp,
            (self.keys.1.hole(), self.values),
            rule,
            (sink, self.count),
            self.in_place,
        );
        // SAFETY: the inputs and the count are from this call, and the caller vouches for the rest.
        unsafe { self.call.launch(self.kernels, &launch) }
    }
}
