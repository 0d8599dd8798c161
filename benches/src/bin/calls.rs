//! A call in process, JSON text to JSON text: us, the hand-written floor and the peers.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use benches::rmcp_tools::RmcpTools;
use benches::{Contender, Goal, duration, our_tools, race};
use jsonschema::json::JsonText;
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{CallToolRequestParams, CallToolResponse, RequestId};
use rmcp::service::{RequestContext, serve_directly};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::Runtime;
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
fn measure<A: DeserializeOwned + JsonSchema>(
    runtime: &Runtime,
    workload: &Workload,
    body: impl Fn(A) -> Total,
    is_valid: impl Fn(&A) -> bool,
) -> Result<[f64; 6]> {
    let _entered = runtime.enter();
    let Workload {
        tool, arguments, ..
    } = workload;
    let finish = |arguments| serde_json::to_string(&body(arguments)).unwrap();
    let expected = finish(serde_json::from_str(arguments)?);
    let registry = our_tools::builder().build()?;
    let rmcp = RmcpTools::default();
    let (transport, _client) = tokio::io::duplex(64);
    let service = serve_directly(rmcp.clone(), transport, None);
    let schema = Value::from(schemars::schema_for!(A));
    let on_value = jsonschema::validator_for(&schema)?;
    let on_text = jsonschema::options_for::<JsonText>().build(&schema)?;
    let mut rig = RigWorker::start()?;
    let lap = Lap {
        runtime,
        arguments,
        expected: &expected,
    };

    let times = race(&mut [
        lap.of(
            async |text| registry.call(tool, text).await.unwrap(),
            |output| output.json().into(),
        ),
        lap.of(
            async |text| finish(serde_json::from_str(text).ok().filter(&is_valid).unwrap()),
            String::clone,
        ),
        lap.of(
            async |text| {
                let request = CallToolRequestParams::new(*tool)
                    .with_arguments(serde_json::from_str(text).unwrap());
                let context = RequestContext::new(RequestId::Number(1), service.peer().clone());
                rmcp.router
                    .call(ToolCallContext::new(&rmcp, request, context))
                    .await
                    .unwrap()
            },
            // The router has already written the text, into its first content block.
            |response| match response {
                CallToolResponse::Complete(result) => {
                    result.content[0].as_text().unwrap().text.clone()
                }
                other => format!("{other:?}"),
            },
        ),
        lap.of(
            async |text| {
                let value: Value = serde_json::from_str(text).unwrap();
                assert!(on_value.is_valid(&value));
                finish(serde_json::from_value(value).unwrap())
            },
            String::clone,
        ),
        lap.of(
            async |text| {
                assert!(on_text.is_valid(JsonText::parse(text.as_bytes()).unwrap().root()));
                finish(serde_json::from_str(text).unwrap())
            },
            String::clone,
        ),
        Box::new(|count| rig.time(tool, count, &expected).unwrap()),
    ]);
    Ok(times.as_slice().try_into()?)
}

/// What every contender is given, and must answer.
#[derive(Clone, Copy)]
struct Lap<'a> {
    runtime: &'a Runtime,
    arguments: &'a str,
    expected: &'a str,
}

impl<'a> Lap<'a> {
    fn of<T: 'a>(
        self,
        call: impl AsyncFn(&str) -> T + 'a,
        text: fn(&T) -> String,
    ) -> Contender<'a> {
        Box::new(move |count| {
            self.runtime.block_on(async {
                assert_eq!(text(&call(self.arguments).await), self.expected);
                let started = Instant::now();
                for _ in 0..count {
                    black_box(call(black_box(self.arguments)).await);
                }
                started.elapsed()
            })
        })
    }
}

struct RigWorker(Child);

impl RigWorker {
    fn start() -> Result<Self> {
        let program = std::env::current_exe()?.with_file_name("rig-worker");
        let child = Command::new(program)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        Ok(Self(
            child.context("rig-worker is not built; use benches/run")?,
        ))
    }

    fn time(&mut self, tool: &str, count: u64, expected: &str) -> Result<Duration> {
        writeln!(self.0.stdin.as_mut().context("no pipe")?, "{tool} {count}")?;
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().context("no pipe")?).read_line(&mut answer)?;
        let (nanoseconds, result) = answer.trim_end().split_once(' ').context("no answer")?;
        assert_eq!(result, expected);
        Ok(Duration::from_nanos(nanoseconds.parse()?))
    }
}
