//! A struct and functions as a user would write them.

use bytemuck::{Pod, Zeroable};
use warpfold::{Comparator, Predicate, Reducer};

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Point {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Below(pub u32);

impl Predicate<Point> for Below {
    fn test(&self, point: Point) -> bool {
        point.z < self.0
    }
}

impl Predicate<u32> for Below {
    fn test(&self, item: u32) -> bool {
        item < self.0
    }
}

/// One map `x -> scale * x + shift` after another.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Then;

impl Reducer<[u32; 2]> for Then {
    fn combine(&self, [a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    }
}

impl Reducer<[[u32; 2]; 64]> for Then {
    fn combine(&self, left: [[u32; 2]; 64], right: [[u32; 2]; 64]) -> [[u32; 2]; 64] {
        core::array::from_fn(|i| self.combine(left[i], right[i]))
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Less;

impl<T: PartialOrd> Comparator<T> for Less {
    fn less(&self, left: T, right: T) -> bool {
        left < right
    }
}

#[cfg(feature = "merge")]
warpfold::kernels! {
    MergeSort(u32, Less);
    MergeSort(u64, Less);
    MergeSort(f32, Less);
}

warpfold::kernels! {
    Reduce([[u32; 2]; 64], Then);
    Scan([u32; 2], Then);
    SelectIf(Point, Below);
    SelectIf(u32, Below);
}
