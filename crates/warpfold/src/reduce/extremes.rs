//! The least and the greatest item, and where they are.

use super::{DeviceReduce, NO_INDEX};
use crate::device::{Function, code};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{Backend, Input, Number, Output, Queue, Result, Temp};
use warpfold_kernels::number::Bits;
use warpfold_kernels::ops::Order;
use warpfold_kernels::reduce::{First, FirstAndLast, FirstIndex};
use warpfold_kernels::table::reduce as table;

pub(crate) fn least<T: Number>(order: Order<T>) -> First<T> {
    First { order, identity: T::HIGHEST }
}

pub(crate) fn greatest<T: Number>(order: Order<T>) -> First<T> {
    First { order: order.reversed(), identity: T::LOWEST }
}

pub(crate) fn ends<T: Number>(order: Order<T>) -> FirstAndLast<T> {
    FirstAndLast(least(order), greatest(order))
}

/// The plans and one-call forms for one end of the order.
macro_rules! extreme {
    ($fold:ident, $word:literal, $identity:literal, $Value:ident, $value:ident, $Arg:ident, $arg:ident, $example:literal) => {
        plan! {
            #[doc = concat!("The plan of [`DeviceReduce::", stringify!($value), "`].")]
            $Value<T> where [T: Number] has Function<table::Folding<First<T>>>
        }

        plan! {
            #[doc = concat!("The plan of [`DeviceReduce::", stringify!($arg), "`].")]
            $Arg<T> where [T: Number] has Function<table::Folding<FirstIndex<T>>>
        }

        impl<B: Backend> DeviceReduce<B> {
            #[doc = concat!("Plans to find the ", $word, " item. An empty input gives ", $identity, ".")]
            ///
            /// NaN is skipped, and is the result only if there is nothing else. -0.0 is below +0.0.
            ///
            /// ```
            /// # use warpfold::*;
            /// # let queue = Queue::new(Emulator::new())?;
            /// let input = queue.upload(&[f32::NAN, 1.0, 5.0, 5.0, 1.0])?;
            #[doc = concat!("assert_eq!(queue.", stringify!($value), "(&input)?, Some(", $example, ".0));")]
            /// # Ok::<(), Error>(())
            /// ```
            pub fn $value<T: Number>(queue: &Queue<B>, max_items: usize) -> Result<$Value<B, T>> {
                Plan::reduce(queue, max_items, code!(B, table::first::<T>())).map($Value::new)
            }

            #[doc = concat!("Plans to find the index and value of the ", $word, " item.")]
            ///
            /// NaN is skipped. Among items that compare `==`, the lowest index wins.
            ///
            /// ```
            /// # use warpfold::*;
            /// # let queue = Queue::new(Emulator::new())?;
            /// let input = queue.upload(&[3, 1, 1, 3, 3, 5, 5])?;
            #[doc = concat!("assert_eq!(queue.", stringify!($arg), "(&input)?, Some((", $example, ", ", $example, ")));")]
            /// # Ok::<(), Error>(())
            /// ```
            pub fn $arg<T: Number>(queue: &Queue<B>, max_items: usize) -> Result<$Arg<B, T>> {
                Plan::reduce(queue, max_items, code!(B, table::first_index::<T>())).map($Arg::new)
            }
        }

        impl<B: Backend, T: Number> $Value<B, T> {
            for_input!(input: T);

            /// Enqueues the reduction.
            pub fn run(&self, temp: &mut impl Temp<B>, input: &impl Input<B, T>, output: &mut impl Output<B, T>) -> Result<()> {
                self.plan().run_to_scalar(temp, input, output, $fold(Order::rising()))
            }
        }

        impl<B: Backend, T: Number> $Arg<B, T> {
            for_input!(input: T);

            /// Enqueues the reduction. For an input that is empty or all NaN, `index` gets [`NO_INDEX`].
            pub fn run(
                &self,
                temp: &mut impl Temp<B>,
                input: &impl Input<B, T>,
                index: &mut impl Output<B, u64>,
                value: &mut impl Output<B, T>,
            ) -> Result<()> {
                // SAFETY: both outputs are from this call.
                unsafe {
                    self.plan().run_reduce_by(self.plan().kernels, temp, input, FirstIndex($fold(Order::rising())), move |call| {
                        Ok((call.scalar("index", index)?, call.scalar("value", value)?))
                    })
                }
            }
        }

        impl<B: Backend> Queue<B> {
            #[doc = concat!("[`DeviceReduce::", stringify!($value), "`] in one call. `None` for an empty input.")]
            pub fn $value<T: Number>(&self, input: &impl Input<B, T>) -> Result<Option<T>> {
                self.reporting(|queue| {
                    let plan = DeviceReduce::$value(queue, queue.capacity(input)?)?.for_input(input)?;
                    let value = queue.scalar_of(plan.temp_storage_bytes(), |temp, output| plan.run(temp, input, output))?;
                    queue.unless_empty(input, [value, $fold(Order::rising()).identity], value)
                })
            }

            #[doc = concat!("[`DeviceReduce::", stringify!($arg), "`] in one call. `None` for an input that is empty or all NaN.")]
            pub fn $arg<T: Number>(&self, input: &impl Input<B, T>) -> Result<Option<(usize, T)>> {
                self.reporting(|queue| {
                    let plan = DeviceReduce::$arg(queue, queue.capacity(input)?)?.for_input(input)?;
                    let (index, value) =
                        queue.pair_of(plan.temp_storage_bytes(), |temp, index, value| plan.run(temp, input, index, value))?;
                    Ok((index != NO_INDEX).then_some((index as usize, value)))
                })
            }
        }
    };
}

