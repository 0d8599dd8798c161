//! No prelude, and its names taken by other things.

#![no_implicit_prelude]
#![allow(dead_code, non_upper_case_globals, non_camel_case_types, unused_macros)]

struct Option;
struct Result;
struct Box;
struct String;
struct Vec;
struct Some;
struct None;
struct Ok;
struct Err;
struct Parameter;
trait Send {}
trait Future {}
mod core {}
mod std {}
mod tool_runtime {}
macro_rules! module_path {
    () => {};
}

/// Shares its name with the tool below.
pub mod call {}

/// Counts letters.
#[::runtime::tool(crate = ::runtime, timeout = "1s", example(input = {"call": "ab"}, output = 2))]
pub async fn call(#[arg(min_len = 1)] call: &str, #[arg(default = 0)] shape: usize) -> usize {
    call.len() + shape
}
