//! Merges, merge sorts and searches, on every back end.

mod comparators;
mod known_answers;
mod numbers;

warpfold_tests::sweep!(numbers, comparators);
