//! Run lengths, the three-way partition and copies of segments, on every back end.

mod copies;
mod known_answers;
mod lengths;
mod three_way;

warpfold_tests::sweep!(lengths, three_way, copies);
