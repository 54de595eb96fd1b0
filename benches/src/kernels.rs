//! A struct and predicates as a user would write them.

use bytemuck::{Pod, Zeroable};
use warpfold::Predicate;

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

warpfold::kernels! {
    SelectIf(Point, Below);
    SelectIf(u32, Below);
}
