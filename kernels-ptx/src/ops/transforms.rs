//! The built-in transforms.

use super::Transform;
use crate::number::{Number, SumOf};
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;

/// Leaves items as they are.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Unchanged;

// SAFETY: it has no bytes.
unsafe impl Zeroable for Unchanged {}
// SAFETY: it has no bytes.
unsafe impl Pod for Unchanged {}

impl<T: Pod> Transform<T> for Unchanged {
    type Output = T;

    fn apply(&self, item: T) -> T {
        item
    }
}

/// Converts numbers to the type `S` that they are summed in.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Widened<S>(pub PhantomData<S>);

// SAFETY: it has no bytes.
unsafe impl<S: Pod> Zeroable for Widened<S> {}
// SAFETY: it has no bytes.
unsafe impl<S: Pod> Pod for Widened<S> {}

impl<T: Number, S: SumOf<T>> Transform<T> for Widened<S> {
    type Output = S;

    fn apply(&self, item: T) -> S {
        S::__sum(&[item])
    }
}
