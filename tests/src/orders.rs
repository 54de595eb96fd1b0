//! Keys and comparators as a user would write them.

use crate::kernels::Point;
use bytemuck::{Pod, Zeroable};
use core::cmp::Reverse;
use warpfold::{Comparator, KeyOf};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Depth;

impl KeyOf<Point> for Depth {
    type Key = f32;

    fn key(&self, point: Point) -> f32 {
        point.z
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    pub price: f64,
    pub id: u32,
    pub day: i16,
    pub tag: u16,
}

/// `ORDER BY day, price DESC, id`, which is 112 bits.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ranked;

impl KeyOf<Row> for Ranked {
    type Key = (i16, Reverse<f64>, u32);

    fn key(&self, row: Row) -> Self::Key {
        (row.day, Reverse(row.price), row.id)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Wide(pub u64);

impl KeyOf<Row> for Wide {
    type Key = i128;

    fn key(&self, row: Row) -> i128 {
        (i128::from(row.day) << 120) | (i128::from(row.id) * i128::from(self.0))
    }
}

/// Compares some bits of an item's first and last byte, so that there are many ties.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ByBytes(pub u16);

impl<T: Pod> Comparator<T> for ByBytes {
    fn less(&self, left: T, right: T) -> bool {
        let key = |bytes: &[u8]| u16::from_le_bytes([bytes[0], bytes[bytes.len() - 1]]) & self.0;
        key(bytemuck::bytes_of(&left)) < key(bytemuck::bytes_of(&right))
    }
}

/// Four comparisons that are no order.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Careless(pub u32);

impl Comparator<f32> for Careless {
    fn less(&self, left: f32, right: f32) -> bool {
        match self.0 {
            0 => left < right,
            1 => left <= right,
            2 => true,
            _ => {
                (left.to_bits() ^ right.to_bits().rotate_left(7)).wrapping_mul(0x9e37_79b9) >> 31
                    == 1
            }
        }
    }
}

/// Compares the entries at places from 1 to 5, and panics on any other, so it shows any call on padding.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ByTable(pub [u32; 5]);

impl Comparator<u32> for ByTable {
    fn less(&self, left: u32, right: u32) -> bool {
        self.0[left.wrapping_sub(1) as usize] < self.0[right.wrapping_sub(1) as usize]
    }
}

#[cfg(feature = "sort")]
warpfold::kernels! {
    SortByKey(Point, Depth);
    SortByKey(Row, Ranked);
    SortByKey(Row, Wide);
}

#[cfg(feature = "merge")]
warpfold::kernels! {
    MergeSort(u8, ByBytes);
    MergeSort(u32, ByBytes);
    MergeSort(u64, ByBytes);
    MergeSort([u8; 7], ByBytes);
    MergeSort([u32; 5], ByBytes);
    MergeSort([u64; 64], ByBytes);
    MergeSort(f32, Careless);
    MergeSort(u32, ByTable);
    Merge([u32; 5], ByBytes);
    Merge([u64; 64], ByBytes);
    Search([u32; 5], ByBytes);
    Search([u64; 64], ByBytes);
    FindIf(Point, crate::kernels::Within);
}

#[cfg(feature = "segmented_sort")]
warpfold::kernels! { SegmentedSearch([u32; 5], ByBytes); }
