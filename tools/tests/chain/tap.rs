//! A transport between the tools and their node, which counts round trips and can spoil them.

use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use alloy_json_rpc::{
    ErrorPayload, Id, Request, RequestPacket, Response, ResponsePacket, ResponsePayload,
};
use alloy_transport::{BoxTransport, TransportError, TransportErrorKind, TransportFut};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tower_service::Service;

pub const SEND: &str = "eth_sendRawTransaction";

/// What happens to one round trip.
pub enum Mishap {
    None,
    LoseRequest,
    LoseReply,
    /// Never answers, having passed the request on or not.
    Hang {
        delivered: bool,
    },
    /// Passes the request on once notified.
    Until(Arc<Notify>),
    /// Answers this method without asking the node.
    Answer(&'static str, Result<Value, ErrorPayload>),
    /// Answers zero to calls of the function with this selector.
    Zero(String),
    /// Lets another transaction be mined first.
    After(Value),
    /// The same, for the parameters of a signed one.
    AfterRaw(Value),
}

pub fn refusal(code: i64, message: &str) -> Result<Value, ErrorPayload> {
    Err(ErrorPayload {
        code,
        message: message.to_owned().into(),
        data: None,
    })
}

type Rule = Box<dyn FnMut(&[&str]) -> Mishap + Send>;

#[derive(Clone)]
pub struct Tap {
    node: BoxTransport,
    state: Arc<Mutex<State>>,
    pub hung: Arc<Notify>,
}

#[derive(Default)]
struct State {
    rule: Option<Rule>,
    trips: Vec<RequestPacket>,
    mines_before_replying: bool,
}

impl Tap {
    pub fn new(node: BoxTransport) -> Self {
        Self {
            node,
            state: Arc::default(),
            hung: Arc::default(),
        }
    }

    /// `rule` sees the methods of each round trip from now on.
    pub fn spoil(&self, rule: impl FnMut(&[&str]) -> Mishap + Send + 'static) {
        self.state.lock().unwrap().rule = Some(Box::new(rule));
    }

    /// From the first send on, the node cannot be reached. That send itself may get through.
    pub fn cut_at_send(&self, delivered: bool) {
        let mut cut = false;
        self.spoil(move |methods| match (cut, methods.contains(&SEND)) {
            (false, false) => Mishap::None,
            (false, true) => {
                cut = true;
                if delivered {
                    Mishap::LoseReply
                } else {
                    Mishap::LoseRequest
                }
            }
            (true, _) => Mishap::LoseRequest,
        });
    }

    pub fn zero_calls_to(&self, signature: &str) {
        let selector = alloy_primitives::keccak256(signature).to_string()[..10].to_owned();
        self.spoil(move |_| Mishap::Zero(selector.clone()));
    }

    pub fn mend(&self) {
        self.state.lock().unwrap().rule = None;
    }

    /// anvil replies to a send just before it mines.
    pub fn mine_instantly(&self) {
        self.state.lock().unwrap().mines_before_replying = true;
    }

    /// The round trips since the last time that this was asked.
    pub fn take_trips(&self) -> Vec<RequestPacket> {
        std::mem::take(&mut self.state.lock().unwrap().trips)
    }

    pub fn take_sends(&self) -> usize {
        self.take_trips()
            .iter()
            .filter(|trip| trip.method_names().any(|method| method == SEND))
            .count()
    }

    /// Asks the node directly.
    pub async fn rpc(&self, method: &'static str, params: Value) -> Value {
        let request = Request::new(method, Id::Number(1), params)
            .serialize()
            .unwrap();
        let reply = self.node.clone().call(request.into()).await.unwrap();
        match reply.first_payload().unwrap() {
            ResponsePayload::Success(json) => serde_json::from_str(json.get()).unwrap(),
            ResponsePayload::Failure(error) => panic!("{method}: {error}"),
        }
    }

    /// The node's whole response to one JSON-RPC request.
    pub async fn relay(&self, request: &Value) -> Value {
        let request: Request<Value> = serde_json::from_str(&request.to_string()).unwrap();
        let packet = request.serialize().unwrap().into();
        let reply = self.node.clone().call(packet).await.unwrap();
        json!(reply.responses()[0])
    }

