//! Merges, merge sorts and searches, on every back end.

mod comparators;
mod known_answers;
mod long_inputs;
mod numbers;

warpfold_tests::sweep!(numbers, comparators, long_inputs);
