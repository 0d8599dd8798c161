//! Whatever one user or a client with no token does, another user's calls succeed.

#![cfg(target_os = "linux")]

mod noisy;
mod polite;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Message, PATIENCE, Web, call};
use noisy::Load;
use polite::{Errand, LARGE_ERRANDS, SMALL_ERRANDS};

const TOKENS: &str = "ada=aaaaaaaaaaaaaaaa,bob=bbbbbbbbbbbbbbbb";
const ADA: (&str, &str) = ("authorization", "Bearer aaaaaaaaaaaaaaaa");
const BOB: (&str, &str) = ("authorization", "Bearer bbbbbbbbbbbbbbbb");
/// Nearly the largest argument or result.
const LARGE: usize = 15 << 20;
const OPEN_FILES: u64 = 16_384;

/// A server held to 2 GB. One runs at a time, since each test opens thousands of files.
fn capped_server(store: &str, open_files: u64) -> (MutexGuard<'static, ()>, Web) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let allowed = rlimit::increase_nofile_limit(OPEN_FILES).unwrap();
    assert!(allowed >= OPEN_FILES, "raise `ulimit -Hn` to {OPEN_FILES}");
    let script = format!(r#"ulimit -v 2000000 && ulimit -n {open_files} && exec "$@""#);
    let program = env!("CARGO_BIN_EXE_shared-server");
    let web = Web::at(Command::new("sh").args(["-c", &script, "sh", program, store, TOKENS]));
    (turn, web)
}

/// Runs Bob's errands under one load, and says how much of the load the server then holds.
fn held_while_bob_is_served(load: Load, open_files: u64) -> usize {
    let (_turn, web) = capped_server("memory", open_files);
    let sockets = load(&web);
    for (_, errand) in SMALL_ERRANDS.iter().chain(&LARGE_ERRANDS) {
        errand(&web);
    }
    noisy::held(&sockets)
}

#[test]
fn stalled_uploads_leave_room_for_anothers() {
    let held = held_while_bob_is_served(noisy::stalled_uploads, OPEN_FILES);
    assert!((8..40).contains(&held), "{held}");
}

#[test]
fn unread_replies_are_bounded_and_leave_room_for_anothers() {
    let held = held_while_bob_is_served(noisy::unread_replies, OPEN_FILES);
    assert!((9..24).contains(&held), "{held}");
}

#[test]
fn unanswered_questions_leave_room_for_anothers_calls() {
    let held = held_while_bob_is_served(|web| noisy::legacy_questions(web, 1100), OPEN_FILES);
    assert!((1000..1100).contains(&held), "{held}");
}

#[test]
fn large_waiting_calls_are_bounded_and_leave_room_for_anothers() {
    let held = held_while_bob_is_served(noisy::large_waiting_calls, OPEN_FILES);
    assert!((2..40).contains(&held), "{held}");
}

#[test]
fn the_results_that_a_batch_gathers_are_bounded() {
    let (_turn, web) = capped_server("memory", OPEN_FILES);
    let fetch = |id| call(id, "fetch", json!({ "bytes": LARGE }));
    let replies = web.post(&(0..100).map(fetch).collect(), &[ADA]).message();
    assert_eq!(replies[0].text().len(), LARGE);
    let refusal = replies[99]["error"]["message"].as_str().unwrap();
    assert!(refusal.contains("carried out"), "{refusal}");
}

#[test]
fn one_user_can_open_most_streams_but_not_all() {
    let held = held_while_bob_is_served(noisy::subscriptions, OPEN_FILES);
    assert!((2049..4096).contains(&held), "{held}");
}

#[test]
fn idle_connections_give_way() {
    for load in [noisy::idle_without_a_token, noisy::idle_after_a_call] {
        let held = held_while_bob_is_served(load, OPEN_FILES);
        assert!((3500..4097).contains(&held), "{held}");
    }
}

#[test]
fn connections_do_not_use_up_a_low_limit_on_open_files() {
    for load in [noisy::idle_without_a_token, noisy::subscriptions] {
        let held = held_while_bob_is_served(load, 1024);
        assert!((400..800).contains(&held), "{held}");
    }
}

#[test]
fn a_flood_of_connections_does_not_close_anothers() {
    let (_turn, web) = capped_server("memory", 1024);
    let mut kept = TcpStream::connect(web.address()).unwrap();
    kept.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut is_answered = || {
        let request = format!(
            "DELETE /mcp HTTP/1.1\r\nhost: localhost\r\n{}: {}\r\n\r\n",
            BOB.0, BOB.1
        );
        kept.write_all(request.as_bytes()).unwrap();
        let mut response = [0; 1024];
        kept.read(&mut response).unwrap() > 0 && response.starts_with(b"HTTP/1.1 405")
    };
    assert!(is_answered());
    let _flood = [
        noisy::idle_without_a_token(&web),
        noisy::idle_after_a_call(&web),
    ];
    assert!(is_answered());
}

/// `benches/run fairness` runs this one for what it prints.
#[test]
fn everything_at_once_on_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    everything_at_once(&format!("sqlite:{}/tools.db", folder.path().display()));
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/suites/mcp.sh"]
fn everything_at_once_on_postgres() {
    let server = std::env::var("TOOL_RUNTIME_TEST_POSTGRES").expect("a PostgreSQL server's URL");
    everything_at_once(&format!("{server}/postgres"));
}

fn everything_at_once(store: &str) {
    let (_turn, web) = capped_server(store, OPEN_FILES);
    let quiet = latencies(&web);
    let asked_before = polite::ask(&web);

    let mut loads = Vec::new();
    for (name, load) in noisy::EVERYTHING {
        let sockets = std::thread::scope(|scope| {
            let loading = scope.spawn(|| load(&web));
            while !loading.is_finished() {
                SMALL_ERRANDS.iter().for_each(|(_, errand)| errand(&web));
                std::thread::sleep(Duration::from_millis(50));
            }
            loading.join().unwrap()
        });
        println!(
            "{name:<24} {:>5} connections, {:>5} held",
            sockets.len(),
            noisy::held(&sockets)
        );
        loads.push((name, sockets));
    }
    let loaded = latencies(&web);
    polite::answer(&web, &asked_before);
    for (name, sockets) in loads.iter().filter(|(_, sockets)| !sockets.is_empty()) {
        assert!(noisy::held(sockets) > 0, "none was kept up: {name}");
    }

    println!(
        "\n{:<24} {:>21} {:>21}",
        "Median and slowest", "Quiet", "Loaded"
    );
    for ((name, quiet), (_, loaded)) in quiet.iter().zip(&loaded) {
        let [quiet, loaded] =
            [quiet, loaded].map(|[median, slowest]| format!("{median:>10.2?} {slowest:>10.2?}"));
        println!("{name:<24} {quiet} {loaded}");
    }
    println!(
        "\nThe server's peak memory: {} MB",
        web.process.peak_megabytes()
    );
}

/// The median and slowest time of each of Bob's errands.
fn latencies(web: &Web) -> Vec<(&'static str, [Duration; 2])> {
    let measure = |(name, errand): (_, Errand), rounds: usize| {
        let time = |_| {
            let started = Instant::now();
            errand(web);
            started.elapsed()
        };
        let mut times: Vec<_> = (0..rounds).map(time).collect();
        times.sort();
        (name, [times[rounds / 2], times[rounds - 1]])
    };
    let small = SMALL_ERRANDS.map(|errand| measure(errand, 41));
    let large = LARGE_ERRANDS.map(|errand| measure(errand, 3));
    [&small[..], &large].concat()
}
