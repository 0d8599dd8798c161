//! What is measured, and how many times less CPU than rmcp each piece of work should take.

use std::time::Duration;

use benches::Goal;

use crate::clients::Request;

pub struct Row {
    pub name: &'static str,
    pub transport: Transport,
    pub setup: Setup,
    pub request: Request,
    pub goal: Option<Goal>,
}

#[derive(Clone, Copy)]
pub enum Transport {
    Stdio {
        in_flight: usize,
    },
    Http {
        connections: usize,
        /// How long the client computes before it sends each request.
        pause: Duration,
    },
}

/// How the servers are set up.
#[derive(Clone, Copy, PartialEq)]
pub enum Setup {
    /// The workloads' tools.
    Plain,
    /// As `Plain`, for what turbomcp's server lacks.
    Extra,
    /// A check runs before each call.
    Hook,
    /// Each call is logged.
    Log,
    /// 200 tools, made at run time.
    ListingMany,
    /// 200 tools, written with macros. Each request starts a server.
    StartingMany,
}

pub fn all() -> Vec<Row> {
    let stdio = Transport::Stdio { in_flight: 64 };
    let singly = Transport::Stdio { in_flight: 1 };
    let [http, slow_http] = [0, 50].map(|micros| Transport::Http {
        connections: 16,
        pause: Duration::from_micros(micros),
    });
    let workloads = workloads::all();
    let [small, medium, large] = workloads
        .each_ref()
        .map(|workload| Request::call(workload.tool, &workload.arguments));
    let [context, counter, waiting] = ["add_in_context", "add_and_count", "add_later"]
        .map(|tool| Request::call(tool, &workloads[0].arguments));
    let text = Request::call("read_text", "{}").expecting("The end.");
    let read = Request::read("sum://20/22", r#"total\":42"#);
    let prompt = Request::prompt("explain_sum", r#"{"a":"20","b":"22"}"#, "20 and 22");
    let list = Request::list();
    let goal = |must, aim| Some(Goal { must, aim });
    #[rustfmt::skip]
    let rows = [
        ("stdio, small",                stdio,     Setup::Plain,        &small,   goal(10.0, 12.0)),
        ("stdio, medium",               stdio,     Setup::Plain,        &medium,  goal(7.8, 8.0)),
        ("stdio, large",                stdio,     Setup::Plain,        &large,   goal(6.3, 8.0)),
        ("stdio, small, one at a time", singly,    Setup::Plain,        &small,   None),
        ("stdio, with a context",       stdio,     Setup::Plain,        &context, goal(6.0, 9.0)),
        ("stdio, one hook",             stdio,     Setup::Hook,         &small,   goal(6.0, 9.0)),
        ("stdio, --log info",           stdio,     Setup::Log,          &small,   goal(3.0, 5.0)),
        ("stdio, a counter in memory",  stdio,     Setup::Plain,        &counter, goal(3.0, 4.0)),
        ("stdio, a tool that waits",    stdio,     Setup::Extra,        &waiting, None),
        ("stdio, returns 100 KB",       stdio,     Setup::Plain,        &text,    goal(2.0, 3.0)),
        ("stdio, a resource",           stdio,     Setup::Extra,        &read,    goal(5.0, 8.0)),
        ("stdio, a prompt",             stdio,     Setup::Extra,        &prompt,  goal(5.0, 8.0)),
        ("stdio, list of 200",          stdio,     Setup::ListingMany,  &list,    goal(5.0, 8.0)),
        ("start to first list of 200",  singly,    Setup::StartingMany, &list,    goal(1.0, 1.5)),
        ("HTTP, small",                 http,      Setup::Plain,        &small,   goal(2.0, 2.5)),
        ("HTTP, small, slow client",    slow_http, Setup::Plain,        &small,   goal(2.0, 2.5)),
        ("HTTP, medium",                http,      Setup::Plain,        &medium,  None),
        ("HTTP, large",                 http,      Setup::Plain,        &large,   None),
        ("HTTP, list of 200",           http,      Setup::ListingMany,  &list,    goal(5.0, 8.0)),
    ];
    Vec::from(rows.map(|(name, transport, setup, request, goal)| Row {
        name,
        transport,
        setup,
        request: request.clone(),
        goal,
    }))
}
