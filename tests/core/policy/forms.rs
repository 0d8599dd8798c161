//! Forms and pages: questions that only the user can answer.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_runtime::frontend::{Answer, Dialogue, Question, Transcript};
use tool_runtime::{
    Call, Caller, Decision, Effect, ErrorKind, Registry, ToolContext, ToolError, discover, tool,
};

use crate::support::Effects;

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Seat {
    /// # By the window
    Window,
    Aisle,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Booking {
    /// As on the passport.
    #[schemars(pattern("^[A-Z]"), length(max = 20))]
    name: String,
    #[schemars(range(min = 1, max = 9))]
    bags: u64,
    seat: Option<Seat>,
    #[serde(default)]
    insured: bool,
}

/// Books a flight.
#[tool]
async fn book(
    flight: u32,
    #[inject] effects: &Effects,
    ctx: &mut ToolContext,
) -> Result<Booking, ToolError> {
    let booking = ctx.ask("Who flies?").await?;
    ctx.state_mut().set("flight", flight)?;
    effects.cause();
    Ok(booking)
}

/// Books through another registry, and then asks for consent.
#[tool]
async fn book_and_pay(#[inject] inner: &Registry, ctx: &ToolContext) -> Result<(), ToolError> {
    let elsewhere = ctx.caller().clone().session("inner");
    inner.run(flight(1).caller(elsewhere)).await?;
    ctx.confirm("Pay").await
}

/// Puts its secret where the client would see it.
#[tool]
async fn leak(#[arg(secret)] pin: &str, ctx: &ToolContext) -> Result<(), ToolError> {
    ctx.ask_to_open("Log in", format!("https://a.example/?pin={pin}"))
        .await
}

fn registry(effects: &Effects) -> Registry {
    let inner = Registry::builder().register(&BOOK_TOOL);
    let inner = inner.provide(effects.clone()).build().unwrap();
    let outer = discover!(self).provide(effects.clone()).provide(inner);
    outer.approve("book").build().unwrap()
}

fn flight(number: u32) -> Call<'static> {
    Call::new("book", json!({ "flight": number }))
}

fn filling(answer: Value) -> Caller {
    Caller::new().form_filler(move |_| Some(answer.clone()))
}

