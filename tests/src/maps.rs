//! Transforms and predicates of several inputs, as a user would write them.

use bytemuck::{Pod, Zeroable};
use warpfold::{Predicate, Transform};

/// Mixes all the bytes of its items, in order, into `N` words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Mix<const N: usize>([u8; 0]);

impl<const N: usize> Mix<N> {
    #[inline(always)]
    pub fn of<T: Pod>(state: u16, item: T) -> u16 {
        bytemuck::bytes_of(&item)
            .iter()
            .fold(state, |state, &byte| state.wrapping_mul(31).wrapping_add(byte.into()))
    }
}

impl<A: Pod, B: Pod, const N: usize> Transform<(A, B)> for Mix<N> {
    type Output = [u16; N];

    fn apply(&self, (a, b): (A, B)) -> [u16; N] {
        core::array::from_fn(|i| Self::of(Self::of(i as u16, a), b))
    }
}

impl<A: Pod, B: Pod, C: Pod, D: Pod> Transform<(A, B, C, D)> for Mix<1> {
    type Output = u16;

    fn apply(&self, (a, b, c, d): (A, B, C, D)) -> u16 {
        Self::of(Self::of(Self::of(Self::of(0, a), b), c), d)
    }
}

/// Wraps, and panics on the one value that tests keep out of their items but have around them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Scale(pub u32);

impl Transform<u32> for Scale {
    type Output = u32;

    fn apply(&self, item: u32) -> u32 {
        assert!(item != 0xa5a5_a5a5);
        item.wrapping_mul(self.0)
    }
}

/// Whether the middle item lies between the others.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Between;

impl Predicate<(u8, f32, i64)> for Between {
    fn test(&self, (low, item, high): (u8, f32, i64)) -> bool {
        f32::from(low) < item && item < high as f32
    }
}

#[cfg(feature = "transform")]
warpfold::kernels! {
    Map((u32,), Scale);
    Map((u8, u8), Mix<1>);
    Map((u8, f64), Mix<3>);
    Map(([u8; 3], [u32; 5]), Mix<40>);
    Map((u8, u16, u64, [f32; 3]), Mix<1>);
    Flag((u8, f32, i64), Between);
    Flag((u32,), crate::kernels::Divides);
}
