//! Times each pack through the registry on a small, a usual and a tenfold input.
//!
//! Growth is the tenfold input's time over the usual one's, so 10× is linear. Memory is how far
//! the tenfold call raises the heap's peak.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use benches::duration;
use peak_alloc::PeakAlloc;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tool_runtime::{Call, Caller, Decision, Output, Registry, discover};
use tools::figma::Figma;
use tools::files::Root;
use tools::http::Network;
use tools::n8n::N8n;
use tools::prices::{CoinGecko, Plan};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const ROUNDS: usize = 5;
const TEXT_BYTES: [usize; 3] = [100, 1_000_000, 10_000_000];
const FILES: [usize; 3] = [10, 10_000, 100_000];
const PROSE: &str = "Zoë paid 1,250.50 € to a+b@x.io 👍 for 東京; see https://example.com/a?b=1. ";

struct Bench {
    runtime: Runtime,
    registry: Registry,
}

impl Bench {
    fn call(&self, tool: &str, arguments: &str) -> Output {
        let call = Call::new(tool, arguments).caller(Caller::new().approver(Decision::Approve));
        self.runtime
            .block_on(self.registry.run(call))
            .unwrap_or_else(|error| panic!("{tool}: {error}"))
    }

    /// One call, whose arguments `prepare` makes for each size.
    fn row(&self, label: &str, tool: &str, sizes: [usize; 3], prepare: impl Fn(usize) -> Value) {
        report(label, sizes, |size| {
            let arguments = prepare(size).to_string();
            move || drop(self.call(tool, &arguments))
        });
    }

    /// Follows a paged result to its end.
    fn all_pages(&self, tool: &str, mut arguments: Value, next: &str, parameter: &str) {
        loop {
            // The rest of the page stays text, or the benchmark's own parsing would count.
            let output = self.call(tool, &arguments.to_string());
            let page: HashMap<String, Box<RawValue>> = output.parse().unwrap();
            let Some(position) = page.get(next) else {
                return;
            };
            arguments[parameter] = serde_json::from_str(position.get()).unwrap();
        }
    }
}

fn report<W: Fn()>(label: &str, sizes: [usize; 3], prepare: impl Fn(usize) -> W) {
    let [(small, _), (usual, _), (tenfold, memory)] = sizes.map(|size| {
        let work = prepare(size);
        let memory = peak_growth(&work);
        let times = (0..ROUNDS).map(|_| {
            let started = Instant::now();
            work();
            started.elapsed()
        });
        (times.min().unwrap().as_nanos() as f64, memory)
    });
    let memory = format!("{:.1} MB", memory as f64 / 1e6);
    let [first, second, third] = [small, usual, tenfold].map(duration);
    println!(
        "{label:<36}{:>10}{first:>11}{second:>11}{third:>11}{:>7.1}×{memory:>10}",
        sizes[2],
        tenfold / usual
    );
}

fn peak_growth(work: impl Fn()) -> usize {
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    work();
    HEAP.peak_usage().saturating_sub(before)
}

/// A loopback server that answers every GET with the body last put in it.
fn serve(body: Arc<Mutex<String>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .find(String::is_empty);
            let body = body.lock().unwrap();
            let head = format!(
                "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                body.len()
            );
            stream.set_nodelay(true).unwrap();
            stream.write_all(head.as_bytes()).unwrap();
            stream.write_all(body.as_bytes()).unwrap();
        }
    });
    url
}

fn prose(bytes: usize) -> String {
    PROSE.repeat(bytes / PROSE.len())
}

fn computing(bench: &Bench) {
    report("calculator: divide (digits)", [1, 99, 990], |digits| {
        let arguments = format!(
            r#"{{"operation":"divide","a":0.{},"b":0.{}}}"#,
            "7".repeat(digits),
            "3".repeat(digits)
        );
        move || drop(bench.call("calculator", &arguments))
    });
    report("date_time: convert (calls)", [1, 100, 1000], |calls| {
        let arguments = r#"{"operation":"convert","date":"March 9, 2025 2:30 PM","timezone":"Europe/Paris","toTimezone":"Asia/Tokyo"}"#;
        move || (0..calls).for_each(|_| drop(bench.call("date_time", arguments)))
    });
    for (tool, operations) in [
        (
            "text_summary",
            [
                "word_count",
                "char_count",
                "extract_emails",
                "extract_urls",
                "extract_numbers",
            ],
        ),
        (
            "string_transform",
            ["uppercase", "titlecase", "reverse", "trim", "slug"],
        ),
    ] {
        for operation in operations {
            bench.row(
                &format!("text: {operation} (bytes)"),
                tool,
                TEXT_BYTES,
                |bytes| json!({ "text": prose(bytes), "operation": operation }),
            );
        }
    }
}

