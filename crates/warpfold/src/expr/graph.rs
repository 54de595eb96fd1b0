//! An expression without its type: its nodes, and the constants and buffers that they name.
//!
//! It is flat, so nothing that walks it recurses. Joining two shares all that they have in common.

use super::node::{Id, Kind, Nodes, Parameter, intern};
use super::{MOST_BUFFERS, MOST_CONSTANTS, MOST_NODES};
use crate::call::Call;
use crate::fusion::{Computed, Rows};
use crate::memory::Loan;
use crate::{Backend, Error, Input, Result};
use bytemuck::Pod;
use std::alloc::Layout;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering};
use warpfold_kernels::expr::{Size, Type};

/// A constant is the same as another only if it is a clone of it. Otherwise a shape would change when two happened to be equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Constant {
    identity: u64,
    pub(super) bits: u64,
}

/// What a count on the device does to a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It has an item for each row, so that is the expression's count.
    Rows,
    /// The nodes look at it themselves.
    Table,
    /// It may have none.
    Whole,
    /// It is the expression's count.
    Count,
}

/// A reference, thin or fat.
type Reference = MaybeUninit<[*const (); 2]>;

/// Lends the input behind one, which must outlive the loan, and gives the layout of its items.
type Lend<B> = for<'c> unsafe fn(Reference, &'c B, &'static str) -> Result<(Loan<'c>, Layout)>;

/// A borrowed input whose type is forgotten. It has no destructor, so an expression borrows only until its last use.
pub(super) struct Borrowed<'a, B> {
    /// Its address and its length, which tell it from others.
    identity: [usize; 2],
    pub(super) role: Role,
    reference: Reference,
    /// None for the items that an evaluation in place overwrites. The identity is then their size and their length.
    lend: Option<Lend<B>>,
    input: PhantomData<&'a ()>,
}

impl<B> Clone for Borrowed<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B> Copy for Borrowed<'_, B> {}

impl<'a, B: Backend> Borrowed<'a, B> {
    pub(super) fn new<T: Pod, I: Input<B, T> + ?Sized>(input: &'a I, role: Role) -> Self {
        unsafe fn lend<'c, B: Backend, T: Pod, I: Input<B, T> + ?Sized>(
            reference: Reference,
            backend: &'c B,
            argument: &'static str,
        ) -> Result<(Loan<'c>, Layout)> {
            // SAFETY: `new` wrote such a reference, and the caller vouches that the input outlives `'c`.
            let loan = unsafe {
                let input = &*reference.as_ptr().cast::<*const I>().read();
                std::mem::transmute::<Loan<'_>, Loan<'c>>(input.__lend(backend, argument)?)
            };
            Ok((loan, Layout::new::<T>()))
        }
        const { assert!(size_of::<*const I>() <= size_of::<Reference>()) };
        let mut reference = Reference::uninit();
        // SAFETY: it has the room and the alignment.
        unsafe { reference.as_mut_ptr().cast::<*const I>().write(input) };
        let identity = [std::ptr::from_ref(input).addr(), input.capacity()];
        Self { identity, role, reference, lend: Some(lend::<B, T, I>), input: PhantomData }
    }

    /// The `len` items of this `size` that an evaluation in place overwrites.
    pub(super) fn overwritten(size: Size, len: usize) -> Self {
        Self {
            identity: [size as usize, len],
            role: Role::Rows,
            reference: Reference::uninit(),
            lend: None,
            input: PhantomData,
        }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        (self.identity, self.role, self.lend.is_some())
            == (other.identity, other.role, other.lend.is_some())
    }

    /// Has `call` check it. An evaluation in place gives the size of the items that it `overwrites`, and their rows.
    pub(super) fn lend(
        &self,
        call: &mut Call<'a, B>,
        argument: &'static str,
        overwrites: Option<(Size, Rows)>,
    ) -> Result<Rows> {
        let rows = match (self.lend, overwrites) {
            (Some(lend), _) => {
                // SAFETY: the input is borrowed for as long as the call.
                let (loan, item) = unsafe { lend(self.reference, call.backend, argument)? };
                let (len, bytes) = (loan.len as u64, call.readable_bytes(argument, loan, item)?);
                Rows { address: bytes.source.address(), len, count: bytes.count }
            }
            (None, Some((size, rows))) if self.identity == [size as usize, rows.len as usize] => {
                rows
            }
            (None, _) => {
                return Err(Error::unsupported(format!(
                    "`{argument}` reads the items of another evaluation in place"
                )));
            }
        };
        match self.role {
            Role::Whole if rows.count.len() != 0 => Err(Error::unsupported(format!(
                "`{argument}` has a `Counted` as a scalar, a bitmap or a strided column; count the whole expression instead"
            ))),
            Role::Count => call.as_count(rows).map(|count| Rows { count, ..rows }),
            _ => Ok(rows),
        }
    }
}

