//! The one error type.

use std::fmt::Debug;
use std::time::Duration;

/// The result of a call on a [`Group`](crate::Group).
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its inputs are as they were.
///
/// In a group, the first four reach every rank in the same call, and the group works as before. A `Timeout` or a `Transport`
/// [ends](crate::Group::has_ended) it on this rank, and the other ranks get one of the two within their timeout. So does a `ThisRank` from
/// a stream that has faulted or is capturing, as that rank cannot tell the others.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This rank's own work failed: it refused an argument, found bad data or ran out of memory.
    #[error("rank {rank}: {cause}")]
    #[non_exhaustive]
    ThisRank {
        /// Its number.
        rank: usize,
        /// What its queue said.
        cause: Box<warpfold::Error>,
    },

    /// The same of another rank.
    #[error("rank {rank}: {cause}")]
    #[non_exhaustive]
    OtherRank {
        /// The lowest one that failed.
        rank: usize,
        /// The message of its error.
        cause: String,
    },

    /// The ranks differ in the call, its types or an argument that is not sharded.
    #[error("rank {} calls `{}`, but rank {} calls `{}`", ranks[0], calls[0], ranks[1], calls[1])]
    #[non_exhaustive]
    Disagreement {
        /// Rank 0, and the lowest that differs from it.
        ranks: [usize; 2],
        /// What those two called.
        calls: [String; 2],
    },

    /// A value that is not allowed, such as an index past the end of all shards.
    #[error("`{argument}` is {value}; it must be {needed}")]
    #[non_exhaustive]
    InvalidArgument {
        /// Which argument.
        argument: &'static str,
        /// What was given.
        value: String,
        /// What is allowed.
        needed: String,
    },

    /// Some rank has died, or has not got to the call in time. That may be this one, with earlier work in its queue.
    #[error(
        "the ranks did not all answer within {timeout:?}; one may have died, or may need a longer timeout"
    )]
    #[non_exhaustive]
    Timeout {
        /// How long this rank waited.
        timeout: Duration,
    },

    /// NCCL reported an error, or a rank on another thread has left.
    #[error("the connection between the ranks failed: {cause}")]
    #[non_exhaustive]
    Transport {
        /// What NCCL said.
        cause: String,
    },

    /// An earlier error or panic has ended the group.
    #[error("an earlier failure has ended this group; make a new one on every rank")]
    Ended,

    /// What `?` makes of an error from your own call on a queue. No call of this crate returns it, and the other ranks are not told.
    #[error(transparent)]
    Queue(Box<warpfold::Error>),

    /// The NCCL library is missing or too old.
    #[error("cannot load NCCL: {cause}")]
    #[non_exhaustive]
    NoNccl {
        /// What the system's loader said, or the version that it found.
        cause: String,
    },
}

// The crate must also compile without this. So no `?` of its own can take one rank out of a call without the others.
#[cfg(not(test))]
impl From<warpfold::Error> for Error {
    fn from(error: warpfold::Error) -> Self {
        Self::Queue(error.into())
    }
}

impl Error {
    pub(crate) fn invalid(
        argument: &'static str,
        value: impl Debug,
        needed: impl Into<String>,
    ) -> Self {
        Self::InvalidArgument { argument, value: format!("{value:?}"), needed: needed.into() }
    }

    /// For `map_err` of what this `rank` cannot tell the others.
    pub(crate) fn on(rank: usize) -> impl Fn(warpfold::Error) -> Self + Copy {
        move |cause| Self::ThisRank { rank, cause: cause.into() }
    }
}