fn files(bench: &Bench, root: &Path) {
    bench.row(
        "file_write (bytes)",
        "file_write",
        TEXT_BYTES,
        |bytes| json!({ "path": bytes.to_string(), "content": prose(bytes) }),
    );
    report("file_read: all pages (bytes)", TEXT_BYTES, |bytes| {
        move || {
            bench.all_pages(
                "file_read",
                json!({ "path": bytes.to_string() }),
                "nextOffset",
                "offset",
            )
        }
    });
    for (shape, per_folder) in [("tree", 100), ("flat", usize::MAX)] {
        let folder = |count: usize| format!("{shape}-{count}");
        for count in FILES {
            for index in 0..count {
                let parent = root
                    .join(folder(count))
                    .join((index / per_folder).to_string());
                fs::create_dir_all(&parent).unwrap();
                fs::write(parent.join(index.to_string()), "").unwrap();
            }
        }
        bench.row(
            &format!("file_list: {shape}, one page (files)"),
            "file_list",
            FILES,
            |count| json!({ "path": folder(count), "recursive": true }),
        );
        report(
            &format!("file_list: {shape}, all pages (files)"),
            FILES,
            |count| {
                let arguments =
                    json!({ "path": folder(count), "recursive": true, "limit": 10_000 });
                move || bench.all_pages("file_list", arguments.clone(), "nextCursor", "cursor")
            },
        );
    }
}

fn services(bench: &Bench, url: &str, body: &Mutex<String>) {
    let answer = |reply: Value| *body.lock().unwrap() = reply.to_string();
    let many = |count, item: Value| Value::Array(vec![item; count]);
    bench.row(
        "http_request (records)",
        "http_request",
        [1, 1500, 15_000],
        |count| {
            answer(many(count, json!({ "id": 1, "text": PROSE })));
            json!({ "url": url, "maxBytes": 2_000_000 })
        },
    );
    bench.row("figma_get_file (nodes)", "figma_get_file", [1, 5000, 50_000], |count| {
        let layer = json!({ "id": "1:2", "name": "Title", "type": "TEXT", "characters": PROSE, "blendMode": "NORMAL", "style": { "fontSize": 16 } });
        let document = json!({ "id": "0:0", "name": "Document", "type": "DOCUMENT", "children": many(count, layer) });
        answer(json!({ "name": "Site", "version": "1", "lastModified": "", "document": document, "components": {}, "styles": {} }));
        json!({ "fileKey": "KEY" })
    });
    bench.row("n8n_get_execution (items)", "n8n_get_execution", [1, 5000, 50_000], |count| {
        let nodes = json!({ "Rows": [{ "data": { "main": [many(count, json!({ "json": { "text": PROSE } }))] } }] });
        answer(json!({ "id": "1", "workflowId": "1", "status": "success", "mode": "webhook", "data": { "resultData": { "runData": nodes } } }));
        json!({ "executionId": "1" })
    });
    bench.row(
        "get_token_prices (ids)",
        "get_token_prices",
        [1, 10, 100],
        |count| {
            let ids: Vec<String> = (0..count).map(|index| format!("coin-{index}")).collect();
            answer(
                ids.iter()
                    .map(|id| {
                        (
                            id,
                            json!({ "usd": 12.345, "usd_24h_change": 1.5, "last_updated_at": 1 }),
                        )
                    })
                    .collect(),
            );
            json!({ "ids": ids })
        },
    );
}

fn main() {
    let root = tempfile::tempdir().unwrap();
    let body = Arc::<Mutex<String>>::default();
    let url = serve(body.clone());
    let registry = discover!(
        tools::calculator,
        tools::dates,
        tools::text,
        tools::files,
        tools::http,
        tools::figma,
        tools::n8n,
        tools::prices
    )
    .provide(Root::open(root.path()).unwrap())
    .provide(Network::allowing([url.parse().unwrap()]))
    .provide(Figma::new(&url, "token").unwrap())
    .provide(N8n::new(&url, "token").unwrap())
    .provide(CoinGecko::new(&url, &Plan::Keyless).unwrap())
    .build()
    .unwrap();
    let bench = Bench {
        runtime: Runtime::new().unwrap(),
        registry,
    };

    println!(
        "{:<36}{:>10}{:>11}{:>11}{:>11}{:>8}{:>10}",
        "", "largest", "small", "usual", "tenfold", "growth", "memory"
    );
    computing(&bench);
    files(&bench, root.path());
    services(&bench, &url, &body);
}