    /// Sends as any account, and waits for success.
    pub async fn transact(&self, mut transaction: Value) {
        transaction["gas"] = json!("0x7a1200");
        let hash = self.rpc("eth_sendTransaction", json!([transaction])).await;
        assert_eq!(self.receipt(&hash).await["status"], "0x1");
    }

    async fn receipt(&self, hash: &Value) -> Value {
        for _ in 0..2000 {
            match self.rpc("eth_getTransactionReceipt", json!([hash])).await {
                Value::Null => tokio::time::sleep(Duration::from_millis(5)).await,
                receipt => return receipt,
            }
        }
        panic!("{hash} was never mined");
    }

    async fn pass(mut self, packet: RequestPacket) -> Result<ResponsePacket, TransportError> {
        let methods: Vec<&str> = packet.method_names().collect();
        let (mishap, mines) = {
            let mut state = self.state.lock().unwrap();
            state.trips.push(packet.clone());
            (
                state
                    .rule
                    .as_mut()
                    .map_or(Mishap::None, |rule| rule(&methods)),
                state.mines_before_replying && methods[0] == SEND,
            )
        };
        let lost = || Err(TransportErrorKind::custom_str("connection reset"));
        match mishap {
            Mishap::None => {}
            Mishap::After(transaction) => self.transact(transaction).await,
            Mishap::AfterRaw(params) => drop(self.receipt(&self.rpc(SEND, params).await).await),
            Mishap::Until(release) => {
                self.hung.notify_one();
                release.notified().await;
            }
            Mishap::LoseRequest => return lost(),
            Mishap::LoseReply => return self.node.call(packet).await.and_then(|_| lost()),
            Mishap::Hang { delivered } => {
                if delivered {
                    self.node.call(packet).await?;
                }
                self.hung.notify_one();
                return std::future::pending().await;
            }
            Mishap::Answer(method, answer) => {
                return self.answer(&packet, &format!("\"{method}\""), answer).await;
            }
            Mishap::Zero(selector) => {
                return self
                    .answer(&packet, &selector, Ok(json!(alloy_primitives::B256::ZERO)))
                    .await;
            }
        }
        let first = packet.requests()[0].id().clone();
        let reply = self.node.call(packet).await?;
        if mines {
            let sent = reply
                .responses()
                .iter()
                .find(|response| response.id == first)
                .unwrap();
            self.receipt(&sent.try_success_as().unwrap().unwrap()).await;
        }
        Ok(reply)
    }

    /// Answers the requests whose JSON holds `marker`, and passes the rest on.
    async fn answer(
        mut self,
        packet: &RequestPacket,
        marker: &str,
        answer: Result<Value, ErrorPayload>,
    ) -> Result<ResponsePacket, TransportError> {
        let (answered, rest): (Vec<_>, Vec<_>) = packet
            .requests()
            .iter()
            .cloned()
            .partition(|request| request.serialized().get().contains(marker));
        let mut responses = self
            .node
            .call(RequestPacket::Batch(rest))
            .await?
            .responses()
            .to_vec();
        let payload = answer.map_or_else(ResponsePayload::Failure, |value| {
            ResponsePayload::Success(serde_json::value::to_raw_value(&value).unwrap())
        });
        responses.extend(answered.iter().map(|request| Response {
            id: request.id().clone(),
            payload: payload.clone(),
        }));
        Ok(ResponsePacket::Batch(responses))
    }

    /// Offers this transport over HTTP on loopback, and gives the address.
    pub async fn serve(&self) -> String {
        let tap = self.clone();
        let answer = async move |body: String| {
            let requests: Vec<Request<Value>> = serde_json::from_str(&body).unwrap();
            let packet = RequestPacket::Batch(
                requests
                    .into_iter()
                    .map(|request| request.serialize().unwrap())
                    .collect(),
            );
            tap.clone().pass(packet).await.map_or_else(
                |_| String::new(),
                |reply| json!(reply.responses()).to_string(),
            )
        };
        serve(axum::Router::new().fallback(move |body| {
            let answer = answer.clone();
            async move { answer(body).await }
        }))
        .await
    }
}

pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, router).into_future());
    address.to_string()
}

impl Service<RequestPacket> for Tap {
    type Response = ResponsePacket;
    type Error = TransportError;
    type Future = TransportFut<'static>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, packet: RequestPacket) -> Self::Future {
        Box::pin(self.clone().pass(packet))
    }
}
