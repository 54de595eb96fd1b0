//! Plans whose kernels have expressions pasted into them.

use super::bind::{Context, no_length, one_count};
use super::graph::{Graph, Role};
use super::node::Kind;
use super::program::Program;
use super::splice::{slots, splice};
use super::staged::Staged;
use super::{Expr, MOST_SLOTS};
use crate::call::{Call, Named};
use crate::device::{Entered, Lease};
use crate::fusion::{
    Computed, Counting, Expression, Fusion, Kernels, Operands, Others, Route, Rows,
};
use crate::{Backend, Error, Input, Queue, Result, ViewMut};
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use warpfold_kernels::expr::{Size, Type};
use warpfold_kernels::launch::Holes;
use warpfold_kernels::memory::Span;

/// The programs of a plan's inputs, and what keeps its kernels loaded.
pub(super) struct Spliced {
    programs: Vec<Option<(Program, usize)>>,
    record: u64,
    _leases: Vec<Lease>,
}

/// Collects all the bytes of a value's hash, which then tell it from any other.
#[derive(Default)]
struct Key(Vec<u8>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only its bytes are used")
    }
}

pub(super) fn refused_filter(argument: &str) -> Error {
    Error::unsupported(format!(
        "`{argument}` has a filter, which this call cannot take; `evaluate` it first, or use `if_else`"
    ))
}

impl Spliced {
    /// Pastes each program into these `kernels`. `filtered` names an input that has a filter.
    pub(super) fn new<B: Backend>(
        queue: &Queue<B>,
        (programs, others): (Vec<Option<Program>>, Others),
        filtered: Option<&str>,
        kernels: &mut dyn Kernels,
    ) -> Result<Self> {
        let mut taken = 0;
        let mut place = |program: Program| {
            let first = taken;
            taken += program.slots.len();
            (program, first)
        };
        let programs = Vec::from_iter(programs.into_iter().map(|program| program.map(&mut place)));
        if slots(&programs) > MOST_SLOTS {
            return Err(Error::unsupported(format!(
                "the expressions of one call may have at most {MOST_SLOTS} parameters together; `evaluate` one of them first"
            )));
        }
        let (device, mut key, mut leases) =
            (Entered::new(&*queue.device)?, Key::default(), Vec::new());
        programs.hash(&mut key);
        kernels.each(&mut |function, bounds, holes| {
            if let Some(argument) = filtered.filter(|_| holes != Holes::Filtered) {
                return Err(refused_filter(argument));
            }
            let (spliced, lease) = device.load_spliced(function.code, &key.0, &|ptx| {
                splice(ptx, bounds, (&programs, others == Others::Widened))
            })?;
            *function = spliced;
            leases.push(lease);
            Ok(())
        })?;
        let may_report = programs.iter().flatten().any(|(program, _)| !program.reports.is_empty());
        let record = if may_report { queue.faults.address(&*device)? } else { 0 };
        Ok(Self { programs, record, _leases: leases })
    }

    pub(super) fn program(&self, input: usize) -> Option<&Program> {
        Some(&self.programs.get(input)?.as_ref()?.0)
    }

    /// That of a run which has no output in its programs.
    pub(super) fn context(&self, argument: &'static str) -> Context<'static> {
        Context { argument, record: self.record, len: None, outputs: &[], overwrites: None }
    }
}

impl<B: Backend> Fusion<B> for Spliced {
    fn has(&self, input: usize) -> bool {
        self.program(input).is_some()
    }

    fn bind<'a>(
        &self,
        call: &mut Call<'a, B>,
        input: usize,
        (argument, own): Named<Computed<'a, B>>,
    ) -> Result<Rows> {
        let program = self.program(input).expect("it has that input");
        let context = Context { len: call.fused.len, ..self.context(argument) };
        match call.fused.guard.filter(|_| program.roots.len() == 2) {
            Some(guard) => program.bind(call, &[guard, own], context),
            None => program.bind(call, &[own], context),
        }
    }

    fn slots(&self) -> usize {
        slots(&self.programs)
    }

