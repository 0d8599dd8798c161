//! What a call holds while a person decides, and how its questions pass through nested calls.

use std::sync::{Arc, OnceLock};

use serde_json::json;
use tokio::sync::{Semaphore, watch};
use tool_runtime::frontend::{Answer, Dialogue};
use tool_runtime::{
    Approver, Call, Caller, ConsentRequest, Decision, Effect, ErrorKind, Output, Registry,
    ToolContext, ToolError, discover, tool,
};

use crate::support::{Effects, kind};

#[derive(Clone, Default)]
struct Itself(Arc<OnceLock<Registry>>);

/// Pays at the current fee.
#[tool]
async fn pay_fee(#[inject] effects: &Effects, ctx: &mut ToolContext) -> Result<u32, ToolError> {
    let fee = ctx.state().get::<u32>("fee").await?.unwrap_or_default();
    ctx.confirm(format!("Pay a fee of {fee}")).await?;
    effects.cause();
    ctx.state_mut().set("last fee", fee)?;
    Ok(fee)
}

/// Asks before it runs.
#[tool(confirm)]
async fn reset(_ctx: &mut ToolContext) {}

/// Asks while it holds the lock.
#[tool]
async fn guarded(ctx: &ToolContext) -> Result<(), ToolError> {
    let _lock = ctx.lock("fee").await?;
    ctx.confirm("Go on?").await
}

/// Raises the fee.
#[tool]
async fn raise_fee(ctx: &mut ToolContext) -> Result<(), ToolError> {
    let _lock = ctx.lock("fee").await?;
    ctx.state_mut().update("fee", |fee: u32| fee + 1)
}

/// Has terms that are never the same twice.
#[tool]
async fn fickle(#[inject] effects: &Effects, ctx: &mut ToolContext) -> Result<(), ToolError> {
    ctx.confirm(effects.cause()).await
}

/// Needs a person.
#[tool]
async fn gamble(ctx: &ToolContext) -> Result<(), ToolError> {
    ctx.confirm_in_person("Risk everything").await
}

/// Sends once it is approved.
#[tool(confirm)]
async fn send(_to: &str, #[inject] effects: &Effects) -> u32 {
    tokio::task::yield_now().await;
    effects.cause()
}

/// Sends to each, in turn or all at once.
#[tool]
async fn send_all(
    recipients: Vec<String>,
    together: bool,
    #[inject] itself: &Itself,
    ctx: &mut ToolContext,
) -> Result<Vec<u32>, ToolError> {
    let registry = itself.0.get().unwrap();
    let call = |to| Call::new("send", json!({ "to": to })).caller(ctx.caller().clone());
    let mut results = Vec::new();
    if together {
        results = registry.run_batch(recipients.iter().map(call)).await;
    } else {
        for to in &recipients {
            results.push(Ok(registry.run(call(to)).await?));
        }
    }
    let number = |result: Result<Output, _>| Ok(result?.parse().unwrap());
    results.into_iter().map(number).collect()
}

fn registry() -> (Registry, Effects) {
    let (itself, effects) = (Itself::default(), Effects::default());
    let tools = discover!(self).provide(itself.clone());
    let registry = tools.provide(effects.clone()).build().unwrap();
    (itself.0.get_or_init(|| registry).clone(), effects)
}

/// Agrees to one question for each permit.
#[derive(Clone)]
struct Person {
    asked: Arc<watch::Sender<Vec<String>>>,
    permits: Arc<Semaphore>,
}

impl Person {
    fn with_permits(permits: usize) -> Self {
        Self {
            asked: Arc::default(),
            permits: Arc::new(Semaphore::new(permits)),
        }
    }

    fn call<'a>(&self, tool: &'a str, arguments: &'a str) -> Call<'a> {
        Call::new(tool, arguments).caller(Caller::new().approver(self.clone()))
    }

    async fn is_asked(&self) {
        let mut asked = self.asked.subscribe();
        asked.wait_for(|asked| !asked.is_empty()).await.unwrap();
    }
}

impl Approver for Person {
    async fn approve(&self, request: &ConsentRequest) -> Decision {
        let shown = request.preview().unwrap_or(request.arguments()).to_owned();
        self.asked.send_modify(|asked| asked.push(shown));
        tokio::task::yield_now().await;
        self.permits.acquire().await.unwrap().forget();
        Decision::Approve
    }
}

const TWO_THE_SAME: [&str; 2] = [
    r#"{"recipients":["a","a","b"],"together":false}"#,
    r#"{"recipients":["a","a","b"],"together":true}"#,
];

#[tokio::test(start_paused = true)]
async fn a_call_that_waits_for_a_person_holds_up_no_other() {
    for (tool, arguments) in [
        ("pay_fee", "{}"),
        ("reset", "{}"),
        ("guarded", "{}"),
        ("send_all", TWO_THE_SAME[0]),
    ] {
        let (registry, _) = registry();
        let person = Person::with_permits(0);
        let (asking, ()) = tokio::join!(registry.run(person.call(tool, arguments)), async {
            person.is_asked().await;
            let minute = std::time::Duration::from_secs(59);
            let other = tokio::time::timeout(minute, registry.call("raise_fee", "{}"));
            other.await.expect(tool).unwrap();
            person.permits.add_permits(10);
        });
        asking.unwrap();
    }
}

