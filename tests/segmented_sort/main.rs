//! Sorts of segments and searches in them, on every back end.

mod known_answers;
mod searches;
mod sorts;

warpfold_tests::sweep!(sorts, searches);
