//! The demo as its users run it.

use serde_json::{Value, json};
use std::fs;
use std::process::Command;

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!(
        "{:117}\n",
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}")
    );
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

fn floats(values: &[f32]) -> Vec<u8> {
    npy(
        "<f4",
        "False",
        &format!("({},)", values.len()),
        &Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())),
    )
}

/// The JSON or the error, and what was saved.
fn demo(file: &[u8], arguments: &str) -> (Result<Value, String>, Option<Vec<u8>>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.npy"), file).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_demo"));
    let output = command
        .current_dir(&folder)
        .args(["in.npy", "--json"])
        .args(arguments.split_whitespace())
        .output()
        .unwrap();
    assert_eq!(fs::read(folder.path().join("in.npy")).unwrap(), file);
    let result = match output.status.success() {
        true => Ok(serde_json::from_slice(&output.stdout).unwrap()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    };
    (result, fs::read(folder.path().join("out.npy")).ok())
}

#[track_caller]
fn expect(file: &[u8], arguments: &str, expected: Value) {
    let got = demo(file, arguments).0.unwrap();
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(&got[key], value, "{key}"));
}

#[test]
fn any_byte_order_and_layout_is_read_as_numpy_does() {
    let columns = npy(">i2", "True", "(2, 3)", &[0, 1, 0, 9, 0, 2, 0, 5, 255, 253, 0, 6]);
    expect(
        &columns,
        "--bins 2 --range -1e1 10 --above 4.5",
        json!({"sum": 20, "argmin": 2, "argmax": 3, "histogram": [1, 5], "selected": 3}),
    );
    expect(
        &columns,
        "--bins 2 --range 0.5 3.5 --above -1e30",
        json!({"histogram": [1, 1], "selected": 6}),
    );
    let saved = demo(&columns, "--above 4 --save out.npy").1.unwrap();
    assert_eq!(npyz::NpyFile::new(&saved[..]).unwrap().into_vec::<i16>().unwrap(), [9, 5, 6]);
    expect(
        &npy("<u8", "False", "()", &[255; 8]),
        "--bins 2",
        json!({"max": u64::MAX, "histogram": [1, 0]}),
    );
}

#[test]
fn empty_constant_and_non_finite_data_work() {
    expect(
        &floats(&[]),
        "--bins 2",
        json!({"count": 0, "sum": 0.0, "min": null, "argmax": null, "histogram": [0, 0]}),
    );
    expect(&floats(&[3.0; 4]), "--bins 2", json!({"histogram": [4, 0]}));
    expect(
        &floats(&[f32::NAN]),
        "--bins 1",
        json!({"min": "NaN", "argmin": null, "histogram": [0]}),
    );
    let mixed = floats(&[f32::NEG_INFINITY, 1.0, 2.0, f32::INFINITY]);
    expect(
        &mixed,
        "--bins 2 --above 1e39",
        json!({"sum": "NaN", "min": "-inf", "max": "inf", "histogram": [1, 1], "selected": 1}),
    );
    expect(&mixed, "--bins 2 --range -1e300 1e300", json!({"histogram": [0, 2]}));
}

#[test]
fn rounding_that_builds_up_in_a_long_sum_is_not_called_an_error() {
    let tenths = npy("<f8", "False", "(8000000,)", &0.1_f64.to_le_bytes().repeat(8_000_000));
    let sum = demo(&tenths, "--bins 1 --above 1").0.unwrap()["sum"].as_f64().unwrap();
    assert!((sum - 800_000.0).abs() < 1e-6, "{sum}");
}

#[test]
fn errors_name_their_cause_and_write_nothing() {
    let one = floats(&[1.0]);
    let cases = [
        (&b"hello"[..], "", "not a valid .npy file"),
        (&one[..one.len() - 1], "", "truncated"),
        (&npy("<c8", "False", "(0,)", &[]), "", "'<c8' is unsupported"),
        (&one, "--bins 0 --save out.npy", "`bins` is 0"),
        (&one, "--range 2 1 --save out.npy", "reversed"),
        (&one, "--range 0 inf", "must be finite"),
        (&one, "--save ./in.npy", "would overwrite the input"),
    ];
    for (file, arguments, cause) in cases {
        let (result, saved) = demo(file, arguments);
        assert!(
            result.as_ref().is_err_and(|message| message.contains(cause)) && saved.is_none(),
            "{result:?}"
        );
    }
}

#[test]
fn the_largest_values_and_the_percentiles_leave_nan_out() {
    let largest = [(2, 9.0), (4, 9.0), (0, 4.0), (3, -1.0)]
        .map(|(index, value)| json!({"index": index, "value": value}));
    let percentiles =
        json!({"1": -1.0, "5": -1.0, "25": -1.0, "50": 4.0, "75": 9.0, "95": 9.0, "99": 9.0});
    expect(
        &floats(&[4.0, f32::NAN, 9.0, -1.0, 9.0]),
        "",
        json!({"largest": largest, "percentiles": percentiles}),
    );
    expect(&floats(&[f32::NAN]), "", json!({"largest": [], "percentiles": {}}));
}
