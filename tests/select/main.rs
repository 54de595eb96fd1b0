//! Selects, partitions and reductions by key, on every back end.

mod by_key;
mod known_answers;
mod long_runs;
mod predicates;
mod same_meaning;
mod user_functions;

warpfold_tests::sweep!(predicates, by_key, user_functions);
