//! Everything that runs on the device.

use bytemuck::{Pod, Zeroable};
use warpfold::{Predicate, Reducer, Transform};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Point {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// Keeps the points above a height.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Above(pub f32);

impl Predicate<Point> for Above {
    fn test(&self, point: Point) -> bool {
        point.z > self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Bounds {
    pub min: [f32; 3],
    pub max: [f32; 3],
}

impl Bounds {
    pub const EMPTY: Self = Self { min: [f32::INFINITY; 3], max: [f32::NEG_INFINITY; 3] };
}

/// The box around one point.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ToBounds;

impl Transform<Point> for ToBounds {
    type Output = Bounds;

    fn apply(&self, Point { x, y, z }: Point) -> Bounds {
        Bounds { min: [x, y, z], max: [x, y, z] }
    }
}

/// The box around two boxes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Merge;

impl Reducer<Bounds> for Merge {
    const COMMUTATIVE: bool = true;

    fn combine(&self, a: Bounds, b: Bounds) -> Bounds {
        Bounds {
            min: core::array::from_fn(|axis| a.min[axis].min(b.min[axis])),
            max: core::array::from_fn(|axis| a.max[axis].max(b.max[axis])),
        }
    }
}

warpfold::kernels! {
    Types(Point, Bounds);
    SelectIf(Point, Above);
    TransformReduce(Point, ToBounds, Merge);
}
