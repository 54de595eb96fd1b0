//! One suite for every back end. GPU tests are ignored unless asked for, as `cargo xtask test` does.

#[macro_use]
mod support;

mod bad_arguments;
mod by_key;
mod histogram;
mod kernels;
mod known_answers;
mod long_runs;
mod plans;
mod reduce;
mod select;
mod storage;
mod sweep;
mod user_functions;
