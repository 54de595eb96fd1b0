//! Radix sorts, on every back end.

mod known_answers;
mod numbers;
mod user_keys;

warpfold_tests::sweep!(numbers, user_keys);
