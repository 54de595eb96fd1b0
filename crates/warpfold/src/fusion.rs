//! What plans and calls know of expressions. The work is behind the traits here, so that a program without any links none of it.

use crate::call::{Call, InputSpan, Named};
use crate::device::{Function, RawFunction};
use crate::expr::Graph;
use crate::plan::Plan;
use crate::{Backend, Error, Input, Queue, Result};
use bytemuck::Pod;
use smallvec::SmallVec;
use std::sync::Arc;
use warpfold_kernels::launch::{Bounds, Holes, Kernel};
use warpfold_kernels::memory::{Payload, Span, SpanMut};
use warpfold_kernels::tile::Counted;

/// An input that is an expression, and any count that cuts it short.
#[allow(missing_debug_implementations)]
pub struct Computed<'a, B> {
    pub(crate) expression: &'a dyn Expression<B>,
    pub(crate) count: Option<&'a dyn Input<B, u64>>,
}

impl<B> Clone for Computed<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B> Copy for Computed<'_, B> {}

/// The inputs of a plan, in the order of its kernel's holes. Those in memory are none.
pub(crate) type Operands<'a, B> = [Named<Option<Computed<'a, B>>>];

pub(crate) trait Expression<B> {
    fn graph(&self) -> &Graph<'_, B>;

    fn is_filtered(&self) -> bool;

    /// Whether it reads a column whose items have at least four bytes.
    fn has_wide_column(&self) -> bool;

    /// How many rows the argument of this name has with this `count`.
    fn len(
        &self,
        queue: &Queue<B>,
        count: Named<Option<&dyn Input<B, u64>>>,
        which: Counting,
    ) -> Result<u64>;

    /// Writes all its rows to a new result.
    fn write(
        &self,
        queue: &Queue<B>,
        count: Option<&dyn Input<B, u64>>,
        result: &mut crate::ViewMut<'_, B, u8>,
    ) -> Result<()>;

    /// Loads what a plan for `max_items` needs to take these `operands`, of which this is one.
    fn fuse(
        &self,
        plan: (&Queue<B>, usize),
        operands: &Operands<'_, B>,
        route: Route<'_>,
    ) -> Result<Arc<dyn Fusion<B>>>;
}

/// Which rows of an expression are counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counting {
    All,
    /// All, where one with no length has that of an input beside it.
    Beside(usize),
    /// Those that its filters keep, which takes a pass over them.
    Kept,
}

/// How a plan's kernels get the rows of an expression.
pub(crate) enum Route<'a> {
    /// It is pasted into them.
    Spliced(&'a mut dyn Kernels, Others),
    /// It is written to scratch first.
    WrittenOut(Along),
}

/// What the inputs after the first are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Others {
    Plain,
    /// Values that count only where the first is not 0.
    Flagged,
    /// Weights, which the kernel takes in 64 bits.
    Widened,
    /// There are none, and the kernel takes the first in that way.
    FirstWidened,
}

/// What else a filter affects, where an expression is written out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Along {
    /// Segments, which would no longer fit the rows. So it is refused.
    Segments,
    Nothing,
    /// Values of so many bytes, which are closed up too.
    Values(u64),
    /// Indices of so many bytes, which must be the rows' own: one for each row that is kept, or so many `places`.
    Indices {
        bytes: u64,
        places: Option<u64>,
    },
}

/// Where the rows of an input are, or seem to be, and any count of them.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub(crate) address: u64,
    pub(crate) len: u64,
    pub(crate) count: Span<u64>,
}

impl Rows {
    /// # Safety
    ///
    /// The rows must have the size of `T`, and go only to launches of the call that they are from.
    pub(crate) unsafe fn typed<T: Pod>(self) -> InputSpan<T> {
        // SAFETY: the caller's promise.
        Counted { source: unsafe { Span::new(self.address, self.len) }, count: self.count }
    }
}

/// What a plan has loaded for its expressions.
pub(crate) trait Fusion<B>: Send + Sync {
    /// What it adds to the plan's temp storage.
    fn temp_bytes(&self) -> usize {
        0
    }

    /// Whether this input of the plan is an expression.
    fn has(&self, input: usize) -> bool;

    /// Checks that one of a run against the plan's, lends its memory to the `call` and adds its parameters.
    fn bind<'a>(
        &self,
        call: &mut Call<'a, B>,
        input: usize,
        operand: Named<Computed<'a, B>>,
    ) -> Result<Rows>;

    /// How many parameters a run has once all are bound.
    fn slots(&self) -> usize;

    /// Fills a hole on the emulator, and returns which rows are kept; or nothing if that input is in memory.
    fn emulate(&self, slots: &[u64], hole: (u32, u64), into: &mut [u8]) -> Option<u32>;

    /// See [`Call::written_out`].
    ///
    /// # Safety
    ///
    /// The same.
    unsafe fn around<'a>(
        &self,
        call: &mut Call<'a, B>,
        payload: Payload,
        run: &mut dyn FnMut(&mut Call<'a, B>, Payload) -> Result<()>,
    ) -> Result<()> {
        run(call, payload)
    }
}

