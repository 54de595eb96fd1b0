//! What a GPU would be given for the expressions of the other tests must assemble.

use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use warpfold::{Emulator, Queue};
use warpfold_build::ptxas::stack_bytes;
use warpfold_tests::{Case, Trial, sweep};

/// The most that a kernel with an expression of these tests may spill.
const MOST_SPILLED_BYTES: u32 = 256;

#[test]
#[ignore = "needs ptxas"]
fn every_splice_assembles() {
    let (emulator, spliced) = (Emulator::new(), Arc::new(Mutex::new(BTreeSet::new())));
    let witnessed = Arc::clone(&spliced);
    emulator.__witness_splices(Box::new(move |name, splice| {
        let families =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../kernels-ptx/ptx").read_dir().unwrap();
        let mut shipped = families.filter_map(|family| {
            std::fs::read_to_string(family.unwrap().path().join(format!("{name}.ptx"))).ok()
        });
        witnessed
            .lock()
            .unwrap()
            .insert((name.to_owned(), splice(&shipped.next().unwrap()).unwrap()));
    }));
    let queue = Queue::new(emulator).unwrap();
    sweep(
        &queue,
        [
            crate::consumers::all(),
            crate::inputs::all(),
            crate::operations::all(),
            crate::weighted::all(),
        ]
        .concat(),
    );
    for (_, check) in crate::operations::every_type() {
        check(&mut Trial::new(queue.clone(), Case { len: 9, variant: 0, seed: 0 }));
    }

    let (folder, spliced) = (tempfile::tempdir().unwrap(), spliced.lock().unwrap());
    let assemble = |(index, (name, ptx)): (usize, &(String, String))| {
        let (file, architecture) =
            (folder.path().join(format!("{index}_{name}.ptx")), ["sm_75", "sm_90"][index % 2]);
        assert!(
            !ptx.contains("OPERAND") && ptx.contains("ld.param.b64 %x"),
            "{name} was not spliced"
        );
        std::fs::write(&file, ptx).unwrap();
        let bytes = stack_bytes(Path::new("ptxas"), &file, architecture).unwrap();
        (bytes > MOST_SPILLED_BYTES)
            .then(|| format!("{name} spills {bytes} bytes for {architecture}"))
    };
    let problems: Vec<_> =
        Vec::from_iter(spliced.iter()).into_par_iter().enumerate().filter_map(assemble).collect();
    assert!(spliced.len() > 300 && problems.is_empty(), "of {}: {problems:#?}", spliced.len());
}
