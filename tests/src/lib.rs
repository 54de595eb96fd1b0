//! What the test programs share. It also has `cargo test` compile the code in the manual.
//!
//! Each test runs on every back end. Those for a GPU are ignored unless asked for, as `cargo xtask test` does.

#![allow(missing_docs)]

pub mod kernels;
pub mod maps;
pub mod operations;
pub mod orders;
mod support;

pub use support::*;

use std::error::Error;
use std::fmt::Debug;
use std::process::Command;

/// Runs the current test again in a process of its own, where it may capture a graph or kill a context.
pub fn alone(test: impl FnOnce()) {
    const INSIDE: &str = "WARPFOLD_TEST_ALONE";
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args(["--ignored", "--exact", &name]).env(INSIDE, "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{}: {report}", output.status);
}

/// Asserts that a call failed with a message that has `cause` in it.
#[track_caller]
pub fn refused<T: Debug>(result: Result<T, impl Error>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}

#[cfg(all(doctest, feature = "cust"))]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "cust", feature = "cudarc"))]
#[doc = include_str!("../../docs/back-ends.md")]
struct BackEnds;

#[cfg(doctest)]
#[doc = include_str!("../../docs/guide.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/many-gpus.md")]
struct ManyGpus;

// With a GPU back end, its kernels would have to be in this package's build.rs.
#[cfg(all(doctest, not(any(feature = "cust", feature = "cudarc"))))]
#[doc = include_str!("../../docs/own-types.md")]
struct OwnTypes;
