//! Types and functions as a user would write them.

use bytemuck::{Pod, Zeroable};
use warpfold::{Key, Predicate, Reducer, Transform};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Point {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

impl Key for Point {}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Within(pub f32);

impl Predicate<Point> for Within {
    fn test(&self, point: Point) -> bool {
        libm::sqrtf(point.x * point.x + point.y * point.y) < self.0
    }
}

/// The most state allowed: a table by an item's first and last byte.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Table(pub [u8; 1024]);

impl<T: Pod> Predicate<T> for Table {
    fn test(&self, item: T) -> bool {
        let bytes = bytemuck::bytes_of(&item);
        self.0[usize::from(bytes[0]) + 3 * usize::from(bytes[bytes.len() - 1])] % 2 == 1
    }
}

/// Panics on a zero, so it shows any call on padding.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Divides(pub u32);

impl Predicate<u32> for Divides {
    fn test(&self, item: u32) -> bool {
        self.0 / item * item == self.0
    }
}

/// Passes what leaves 1 over.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Remainder(pub f32);

impl Predicate<f32> for Remainder {
    fn test(&self, item: f32) -> bool {
        item % self.0 == 1.0
    }
}

/// Comparing two calls `memcmp`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Digest(pub [u8; 20]);

impl Key for Digest {}

/// The map `x -> scale * x + shift`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Affine {
    pub scale: u32,
    pub shift: u32,
}

/// One map after the other, which is not commutative. The state masks the result to a power of two.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Then(pub u32);

impl Then {
    /// The nearest map that it takes. An odd scale never multiplies a prefix away.
    pub fn admit(self, map: Affine) -> Affine {
        Affine { scale: (map.scale | 1) & self.0, shift: map.shift & self.0 }
    }
}

impl<const N: usize> Reducer<[Affine; N]> for Then {
    fn combine(&self, left: [Affine; N], right: [Affine; N]) -> [Affine; N] {
        core::array::from_fn(|i| self.combine(left[i], right[i]))
    }
}

impl Reducer<Affine> for Then {
    fn combine(&self, left: Affine, right: Affine) -> Affine {
        assert!(left.scale & right.scale & 1 == 1, "called on padding");
        let shift = left.shift.wrapping_mul(right.scale).wrapping_add(right.shift);
        Affine { scale: left.scale.wrapping_mul(right.scale) & self.0, shift: shift & self.0 }
    }
}

/// The same as a pair, which may have any scale.
impl Reducer<[u32; 2]> for Then {
    fn combine(&self, [a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
        [a * c, b * c + d]
    }
}

/// An addition that panics on an operand below 3 or a sum above its state, so it shows any call on padding.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SmallSum(pub u32);

impl Reducer<u32> for SmallSum {
    fn combine(&self, left: u32, right: u32) -> u32 {
        assert!(left >= 3 && right >= 3 && left + right <= self.0, "called on padding");
        left + right
    }
}

/// A byte as one step of a polynomial hash.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct HashStep(pub u32);

impl Transform<u8> for HashStep {
    type Output = Affine;

