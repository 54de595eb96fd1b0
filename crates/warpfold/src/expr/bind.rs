//! From the expressions of a run to the parameters of its plan's program.

use super::graph::{Borrowed, Constant, Role, common_len};
use super::node::{NONE, Parameter};
use super::program::{Program, Slot};
use super::{MOST_BUFFERS, MOST_CONSTANTS, MOST_NODES};
use crate::call::Call;
use crate::fusion::{Computed, Rows};
use crate::{Backend, Error, Result};
use warpfold_kernels::expr::Size;
use warpfold_kernels::memory::Span;

/// No vector has more items.
const WIDEST_VECTOR: u64 = 16;

/// What a run has beside its expressions.
#[derive(Clone, Copy)]
pub(super) struct Context<'c> {
    /// What an error calls them.
    pub(super) argument: &'static str,
    /// The address of the plan's record, if its program may report.
    pub(super) record: u64,
    /// The length that an expression takes on if it has none.
    pub(super) len: Option<u64>,
    /// The addresses of the outputs.
    pub(super) outputs: &'c [u64],
    /// In place, the size of the items and their rows.
    pub(super) overwrites: Option<(Size, Rows)>,
}

/// What a run has for each constant and each buffer of its plan.
struct Leaves<'g, 'a, B> {
    constants: [Option<&'g Constant>; MOST_CONSTANTS],
    buffers: [Option<&'g Borrowed<'a, B>>; MOST_BUFFERS],
}

impl Program {
    /// Checks that the `inputs` have its shape, has the `call` check their memory, and adds their parameters to its slots.
    pub(super) fn bind<'a, B: Backend>(
        &self,
        call: &mut Call<'a, B>,
        inputs: &[Computed<'a, B>],
        context: Context<'_>,
    ) -> Result<Rows> {
        let Context { argument, .. } = context;
        let (mut leaves, mut len) = (Leaves { constants: [None; _], buffers: [None; _] }, None);
        for (index, input) in inputs.iter().enumerate() {
            len = common_len(len, input.expression.graph().checked()?.len)?;
            if inputs.len() != self.roots.len()
                || self.find_leaves(index, *input, &mut leaves).is_none()
            {
                return Err(Error::other_shape(argument));
            }
        }
        let len = len.map(|len| len as u64).or(context.len).ok_or_else(|| no_length(argument))?;

        let (mut lent, mut count) =
            ([Rows { address: 0, len: 0, count: Span::EMPTY }; MOST_BUFFERS], Span::EMPTY);
        for (buffer, lent) in
            leaves.buffers.iter().zip(&mut lent).filter_map(|(buffer, lent)| buffer.zip(Some(lent)))
        {
            *lent = buffer.lend(call, argument, context.overwrites)?;
            if buffer.role == Role::Rows {
                count = one_count(argument, count, lent.count)?;
            }
        }
        for input in inputs {
            let own = input
                .expression
                .graph()
                .buffers
                .iter()
                .copied()
                .filter(|buffer| buffer.role == Role::Count);
            for buffer in own.chain(input.count.map(|count| Borrowed::new(count, Role::Count))) {
                count = one_count(argument, count, buffer.lend(call, argument, None)?.count)?;
            }
        }
        if !self.reports.is_empty() {
            // SAFETY: it is that of the plan's queue, on which the call is made.
            unsafe { call.faults(context.record) };
        }

        let buffer = |index: u16| lent[usize::from(index)];
        let address = |index: u16, is_output| {
            if is_output { context.outputs[usize::from(index)] } else { buffer(index).address }
        };
        let lead = self.leader().map_or(0, |array| {
            address(array.index, array.is_output) / array.size as u64 % WIDEST_VECTOR
        });
        call.fused.slots.extend(self.slots.iter().map(|&slot| {
            match slot {
                Slot::Lead => lead,
                Slot::LastPlace => lead.saturating_add(len).saturating_sub(1),
                Slot::Origin(array) => {
                    address(array.index, array.is_output).wrapping_sub(lead * array.size as u64)
                }
                Slot::Parameter(Parameter::Constant(index)) => {
                    leaves.constants[usize::from(index)].expect("each node was matched").bits
                }
                Slot::Parameter(Parameter::Address(index)) => buffer(index).address,
                Slot::Parameter(Parameter::Len(index)) => buffer(index).len,
                Slot::Parameter(Parameter::Count(index)) => buffer(index).count.address(),
                Slot::Parameter(Parameter::Density(index)) => {
                    ((u128::from(buffer(index).len) << 64) / u128::from(len.max(1)))
                        .try_into()
                        .unwrap_or(u64::MAX)
                }
                Slot::Parameter(Parameter::Record) => context.record,
            }
        }));
        Ok(Rows { address: lead * self.item as u64, len, count })
    }

    /// Walks one root and an `input` side by side, and returns nothing if they differ. Nodes of the plan may be one node in
    /// the run, as when it has the same column twice.
    fn find_leaves<'a, B: Backend>(
        &self,
        root: usize,
        input: Computed<'a, B>,
        leaves: &mut Leaves<'a, 'a, B>,
    ) -> Option<()> {
        let (graph, root, mut theirs) =
            (input.expression.graph(), self.roots[root], [NONE; MOST_NODES]);
        theirs[usize::from(root)] = graph.root;
        for id in (0..=root).rev() {
            let (own, Some(mut other)) =
                (self.nodes[id], graph.nodes.0.get(usize::from(theirs[usize::from(id)])).copied())
            else {
                continue;
            };
            match ({ own.kind }.leaves(), other.kind.leaves()) {
                ([Some(own), _], [Some(other), _]) => {
                    let constant = &graph.constants[usize::from(std::mem::replace(other, *own))];
                    (*leaves.constants[usize::from(*own)].get_or_insert(constant) == constant)
                        .then_some(())?;
                }
                ([_, Some(own)], [_, Some(other)]) => {
                    let buffer = &graph.buffers[usize::from(std::mem::replace(other, *own))];
                    leaves.buffers[usize::from(*own)]
                        .get_or_insert(buffer)
                        .is_same(buffer)
                        .then_some(())?;
                }
                _ => {}
            }
            (own.kind == other.kind && own.size == other.size).then_some(())?;
            for (&own, &other) in own.operands().iter().zip(&other.operands) {
                [NONE, other]
                    .contains(&std::mem::replace(&mut theirs[usize::from(own)], other))
                    .then_some(())?;
            }
        }
        Some(())
    }
}

pub(super) fn no_length(argument: &str) -> Error {
    Error::unsupported(format!(
        "`{argument}` has no length: an expression gets one from a column or from `index`"
    ))
}

/// The count of an expression that has the `first` so far, and another column with the `second`.
pub(crate) fn one_count(argument: &str, first: Span<u64>, second: Span<u64>) -> Result<Span<u64>> {
    match (first.len(), second.len()) {
        (0, _) => Ok(second),
        (_, 0) => Ok(first),
        _ if first.address() == second.address() => Ok(first),
        _ => Err(Error::unsupported(format!(
            "`{argument}` has two counts on the device; all of an expression can have one"
        ))),
    }
}
