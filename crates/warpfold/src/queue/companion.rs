//! What `warpfold-nccl` needs of a queue beyond its API. That crate depends on this exact version.

use crate::{Backend, Input, Queue, Result};
use bytemuck::Pod;
use std::sync::Arc;

#[doc(hidden)]
impl<B: Backend> Queue<B> {
    /// The same queue, but its waits do not report the bad data of this one's plans.
    pub fn __apart(&self) -> Self {
        Self { faults: Arc::default(), ..self.clone() }
    }

    /// How many items of `input` count, before any filter.
    pub fn __len<T: Pod>(&self, input: &impl Input<B, T>) -> Result<usize> {
        self.len(("input", input)).map(|len| len as usize)
    }

    /// The same after it.
    pub fn __kept<T: Pod>(&self, input: &impl Input<B, T>) -> Result<usize> {
        self.reporting(|queue| queue.kept(("input", input))).map(|len| len as usize)
    }

    /// Gives `work` the driver's handle of the stream, with its context current. It is `None` for a stream that a thread of CUDA's
    /// runtime could not use: one that differs by thread, or is not of a primary context.
    pub fn __on_stream<R>(&self, work: impl FnOnce(Option<usize>) -> R) -> Result<R> {
        self.waiting_call().map(|call| work(call.device().stream()))
    }
}