    fn apply(&self, item: u8) -> Affine {
        Affine { scale: self.0, shift: item.into() }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Xor;

impl<T: Pod> Reducer<T> for Xor {
    const COMMUTATIVE: bool = true;

    fn combine(&self, mut left: T, right: T) -> T {
        fn xor<P: Pod + core::ops::BitXorAssign>(left: &mut [P], right: &[P]) {
            (0..left.len()).for_each(|i| left[i] ^= right[i]);
        }
        // Byte by byte, the largest items would take the driver a minute to compile.
        let (into, from) = (core::slice::from_mut(&mut left), core::slice::from_ref(&right));
        if align_of::<T>() >= 4 {
            xor::<u32>(bytemuck::cast_slice_mut(into), bytemuck::cast_slice(from));
        } else {
            xor::<u8>(bytemuck::cast_slice_mut(into), bytemuck::cast_slice(from));
        }
        left
    }
}

pub mod even {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    pub struct Keep;

    impl warpfold::Predicate<u32> for Keep {
        fn test(&self, item: u32) -> bool {
            item.is_multiple_of(2)
        }
    }

    #[cfg(feature = "select")]
    warpfold::kernels! { SelectIf(u32, Keep); }
}

pub mod not_thirds {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    pub struct Keep;

    impl<T: Into<i64>> warpfold::Predicate<T> for Keep {
        fn test(&self, item: T) -> bool {
            item.into() % 3 != 0
        }
    }

    #[cfg(feature = "select")]
    warpfold::kernels! { SelectIf(u32, Keep); SelectIf(i16, Keep); }
}

warpfold::kernels! { Types(Point, Affine); }

#[cfg(feature = "select")]
warpfold::kernels! {
    SelectIf(Point, Within);
    SelectIf(u32, Divides);
    SelectIf(f32, Remainder);
    SelectIf(u8, Table);
    SelectIf([u8; 3], Table);
    SelectIf([u16; 3], Table);
    SelectIf([u8; 7], Table);
    SelectIf([u32; 2], Table);
    SelectIf([u32; 5], Table);
    SelectIf([u8; 33], Table);
    SelectIf([u64; 16], Table);
    SelectIf([u8; 255], Table);
    SelectIf([u32; 64], Table);
    SelectIf([u64; 64], Table);
    SelectFlaggedIf([u32; 5], Point, Within);
    SelectIndices(Point, Within);
    SelectUnique(Point);
    SelectUnique(Digest);
    SelectUniqueByKey(Point, [u8; 3]);
    PartitionIf(Point, Within);
    PartitionFlaggedIf([u32; 5], Point, Within);
    ReduceByKey(u16, [Affine; 1], Then);
    ReduceByKey(u16, [Affine; 16], Then);
    ReduceByKey(Point, i32, warpfold::Plus);
    SumByKey(Point, i16, i64);
}

#[cfg(feature = "reduce")]
warpfold::kernels! {
    CountIf(Point, Within);
    Reduce(Affine, Then);
    Reduce([u8; 3], Xor);
    Reduce([u32; 20], Xor);
    Reduce([u64; 64], Xor);
    Reduce([Affine; 64], Then);
    TransformReduce(u8, HashStep, Then);
}

/// The greater of two numbers. It panics on a zero, so it shows any call on a total that no item made.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct NonZeroMax;

impl Reducer<u32> for NonZeroMax {
    fn combine(&self, left: u32, right: u32) -> u32 {
        assert!(left != 0 && right != 0);
        left.max(right)
    }
}

#[cfg(feature = "expression")]
warpfold::kernels! {
    Reduce(u32, NonZeroMax);
    SelectIndices(u32, Divides);
    CountIf(u32, Divides);
}

#[cfg(feature = "segmented")]
warpfold::kernels! {
    SegmentedReduce(u32, NonZeroMax);
    SegmentedReduce([Affine; 1], Then);
    SegmentedReduce([Affine; 16], Then);
    SegmentedTransformReduce(u8, HashStep, Then);
}

#[cfg(feature = "scan")]
warpfold::kernels! {
    Scan(u32, SmallSum);
    Scan([u32; 2], Then);
    Scan([Affine; 1], Then);
    Scan([Affine; 16], Then);
    Scan([u8; 3], Xor);
    Scan([u32; 5], Xor);
    Scan([u64; 64], Xor);
    ScanByKey(u16, [Affine; 1], Then);
    ScanByKey(Point, [Affine; 1], Then);
    ScanSumByKey(Point, i16, i64);
}

#[cfg(feature = "segmented_scan")]
warpfold::kernels! {
    SegmentedScan(u32, SmallSum);
    SegmentedScan([Affine; 1], Then);
    SegmentedScan([Affine; 16], Then);
}

#[cfg(feature = "runs")]
warpfold::kernels! {
    RunLength(Point);
    PartitionThreeWay(Point, Within, Table);
    PartitionThreeWay([u64; 64], Table, Table);
}
