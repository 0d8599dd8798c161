//! Server CPU for each MCP request, and peak memory: `cli::main` against the peers at their best.
//!
//! Each server is a program of its own, since most of its memory is its code. Client and servers
//! share one core, since wake-ups across cores would swamp the work being measured. Linux only.

mod clients;
mod rows;
mod servers;

use benches::{Contender, Goal, duration, is_chosen, race};

use clients::{Client, Era};
use rows::{Row, Setup};
use servers::{Kind, Process};

const MEMORY_GOAL: Goal = Goal {
    must: 1.0,
    aim: 2.0,
};

fn main() {
    benches::stay_on_one_core();
    for era in [Era::Legacy, Era::Modern] {
        let mut rows = rows::all();
        rows.retain(|row| is_chosen(&format!("{} {}", era.version(), row.name)));
        if !rows.is_empty() {
            compare(&rows, era);
        }
    }
}

fn compare(rows: &[Row], era: Era) {
    println!(
        "\nMCP {}\n{:<30} {:>10} {:>19} {:>19} {:>16}",
        era.version(),
        "server CPU a request",
        "ours",
        "rmcp",
        "turbomcp",
        "MB: ours, rmcp"
    );
    let mut verdicts = Vec::new();
    for row in rows {
        let costs = measure(row, era);
        let (ours, rmcp) = (&costs[0], &costs[1]);
        let peer = |cost: &Cost| format!("{} {:>6.2}×", duration(cost.cpu), cost.cpu / ours.cpu);
        println!(
            "{:<30} {:>10} {:>19} {:>19} {:>9.1} {:>6.1}",
            row.name,
            duration(ours.cpu),
            peer(rmcp),
            costs.get(2).map(peer).unwrap_or_default(),
            ours.megabytes,
            rmcp.megabytes
        );
        verdicts.extend(
            row.goal
                .map(|goal| (goal, row.name.to_owned(), ours.cpu, rmcp.cpu)),
        );
        if ["stdio, small", "stdio, large"].contains(&row.name) {
            let work = format!("{}: peak memory", row.name);
            verdicts.push((MEMORY_GOAL, work, ours.megabytes, rmcp.megabytes));
        }
    }
    println!();
    for (goal, work, ours, rmcp) in verdicts {
        goal.report(&work, ours, rmcp);
    }
}

struct Cost {
    /// Nanoseconds a request.
    cpu: f64,
    megabytes: f64,
}

/// Ours, rmcp's, and turbomcp's if it takes part.
fn measure(row: &Row, era: Era) -> Vec<Cost> {
    let connect = |kind| {
        let mut server = Process::start(kind, row);
        let client = Client::connect(&mut server, row.transport, era, &row.request);
        (server, client)
    };
    let spend = |pair: &mut (Process, Client), rounds| {
        if row.setup == Setup::StartingMany {
            let start = |_| {
                *pair = connect(pair.0.kind);
                pair.1.round();
                pair.0.cpu_time()
            };
            return (0..rounds).map(start).sum();
        }
        let before = pair.0.cpu_time();
        (0..rounds).for_each(|_| pair.1.round());
        pair.0.cpu_time() - before
    };
    let kinds = [Kind::Ours, Kind::Rmcp, Kind::Turbomcp].into_iter();
    let mut pairs: Vec<_> = kinds
        .filter(|kind| kind.runs(row, era))
        .map(connect)
        .collect();
    let mut contenders = Vec::from_iter(
        pairs
            .iter_mut()
            .map(|pair| -> Contender<'_> { Box::new(|rounds| spend(pair, rounds)) }),
    );
    let times = race(&mut contenders);
    drop(contenders);
    let cost = |((server, client), time): (&(Process, Client), f64)| Cost {
        cpu: time / client.requests_a_round() as f64,
        megabytes: server.peak_megabytes(),
    };
    pairs.iter().zip(times).map(cost).collect()
}
