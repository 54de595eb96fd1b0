//! One expression or a tuple of them, and their outputs.

use super::{Expr, Value};
use crate::fusion::Computed;
use crate::memory::Loan;
use crate::{Backend, Buffer, Output, Queue, Result};
use arrayvec::ArrayVec;
use std::alloc::Layout;

pub(super) const MOST_OUTPUTS: usize = 8;

/// Outputs, with the layout of their items.
pub(super) type Lent<'a> = ArrayVec<(Loan<'a>, Layout), MOST_OUTPUTS>;

/// What [`Queue::evaluate`] takes: a reference to an [`Expr`], or a tuple of two to eight. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reference to an expression, nor a tuple of two to eight"
)]
pub trait Expressions<B: Backend> {
    /// The type of its items in memory, or a tuple of those.
    type Items;
    /// A [`Buffer`] of those, or a tuple of buffers.
    type Buffers;

    #[doc(hidden)]
    fn __computed(&self) -> ArrayVec<Computed<'_, B>, MOST_OUTPUTS>;

    #[doc(hidden)]
    fn __unwritten(queue: &Queue<B>, len: usize) -> Result<Self::Buffers>;

    #[doc(hidden)]
    fn __outputs(buffers: &mut Self::Buffers) -> impl Outputs<B, Self::Items>;

    #[doc(hidden)]
    fn __fitted(queue: &Queue<B>, buffers: Self::Buffers, len: u64) -> Result<Self::Buffers>;
}

/// Where an evaluation of `Items` goes: a mutable reference to an [`Output`], or a tuple of two to eight. This trait is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `&mut` output for each of `{Items}`")]
pub trait Outputs<B: Backend, Items> {
    #[doc(hidden)]
    fn __lend<'a>(self, backend: &'a B) -> Result<Lent<'a>>
    where
        Self: 'a;
}

/// With one member, the parentheses make no tuple.
macro_rules! several {
    ($($member:ident: $T:ident $O:ident),+) => {
        #[allow(unused_parens, clippy::needless_question_mark)]
        impl<B: Backend, $($T: Value),+> Expressions<B> for ($(&Expr<'_, B, $T>),+) {
            type Items = ($($T::Item),+);
            type Buffers = ($(Buffer<B, $T::Item>),+);

            fn __computed(&self) -> ArrayVec<Computed<'_, B>, MOST_OUTPUTS> {
                let ($($member),+) = self;
                [$($member.computed()),+].into_iter().collect()
            }

            fn __unwritten(queue: &Queue<B>, len: usize) -> Result<Self::Buffers> {
                Ok(($(queue.unwritten::<$T::Item>(len)?),+))
            }

            fn __outputs(($($member),+): &mut Self::Buffers) -> impl Outputs<B, Self::Items> {
                ($($member),+)
            }

            fn __fitted(queue: &Queue<B>, ($($member),+): Self::Buffers, len: u64) -> Result<Self::Buffers> {
                Ok(($(queue.fitted($member, len)?),+))
            }
        }

        #[allow(unused_parens)]
        impl<B: Backend, $($T, $O: Output<B, $T>),+> Outputs<B, ($($T),+)> for ($(&mut $O),+) {
            fn __lend<'a>(self, backend: &'a B) -> Result<Lent<'a>>
            where
                Self: 'a,
            {
                let ($($member),+) = self;
                Ok([$(($member.__lend_mut(backend, "output")?, Layout::new::<$T>())),+].into_iter().collect())
            }
        }
    };
}

several!(a: T0 O0);
several!(a: T0 O0, b: T1 O1);
several!(a: T0 O0, b: T1 O1, c: T2 O2);
several!(a: T0 O0, b: T1 O1, c: T2 O2, d: T3 O3);
several!(a: T0 O0, b: T1 O1, c: T2 O2, d: T3 O3, e: T4 O4);
several!(a: T0 O0, b: T1 O1, c: T2 O2, d: T3 O3, e: T4 O4, f: T5 O5);
several!(a: T0 O0, b: T1 O1, c: T2 O2, d: T3 O3, e: T4 O4, f: T5 O5, g: T6 O6);
several!(a: T0 O0, b: T1 O1, c: T2 O2, d: T3 O3, e: T4 O4, f: T5 O5, g: T6 O6, h: T7 O7);
