//! Reductions that take a function.

use super::DeviceReduce;
use crate::device::{Function, code};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{
    Backend, Compiled, Input, Is, Output, Predicate, Queue, Reducer, Result, Temp, Transform, kind,
};
use bytemuck::Pod;
use std::marker::PhantomData;
use warpfold_kernels::kinds;
use warpfold_kernels::ops::Unchanged;
use warpfold_kernels::reduce::{Count, Custom};

plan! {
    /// The plan of [`DeviceReduce::reduce`].
    Reduce<T, R> where [T: Pod, R: Reducer<T>] has Function<kinds::Reduce<T, R>>
}

plan! {
    /// The plan of [`DeviceReduce::transform_reduce`].
    TransformReduce<T, X, R> where [T: Pod, X: Transform<T>, R: Reducer<X::Output>] has Function<kinds::TransformReduce<T, X, R>>
}

plan! {
    /// The plan of [`DeviceReduce::count_if`].
    CountIf<T, P = Is<T>> where [T: Pod, P: Predicate<T>] has Function<kinds::CountIf<T, P>>
}

impl<B: Backend> DeviceReduce<B> {
    /// Plans to combine the items with an associative operator, in order unless it is
    /// [commutative](Reducer::COMMUTATIVE). The initial value is combined once, on the left.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// assert_eq!(queue.reduce(&queue.upload(&[8, 6, 7])?, Extreme::min(), 100)?, 6);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn reduce<T: Pod, R>(queue: &Queue<B>, max_items: usize) -> Result<Reduce<B, T, R>>
    where
        R: Reducer<T> + Compiled<kind::Reduce, T>,
    {
        Plan::reduce(queue, max_items, code!(B, kind::Reduce::__images::<T, R>().0))
            .map(Reduce::new)
    }

    /// Plans to map each item with a transform of your own, and to [`reduce`](Self::reduce) what it gives.
    ///
    /// ```
    /// # use warpfold::*;
    /// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    /// #[repr(C)]
    /// struct Square;
    ///
    /// impl Transform<i16> for Square {
    ///     type Output = i64;
    ///     fn apply(&self, item: i16) -> i64 {
    ///         i64::from(item).pow(2)
    ///     }
    /// }
    ///
    /// warpfold::kernels! { TransformReduce(i16, Square, Plus); }
    ///
    /// # let queue = Queue::new(Emulator::new())?;
    /// assert_eq!(queue.transform_reduce(&queue.upload(&[300, -400])?, Square, Plus, 0)?, 250_000);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn transform_reduce<T: Pod, X, R>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<TransformReduce<B, T, X, R>>
    where
        X: Transform<T> + Compiled<kind::TransformReduce, T, R>,
        R: Reducer<X::Output>,
    {
        Plan::reduce(queue, max_items, code!(B, kind::TransformReduce::__images::<T, X, R>().0))
            .map(TransformReduce::new)
    }

    /// Plans to count the items that pass a predicate.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// assert_eq!(queue.count_if(&queue.upload(&[1.0, f32::NAN, 3.0])?, Is::finite())?, 2);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn count_if<T: Pod, P>(queue: &Queue<B>, max_items: usize) -> Result<CountIf<B, T, P>>
    where
        P: Predicate<T> + Compiled<kind::CountIf, T>,
    {
        Plan::reduce(queue, max_items, code!(B, kind::CountIf::__images::<T, P>().0))
            .map(CountIf::new)
    }
}

impl<B: Backend, T: Pod, R: Reducer<T>> Reduce<B, T, R> {
    for_input!(input: T);

    /// Enqueues the reduction.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, T>,
        reducer: R,
        initial: T,
    ) -> Result<()> {
        self.plan().run_to_scalar(
            temp,
            input,
            output,
            Custom { initial, is_partial: false, transform: Unchanged, reducer },
        )
    }
}

impl<B: Backend, T: Pod, X: Transform<T>, R: Reducer<X::Output>> TransformReduce<B, T, X, R> {
    for_input!(input: T);

    /// Enqueues the reduction.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, X::Output>,
        transform: X,
        reducer: R,
        initial: X::Output,
    ) -> Result<()> {
        let fold = Custom { initial, is_partial: false, transform, reducer };
        self.plan().run_to_scalar(temp, input, output, fold)
    }
}

impl<B: Backend, T: Pod, P: Predicate<T>> CountIf<B, T, P> {
    for_input!(input: T);

    /// Enqueues the count.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        self.plan().run_to_scalar(temp, input, output, Count(predicate, PhantomData))
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceReduce::reduce`] in one call.
    pub fn reduce<T: Pod, R>(&self, input: &impl Input<B, T>, reducer: R, initial: T) -> Result<T>
    where
        R: Reducer<T> + Compiled<kind::Reduce, T>,
    {
        self.__reduce(input, Custom { initial, is_partial: false, transform: Unchanged, reducer })
    }

    #[doc(hidden)]
    pub fn __reduce<T: Pod, R>(
        &self,
        input: &impl Input<B, T>,
        fold: Custom<T, Unchanged, R>,
    ) -> Result<T>
    where
        R: Reducer<T> + Compiled<kind::Reduce, T>,
    {
        self.reporting(|queue| {
            let plan =
                DeviceReduce::reduce::<T, R>(queue, queue.capacity(input)?)?.for_input(input)?;
            queue.scalar_of(plan.temp_storage_bytes(), |temp, output| {
                plan.plan().run_to_scalar(temp, input, output, fold)
            })
        })
    }

    /// [`DeviceReduce::transform_reduce`] in one call.
    pub fn transform_reduce<T: Pod, X, R>(
        &self,
        input: &impl Input<B, T>,
        transform: X,
        reducer: R,
        initial: X::Output,
    ) -> Result<X::Output>
    where
        X: Transform<T> + Compiled<kind::TransformReduce, T, R>,
        R: Reducer<X::Output>,
    {
        self.__transform_reduce(input, Custom { initial, is_partial: false, transform, reducer })
    }

    #[doc(hidden)]
    pub fn __transform_reduce<T: Pod, X, R>(
        &self,
        input: &impl Input<B, T>,
        fold: Custom<T, X, R>,
    ) -> Result<X::Output>
    where
        X: Transform<T> + Compiled<kind::TransformReduce, T, R>,
        R: Reducer<X::Output>,
    {
        self.reporting(|queue| {
            let plan = DeviceReduce::transform_reduce::<T, X, R>(queue, queue.capacity(input)?)?
                .for_input(input)?;
            queue.scalar_of(plan.temp_storage_bytes(), |temp, output| {
                plan.plan().run_to_scalar(temp, input, output, fold)
            })
        })
    }

    /// [`DeviceReduce::count_if`] in one call.
    pub fn count_if<T: Pod, P>(&self, input: &impl Input<B, T>, predicate: P) -> Result<usize>
    where
        P: Predicate<T> + Compiled<kind::CountIf, T>,
    {
        self.reporting(|queue| {
            let plan = DeviceReduce::count_if(queue, queue.capacity(input)?)?.for_input(input)?;
            Ok(queue.scalar_of(plan.temp_storage_bytes(), |temp, output| {
                plan.run(temp, input, output, predicate)
            })? as usize)
        })
    }
}
