//! What concerns every family at once, on every back end.

mod bad_arguments;
mod math;
mod plans;
mod storage;
mod transfers;
