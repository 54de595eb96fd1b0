//! Searches: their plans, and their one-call forms on [`Queue`]. Only those within segments need temp storage.
//!
//! A bound's keys must be sorted in the order that it is given. If they are not, the call still ends, and each index is some
//! number from 0 to their length.

use crate::device::{Function, code};
use crate::index::check_fits;
use crate::plan::{Plan, plan};
use crate::reduce::NO_INDEX;
use crate::{
    Backend, Buffer, Comparator, Compiled, Index, Input, Is, KeyOrder, Number, Output, Predicate,
    Queue, Result, SortOrder, Temp, kind,
};
use bytemuck::Pod;
use std::marker::PhantomData;
use warpfold_kernels::find::{Bound, First};
use warpfold_kernels::kinds;

/// Makes the plans that search.
#[derive(Debug)]
pub struct DeviceFind<B>(PhantomData<B>);

plan! {
    /// The plan of [`DeviceFind::find_if`].
    FindIf<T, P = Is<T>> where [T: Pod, P: Predicate<T>] has Function<kinds::FindIf<T, P>>
}

impl<B: Backend> DeviceFind<B> {
    /// Plans to find the first item that passes a predicate. A run stops soon after it has.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let losses = queue.upload(&[0.9, 0.4, f32::NAN, f32::NAN])?;
    /// assert_eq!(queue.find_if(&losses, Is::nan())?, Some(2));
    /// assert_eq!(queue.find_if(&losses, Is::greater_than(1.0))?, None);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn find_if<T: Pod, P>(queue: &Queue<B>, max_items: usize) -> Result<FindIf<B, T, P>>
    where
        P: Predicate<T> + Compiled<kind::FindIf, T>,
    {
        Plan::of::<T>(queue, max_items, |_, _| 0, code!(B, kind::FindIf::__images::<T, P>().0))
            .map(FindIf::new)
    }
}

impl<B: Backend, T: Pod, P: Predicate<T>> FindIf<B, T, P> {
    /// Enqueues the search. `index` is one item, and gets [`NO_INDEX`] if nothing passes.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        index: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        let (plan, mut call) = (self.plan(), self.plan().begin(temp)?);
        let (input, index) = (plan.input(&mut call, "input", input)?, call.scalar("index", index)?);
        let launch = First::launch(call.resources().0, input, predicate, index);
        // SAFETY: the spans are from this call.
        unsafe {
            call.device().fill(index.address(), size_of::<u64>(), u8::MAX)?;
            call.launch(plan.kernels, &launch)
        }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceFind::find_if`] in one call.
    pub fn find_if<T: Pod, P>(
        &self,
        input: &impl Input<B, T>,
        predicate: P,
    ) -> Result<Option<usize>>
    where
        P: Predicate<T> + Compiled<kind::FindIf, T>,
    {
        let plan = DeviceFind::find_if(self, self.capacity(input)?)?;
        let index = self.scalar_of(0, |temp, index| plan.run(temp, input, index, predicate))?;
        Ok((index != NO_INDEX).then_some(index as usize))
    }
}

/// Declares the plans and calls of one bound. The two differ only in their kernel.
macro_rules! bound {
    ($(#[$about:meta])* $plan:ident, $name:ident, $by:ident, $is_upper:literal, $image:tt) => {
        plan! {
            #[doc = concat!("The plan of [`DeviceFind::", stringify!($name), "`] and [`DeviceFind::", stringify!($by), "`].")]
            $plan<K, I = u32, C = KeyOrder<K>> where [K: Pod, I: Index, C: Comparator<K>] has Function<Bound<K, C, $is_upper>>
        }

        impl<B: Backend> DeviceFind<B> {
            $(#[$about])*
            pub fn $name<K: Number, I: Index>(queue: &Queue<B>, max_items: usize) -> Result<$plan<B, K, I>> {
                Self::$by(queue, max_items)
            }

            #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") among items that are sorted by a comparator of your own.")]
            pub fn $by<K: Pod, I: Index, C>(queue: &Queue<B>, max_items: usize) -> Result<$plan<B, K, I, C>>
            where
                C: Comparator<K> + Compiled<kind::Search, K>,
            {
                check_fits::<I>(max_items)?;
                Plan::of::<K>(queue, max_items, |_, _| 0, code!(B, kind::Search::__images::<K, C>().$image)).map($plan::new)
            }
        }

        impl<B: Backend, K: Pod, I: Index, C: Comparator<K>> $plan<B, K, I, C> {
            /// Enqueues the searches. `indices` is as long as `needles`, of which there may be any number. `order` is a
            /// direction or your comparator.
            pub fn run(
                &self,
                temp: &mut impl Temp<B>,
                sorted: &impl Input<B, K>,
                needles: &impl Input<B, K>,
                indices: &mut impl Output<B, I>,
                order: impl Into<C>,
            ) -> Result<()> {
                let (plan, mut call) = (self.plan(), self.plan().begin(temp)?);
                let inputs = (plan.input(&mut call, "sorted", sorted)?, call.input("needles", needles)?);
                let indices = call.output_of(inputs.1.source.len(), "indices", indices)?;
                let launch = Bound::launch(call.resources().0, inputs, indices, order.into());
                // SAFETY: the spans are from this call.
                unsafe { call.launch(plan.kernels, &launch) }
            }
        }

        impl<B: Backend> Queue<B> {
            #[doc = concat!("[`DeviceFind::", stringify!($name), "`] in one call.")]
            pub fn $name<K: Number, I: Index>(
                &self,
                sorted: &impl Input<B, K>,
                needles: &impl Input<B, K>,
                order: impl Into<SortOrder>,
            ) -> Result<Buffer<B, I>> {
                self.$by(sorted, needles, KeyOrder::from(order.into()))
            }

            #[doc = concat!("[`DeviceFind::", stringify!($by), "`] in one call.")]
            pub fn $by<K: Pod, I: Index, C>(
                &self,
                sorted: &impl Input<B, K>,
                needles: &impl Input<B, K>,
                comparator: C,
            ) -> Result<Buffer<B, I>>
            where
                C: Comparator<K> + Compiled<kind::Search, K>,
            {
                let (len, plan) = (self.len(("needles", needles))?, DeviceFind::$by::<K, I, C>(self, sorted.capacity())?);
                self.result_of((needles.capacity(), len), 0, |temp, indices| plan.run(temp, sorted, needles, indices, comparator))
            }
        }
    };
}

bound! {
    /// Plans to give each needle the number of sorted keys, of at most `max_items`, that come before it.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (sorted, needles) = (queue.upload(&[1, 5, 5, 9])?, queue.upload(&[5, 0, 10])?);
    /// let places = queue.lower_bound::<_, u32>(&sorted, &needles, Direction::Ascending)?;
    /// assert_eq!(queue.download(&places)?, [1, 0, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    LowerBound, lower_bound, lower_bound_by, false, 0
}

bound! {
    /// Plans to give each needle the number of sorted keys, of at most `max_items`, that come before it or equal it.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (sorted, needles) = (queue.upload(&[1, 5, 5, 9])?, queue.upload(&[5, 0, 10])?);
    /// let places = queue.upper_bound::<_, i64>(&sorted, &needles, Direction::Ascending)?;
    /// assert_eq!(queue.download(&places)?, [3, 0, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    UpperBound, upper_bound, upper_bound_by, true, 1
}
