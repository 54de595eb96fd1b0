//! Pastes programs into the holes of a kernel's PTX.
//!
//! All the text comes from the shipped kernel, the shipped operations and this module. Of an expression, only its shape gets
//! here: its constants and addresses are *slots* of a second parameter, which the kernel gains.

mod arrays;
mod code;
mod hole;
mod template;

use super::program::Program;
use crate::{Error, Result};
use code::{Code, emit};
use hole::Filler;
use template::{Hole, Template};
use warpfold_kernels::launch::Bounds;

const SLOTS: &str = "warpfold_slots";

/// What the parameters of a launch may have together.
const MOST_PARAMETER_BYTES: usize = 4096;

/// The programs of a plan's inputs, with the place of each one's first slot. Inputs in memory have none.
pub(super) type Programs = [Option<(Program, usize)>];

pub(super) fn slots(programs: &Programs) -> usize {
    programs.iter().flatten().map(|(program, _)| program.slots.len()).sum()
}

/// The kernel in `ptx`, which has these `bounds`, with the `programs` in its holes. If it `has_all` its inputs among
/// those, it never reaches a hole for a later one.
pub(super) fn splice(
    ptx: &str,
    bounds: Bounds,
    (programs, has_all): (&Programs, bool),
) -> Result<String> {
    let template = Template::parse(ptx)
        .ok_or_else(|| Error::unsupported("this kernel cannot take an expression, as it reads its input in a function that was not inlined"))?;
    let (mut code, bytes) = (Code::default(), 8 * slots(programs));
    if template.parameter_bytes.next_multiple_of(8) + bytes > MOST_PARAMETER_BYTES {
        return Err(Error::unsupported(
            "the expressions of this call have too many constants and buffers for one launch; `evaluate` one of them first",
        ));
    }
    emit!(code, "{},\n.param .align 8 .b8 {SLOTS}[{bytes}]\n)", template.head);
    emit!(code, ".maxnreg {}", registers(&template, bounds, programs));
    // ptxas moves no load ahead of a report. So the holes of one stretch of arithmetic share theirs, which comes at its end.
    let mut unreported = vec![None; programs.len()];
    for line in &template.body {
        let filled = line
            .hole
            .as_ref()
            .and_then(|(input, hole)| Some((*input, programs.get(*input)?.as_ref()?, hole)));
        let Some((input, &(ref program, first_slot), hole)) = filled else {
            for (values, program) in
                unreported.iter_mut().zip(programs).filter(|_| !line.is_straight())
            {
                if let (Some(values), Some((program, first_slot))) = (values.take(), program) {
                    Filler { code: &mut code, program, first_slot: *first_slot }.report(&values);
                }
            }
            // Dropping the code for the weights that a plan lacks spares the driver much of its time.
            let is_dead =
                has_all && line.hole.as_ref().is_some_and(|(input, _)| *input >= programs.len());
            code.line(if is_dead { "trap; exit;" } else { line.text });
            continue;
        };
        let mut filler = Filler { code: &mut code, program, first_slot };
        match hole {
            Hole::Read { address, bytes, words, kept } => {
                unreported[input] =
                    Some(filler.read((address, *bytes), (words, kept), unreported[input].as_ref()));
            }
            Hole::Prefetch { address } => filler.prefetch(address),
        }
    }
    Ok(code.text)
}

/// A kernel's own limit on registers suits its loads of one array. More columns and longer programs get more, at the cost of
/// resident blocks. A launch may have twice the threads of a small block, and must still fit.
fn registers(template: &Template<'_>, bounds: Bounds, programs: &Programs) -> u32 {
    let more = |(input, hole): &(usize, Hole<'_>)| {
        let (Hole::Read { bytes, .. }, (program, _)) = (hole, programs.get(*input)?.as_ref()?)
        else {
            return None;
        };
        let (rows, vectors) =
            (bytes.div_ceil(program.item as usize), if program.stores.is_empty() { 2 } else { 1 });
        Some(
            vectors * (rows * program.row_bytes()).saturating_sub(*bytes) / 4
                + program.steps.len() / 2,
        )
    };
    let more =
        template.body.iter().filter_map(|line| more(line.hole.as_ref()?)).max().unwrap_or(0) as u32;
    let (own, most) =
        (template.registers, Bounds { threads: bounds.threads.max(512), blocks: 1 }.registers());
    // ptxas finds a few by ordering loads later, which costs far less than a block.
    if more <= own / 3 { own } else { (own + more / 8 * 8).min(most).max(own) }
}
