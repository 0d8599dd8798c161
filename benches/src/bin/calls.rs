//! A call in process, JSON text to JSON text: us, the hand-written floor and the peers.

use std::time::Duration;

use anyhow::Result;
use benches::{Contender, Goal, duration, our_tools, race};
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;
use workloads::worker::{Worker, time_calls};
use workloads::{Add, Invoice, Order, Total, Workload};

const NAMES: [&str; 6] = [
    "tool-runtime",
    "floor",
    "rmcp",
    "jsonschema, Value",
    "jsonschema, text",
    "rig",
];

fn main() -> Result<()> {
    benches::stay_on_one_core();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let [small, medium, large] = workloads::all();
    let times = [
        measure(&runtime, &small, Add::run, |_| true)?,
        measure(&runtime, &medium, Order::run, order_is_valid)?,
        measure(&runtime, &large, Invoice::run, invoice_is_valid)?,
    ];
    print!("{:<20}", "Call in process");
    for workload in [&small, &medium, &large] {
        print!(
            "{:>18}",
            format!("{}, {} B", workload.size, workload.arguments.len())
        );
    }
    for (row, name) in NAMES.iter().enumerate() {
        print!("\n{name:<20}");
        times
            .iter()
            .for_each(|times| print!("{:>18}", duration(times[row])));
    }
    print!("\n{:<20}", "ours ÷ floor");
    times
        .iter()
        .for_each(|times| print!("{:>18.2}", times[0] / times[1]));
    println!("\n");
    for (workload, [ours, _, rmcp, on_value, on_text, rig]) in
        [small, medium, large].iter().zip(times)
    {
        let (goal, peer) = match workload.size {
            "small" => (
                Goal {
                    must: 2.0,
                    aim: 3.0,
                },
                rmcp.min(rig),
            ),
            _ => (
                Goal {
                    must: 1.3,
                    aim: 1.8,
                },
                rmcp.min(on_value).min(on_text),
            ),
        };
        goal.report(&format!("Call in process, {}", workload.size), ours, peer);
    }
    Ok(())
}

fn order_is_valid(order: &Order) -> bool {
    let number = order.reference.strip_prefix("ORD-").unwrap_or_default();
    (1..=100).contains(&order.customer.name.chars().count())
        && !number.is_empty()
        && number.bytes().all(|byte| byte.is_ascii_digit())
        && (1..=100).contains(&order.quantities.len())
        && order
            .discount
            .is_none_or(|discount| (0.0..=1.0).contains(&discount))
        && order
            .note
            .as_ref()
            .is_none_or(|note| note.chars().count() <= 500)
}

fn invoice_is_valid(invoice: &Invoice) -> bool {
    invoice.lines.len() <= 10_000
        && invoice.lines.iter().all(|line| {
            (1..=100).contains(&line.name.chars().count())
                && (1..=1000).contains(&line.quantity)
                && line.price >= 0.0
        })
}

/// Nanoseconds a call, in the order of `NAMES`.
fn measure<A: DeserializeOwned>(
    runtime: &Runtime,
    workload: &Workload,
    body: impl Fn(A) -> Total,
    is_valid: impl Fn(&A) -> bool,
) -> Result<[f64; 6]> {
    let Workload {
        tool, arguments, ..
    } = workload;
    let finish = |arguments| serde_json::to_string(&body(arguments)).unwrap();
    let expected = finish(serde_json::from_str(arguments)?);
    let checked = |(time, result): (Duration, String)| {
        assert_eq!(result, expected);
        time
    };
    let registry = our_tools::builder().build()?;
    let mut ours = async |text: &str| registry.call(tool, text).await.unwrap();
    let mut floor =
        async |text: &str| finish(serde_json::from_str(text).ok().filter(&is_valid).unwrap());
    let mut contenders: Vec<Contender<'_>> = vec![
        Box::new(|count| {
            let calls = time_calls(count, arguments, &mut ours, |output| output.json().into());
            checked(runtime.block_on(calls))
        }),
        Box::new(|count| {
            checked(runtime.block_on(time_calls(count, arguments, &mut floor, String::clone)))
        }),
    ];
    for &peer in &NAMES[2..] {
        let program = match peer {
            "rig" => "rig-worker",
            _ => "peer-worker",
        };
        let mut worker = Worker::start(program, &[tool, peer]);
        contenders.push(Box::new(move |count| checked(worker.time_calls(count))));
    }
    Ok(race(&mut contenders).as_slice().try_into()?)
}
