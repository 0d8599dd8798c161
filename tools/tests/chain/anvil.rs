//! An anvil process, and Aave V3 on it. The examples' tests use this too.

#![allow(dead_code, reason = "each test program uses a part")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tools::sandbox::CHAIN_ID;

pub struct Anvil {
    process: Child,
    pub url: String,
}

impl Anvil {
    pub fn start() -> Self {
        let program = std::env::var("ANVIL").expect("ANVIL names the anvil binary");
        let arguments = [
            "--host",
            "127.0.0.1",
            "--port",
            "0",
            "--chain-id",
            &CHAIN_ID.to_string(),
        ];
        let mut anvil = Self {
            process: Command::new(program)
                .args(arguments)
                .stdout(Stdio::piped())
                .spawn()
                .unwrap(),
            url: String::new(),
        };
        let mut lines = BufReader::new(anvil.process.stdout.take().unwrap())
            .lines()
            .map_while(Result::ok);
        anvil.url = lines
            .find_map(|line| Some(format!("http://{}", line.strip_prefix("Listening on ")?)))
            .unwrap();
        // anvil logs every request, and stalls once the pipe is full.
        std::thread::spawn(|| lines.count());
        anvil
    }

    pub fn rpc(&self, method: &str, params: Value) -> Value {
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        let head = format!(
            "POST / HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        write!(stream, "{head}\r\n\r\n{body}").unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let mut reply: Value =
            serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    /// Sends from any of anvil's accounts, and waits for success.
    pub fn transact(&self, mut transaction: Value) {
        transaction["gas"] = json!("0x7a1200");
        let hash = self.rpc("eth_sendTransaction", json!([transaction]));
        let receipt = (0..2000).find_map(|_| {
            std::thread::sleep(Duration::from_millis(5));
            Some(self.rpc("eth_getTransactionReceipt", json!([hash]))).filter(Value::is_object)
        });
        assert_eq!(receipt.unwrap()["status"], "0x1");
    }

    /// Deploys the market, and gives what `aave.js` prints.
    pub fn deploy_aave(&self) -> Value {
        let folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
        let mut scripts = folders.map(|folder| folder.join("tests/interop/chain/aave.js"));
        let script = scripts.find(|script| script.exists()).unwrap();
        let run = Command::new("node")
            .arg(script)
            .arg(&self.url)
            .output()
            .unwrap();
        assert!(
            run.status.success(),
            "{}",
            String::from_utf8_lossy(&run.stderr)
        );
        serde_json::from_slice(&run.stdout).unwrap()
    }
}

impl Drop for Anvil {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
