//! The float functions for kernel files against `std`'s. `select/same_meaning.rs` shows that the GPU gives the same bits.

use warpfold::math;

macro_rules! agree_with_std {
    ($test:ident, $float:ident, $bits:ident) => {
        #[test]
        fn $test() {
            let mut rng = fastrand::Rng::with_seed(0);
            let ends = [
                0.0,
                0.5,
                <$float>::next_down(0.5),
                1.0,
                2.5,
                $float::MAX,
                $float::INFINITY,
                $float::NAN,
            ];
            let random = (0..1_000_000).map(|draw| match draw % 3 {
                0 => $float::from_bits(rng.$bits(..)),
                1 => rng.$float() * 1.1 * $float::MAX.ln(),
                _ => rng.$float() * 2.0,
            });
            for x in ends.into_iter().chain(random).flat_map(|x| [x, -x]) {
                let ulps = |ours: $float, theirs: $float| match ours.is_nan() && theirs.is_nan() {
                    true => 0,
                    false => ours.to_bits().abs_diff(theirs.to_bits()),
                };
                assert_eq!(ulps(math::round(x), x.round()), 0, "round({x:e})");
                assert!(ulps(math::exp(x), x.exp()) <= 1, "exp({x:e})");
                assert!(ulps(math::ln(x), x.ln()) <= 1, "ln({x:e})");
            }
        }
    };
}

agree_with_std!(f32_functions_agree_with_std, f32, u32);
agree_with_std!(f64_functions_agree_with_std, f64, u64);
