//! Lowers the functions that kernels reach from LLVM's text to the compact form.

mod arithmetic_builtins;
mod body;
mod builtins;
mod constants;
mod flow;
mod instructions;
mod memory_builtins;
mod promotion;
mod registers;
mod summaries;

use rustc_hash::FxHashMap;

use crate::code::{Block, End, Function, Operand, Operation, Program, Step};
use crate::ir::Module;

/// Leaves room in a `u16` for the objects that a run makes.
const MOST_VARIABLES: usize = 30_000;

pub struct Lowering<'m, 'a> {
    pub module: &'m Module<'a>,
    pub program: Program,
    functions: FxHashMap<&'a str, u32>,
    variables: FxHashMap<&'a str, Operand>,
    unlowered: Vec<(&'a str, u32)>,
}

impl<'m, 'a> Lowering<'m, 'a> {
    pub fn new(module: &'m Module<'a>) -> Self {
        let (program, functions, variables, unlowered) = Default::default();
        Self { module, program, functions, variables, unlowered }
    }

    /// Lowers it and all that it calls, and returns its index in the program.
    pub fn kernel(&mut self, name: &'a str) -> u32 {
        let kernel = self.function(name);
        while let Some((name, index)) = self.unlowered.pop() {
            let function = body::lower(self, name).unwrap_or_else(unreadable);
            self.program.functions[index as usize] = function;
        }
        summaries::summarise(&mut self.program.functions, kernel, 0);
        kernel
    }

    fn function(&mut self, name: &'a str) -> u32 {
        *self.functions.entry(name).or_insert_with(|| {
            let index = self.program.functions.len() as u32;
            self.program.functions.push(Function::default());
            self.unlowered.push((name, index));
            index
        })
    }

    fn variable(&mut self, name: &'a str) -> Operand {
        *self.variables.entry(name).or_insert_with(|| {
            let variables = &mut self.program.variables;
            let Some(global) =
                self.module.global(name).filter(|_| variables.len() < MOST_VARIABLES)
            else {
                return Operand::Unknown;
            };
            variables.push(constants::file_scope_variable(name, global));
            Operand::Variable(variables.len() as u16 - 1)
        })
    }
}

const UNREADABLE: &str = "code that it cannot follow";

fn unreadable() -> Function {
    let (inputs, outputs) = Default::default();
    let step = Step { operation: Operation::Unsupported(UNREADABLE), inputs, outputs, place: None };
    let blocks = vec![Block { steps: vec![step], end: End::Exit, ..Block::default() }];
    Function { blocks, ..Function::default() }
}
