//! Timing contenders in turn, so that the machine's drift touches each alike.

use std::time::{Duration, Instant};

use nix::sched::{CpuSet, sched_getcpu, sched_setaffinity};
use nix::unistd::Pid;

const ROUNDS: usize = 41;
const SLICE: Duration = Duration::from_millis(2);

/// Does its work the given number of times, and says how long that took.
pub type Contender<'a> = Box<dyn FnMut(u64) -> Duration + 'a>;

/// Holds this process, and those that it starts, to the core that it is on.
pub fn stay_on_one_core() {
    let mut core = CpuSet::new();
    core.set(sched_getcpu().unwrap()).unwrap();
    sched_setaffinity(Pid::from_raw(0), &core).unwrap();
}

/// The median nanoseconds for one piece of each contender's work, over interleaved rounds.
pub fn race(contenders: &mut [Contender<'_>]) -> Vec<f64> {
    let each =
        |contender: &mut Contender<'_>, count| contender(count).as_nanos() as f64 / count as f64;
    let counts: Vec<_> = contenders.iter_mut().map(calibrate).collect();
    let mut samples = vec![Vec::new(); contenders.len()];
    for _ in 0..ROUNDS {
        for ((contender, &count), samples) in contenders.iter_mut().zip(&counts).zip(&mut samples) {
            samples.push(each(contender, count));
        }
    }
    let median =
        |mut samples: Vec<f64>| *samples.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1;
    samples.into_iter().map(median).collect()
}

/// The median nanoseconds that `work` takes.
pub fn time<T>(mut work: impl FnMut() -> T) -> f64 {
    let repeat = |count| {
        let started = Instant::now();
        for _ in 0..count {
            std::hint::black_box(work());
        }
        started.elapsed()
    };
    race(&mut [Box::new(repeat)])[0]
}

/// How many repeats fill one slice of time.
fn calibrate(contender: &mut Contender<'_>) -> u64 {
    contender(1);
    let mut count = 1;
    while contender(count) < SLICE {
        count *= 2;
    }
    count
}

/// Nanoseconds in a readable unit.
pub fn duration(nanoseconds: f64) -> String {
    match nanoseconds {
        ..1e3 => format!("{nanoseconds:.0} ns"),
        ..1e6 => format!("{:.2} µs", nanoseconds / 1e3),
        ..1e9 => format!("{:.2} ms", nanoseconds / 1e6),
        _ => format!("{:.2} s", nanoseconds / 1e9),
    }
}

/// How many times better than a peer we must be, and aim to be.
#[derive(Clone, Copy)]
pub struct Goal {
    pub must: f64,
    pub aim: f64,
}

impl Goal {
    /// Prints a row for a cost of ours and the same cost of a peer's.
    pub fn report(self, work: &str, ours: f64, peer: f64) {
        let (Self { must, aim }, ratio) = (self, peer / ours);
        let verdict = match ratio {
            _ if ratio >= aim => "aim met",
            _ if ratio >= must => "met",
            _ => "MISSED",
        };
        println!("{work:<36} {ratio:>6.2}×   must {must}×, aim {aim}×: {verdict}");
    }
}
