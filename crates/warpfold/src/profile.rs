//! The ranges that profilers show.

use std::marker::PhantomData;

/// An NVTX range of this thread, until it is dropped. Without the feature it is nothing.
pub(crate) struct Range(PhantomData<*const ()>);

impl Range {
    pub(crate) fn begin(_plan: &str) -> Self {
        #[cfg(feature = "nvtx")]
        nvtx::range_push!("warpfold::{_plan}");
        Self(PhantomData)
    }
}

#[cfg(feature = "nvtx")]
impl Drop for Range {
    fn drop(&mut self) {
        nvtx::range_pop!();
    }
}
