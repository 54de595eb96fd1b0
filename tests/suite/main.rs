//! One suite for every back end. GPU tests are ignored unless asked for, as `cargo xtask test` does.

#[macro_use]
mod support;

mod bad_arguments;
mod by_key;
mod histogram;
mod kernels;
mod known_answers;
mod plans;
mod reduce;
mod select;
mod sweep;
mod user_functions;
