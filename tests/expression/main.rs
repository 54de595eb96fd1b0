//! Expressions, in every primitive that takes them, on every back end.

#[cfg(feature = "emulator")]
mod assembled;
mod consumers;
mod inputs;
mod known_answers;
mod operations;
mod refusals;
mod terms;
mod weighted;

warpfold_tests::sweep!(consumers, inputs, operations, weighted);
