//! What is wrong with a text that is not JSON, and where.

use std::fmt;

/// Why a text is not JSON.
#[derive(Clone, Copy, Debug)]
pub struct SyntaxError {
    fault: Fault,
    line: usize,
    column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    CutOff,
    TooDeep,
    TooLong,
    Value,
    Key,
    Colon,
    Comma,
    Number,
    Escape,
    Control,
    Trailing,
}

impl SyntaxError {
    pub(super) fn too_deep() -> Self {
        Self::at(Fault::TooDeep, "", 0)
    }

    #[cold]
    pub(super) fn at(fault: Fault, text: &str, position: usize) -> Self {
        let before = &text[..text.floor_char_boundary(position)];
        let ran_out = position >= text.len() && fault != Fault::TooDeep;
        Self {
            fault: if ran_out { Fault::CutOff } else { fault },
            line: before.matches('\n').count() + 1,
            column: before.chars().rev().take_while(|&c| c != '\n').count() + 1,
        }
    }

    /// Whether the fault is the nesting rather than the syntax.
    pub fn is_too_deep(&self) -> bool {
        self.fault == Fault::TooDeep
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problem = match self.fault {
            Fault::CutOff => return f.write_str("the JSON is cut off before its end"),
            Fault::TooDeep => return f.write_str("the JSON is nested too deeply"),
            Fault::TooLong => return f.write_str("the JSON is longer than 1 GiB"),
            Fault::Value => "expected a JSON value",
            Fault::Key => "expected a key in double quotes",
            Fault::Colon => "expected `:` after the key",
            Fault::Comma => "expected `,` or a closing bracket",
            Fault::Number => "malformed number",
            Fault::Escape => "invalid escape in a string",
            Fault::Control => "unescaped line break or control character in a string",
            Fault::Trailing => "more text follows the JSON value",
        };
        write!(f, "{problem} at line {}, column {}", self.line, self.column)
    }
}

impl std::error::Error for SyntaxError {}
