//! The REST front end, from a client's side.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

#[test]
fn a_call_is_checked_asked_about_and_run() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rest"));
    let mut server = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let url = lines.next().unwrap().unwrap() + "/tools/cancel_order";
    let config = ureq::Agent::config_builder().http_status_as_error(false);
    let agent = config.proxy(None).build().new_agent();
    let post = |order: u32, confirm: &str| {
        let request = agent.post(&url).header("confirm", confirm);
        let request = request.content_type("application/json");
        let mut response = request.send(json!({ "order": order }).to_string()).unwrap();
        let body = response.body_mut().read_to_string().unwrap();
        let body: Value = serde_json::from_str(&body).unwrap();
        (response.status().as_u16(), body)
    };
    let (invalid, (status, asked)) = (post(0, ""), post(7, ""));
    let id = asked["id"].as_str().unwrap_or_default();
    let (other_order, confirmed) = (post(8, id), post(7, id));
    server.kill().unwrap();
    server.wait().unwrap();

    assert_eq!([invalid.0, status, other_order.0], [422, 428, 428]);
    assert!(asked["question"].as_str().unwrap().contains("2.50"));
    assert_eq!(confirmed, (200, json!("order 7 is cancelled")));
}