fn ada() -> Answer {
    Answer::Accept(Some(r#"{"name":"Ada","bags":1}"#.into()))
}

#[tokio::test]
async fn a_form_shows_what_it_can_of_the_type_and_its_answer_is_read_tolerantly() {
    let caller = Caller::new().form_filler(|form| {
        let seats = json!([
            { "const": "aisle", "title": "aisle" },
            { "const": "window", "title": "By the window" },
        ]);
        let fields = json!({
            "name": { "type": "string", "description": "As on the passport.", "maxLength": 20 },
            "bags": { "type": "integer", "minimum": 1, "maximum": 9 },
            "seat": { "type": "string", "oneOf": seats },
            "insured": { "type": "boolean", "default": false },
        });
        assert_eq!((form.name(), form.message()), ("booking", "Who flies?"));
        assert_eq!(form.schema()["properties"], fields);
        assert_eq!(form.schema()["required"], json!(["name", "bags"]));
        Some(json!({ "name": "Ada", "bags": "2" }))
    });
    let registry = registry(&Effects::default());
    let booked = registry.run(flight(1).caller(caller)).await.unwrap();
    assert_eq!(
        booked.json(),
        r#"{"name":"Ada","bags":2,"seat":null,"insured":false}"#
    );
}

#[tokio::test]
async fn each_way_to_go_unanswered_has_its_kind_and_leaves_the_key_free() {
    let effects = Effects::default();
    let registry = registry(&effects);
    let cases = [
        (Caller::new().form_filler(|_| None), ErrorKind::Denied),
        (Caller::new(), ErrorKind::CannotAsk),
        (
            Caller::new().approver(Decision::Approve),
            ErrorKind::CannotAsk,
        ),
        (
            Caller::new().dialogue(Dialogue::new().shows_forms(false)),
            ErrorKind::CannotAsk,
        ),
        (
            filling(json!({ "name": "ada", "bags": 1 })),
            ErrorKind::InvalidAnswer,
        ),
        (
            filling(json!({ "name": "Ada", "bags": 10 })),
            ErrorKind::InvalidAnswer,
        ),
        (filling(json!({ "name": "Ada" })), ErrorKind::InvalidAnswer),
        (filling(json!([])), ErrorKind::InvalidAnswer),
    ];
    let once = |caller| registry.run(flight(1).caller(caller).idempotency_key("k"));
    for (caller, kind) in cases {
        let error = once(caller).await.unwrap_err();
        assert_eq!((error.kind(), error.effect()), (kind, Effect::Nothing));
    }
    once(filling(json!({ "name": "Ada", "bags": 1 })))
        .await
        .unwrap();
    assert_eq!(effects.count(), 1);
}

/// Runs a call with `transcript`, and gives the question that it stops at.
async fn round(
    registry: &Registry,
    call: Call<'_>,
    transcript: Transcript,
) -> Option<(Question, Transcript)> {
    let dialogue = Dialogue::resume(transcript);
    let result = registry.run(call.caller(Caller::new().dialogue(dialogue.clone())));
    let (is_done, open) = (result.await.is_ok(), dialogue.open_question());
    assert_eq!(is_done, open.is_none());
    open
}

#[tokio::test]
async fn an_answer_counts_only_for_the_arguments_that_it_was_given_for() {
    let registry = registry(&Effects::default());
    let asked = round(&registry, flight(1), Transcript::default()).await;
    let (question, mut transcript) = asked.unwrap();
    transcript.record(question.id(), ada());
    assert!(
        round(&registry, flight(2), transcript.clone())
            .await
            .is_some()
    );
    assert!(round(&registry, flight(1), transcript).await.is_none());
}

#[tokio::test]
async fn a_nested_call_that_was_answered_does_not_run_again() {
    let effects = Effects::default();
    let (registry, mut transcript) = (registry(&effects), Transcript::default());
    let call = || Call::new("book_and_pay", "{}");
    for answer in [ada(), Answer::Accept(None)] {
        let question;
        (question, transcript) = round(&registry, call(), transcript).await.unwrap();
        transcript.record(question.id(), answer);
    }
    assert!(round(&registry, call(), transcript).await.is_none());
    assert_eq!(effects.count(), 1);
}

#[tokio::test]
async fn a_single_value_is_a_form_of_one_field() {
    let ctx = ToolContext::new(filling(json!({ "value": "window" })));
    assert_eq!(ctx.ask::<Seat>("Where?").await.unwrap(), Seat::Window);
    assert_eq!(
        ctx.confirm("Pay").await.unwrap_err().kind(),
        ErrorKind::Denied
    );
    let ctx = ToolContext::new(filling(json!({})));
    assert_eq!(ctx.ask::<Option<u8>>("How many?").await.unwrap(), None);
    assert!(ctx.ask::<u8>("How many?").await.is_err());
}

#[tokio::test]
#[expect(
    dead_code,
    reason = "these types are refused before they are filled in"
)]
async fn secret_and_nested_fields_are_never_shown() {
    #[derive(Deserialize, JsonSchema)]
    struct Hidden(#[schemars(extend("writeOnly" = true))] String);
    #[derive(Deserialize, JsonSchema)]
    struct Masked {
        #[schemars(extend("format" = "password"))]
        pin: String,
    }
    #[derive(Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    struct Named {
        figma_api_key: String,
    }
    #[derive(Deserialize, JsonSchema)]
    struct Holding<T> {
        inner: Option<T>,
    }
    async fn refusal<T: DeserializeOwned + JsonSchema>() -> String {
        let ctx = ToolContext::new(Caller::new().form_filler(|_| panic!("it was shown")));
        ctx.ask::<T>("?").await.err().unwrap().to_string()
    }
    for text in [
        refusal::<Hidden>().await,
        refusal::<Holding<Hidden>>().await,
        refusal::<Masked>().await,
        refusal::<Named>().await,
    ] {
        assert!(text.contains("`ask_to_open`"), "{text}");
    }
    assert!(
        refusal::<Holding<Booking>>()
            .await
            .contains("`inner` is not text")
    );
    assert!(
        refusal::<std::collections::HashMap<String, u8>>()
            .await
            .contains("not fixed")
    );
}

#[tokio::test]
async fn a_page_has_a_plain_web_address_and_is_not_approved_in_advance() {
    let ctx = ToolContext::new(Caller::new().approver(Decision::Approve));
    let kind = async |url| ctx.ask_to_open("Log in", url).await.unwrap_err().kind();
    assert_eq!(kind("https://a.example/x?y=@").await, ErrorKind::CannotAsk);
    for url in [
        "javascript:1",
        "https://",
        "https://a.example@b.example",
        "https://a.example/\n",
    ] {
        assert_eq!(kind(url).await, ErrorKind::Failed, "{url}");
    }
}

#[tokio::test]
async fn a_page_whose_address_holds_a_secret_argument_is_never_shown() {
    let (registry, dialogue) = (registry(&Effects::default()), Dialogue::new());
    let call = Call::new("leak", r#"{"pin": "s3cr3t-value"}"#);
    let refused = registry.run(call.caller(Caller::new().dialogue(dialogue.clone())));
    assert!(refused.await.unwrap_err().message().contains("a secret"));
    assert!(dialogue.open_question().is_none());
}
