//! A yes or no for each item that a lane holds.

use super::{MOST_VECTORS, Shape};
use crate::arch::warp;
use core::ops::{BitAnd, BitOr, Not};

/// Bit `i` of word `v` stands for item `i` of the lane's vector `v`.
#[derive(Clone, Copy)]
pub struct Flags([u32; MOST_VECTORS]);

impl Flags {
    pub(crate) const ALL: Self = Self([u32::MAX; MOST_VECTORS]);
    pub(crate) const NONE: Self = Self([0; MOST_VECTORS]);

    /// The flags whose word `v` is `bits(v)`, less any bits past the vector's end.
    #[inline(always)]
    pub(crate) fn from_vectors<S: Shape>(mut bits: impl FnMut(u32) -> u32) -> Self {
        let mut flags = Self::NONE;
        for v in 0..S::VECTORS {
            flags.0[v as usize] = bits(v) & ((1 << S::WIDTH) - 1);
        }
        flags
    }

    /// No vector is longer than 16 items.
    pub(crate) fn packed(self) -> [u32; 2] {
        [self.0[0] | self.0[1] << 16, self.0[2] | self.0[3] << 16]
    }

    pub(crate) fn unpacked<S: Shape>(words: [u32; 2]) -> Self {
        Self::from_vectors::<S>(|v| words[v as usize / 2] >> (v % 2 * 16))
    }

    /// Whether any lane has a flag.
    pub(crate) fn any_in_warp(self) -> bool {
        warp::ballot(self.0.into_iter().fold(0, u32::bitor) != 0) != 0
    }

    pub(crate) fn vector(self, v: u32) -> u32 {
        self.0[v as usize]
    }

    pub(crate) fn get(self, v: u32, i: u32) -> bool {
        self.vector(v) & (1 << i) != 0
    }
}

impl BitAnd for Flags {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(core::array::from_fn(|v| self.0[v] & other.0[v]))
    }
}

impl BitOr for Flags {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(core::array::from_fn(|v| self.0[v] | other.0[v]))
    }
}

impl Not for Flags {
    type Output = Self;

    /// The bits past each vector's end are set too, so it is for use with `&`.
    #[inline(always)]
    fn not(self) -> Self {
        Self(core::array::from_fn(|v| !self.0[v]))
    }
}
