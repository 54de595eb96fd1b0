//! Launching the scan kernel, for every plan that is built on it.

use crate::call::{Call, InputSpan, Named};
use crate::device::{Code, Function};
use crate::plan::Plan;
use crate::{Backend, Error, Input, Key, Output, Queue, Reducer, Result, Temp, Transform};
use bytemuck::Pod;
use warpfold_kernels::memory::{Span, SpanMut};
use warpfold_kernels::scan::{Form, Heads, OneRun, Runs, Scan};
use warpfold_kernels::tile::{Counted, Hole};

impl<B: Backend, T: Pod, H: Heads, X: Transform<T>, R: Reducer<X::Output>>
    Plan<B, Function<Scan<Hole<T>, H, X, R>>>
{
    /// A plan whose keys are of type `K`, or `()`.
    pub(super) fn scan<K>(
        queue: &Queue<B>,
        max_items: usize,
        code: Code<Scan<Hole<T>, H, X, R>>,
    ) -> Result<Self> {
        Self::of::<(K, X::Output)>(queue, max_items, Scan::<Hole<T>, H, X, R>::temp_bytes, code)
    }
}

/// The heads of a scan by key.
type Keys<K> = Runs<Span<K>>;

/// A run of the kernel `F` from items `T` to results `S`, whose arguments are checked.
pub(super) struct Run<'a, B, F, T, S, H> {
    call: Call<'a, B>,
    function: Function<F>,
    input: Named<InputSpan<T>>,
    heads: H,
    output: SpanMut<S>,
    form: Form<S>,
}

impl<'a, B: Backend, F, T: Pod, S: Pod> Run<'a, B, F, T, S, OneRun> {
    /// A run into an output that is as long as the input, or one longer where the total is appended.
    pub(super) fn new(
        plan: &'a Plan<B, Function<F>>,
        temp: &'a mut impl Temp<B>,
        (argument, input): Named<&'a impl Input<B, T>>,
        output: Named<&'a mut impl Output<B, S>>,
        form: Form<S>,
    ) -> Result<Self> {
        let mut call = plan.begin(temp)?;
        let input = plan.input(&mut call, argument, input)?;
        if form.appends_total() {
            // The count of kept rows would leave out the total.
            call.fused.closes_up = None;
        }
        let output = call.output_of(
            input.source.len() + u64::from(form.appends_total()),
            output.0,
            output.1,
        )?;
        Ok(Self {
            call,
            function: plan.kernels,
            input: (argument, input),
            heads: OneRun,
            output,
            form,
        })
    }

    pub(super) fn with_total(mut self, total: &'a mut impl Output<B, S>) -> Result<Self> {
        self.form = self.form.with_total(self.call.scalar("total", total)?);
        Ok(self)
    }

    pub(super) fn by_key<K: Key>(
        self,
        keys: &'a impl Input<B, K>,
    ) -> Result<Run<'a, B, F, T, S, Keys<K>>> {
        let Self { mut call, function, input, output, form, .. } = self;
        let keys = call.input("keys", keys)?;
        Error::check_parallel((input.0, input.1.source.len()), ("keys", keys.source.len()))?;
        Ok(Run { call, function, input, heads: Runs::of(keys), output, form })
    }
}

impl<'a, B: Backend, F, T: Pod> Run<'a, B, F, T, T, OneRun> {
    /// A run that overwrites its input.
    pub(super) fn in_place(
        plan: &'a Plan<B, Function<F>>,
        temp: &'a mut impl Temp<B>,
        (argument, items): Named<&'a mut impl Output<B, T>>,
        form: Form<T>,
    ) -> Result<Self> {
        let mut call = plan.begin(temp)?;
        let output = plan.in_place(&mut call, argument, items)?;
        let input = (argument, Counted::whole(output.span()));
        Ok(Self { call, function: plan.kernels, input, heads: OneRun, output, form })
    }
}

impl<B: Backend, T: Pod, H: Heads, X: Transform<T>, R: Reducer<X::Output>>
    Run<'_, B, Scan<Hole<T>, H, X, R>, T, X::Output, H>
{
    /// Enqueues a scan whose functions have no state.
    pub(super) fn launch_sum(self) -> Result<()> {
        self.launch(R::zeroed())
    }

    /// Enqueues the scan. No built-in transform has state.
    pub(super) fn launch(mut self, op: R) -> Result<()> {
        self.call.write_out()?;
        let ((limits, temp), inputs) = (self.call.resources(), (self.input.1.hole(), self.heads));
        let launch =
            Scan::launch(limits, temp, inputs, (X::zeroed(), op), (self.output, self.form));
        // SAFETY: every span was taken from this call.
        unsafe { self.call.launch(self.function, &launch) }
    }
}
