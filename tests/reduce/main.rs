//! Reductions, on every back end.

mod built_in;
mod known_answers;
mod user_functions;

warpfold_tests::sweep!(built_in, user_functions);
