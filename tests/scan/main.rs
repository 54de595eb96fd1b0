//! Scans, on every back end.

mod by_key;
mod known_answers;
mod long_inputs;
mod operators;
mod sums;

warpfold_tests::sweep!(sums, operators, by_key);