/// The part of a [`Call`] that concerns expressions.
pub(crate) struct Fused<'a, B> {
    pub(crate) fusion: Option<&'a dyn Fusion<B>>,
    /// The second parameter of its spliced kernels.
    pub(crate) slots: SmallVec<[u64; 32]>,
    /// An expression whose dropped rows the next input's faults do not count in: the second input for the first, and then the first.
    pub(crate) guard: Option<Computed<'a, B>>,
    /// The length of the first input, which one of only constants takes on.
    pub(crate) len: Option<u64>,
    /// An expression that is yet to be written out, where to, and where its count goes if it has a filter.
    pub(crate) staged: Option<(Rows, SpanMut<u8>, SpanMut<u64>)>,
    /// If the run closes up its output: the count of any `CountedMut`.
    pub(crate) closes_up: Option<SpanMut<u64>>,
}

impl<B> Default for Fused<'_, B> {
    fn default() -> Self {
        Self {
            fusion: None,
            slots: SmallVec::new(),
            guard: None,
            len: None,
            staged: None,
            closes_up: None,
        }
    }
}

impl<'a, B: Backend> Call<'a, B> {
    /// Says, before the first input is taken, that this is the second, and that its filter drops rows of both.
    pub(crate) fn with_second<T>(mut self, input: &'a impl Input<B, T>) -> Self {
        self.fused.guard = input.__computed();
        self
    }

    /// Takes an input that may be an expression, and whose hole has this `index`. They must be taken in that order.
    pub(crate) fn operand<T: Pod>(
        &mut self,
        index: usize,
        argument: &'static str,
        input: &'a impl Input<B, T>,
    ) -> Result<InputSpan<T>> {
        let span = match self.rows(index, argument, input)? {
            // SAFETY: the plan was made for an input of `T`, and this one has its shape.
            Some(rows) => unsafe { rows.typed() },
            None => self.input(argument, input)?,
        };
        if index == 0 {
            (self.fused.guard, self.fused.len) = (input.__computed(), Some(span.source.len()));
        }
        Ok(span)
    }

    /// The same for one that must be as long as the `first`, whose name and length those are.
    pub(crate) fn parallel<T: Pod>(
        &mut self,
        index: usize,
        (argument, input): Named<&'a impl Input<B, T>>,
        first: Named<u64>,
    ) -> Result<InputSpan<T>> {
        let span = self.operand(index, argument, input)?;
        Error::check_parallel((argument, span.source.len()), first).map(|()| span)
    }

    /// Binds that input, if the plan has an expression there.
    pub(crate) fn rows<T>(
        &mut self,
        index: usize,
        argument: &'static str,
        input: &'a impl Input<B, T>,
    ) -> Result<Option<Rows>> {
        let Some(fusion) = self.fused.fusion.filter(|fusion| fusion.has(index)) else {
            return Ok(None);
        };
        let computed = input.__computed().ok_or_else(|| Error::in_memory(argument))?;
        fusion.bind(self, index, (argument, computed)).map(Some)
    }

