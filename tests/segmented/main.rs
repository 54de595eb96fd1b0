//! Reductions of segments, on every back end.

mod bad_data;
mod known_answers;
mod reductions;

warpfold_tests::sweep!(reductions);
