//! Top-k and nth, on every back end.

mod known_answers;
mod ranks;

warpfold_tests::sweep!(ranks);