#[tokio::test]
async fn terms_that_changed_while_the_person_decided_are_asked_again() {
    let (registry, effects) = registry();
    let person = Person::with_permits(0);
    let keyed = person.call("pay_fee", "{}").idempotency_key("k");
    let (paid, ()) = tokio::join!(registry.run(keyed), async {
        person.is_asked().await;
        registry.call("raise_fee", "{}").await.unwrap();
        person.permits.add_permits(2);
    });
    assert_eq!((&*paid.unwrap().json(), effects.count()), ("1", 1));
    let asked = [r#""Pay a fee of 0""#, r#""Pay a fee of 1""#];
    assert_eq!(*person.asked.borrow(), asked);
}

#[tokio::test]
async fn terms_that_never_settle_are_not_asked_for_ever() {
    let (registry, _) = registry();
    let person = Person::with_permits(100);
    let error = registry.run(person.call("fickle", "{}")).await.unwrap_err();
    assert!(error.message().contains("terms changed"), "{error}");
}

#[tokio::test]
async fn each_nested_call_is_asked_about_once_and_runs_once() {
    for arguments in TWO_THE_SAME {
        let (registry, effects) = registry();
        let person = Person::with_permits(100);
        let keyed = person.call("send_all", arguments).idempotency_key("k");
        assert_eq!(registry.run(keyed).await.unwrap().json(), "[1,2,3]");
        assert_eq!((person.asked.borrow().len(), effects.count()), (3, 3));
    }
}

#[tokio::test]
async fn a_front_end_can_ask_between_runs() {
    for arguments in TWO_THE_SAME {
        let (registry, effects) = registry();
        let keyed = |dialogue: &Dialogue| {
            let caller = Caller::new().dialogue(dialogue.clone());
            let call = Call::new("send_all", arguments).caller(caller);
            registry.run(call.idempotency_key("k"))
        };
        let mut dialogue = Dialogue::new();
        for sent in 0..3 {
            let error = keyed(&dialogue).await.unwrap_err();
            assert_eq!(error.effect() == Effect::Nothing, sent == 0);
            assert_eq!(effects.count(), sent);
            let (question, mut transcript) = dialogue.open_question().unwrap();
            transcript.record(question.id(), Answer::Accept(None));
            let stored = serde_json::to_string(&transcript).unwrap();
            dialogue = Dialogue::resume(serde_json::from_str(&stored).unwrap());
        }
        let afresh = keyed(&Dialogue::new()).await;
        assert_eq!(kind(afresh), ErrorKind::OutcomeUnknown, "two were sent");
        assert_eq!(keyed(&dialogue).await.unwrap().json(), "[1,2,3]");
        assert_eq!(effects.count(), 3);
    }
}

#[tokio::test]
async fn approval_in_advance_does_not_cover_what_a_person_must_see() {
    let tools = discover!(self).provide(Itself::default());
    let tools = tools.provide(Effects::default()).approve("gamble");
    let registry = tools.build().unwrap();
    for caller in [Caller::new(), Caller::new().approver(Decision::Approve)] {
        let refused = registry.run(Call::new("gamble", "{}").caller(caller)).await;
        let error = refused.unwrap_err();
        assert!(error.message().contains("a person must see"), "{error}");
        assert_eq!(error.effect(), Effect::Nothing);
    }
    let person = Person::with_permits(1);
    registry.run(person.call("gamble", "{}")).await.unwrap();
    assert_eq!(person.asked.borrow().len(), 1);
}

/// Asks about each of eight steps.
#[tool]
async fn step_by_step(ctx: &mut ToolContext) -> Result<(), ToolError> {
    for step in 0..8 {
        ctx.confirm(step).await?;
    }
    Ok(())
}

/// Approves everything, once it has taken a note.
struct NoteTaker(Arc<Effects>);

impl Approver for NoteTaker {
    async fn approve(&self, _: &ConsentRequest) -> Decision {
        self.0.cause();
        tokio::task::yield_now().await;
        Decision::Approve
    }

    fn approves_in_advance(&self) -> bool {
        true
    }
}

#[tokio::test]
async fn an_approver_in_advance_that_takes_a_moment_is_asked_each_question_once() {
    let registry = Registry::builder()
        .register(&STEP_BY_STEP_TOOL)
        .build()
        .unwrap();
    let notes = Arc::new(Effects::default());
    let caller = Caller::new().approver(NoteTaker(notes.clone()));
    let call = Call::new("step_by_step", "{}").caller(caller);
    registry.run(call).await.unwrap();
    assert_eq!(notes.count(), 8);
}
