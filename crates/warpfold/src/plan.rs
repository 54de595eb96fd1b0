//! What all plans have in common.

use crate::call::{Call, InputSpan};
use crate::device::{Code, Entered, Function};
use crate::fusion::Fusion;
use crate::profile::Range;
use crate::{Backend, Error, Input, Output, Queue, Result, Temp};
use bytemuck::Pod;
use std::sync::Arc;
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::SpanMut;

/// The most input a plan can be made for. It keeps every size and grid far from overflow.
const MOST_BYTES: usize = 1 << 42;

/// A queue, the limits of a plan on it, and its loaded kernels `F`.
#[derive(Clone)]
pub(crate) struct Plan<B, F> {
    /// That of the public plan.
    pub(crate) name: &'static str,
    pub(crate) queue: Queue<B>,
    pub(crate) max_items: usize,
    pub(crate) temp_bytes: usize,
    pub(crate) kernels: F,
    /// What it has for inputs that are expressions.
    pub(crate) fusion: Option<Arc<dyn Fusion<B>>>,
}

impl<B: Backend, K> Plan<B, Function<K>> {
    /// [`Self::new`] with one kernel.
    pub(crate) fn of<T>(
        queue: &Queue<B>,
        max_items: usize,
        size: fn(&Limits, u64) -> usize,
        code: Code<K>,
    ) -> Result<Self> {
        Self::new::<T>(queue, max_items, size, |device| device.function(code))
    }
}

impl<B: Backend, F> Plan<B, F> {
    /// A plan for items of type `T`, with the temp storage that `size` asks for.
    pub(crate) fn new<T>(
        queue: &Queue<B>,
        max_items: usize,
        size: impl FnOnce(&Limits, u64) -> usize,
        load: impl FnOnce(&Entered<'_>) -> Result<F>,
    ) -> Result<Self> {
        let most = MOST_BYTES / size_of::<T>().max(1);
        if max_items > most {
            return Err(Error::invalid(
                "max_items",
                max_items,
                format!("at most {most}, which is 4 TiB of items"),
            ));
        }
        let device = Entered::new(&*queue.device)?;
        let temp_bytes = size(device.limits(), max_items as u64);
        Ok(Self {
            name: "",
            queue: queue.clone(),
            max_items,
            temp_bytes,
            kernels: load(&device)?,
            fusion: None,
        })
    }

    /// Begins a run by checking its temp storage.
    pub(crate) fn begin<'a>(&'a self, temp: &'a mut impl Temp<B>) -> Result<Call<'a, B>> {
        let mut call = Call::new(&self.queue)?;
        call.range = Some(Range::begin(self.name));
        call.fused.fusion = self.fusion.as_deref();
        call.take_temp(temp, self.temp_bytes).map(|()| call)
    }

    /// Takes the input whose length the plan limits.
    pub(crate) fn input<'a, T: Pod>(
        &self,
        call: &mut Call<'a, B>,
        argument: &'static str,
        input: &'a impl Input<B, T>,
    ) -> Result<InputSpan<T>> {
        let input = call.operand(0, argument, input)?;
        self.check_len(argument, input.source.len()).map(|()| input)
    }

    /// The same for items that the run overwrites.
    pub(crate) fn in_place<'a, T: Pod>(
        &self,
        call: &mut Call<'a, B>,
        argument: &'static str,
        items: &'a mut impl Output<B, T>,
    ) -> Result<SpanMut<T>> {
        let items = call.output(argument, items)?;
        self.check_len(argument, items.len()).map(|()| items)
    }

    pub(crate) fn check_len(&self, argument: &'static str, len: u64) -> Result<()> {
        let (len, max_items) = (len as usize, self.max_items);
        if len > max_items { Err(Error::TooManyItems { argument, len, max_items }) } else { Ok(()) }
    }
}

/// Declares a public plan: a [`Plan`] that `has` these kernels.
///
/// A kernel's type exists only where its bounds hold, but a user's struct must be able to hold a plan without
/// repeating those. So the plan is stored as `dyn Any`, and `new` and `plan` have the bounds.
macro_rules! plan {
    (
        $(#[$attribute:meta])*
        $name:ident<$($ty:ident $(= $default:ty)?),*> $(const <$($constant:ident),*>)?
        where [$($bounds:tt)*] has $kernels:ty
    ) => {
        $(#[$attribute])*
        pub struct $name<B, $($ty $(= $default)?,)* $($(const $constant: usize),*)?> {
            plan: std::sync::Arc<dyn std::any::Any + Send + Sync>,
            max_items: usize,
            temp_bytes: usize,
            types: std::marker::PhantomData<(B, fn() -> ($($ty,)*))>,
        }

        impl<B: $crate::Backend, $($ty,)* $($(const $constant: usize),*)?> $name<B, $($ty,)* $($($constant),*)?>
        where
            $($bounds)*
        {
            pub(crate) fn new(mut plan: $crate::plan::Plan<B, $kernels>) -> Self {
                plan.name = stringify!($name);
                let (max_items, temp_bytes) = (plan.max_items, plan.temp_bytes);
                Self { plan: std::sync::Arc::new(plan), max_items, temp_bytes, types: std::marker::PhantomData }
            }

            pub(crate) fn plan(&self) -> &$crate::plan::Plan<B, $kernels> {
                self.plan.downcast_ref().expect("`new` stored this type")
            }
        }

        impl<B: $crate::Backend, $($ty,)* $($(const $constant: usize),*)?> $name<B, $($ty,)* $($($constant),*)?> {
            /// The temp storage that every run needs, at any alignment. It never shrinks as `max_items`
            /// grows.
            pub fn temp_storage_bytes(&self) -> usize {
                self.temp_bytes
            }

            /// The most items that a run may take.
            pub fn max_items(&self) -> usize {
                self.max_items
            }
        }

        impl<B: Clone, $($ty,)* $($(const $constant: usize),*)?> Clone for $name<B, $($ty,)* $($($constant),*)?> {
            fn clone(&self) -> Self {
                Self { plan: std::sync::Arc::clone(&self.plan), ..*self }
            }
        }

        impl<B, $($ty,)* $($(const $constant: usize),*)?> std::fmt::Debug for $name<B, $($ty,)* $($($constant),*)?> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).field("max_items", &self.max_items).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use plan;
