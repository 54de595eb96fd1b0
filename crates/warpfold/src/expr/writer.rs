//! The kernels that write an expression to memory: one that visits its rows, or with a filter a select.

use super::fuse::Spliced;
use super::graph::Graph;
use super::program::Program;
use crate::call::Call;
use crate::device::{Entered, Function, code};
use crate::fusion::{Others, Rows};
use crate::{Backend, Is, Number, Queue, Result, kind};
use warpfold_kernels::expr::{Evaluate, Size};
use warpfold_kernels::kinds::{SelectIf, SelectIndices};
use warpfold_kernels::memory::{IndexSpanMut, SpanMut};
use warpfold_kernels::select::{Keys, Passes, Positions};
use warpfold_kernels::table::expression as table;
use warpfold_kernels::tile::{Absent, Counted};

/// Where a writer with a filter puts the rows that it keeps, and their count; and, if it was made to, their numbers.
#[derive(Clone, Copy)]
pub(super) struct Targets {
    pub(super) items: SpanMut<u8>,
    pub(super) count: SpanMut<u64>,
    pub(super) numbers: SpanMut<u64>,
}

/// The launches of a [`Writer`], for one size of item.
trait Launches<B>: Send + Sync {
    /// # Safety
    ///
    /// All must come from `call`, and the rows from the writer's program.
    unsafe fn enqueue(&self, call: &mut Call<'_, B>, rows: Rows, targets: Targets) -> Result<()>;
}

impl<B: Backend, T: Number> Launches<B> for Function<Evaluate<T>> {
    unsafe fn enqueue(&self, call: &mut Call<'_, B>, rows: Rows, _: Targets) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            let launch = Evaluate::launch(call.resources().0, rows.typed::<T>().hole());
            call.launch(*self, &launch)
        }
    }
}

type Selects<T> = (Function<SelectIf<T, Is<T>>>, Option<Function<SelectIndices<T, Is<T>>>>);

impl<B: Backend, T: Number> Launches<B> for Selects<T> {
    unsafe fn enqueue(
        &self,
        call: &mut Call<'_, B>,
        rows: Rows,
        Targets { items, count, numbers }: Targets,
    ) -> Result<()> {
        // SAFETY: the caller's promise, and the items were made of ones of this size.
        unsafe {
            let (inputs, all) =
                ((rows.typed::<T>().hole(), Counted::whole(Absent)), Passes(Is::inside(..)));
            let items = Keys(SpanMut::new(items.address(), items.len() / size_of::<T>() as u64));
            let (limits, temp) = call.resources();
            let launch = temp
                .briefly(|temp| SelectIf::launch(limits, temp, inputs, all, (items, count), false));
            call.launch(self.0, &launch)?;
            let (Some(function), (limits, temp)) = (self.1, call.resources()) else {
                return Ok(());
            };
            let launch = temp.briefly(|temp| {
                SelectIndices::launch(
                    limits,
                    temp,
                    inputs,
                    all,
                    (Positions(IndexSpanMut::new(numbers)), count),
                    false,
                )
            });
            call.launch(function, &launch)
        }
    }
}

/// Evaluates `$body` with `$item` as the unsigned integer of this size.
macro_rules! by_size {
    ($size:expr, $item:ident => $body:expr) => {
        by_size!(@arms $size, $item, $body, Size::Flag | Size::One => u8, Size::Two => u16, Size::Four => u32, Size::Eight => u64)
    };
    (@arms $size:expr, $item:ident, $body:expr, $($arm:pat => $ty:ty),*) => {
        match $size {
            $($arm => {
                type $item = $ty;
                $body
            })*
        }
    };
}

pub(super) struct Writer<B> {
    pub(super) spliced: Spliced,
    launches: Box<dyn Launches<B>>,
    /// What it needs beyond its targets.
    pub(super) temp_bytes: usize,
}

impl<B: Backend> Writer<B> {
    /// One that writes all these `graphs`, which have no filter, to the outputs that a run binds.
    pub(super) fn of_all(queue: &Queue<B>, graphs: &[&Graph<'_, B>]) -> Result<Self> {
        let program = Program::storing(graphs)?;
        by_size!(program.item, T => {
            let mut function = Function::template(code!(B, table::evaluate::<T>()));
            let spliced = Spliced::new(queue, (vec![Some(program)], Others::Plain), None, &mut function)?;
            Ok(Self { spliced, launches: Box::new(function), temp_bytes: 0 })
        })
    }

    /// One that closes up one of the `graphs`, in up to so many rows, and may write their `numbers` too.
    pub(super) fn of_kept(
        (queue, max_items): (&Queue<B>, usize),
        (graphs, which): (&[&Graph<'_, B>], usize),
        numbers: bool,
    ) -> Result<Self> {
        let (program, device) =
            (Program::reading(graphs, which, Others::Plain)?, Entered::new(&*queue.device)?);
        by_size!(program.item, T => {
            let mut functions: Selects<T> = (
                Function::template(code!(B, kind::SelectIf::__images::<T, Is<T>>().0)),
                numbers.then(|| Function::template(code!(B, kind::SelectIndices::__images::<T, Is<T>>().0))),
            );
            let temp_bytes = [SelectIf::<T, Is<T>>::temp_bytes, SelectIndices::<T, Is<T>>::temp_bytes]
                .into_iter()
                .fold(0, |most, bytes| most.max(bytes(device.limits(), max_items as u64, 0)));
            let spliced = Spliced::new(queue, (vec![Some(program)], Others::Plain), None, &mut functions)?;
            Ok(Self { spliced, launches: Box::new(functions), temp_bytes })
        })
    }

    pub(super) fn program(&self) -> &Program {
        self.spliced.program(0).expect("it has one")
    }

    /// # Safety
    ///
    /// All must come from `call`, whose slots must be those that this writer's program bound for the `rows`.
    pub(super) unsafe fn enqueue(
        &self,
        call: &mut Call<'_, B>,
        rows: Rows,
        targets: Targets,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.launches.enqueue(call, rows, targets) }
    }
}
