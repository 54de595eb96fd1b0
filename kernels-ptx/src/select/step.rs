//! What a sink is told about its warp's share of the input.

use crate::tile::{Flags, Items, WarpTile};
use crate::warp::Ranks;
use bytemuck::Pod;

/// One warp tile of a share, loaded and ranked.
pub struct Step<K: Pod, V: Pod, S> {
    /// Its first place in the share.
    pub(super) offset: u32,
    pub(super) tile: WarpTile<S>,
    pub(super) keys: Items<K, S>,
    pub(super) values: Items<V, S>,
    pub(super) keep: Flags,
    pub(super) ranks: Ranks<S>,
}

/// What a share kept, and what all earlier ones add up to.
#[derive(Clone, Copy)]
pub struct Kept<T> {
    /// The items that it kept.
    pub(super) count: u32,
    /// Those that earlier shares kept. It is meaningless in a tile that keeps nothing, unless that is the last or the
    /// sink takes rejects.
    pub(super) before: u64,
    /// The total of the run that earlier shares end in. It means something only in a share that ends that run.
    pub(super) open_total: T,
}

impl<T> Kept<T> {
    /// The items kept up to the end of the share.
    pub(super) fn through(&self) -> u64 {
        self.before + u64::from(self.count)
    }
}
