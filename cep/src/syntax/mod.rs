//! From the text of a file to its declarations, and how faults in that text are shown.
//!
//! The parser is recursive descent. A fault ends the declaration that it is in and no other, so a file yields
//! both declarations and mistakes. No tree that it builds is deeper than [`MAX_DEPTH`], which is what lets all
//! later stages recurse freely.

pub(crate) mod ast;
mod case;
mod declaration;
mod errors;
mod expr;
mod lexer;
mod mistake;
mod parser;
mod rule;

pub use errors::{Errors, Fault};
pub(crate) use mistake::{Mistake, Place};

/// Far more than a person writes, and far less than the smallest stack holds.
pub(crate) const MAX_DEPTH: usize = 64;

/// Adds the declarations of the source at position `file` to `all`, and returns its mistakes.
pub(crate) fn parse(file: usize, text: &str, all: &mut ast::Declarations) -> Vec<Mistake> {
    parser::Parser::new(lexer::tokens(file, text)).declarations(all)
}
