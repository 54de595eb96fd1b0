//! The program, as its users run it.

use npyz::WriterBuilder;
use std::process::Command;

/// What it prints for a file of these `logits`, as an error if it fails.
fn sample<T: npyz::AutoSerialize>(
    shape: &[u64],
    logits: &[T],
    arguments: &str,
) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = npyz::WriteOptions::<T>::new().default_dtype().shape(shape);
    let mut writer = options.writer(file.as_file()).begin_nd().unwrap();
    logits.iter().for_each(|logit| writer.push(logit).unwrap());
    writer.finish().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_sampling"))
        .arg(file.path())
        .args(arguments.split_whitespace())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn draws(report: &str, row: usize) -> Vec<u32> {
    let list = report.lines().nth(1 + row).unwrap().split_once("drew [").unwrap().1;
    list.trim_end_matches(']').split(", ").map(|token| token.parse().unwrap()).collect()
}

#[test]
fn generated_logits_agree_with_the_host() {
    assert!(Command::new(env!("CARGO_BIN_EXE_sampling")).output().unwrap().status.success());
}

#[test]
fn tokens_come_as_often_as_their_share_of_the_nucleus() {
    // At temperature 2 the weights are 1, 6, 3 and 0.1, and the nucleus is the 6 and the 3.
    let logits = [1.0_f32, 6.0, 3.0, 0.1].map(|weight| 2.0 * weight.ln());
    let report =
        sample(&[8, 4], &logits.repeat(8), "--temperature 2 --top-p 0.85 --draws 100").unwrap();
    assert!(report.contains("row 0: top [1, 2, 0, 3], nucleus 2,"), "{report}");
    let all = Vec::from_iter((0..8).flat_map(|row| draws(&report, row)));
    let counts = [0, 1, 2, 3].map(|token| all.iter().filter(|&&drawn| drawn == token).count());
    assert!(matches!(counts, [0, 480..=586, _, 0]), "{counts:?}");
}

#[test]
fn a_token_of_weight_zero_is_never_drawn() {
    let (never, nan, always) = (f32::NEG_INFINITY, f32::NAN, f32::INFINITY);
    let logits = [[never, nan, -5.0, -200.0], [3.0, always, nan, never], [never; 4], [nan; 4]];
    let report = sample(&[4, 4], logits.as_flattened(), "--top-k 0 --top-p 1 --draws 50").unwrap();
    assert_eq!((draws(&report, 0), draws(&report, 1)), (vec![2; 50], vec![1; 50]));
    assert!(report.contains("row 2: no token can be drawn\nrow 3: no token"), "{report}");
}

#[test]
fn bad_input_is_named() {
    let refused = |result: Result<String, String>, cause: &str| {
        let error = result.unwrap_err();
        assert!(error.contains(cause), "{error}");
    };
    refused(sample(&[1], &[1.0_f64], ""), "must be float32");
    refused(sample(&[1, 1, 1], &[1.0_f32], ""), "one row, or a matrix");
    refused(sample::<f32>(&[3, 0], &[], ""), "from 1 to 2^31 logits");
    refused(
        sample(&[262_145], &vec![0.0_f32; 262_145], "--top-k 0"),
        "it must keep at most 262144",
    );
    refused(sample(&[1], &[1.0_f32], "--temperature 0"), "--temperature is 0");
    refused(sample(&[1], &[1.0_f32], "--top-p -0.5"), "--top-p is -0.5");
}
