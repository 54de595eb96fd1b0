//! A transform or a predicate of the user's, over up to four inputs.

use super::{DeviceTransform, Zip};
use crate::call::Call;
use crate::device::{Function, code};
use crate::memory::Loan;
use crate::plan::{Plan, plan};
use crate::{
    Backend, Buffer, Compiled, Error, Input, Output, Predicate, Queue, Result, Temp, Transform,
    kind,
};
use arrayvec::ArrayVec;
use bytemuck::Pod;
use std::alloc::Layout;
use warpfold_kernels::memory::{Span, SpanMut};
use warpfold_kernels::tile::{Counted, Length};
use warpfold_kernels::transform::{self as kernel, Flagging};

const NAMES: [&str; 4] = ["inputs.0", "inputs.1", "inputs.2", "inputs.3"];

/// The inputs of a map whose item types are the tuple `Z`: a reference to one [`Input`], or a tuple of two to four. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reference to an input for each of `{Z}`"
)]
pub trait Inputs<B: Backend, Z>: Copy {
    #[doc(hidden)]
    fn __lend<'a>(self, backend: &'a B) -> Result<ArrayVec<(Loan<'a>, Layout), 4>>
    where
        Self: 'a;

    /// The capacity of the first, and how many items of all count.
    #[doc(hidden)]
    fn __lengths(self, queue: &Queue<B>) -> Result<(usize, u64)>;
}

/// With one member, the parentheses make no tuple.
macro_rules! inputs {
    ($($member:ident: $T:ident $I:ident),+) => {
        #[allow(unused_parens)]
        impl<B: Backend, $($T: Pod, $I: Input<B, $T>),+> Inputs<B, ($($T,)+)> for ($(&$I),+) {
            fn __lend<'a>(self, backend: &'a B) -> Result<ArrayVec<(Loan<'a>, Layout), 4>>
            where
                Self: 'a,
            {
                let (($($member),+), mut lent) = (self, ArrayVec::new());
                $(lent.push((Input::__lend($member, backend, NAMES[lent.len()])?, Layout::new::<$T>()));)+
                Ok(lent)
            }

            fn __lengths(self, queue: &Queue<B>) -> Result<(usize, u64)> {
                let ($($member),+) = self;
                Ok(([$($member.capacity()),+][0], u64::MAX$(.min(queue.len(("inputs", $member))?))+))
            }
        }
    };
}

inputs!(a: T0 I0);
inputs!(a: T0 I0, b: T1 I1);
inputs!(a: T0 I0, b: T1 I1, c: T2 I2);
inputs!(a: T0 I0, b: T1 I1, c: T2 I2, d: T3 I3);

plan! {
    /// The plan of [`DeviceTransform::map`].
    Map<Z, X> where [Z: Zip, X: Transform<Z::Item>] has Function<kernel::Map<Z, X>>
}

plan! {
    /// The plan of [`DeviceTransform::flag`].
    Flag<Z, P> where [Z: Zip, P: Predicate<Z::Item>] has Function<kernel::Map<Z, Flagging<P>>>
}

impl<B: Backend> DeviceTransform<B> {
    /// Plans to write what a transform of your own makes of each item. With two to four inputs, it takes a tuple of their items.
    ///
    /// ```
    /// # use warpfold::*;
    /// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    /// #[repr(C)]
    /// struct Advance {
    ///     time: f32,
    /// }
    ///
    /// impl Transform<([f32; 2], f32)> for Advance {
    ///     type Output = [f32; 2];
    ///     fn apply(&self, ([x, y], speed): ([f32; 2], f32)) -> [f32; 2] {
    ///         [x + speed * self.time, y]
    ///     }
    /// }
    ///
    /// warpfold::kernels! { Map(([f32; 2], f32), Advance); }
    ///
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (places, speeds) = (queue.upload(&[[1.0, 2.0]])?, queue.upload(&[3.0])?);
    /// assert_eq!(queue.download(&queue.map((&places, &speeds), Advance { time: 2.0 })?)?, [[7.0, 2.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn map<Z: Zip, X>(queue: &Queue<B>, max_items: usize) -> Result<Map<B, Z, X>>
    where
        X: Transform<Z::Item> + Compiled<kind::Map, Z>,
    {
        Plan::of::<Z>(queue, max_items, |_, _| 0, code!(B, kind::Map::__images::<Z, X>().0))
            .map(Map::new)
    }

