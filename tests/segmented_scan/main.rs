//! Scans of segments, on every back end.

mod known_answers;
mod scans;

warpfold_tests::sweep!(scans);