    fn emulate(&self, slots: &[u64], (input, address): (u32, u64), into: &mut [u8]) -> Option<u32> {
        let (program, first) =
            self.programs.get(input as usize)?.as_ref().filter(|_| B::__EMULATED)?;
        if into.is_empty() {
            return Some(0);
        }
        // SAFETY: a hole is filled only in a launch of the call that these slots are from, and reads only that call's rows.
        Some(unsafe { program.emulate(&slots[*first..], address, into) })
    }
}

impl<B: Backend> Expression<B> for Graph<'_, B> {
    fn graph(&self) -> &Graph<'_, B> {
        self
    }

    fn is_filtered(&self) -> bool {
        self.has(|kind| kind == Kind::Filter)
    }

    fn has_wide_column(&self) -> bool {
        self.nodes
            .0
            .iter()
            .any(|node| matches!(node.kind, Kind::Column(_)) && node.size >= Size::Four)
    }

    fn len(
        &self,
        queue: &Queue<B>,
        (argument, count): Named<Option<&dyn Input<B, u64>>>,
        which: Counting,
    ) -> Result<u64> {
        let graph = Graph::of(Computed { expression: self.checked()?, count });
        let len = match (self.len, which) {
            (Some(len), _) | (None, Counting::Beside(len)) => len as u64,
            _ => return Err(no_length(argument)),
        };
        if which == Counting::Kept && self.is_filtered() {
            // The value stays a part of it for the sake of its filters, but is never computed.
            let ones = graph.then(Type::U32, |Graph { nodes, root, .. }| {
                let (always, size) = (nodes.literal(Type::Bool.size(), 1), nodes[*root].size);
                let one = nodes.literal(size, 1);
                let one = nodes.choose(always, [one, *root]);
                Ok(nodes.cast(one, size.unsigned(), Type::U32))
            });
            return queue.sum(&Expr::<B, u32>::new(ones));
        }
        let (mut call, mut count) = (queue.waiting_call()?, Span::EMPTY);
        for buffer in
            graph.buffers.iter().filter(|buffer| matches!(buffer.role, Role::Rows | Role::Count))
        {
            count = one_count(argument, count, buffer.lend(&mut call, argument, None)?.count)?;
        }
        call.resolve(len, count)
    }

    fn write(
        &self,
        queue: &Queue<B>,
        count: Option<&dyn Input<B, u64>>,
        result: &mut ViewMut<'_, B, u8>,
    ) -> Result<()> {
        super::evaluate::write_bytes(queue, Computed { expression: self, count }, result)
    }

    fn fuse(
        &self,
        (queue, max_items): (&Queue<B>, usize),
        operands: &Operands<'_, B>,
        route: Route<'_>,
    ) -> Result<Arc<dyn Fusion<B>>> {
        let (kernels, others) = match route {
            Route::Spliced(kernels, others) => (kernels, others),
            Route::WrittenOut(along) => {
                return Ok(Arc::new(Staged::new(
                    (queue, max_items),
                    (operands[0].0, self),
                    along,
                )?));
            }
        };
        let graphs = Vec::from_iter(
            operands.iter().map(|(_, operand)| operand.map(|operand| operand.expression.graph())),
        );
        // An input must know which rows another drops, if it has faults that would be none there. A weight drops no row.
        let first = graphs[0].filter(|first| others == Others::Flagged || first.is_filtered());
        let second = graphs.get(1).copied().flatten();
        let second = second.filter(|second| others != Others::Widened && second.is_filtered());
        let program = |(input, graph): (usize, &Option<&Graph<'_, B>>)| {
            let (guard, others) = match (input, others) {
                (0, Others::FirstWidened) => (None, Others::Widened),
                (0, _) => (second, Others::Plain),
                _ => (first, others),
            };
            let program = |graph: &Graph<'_, B>| match guard
                .filter(|_| graph.has(|kind| matches!(kind, Kind::Check(..))))
            {
                Some(guard) => Program::reading(&[guard, graph], 1, others),
                None => Program::reading(&[graph], 0, others),
            };
            graph.map(program).transpose()
        };
        let programs = graphs.iter().enumerate().map(program).collect::<Result<_>>()?;
        let filtered = operands
            .iter()
            .find(|(_, operand)| operand.is_some_and(|operand| operand.expression.is_filtered()));
        Ok(Arc::new(Spliced::new(
            queue,
            (programs, others),
            filtered.map(|operand| operand.0),
            kernels,
        )?))
    }
}