extreme!(least, "least", "the type's greatest value, or infinity", Min, min, ArgMin, arg_min, 1);
extreme!(
    greatest,
    "greatest",
    "the type's least value, or minus infinity",
    Max,
    max,
    ArgMax,
    arg_max,
    5
);

plan! {
    /// The plan of [`DeviceReduce::min_max`].
    MinMax<T> where [T: Number] has Function<table::Folding<FirstAndLast<T>>>
}

impl<B: Backend> DeviceReduce<B> {
    /// Plans to find both [`min`](Self::min) and [`max`](Self::max) in one pass, over all items or over the
    /// finite ones.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let input = queue.upload(&[2.0, f64::INFINITY, -1.0, f64::NAN])?;
    /// assert_eq!(queue.min_max(&input)?, Some((-1.0, f64::INFINITY)));
    /// assert_eq!(queue.finite_min_max(&input)?, Some((-1.0, 2.0)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn min_max<T: Number>(queue: &Queue<B>, max_items: usize) -> Result<MinMax<B, T>> {
        Plan::reduce(queue, max_items, code!(B, table::first_and_last::<T>())).map(MinMax::new)
    }
}

impl<B: Backend, T: Number> MinMax<B, T> {
    for_input!(input: T);

    /// Enqueues the reduction.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        min: &mut impl Output<B, T>,
        max: &mut impl Output<B, T>,
    ) -> Result<()> {
        self.run_over(Order::rising(), temp, input, (min, max))
    }

    /// Enqueues a reduction that skips infinities as it does NaN.
    pub fn run_finite(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        min: &mut impl Output<B, T>,
        max: &mut impl Output<B, T>,
    ) -> Result<()> {
        self.run_over(Order::rising().finite(), temp, input, (min, max))
    }

    fn run_over(
        &self,
        order: Order<T>,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        (min, max): (&mut impl Output<B, T>, &mut impl Output<B, T>),
    ) -> Result<()> {
        let fold = ends(order);
        // SAFETY: both outputs are from this call.
        unsafe {
            self.plan().run_reduce_by(self.plan().kernels, temp, input, fold, move |call| {
                Ok((call.scalar("min", min)?, call.scalar("max", max)?))
            })
        }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceReduce::min_max`] in one call. `None` for an empty input.
    pub fn min_max<T: Number>(&self, input: &impl Input<B, T>) -> Result<Option<(T, T)>> {
        let ends = self.ends_of(Order::rising(), input)?;
        self.unless_empty(input, [ends.0, T::HIGHEST], ends)
    }

    /// [`MinMax::run_finite`] in one call. `None` if no item is finite.
    pub fn finite_min_max<T: Number>(&self, input: &impl Input<B, T>) -> Result<Option<(T, T)>> {
        Ok(Some(self.ends_of(Order::rising().finite(), input)?).filter(|(min, max)| min <= max))
    }

    /// The `result` over an `input`, unless that is empty. It can be so only if what was `found` is the `identity`.
    fn unless_empty<T: Number, R>(
        &self,
        input: &impl Input<B, T>,
        [found, identity]: [T; 2],
        result: R,
    ) -> Result<Option<R>> {
        Ok((found != identity || self.kept(("input", input))? != 0).then_some(result))
    }

    fn ends_of<T: Number>(&self, order: Order<T>, input: &impl Input<B, T>) -> Result<(T, T)> {
        self.reporting(|queue| {
            let plan = DeviceReduce::min_max(queue, queue.capacity(input)?)?.for_input(input)?;
            queue.pair_of(plan.temp_storage_bytes(), |temp, min, max| {
                plan.run_over(order, temp, input, (min, max))
            })
        })
    }
}
