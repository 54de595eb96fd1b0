//! What all plans have in common.

use crate::backend::device::{Code, Entered, Function};
use crate::call::{Call, Storage};
use crate::{Backend, Error, Input, Queue, Result, Temp};
use bytemuck::Pod;
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::Source;

/// The most input a plan can be made for. It keeps every size and grid far from overflow.
const MOST_BYTES: usize = 1 << 42;

/// A select counts its states in 31 bits. Only a reduce by key of large values comes near this.
const MOST_TEMP_BYTES: usize = 1 << 35;

/// A queue, the limits of a plan on it, and its loaded kernels `F`.
#[derive(Clone, Debug)]
pub(crate) struct Plan<B, F = Function> {
    pub(crate) queue: Queue<B>,
    pub(crate) max_items: usize,
    pub(crate) temp_bytes: usize,
    pub(crate) kernels: F,
}

impl<B: Backend, F> Plan<B, F> {
    /// A plan for items of type `T`, with the temp storage that `size` asks for.
    pub(crate) fn new<T>(
        queue: &Queue<B>,
        max_items: usize,
        size: impl FnOnce(&Limits, u64) -> usize,
        load: impl FnOnce(&dyn Fn(Code) -> Result<Function>) -> Result<F>,
    ) -> Result<Self> {
        let most = MOST_BYTES / size_of::<T>().max(1);
        if max_items > most {
            return Err(Error::invalid(
                "max_items",
                max_items,
                format!("at most {most}, which is 4 TiB of input"),
            ));
        }
        let device = Entered::new(&*queue.device)?;
        let temp_bytes = size(device.limits(), max_items as u64);
        if temp_bytes > MOST_TEMP_BYTES {
            return Err(Error::invalid(
                "max_items",
                max_items,
                "few enough for 32 GiB of temp storage",
            ));
        }
        Ok(Self {
            queue: queue.clone(),
            max_items,
            temp_bytes,
            kernels: load(&|code| device.load(code))?,
        })
    }

    pub(crate) fn limits(&self) -> &Limits {
        self.queue.device.limits()
    }

    /// Begins a run by checking its temp storage.
    pub(crate) fn begin<'a>(
        &'a self,
        temp: &'a mut impl Temp<B>,
    ) -> Result<(Call<'a, B>, Storage)> {
        let mut call = Call::new(&self.queue)?;
        call.temp(temp, self.temp_bytes).map(|temp| (call, temp))
    }

    /// Takes the input whose length the plan limits.
    pub(crate) fn input<'a, T: Pod>(
        &self,
        call: &mut Call<'a, B>,
        argument: &'static str,
        input: &'a impl Input<B, T>,
    ) -> Result<Source<T>> {
        let source = call.input(argument, input)?;
        self.check_len(argument, source.span.len).map(|()| source)
    }

    pub(crate) fn check_len(&self, argument: &'static str, len: u64) -> Result<()> {
        let (len, max_items) = (len as usize, self.max_items);
        if len > max_items { Err(Error::TooManyItems { argument, len, max_items }) } else { Ok(()) }
    }
}

/// Declares a public plan: a [`Plan`] with the types that it was made for.
macro_rules! plan {
    (
        $(#[$attribute:meta])*
        $name:ident<$($ty:ident $(= $default:ty)?),*> $(const <$($constant:ident),*>)? $(with $kernels:ty)?
    ) => {
        $(#[$attribute])*
        pub struct $name<B, $($ty $(= $default)?,)* $($(const $constant: usize),*)?> {
            plan: $crate::plan::Plan<B $(, $kernels)?>,
            types: std::marker::PhantomData<fn() -> ($($ty,)*)>,
        }

        impl<B: $crate::Backend, $($ty,)* $($(const $constant: usize),*)?> $name<B, $($ty,)* $($($constant),*)?> {
            pub(crate) fn new(plan: $crate::plan::Plan<B $(, $kernels)?>) -> Self {
                Self { plan, types: std::marker::PhantomData }
            }

            /// The temp storage that every run needs, at any alignment. It never shrinks as `max_items`
            /// grows.
            pub fn temp_storage_bytes(&self) -> usize {
                self.plan.temp_bytes
            }

            /// The most items that a run may take.
            pub fn max_items(&self) -> usize {
                self.plan.max_items
            }
        }

        impl<B: Clone, $($ty,)* $($(const $constant: usize),*)?> Clone for $name<B, $($ty,)* $($($constant),*)?> {
            fn clone(&self) -> Self {
                Self { plan: self.plan.clone(), types: self.types }
            }
        }

        impl<B, $($ty,)* $($(const $constant: usize),*)?> std::fmt::Debug for $name<B, $($ty,)* $($($constant),*)?> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).field("max_items", &self.plan.max_items).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use plan;
