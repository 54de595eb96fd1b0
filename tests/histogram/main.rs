//! Histograms, on every back end.

mod bins;
mod known_answers;
mod shapes;

// Over a range too wide for the narrow binner, 16-bit samples reach at most two bins.
warpfold_tests::sweep!(bins, shapes; unreachable "histogram_wide_u16_cached_x1", "histogram_wide_u16_sliced_x1");