    /// Refuses a `count` of values that a filter of their keys would not know of.
    pub(crate) fn check_closable(&self, count: Span<u64>) -> Result<()> {
        match self.fused.staged {
            Some((rows, _, kept))
                if kept.len() != 0
                    && count.len() != 0
                    && count.address() != rows.count.address() =>
            {
                Err(Error::unsupported(
                    "`values` has a count that the filtered `keys` lack; give both the same",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Enqueues the writing of any expression that the plan takes in that way, and with which nothing goes [`Along`].
    pub(crate) fn write_out(&mut self) -> Result<()> {
        // SAFETY: there is no payload.
        unsafe { self.written_out(Payload::NONE, |_, _| Ok(())) }
    }

    /// The same, and has `run` enqueue the rest with its `payload`. After a filter,
    /// that has the values of the rows that are kept; or room for indices among those, which are then renumbered.
    ///
    /// # Safety
    ///
    /// The payload must come from this call, and be what the plan said goes [`Along`].
    pub(crate) unsafe fn written_out(
        &mut self,
        payload: Payload,
        mut run: impl FnMut(&mut Self, Payload) -> Result<()>,
    ) -> Result<()> {
        match self.fused.fusion {
            // SAFETY: the caller's promise.
            Some(fusion) => unsafe { fusion.around(self, payload, &mut run) },
            None => run(self, payload),
        }
    }
}

/// What splices a kernel, given its bounds and its holes.
pub(crate) type Splice<'a> = dyn FnMut(&mut RawFunction, Bounds, Holes) -> Result<()> + 'a;

/// The loaded kernels of a plan.
pub(crate) trait Kernels {
    /// Has `splice` replace each one that reads the plan's inputs.
    fn each(&mut self, splice: &mut Splice<'_>) -> Result<()>;
}

impl<K: Kernel> Kernels for Function<K> {
    fn each(&mut self, splice: &mut Splice<'_>) -> Result<()> {
        if K::HOLES == Holes::None { Ok(()) } else { splice(self.raw_mut(), K::BOUNDS, K::HOLES) }
    }
}

impl<F: Kernels> Kernels for Option<F> {
    fn each(&mut self, splice: &mut Splice<'_>) -> Result<()> {
        self.as_mut().map_or(Ok(()), |kernels| kernels.each(splice))
    }
}

impl<F: Kernels, G: Kernels> Kernels for (F, G) {
    fn each(&mut self, splice: &mut Splice<'_>) -> Result<()> {
        self.0.each(splice).and_then(|()| self.1.each(splice))
    }
}

impl<B: Backend, F: Clone> Plan<B, F> {
    /// The same plan for these `operands`, unless all are in memory. `route` is given its kernels.
    pub(crate) fn taking(
        &self,
        operands: &Operands<'_, B>,
        route: impl FnOnce(&mut F) -> Route<'_>,
    ) -> Result<Option<Self>> {
        if self.fusion.is_some() {
            return Err(Error::unsupported(
                "the plan is already for an expression; make a new one for other inputs",
            ));
        }
        let Some(any) = operands.iter().find_map(|operand| operand.1) else { return Ok(None) };
        let mut plan = self.clone();
        let fusion = any.expression.fuse(
            (&self.queue, self.max_items),
            operands,
            route(&mut plan.kernels),
        )?;
        Ok(Some(Self {
            temp_bytes: self.temp_bytes + fusion.temp_bytes(),
            fusion: Some(fusion),
            ..plan
        }))
    }
}

/// The route of most plans.
pub(crate) fn spliced<F: Kernels>(kernels: &mut F) -> Route<'_> {
    Route::Spliced(kernels, Others::Plain)
}

/// That of a plan that writes its input out, and with a filter mends what goes `along`.
pub(crate) fn written_out<F>(along: Along) -> impl FnOnce(&mut F) -> Route<'_> {
    move |_| Route::WrittenOut(along)
}

/// That of a scan of this `input`, which cannot drop rows itself.
pub(crate) fn unless_filtered<B: Backend, T, F: Kernels>(
    input: &impl Input<B, T>,
) -> impl FnOnce(&mut F) -> Route<'_> {
    let is_filtered = input.__computed().is_some_and(|computed| computed.expression.is_filtered());
    move |kernels| if is_filtered { Route::WrittenOut(Along::Nothing) } else { spliced(kernels) }
}

/// That of a select whose values count only where their flag is set.
pub(crate) fn flagged<F: Kernels>(kernels: &mut F) -> Route<'_> {
    Route::Spliced(kernels, Others::Flagged)
}

/// Gives a plan its `for_input`, or for two inputs its `for_inputs`. In brackets those follow in the order of the kernel's holes.
macro_rules! for_input {
    ($input:ident: $item:ty) => {
        for_input!($input: $item => |_| $crate::fusion::spliced);
    };
    ($input:ident: $item:ty => |$plan:tt| $route:expr) => {
        /// The same plan, for runs whose input is an [expression](crate::expr) of the same shape as this one. An input in memory
        /// leaves it as it is.
        pub fn for_input(self, $input: &impl $crate::Input<B, $item>) -> $crate::Result<Self> {
            let $plan = self.plan();
            let plan = self.plan().taking(&[(stringify!($input), $input.__computed())], $route)?;
            Ok(plan.map_or(self, Self::new))
        }
    };
    (in memory $keys:ident: $key:ty, $values:ident: $value:ty) => {
        /// The same plan, for runs whose `values` are an [expression](crate::expr) of the same shape as these. The `keys` must be
        /// in memory.
        pub fn for_inputs(self, $keys: &impl $crate::Input<B, $key>, $values: &impl $crate::Input<B, $value>) -> $crate::Result<Self> {
            if $keys.__computed().is_some() {
                return Err($crate::Error::not_in_memory(stringify!($keys)));
            }
            let plan = self.plan().taking(&[(stringify!($values), $values.__computed())], $crate::fusion::spliced)?;
            Ok(plan.map_or(self, Self::new))
        }
    };
    ($($input:ident: $item:ty),+; [$($hole:ident),+] $route:expr) => {
        /// The same plan, for runs whose inputs are like these: each in memory, or an [expression](crate::expr) of the same shape.
        pub fn for_inputs(self, $($input: &impl $crate::Input<B, $item>),+) -> $crate::Result<Self> {
            let plan = self.plan().taking(&[$((stringify!($hole), $hole.__computed())),+], $route)?;
            Ok(plan.map_or(self, Self::new))
        }
    };
}
pub(crate) use for_input;
