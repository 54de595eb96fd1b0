//! The three collectives that all calls are made of, and what carries them.

pub(crate) mod nccl;
pub(crate) mod threads;

use crate::Result;
use std::ops::Range;
use std::time::Duration;
use warpfold::{Backend, Queue, ViewMut};

/// One rank's end of a communicator.
pub(crate) trait Transport<B>: Send {
    /// Runs a `round` after the queue's work, and waits for it. Every rank must run one that matches.
    ///
    /// After an error the round's memory may still be in use, and only [`Self::abandon`] may be called.
    fn run(&mut self, queue: &Queue<B>, round: Round<'_, B>) -> Result<()>;

    /// The limit on each of its waits.
    fn timeout(&mut self) -> &mut Duration;

    /// Stops any round without waiting, and drops what is `in_use` once it has stopped.
    fn abandon(&mut self, in_use: Box<dyn Send>);
}

pub(crate) enum Round<'a, B> {
    /// `all` gets the `own` of each rank, in rank order.
    AllGather { own: ViewMut<'a, B, u8>, all: ViewMut<'a, B, u8> },
    /// Each of the `terms` becomes its sum over all ranks, with the same bits on each.
    AllReduce { terms: ViewMut<'a, B, u8>, number: Number },
    /// `into` gets what each rank has for this one, in rank order.
    Exchange { from: ViewMut<'a, B, u8>, into: ViewMut<'a, B, u8>, routes: Routes },
}

/// The type of a term of 64 bits. Integers wrap.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Integer,
    Float,
}

/// For each rank, this one included: which of our items go there, and how many come from there.
pub(crate) struct Routes {
    pub(crate) sends: Vec<Range<usize>>,
    pub(crate) receives: Vec<usize>,
}

impl Routes {
    /// The same in bytes, for items of this `size`.
    pub(crate) fn scaled(&self, size: usize) -> Self {
        Self {
            sends: self.sends.iter().map(|send| send.start * size..send.end * size).collect(),
            receives: self.receives.iter().map(|len| len * size).collect(),
        }
    }
}

impl<B: Backend> Round<'_, B> {
    pub(crate) fn bytes_sent(&self, rank: usize, ranks: usize) -> usize {
        match self {
            Self::AllGather { own, .. } => own.len() * (ranks - 1),
            Self::AllReduce { terms, .. } => 2 * terms.len() * (ranks - 1) / ranks,
            Self::Exchange { routes, .. } => {
                routes.sends.iter().map(Range::len).sum::<usize>() - routes.sends[rank].len()
            }
        }
    }
}