/// An expression of any type.
pub(crate) struct Graph<'a, B> {
    pub(super) nodes: Nodes,
    pub(super) root: Id,
    pub(super) ty: Type,
    pub(super) constants: Vec<Constant>,
    pub(super) buffers: Vec<Borrowed<'a, B>>,
    /// None if it has only constants and the like.
    pub(super) len: Option<usize>,
    /// Operators cannot fail, so the first error waits for the call. Meanwhile the graph stays tiny.
    pub(super) error: Option<Error>,
}

impl<B> Clone for Graph<'_, B> {
    fn clone(&self) -> Self {
        let Self { nodes, constants, buffers, error, .. } = self;
        Self {
            nodes: nodes.clone(),
            constants: constants.clone(),
            buffers: buffers.clone(),
            error: error.clone(),
            ..*self
        }
    }
}

impl<'a, B: Backend> Graph<'a, B> {
    /// One of so many rows, if that is known, whose root is what `build` returns.
    pub(super) fn new(
        ty: Type,
        len: Option<usize>,
        build: impl FnOnce(&mut Self) -> Result<Id>,
    ) -> Self {
        Self {
            nodes: Nodes::default(),
            root: 0,
            ty,
            constants: Vec::new(),
            buffers: Vec::new(),
            len,
            error: None,
        }
        .then(ty, build)
    }

    /// That of an input, with its count.
    pub(super) fn of(Computed { expression, count }: Computed<'a, B>) -> Self {
        let mut graph = expression.graph().clone();
        if let Some(count) = count {
            graph.buffer(Borrowed::new(count, Role::Count));
        }
        graph
    }

    /// The same with a new root of the type `ty`.
    pub(super) fn then(mut self, ty: Type, build: impl FnOnce(&mut Self) -> Result<Id>) -> Self {
        let root = self.error.take().map_or_else(|| build(&mut self), Err);
        match root.and_then(|root| self.check_limits().map(|()| root)) {
            Ok(root) => Self { root, ty, ..self },
            Err(error) => Self {
                nodes: Nodes::default(),
                ty,
                constants: Vec::new(),
                buffers: Vec::new(),
                error: Some(error),
                ..self
            },
        }
    }

    pub(super) fn check_limits(&self) -> Result<()> {
        let sizes = [
            (self.buffers.len(), MOST_BUFFERS, "buffers"),
            (self.constants.len(), MOST_CONSTANTS, "constants"),
            (self.nodes.0.len(), MOST_NODES, "nodes"),
        ];
        sizes.into_iter().find(|(len, most, _)| len > most).map_or(Ok(()), |(_, most, what)| {
            Err(Error::unsupported(format!(
                "an expression may have at most {most} {what}; `evaluate` a part of it first"
            )))
        })
    }

    /// Itself, unless it has an error.
    pub(super) fn checked(&self) -> Result<&Self> {
        self.error.clone().map_or(Ok(self), Err)
    }

    pub(super) fn constant(&mut self, size: Size, bits: u64) -> Id {
        static MADE: AtomicU64 = AtomicU64::new(0);
        self.constants.push(Constant { identity: MADE.fetch_add(1, Ordering::Relaxed), bits });
        self.nodes.add(
            Kind::Parameter(Parameter::Constant(self.constants.len() as u16 - 1)),
            size,
            &[],
        )
    }

    pub(super) fn buffer(&mut self, buffer: Borrowed<'a, B>) -> u16 {
        intern(&mut self.buffers, buffer, Borrowed::is_same)
    }

    /// Takes in the nodes of the `other`, and returns its root among them.
    pub(super) fn join(&mut self, other: &Self) -> Result<Id> {
        self.len = common_len(self.len, other.checked()?.len)?;
        let constants = other
            .constants
            .iter()
            .map(|&constant| intern(&mut self.constants, constant, Constant::eq));
        let leaves = [
            Vec::from_iter(constants),
            Vec::from_iter(other.buffers.iter().map(|&buffer| self.buffer(buffer))),
        ];
        let mut ids = Vec::<Id>::with_capacity(other.nodes.0.len());
        for node in &other.nodes.0 {
            let (mut kind, mut operands) = (node.kind, node.operands);
            for (leaf, places) in kind.leaves().into_iter().zip(&leaves) {
                leaf.into_iter().for_each(|leaf| *leaf = places[usize::from(*leaf)]);
            }
            operands[..node.operands().len()].iter_mut().for_each(|id| *id = ids[usize::from(*id)]);
            ids.push(self.nodes.add(kind, node.size, &operands));
        }
        Ok(ids[usize::from(other.root)])
    }

    pub(super) fn has(&self, test: impl Fn(Kind) -> bool) -> bool {
        self.nodes.0.iter().any(|node| test(node.kind))
    }
}

/// The length of two parts of an expression together.
pub(super) fn common_len(first: Option<usize>, second: Option<usize>) -> Result<Option<usize>> {
    match (first, second) {
        (Some(first), Some(second)) if first != second => Err(Error::invalid(
            "columns",
            format_args!("{first} and {second} items long"),
            "of one length throughout an expression",
        )),
        _ => Ok(first.or(second)),
    }
}