    /// The same with a predicate of your own. It writes 1 or 0, which are flags for [`select_flagged`](Queue::select_flagged) and its kin.
    pub fn flag<Z: Zip, P>(queue: &Queue<B>, max_items: usize) -> Result<Flag<B, Z, P>>
    where
        P: Predicate<Z::Item> + Compiled<kind::Flag, Z>,
    {
        Plan::of::<Z>(queue, max_items, |_, _| 0, code!(B, kind::Flag::__images::<Z, P>().0))
            .map(Flag::new)
    }
}

impl<B: Backend, Z: Zip, X: Transform<Z::Item>> Plan<B, Function<kernel::Map<Z, X>>> {
    fn run_map(
        &self,
        temp: &mut impl Temp<B>,
        inputs: impl Inputs<B, Z>,
        output: &mut impl Output<B, X::Output>,
        transform: X,
    ) -> Result<()> {
        let (mut call, mut spans, mut first) =
            (self.begin(temp)?, [Counted::whole(Span::EMPTY); 4], None);
        for (index, (loan, item)) in inputs.__lend(&self.queue.backend)?.into_iter().enumerate() {
            let len = loan.len as u64;
            Error::check_parallel((NAMES[index], len), (NAMES[0], *first.get_or_insert(len)))?;
            spans[index] = call.readable_bytes(NAMES[index], loan, item)?;
        }
        let len = first.expect("a map has an input");
        self.check_len(NAMES[0], len)?;
        let output = call.output_of(len, "output", output)?;
        // SAFETY: all are from this call, and the inputs have the items of `Z`.
        unsafe { self.enqueue(call, spans, output, transform) }
    }

    /// # Safety
    ///
    /// All must come from `call`, and the `inputs` be the bytes of as many items of `Z` as the output has.
    unsafe fn enqueue(
        &self,
        mut call: Call<'_, B>,
        inputs: [Counted<Span<u8>>; 4],
        output: SpanMut<X::Output>,
        transform: X,
    ) -> Result<()> {
        let length = |pair: usize| {
            Length::of(&Counted { source: output.span(), count: inputs[pair].count })
                .and(&inputs[pair + 1])
        };
        let launch = kernel::Map::launch(
            call.resources().0,
            (inputs.map(|input| input.source), [0, 2].map(length)),
            output,
            transform,
        );
        // SAFETY: the caller's promise.
        unsafe { call.launch(self.kernels, &launch) }
    }
}

impl<B: Backend, Z: Zip, X: Transform<Z::Item>> Map<B, Z, X> {
    /// Enqueues the map. The inputs and `output` have one length.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        inputs: impl Inputs<B, Z>,
        output: &mut impl Output<B, X::Output>,
        transform: X,
    ) -> Result<()> {
        self.plan().run_map(temp, inputs, output, transform)
    }
}

impl<B: Backend, T: Pod, X: Transform<T, Output = T>> Map<B, (T,), X> {
    /// Overwrites each of the `items` with what the transform makes of it.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
        transform: X,
    ) -> Result<()> {
        let mut call = self.plan().begin(temp)?;
        let items = self.plan().in_place(&mut call, "items", items)?;
        let inputs =
            [items.span().cast(), Span::EMPTY, Span::EMPTY, Span::EMPTY].map(Counted::whole);
        // SAFETY: the items are from this call.
        unsafe { self.plan().enqueue(call, inputs, items, transform) }
    }
}

impl<B: Backend, Z: Zip, P: Predicate<Z::Item>> Flag<B, Z, P> {
    /// Enqueues the tests. The inputs and `output` have one length.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        inputs: impl Inputs<B, Z>,
        output: &mut impl Output<B, u8>,
        predicate: P,
    ) -> Result<()> {
        self.plan().run_map(temp, inputs, output, Flagging(predicate))
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceTransform::map`] in one call.
    pub fn map<Z: Zip, X>(
        &self,
        inputs: impl Inputs<B, Z>,
        transform: X,
    ) -> Result<Buffer<B, X::Output>>
    where
        X: Transform<Z::Item> + Compiled<kind::Map, Z>,
    {
        let lengths = inputs.__lengths(self)?;
        let plan = DeviceTransform::map(self, lengths.0)?;
        self.result_of(lengths, 0, |temp, output| plan.run(temp, inputs, output, transform))
    }

    /// [`DeviceTransform::flag`] in one call.
    pub fn flag<Z: Zip, P>(&self, inputs: impl Inputs<B, Z>, predicate: P) -> Result<Buffer<B, u8>>
    where
        P: Predicate<Z::Item> + Compiled<kind::Flag, Z>,
    {
        let lengths = inputs.__lengths(self)?;
        let plan = DeviceTransform::flag(self, lengths.0)?;
        self.result_of(lengths, 0, |temp, output| plan.run(temp, inputs, output, predicate))
    }
}
