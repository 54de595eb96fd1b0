//! Maps, differences, gather and scatter, on every back end.

mod known_answers;
mod maps;
mod moves;

warpfold_tests::sweep!(maps, moves);
