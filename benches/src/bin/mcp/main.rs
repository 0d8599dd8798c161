//! Server CPU for each MCP request, and peak memory: `cli::main` against rmcp at its best.
//!
//! Each server is a program of its own, since most of its memory is its code. Client and servers
//! share one core, since wake-ups across cores would swamp the work being measured. Linux only.

mod clients;
mod servers;

use benches::{Contender, Goal, duration, race};
use nix::sched::{CpuSet, sched_getcpu, sched_setaffinity};
use nix::unistd::Pid;

use clients::{Client, Era, Request};
use servers::{Kind, Process};

const LISTED_TOOLS: usize = 200;

#[derive(Clone, Copy)]
enum Transport {
    Stdio { in_flight: usize },
    Http { connections: usize },
}

fn main() {
    let mut core = CpuSet::new();
    core.set(sched_getcpu().unwrap()).unwrap();
    sched_setaffinity(Pid::from_raw(0), &core).unwrap();

    let (stdio, http) = (
        Transport::Stdio { in_flight: 64 },
        Transport::Http { connections: 16 },
    );
    let goal = |must, aim| Some(Goal { must, aim });
    let [small, medium, large] = workloads::all().map(|workload| Request::call(&workload));
    let list = Request::list(LISTED_TOOLS);
    let rows = [
        ("stdio, small", stdio, &small, goal(6.0, 12.0)),
        ("stdio, medium", stdio, &medium, goal(3.0, 4.0)),
        ("stdio, large", stdio, &large, goal(3.0, 4.0)),
        ("stdio, list of 200", stdio, &list, goal(5.0, 8.0)),
        (
            "stdio, small, one at a time",
            Transport::Stdio { in_flight: 1 },
            &small,
            None,
        ),
        ("HTTP, small", http, &small, goal(2.0, 2.5)),
        ("HTTP, medium", http, &medium, None),
        ("HTTP, large", http, &large, None),
        ("HTTP, list of 200", http, &list, goal(5.0, 8.0)),
    ];
    for era in [Era::Legacy, Era::Modern] {
        println!(
            "\nMCP {}\n{:<30} {:>10} {:>10} {:>8} {:>18}",
            era.version(),
            "server CPU a request",
            "ours",
            "rmcp",
            "",
            "peak MB"
        );
        let mut verdicts = Vec::new();
        for (work, transport, request, goal) in rows {
            let [ours, rmcp] = measure(transport, era, request);
            let (times, ratio) = ([ours.cpu, rmcp.cpu].map(duration), rmcp.cpu / ours.cpu);
            println!(
                "{work:<30} {:>10} {:>10} {ratio:>7.2}× {:>9.1} {:>8.1}",
                times[0], times[1], ours.megabytes, rmcp.megabytes
            );
            verdicts.extend(goal.map(|goal| (goal, work.to_owned(), ours.cpu, rmcp.cpu)));
            if ["stdio, small", "stdio, large"].contains(&work) {
                verdicts.push((
                    Goal {
                        must: 1.0,
                        aim: 2.0,
                    },
                    format!("{work}: peak memory"),
                    ours.megabytes,
                    rmcp.megabytes,
                ));
            }
        }
        println!();
        for (goal, work, ours, rmcp) in verdicts {
            goal.report(&work, ours, rmcp);
        }
    }
}

struct Cost {
    /// Nanoseconds a request.
    cpu: f64,
    megabytes: f64,
}

fn measure(transport: Transport, era: Era, request: &Request) -> [Cost; 2] {
    let mut pairs = [Kind::Ours, Kind::Rmcp].map(|kind| {
        let mut server = Process::start(kind, transport, request.listed_tools);
        let client = Client::connect(&mut server, transport, era, request);
        (server, client)
    });
    let requests = pairs[0].1.requests_a_round() as f64;
    let mut contenders = pairs.each_mut().map(|(server, client)| -> Contender<'_> {
        Box::new(|rounds| {
            let before = server.cpu_time();
            (0..rounds).for_each(|_| client.round());
            server.cpu_time() - before
        })
    });
    let times = race(&mut contenders);
    drop(contenders);
    [0, 1].map(|side| Cost {
        cpu: times[side] / requests,
        megabytes: pairs[side].0.peak_megabytes(),
    })
}
