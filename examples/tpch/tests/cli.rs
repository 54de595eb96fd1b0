//! The program, as its users run it.

use serde_json::{Value, json};
use std::process::{Command, Output};

fn tpch(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_tpch")).args(arguments).output().unwrap()
}

#[test]
fn the_answers_are_those_of_duckdb() {
    let expected = json!({
        "q6": "1193053.2253",
        "q1": [
            ["A", "F", "380456.00", "532348211.65", "505822441.4861", "526165934.000839", 14876],
            ["N", "F", "8971.00", "12384801.37", "11798257.2080", "12282485.056933", 348],
            ["N", "O", "742802.00", "1041502841.45", "989737518.6346", "1029418531.523350", 29181],
            ["R", "F", "381449.00", "534594445.35", "507996454.4067", "528524219.358903", 14902],
        ],
        "distinct_parts": 2000,
        "top_orders": [[52965, "447851.44"], [29158, "442631.25"], [44707, "438826.92"]],
    });
    for ranks in [&[][..], &["--ranks", "3"]] {
        let Output { stdout, stderr, .. } = tpch(&[&["--scale", "0.01", "--json"], ranks].concat());
        let stderr = String::from_utf8_lossy(&stderr);
        // A machine may have a GPU and no NCCL.
        if !stderr.contains("cannot load NCCL") {
            assert_eq!(serde_json::from_slice::<Value>(&stdout).expect(&stderr), expected);
        }
    }
}

#[test]
fn the_tables_have_a_time_for_each_query() {
    let text = String::from_utf8(tpch(&["--scale", "0.001"]).stdout).unwrap();
    assert_eq!(text.matches(", in ").count(), 4, "{text}");
    assert!(text.contains("\n  200\n"), "{text}");
}

#[test]
fn bad_options_are_named() {
    let cases = [
        (["--scale", "0"], "--scale is 0; it must be from 0.001 to 100"),
        (["--scale", "-1"], "--scale is -1"),
        (["--scale", "nan"], "--scale is NaN"),
        (["--scale", "1e6"], "--scale is 1000000"),
        (["--ranks", "0"], "--ranks is 0; it must be from 1 to 64"),
        (["--save", "."], "cannot create the folder ."),
    ];
    for (arguments, cause) in cases {
        let Output { status, stdout, stderr } = tpch(&arguments);
        assert!(
            !status.success()
                && stdout.is_empty()
                && String::from_utf8_lossy(&stderr).contains(cause),
            "{arguments:?}"
        );
    }
}
