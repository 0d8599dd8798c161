//! Timing a contender that has a process of its own, because of the features that it turns on or must not get.
//!
//! The worker's first argument names a workload's tool. Each line of its input is a number of calls,
//! and it answers with `NANOSECONDS RESULT`.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::Workload;

/// How long `count` calls take, and the text of one's result.
pub async fn time_calls<T>(
    count: u64,
    arguments: &str,
    call: &mut impl AsyncFnMut(&str) -> T,
    text: fn(&T) -> String,
) -> (Duration, String) {
    let result = text(&call(arguments).await);
    let started = Instant::now();
    for _ in 0..count {
        black_box(call(black_box(arguments)).await);
    }
    (started.elapsed(), result)
}

/// The workload that this worker was started for.
pub fn workload() -> Workload {
    let tool = std::env::args().nth(1).unwrap_or_default();
    let found = crate::all().into_iter().find(|own| own.tool == tool);
    found.expect("the first argument is a workload's tool")
}

/// Times `call` whenever asked, until the input ends.
pub async fn serve<T>(mut call: impl AsyncFnMut(&str) -> T, text: fn(&T) -> String) {
    let arguments = workload().arguments;
    for count in std::io::stdin().lines() {
        let count = count.unwrap().parse().unwrap();
        let (time, result) = time_calls(count, &arguments, &mut call, text).await;
        println!("{} {result}", time.as_nanos());
    }
}

/// A worker, from the benchmark's side.
pub struct Worker(Child);

impl Worker {
    pub fn start(program: &str, arguments: &[&str]) -> Self {
        let child = Command::new(std::env::current_exe().unwrap().with_file_name(program))
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        Self(child.expect("benches/run builds the workers"))
    }

    /// As [`time_calls`].
    pub fn time_calls(&mut self, count: u64) -> (Duration, String) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{count}").unwrap();
        let mut answers = BufReader::new(self.0.stdout.as_mut().unwrap()).lines();
        let answer = answers.next().expect("the worker is running").unwrap();
        let (nanoseconds, result) = answer.split_once(' ').unwrap();
        let time = Duration::from_nanos(nanoseconds.parse().unwrap());
        (time, result.to_owned())
    }
}
