//! Each trait that a user implements, with no more than it requires, and each line of `kernels!`.

use bytemuck::{Pod, Zeroable};
use warpfold::{Key, Plus, Predicate, Reducer, Transform};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Item(pub i32);

impl Key for Item {}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Own;

impl Predicate<Item> for Own {
    fn test(&self, item: Item) -> bool {
        item.0 < 3
    }
}

impl Reducer<Item> for Own {
    fn combine(&self, _: Item, right: Item) -> Item {
        right
    }
}

impl Reducer<u8> for Own {
    const COMMUTATIVE: bool = true;

    fn combine(&self, left: u8, right: u8) -> u8 {
        left | right
    }
}

impl Transform<Item> for Own {
    type Output = i64;

    fn apply(&self, item: Item) -> i64 {
        (item.0 * item.0).into()
    }
}

warpfold::kernels! {
    Types(Item,);
    SelectIf(Item, Own);
    SelectFlaggedIf([u8; 3], Item, Own);
    SelectIndices(Item, Own);
    SelectUnique(Item);
    SelectUniqueByKey(Item, [u8; 3]);
    PartitionIf(Item, Own);
    CountIf(Item, Own);
    Reduce(Item, Own);
    Reduce(u8, Own,);
    TransformReduce(Item, Own, Plus);
    ReduceByKey(Item, Item, Own)
}
