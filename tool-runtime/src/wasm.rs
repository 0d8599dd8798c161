//! A registry for JavaScript, through wasm-bindgen.
//!
//! Export a function that returns a [`ToolRegistry`]:
//!
//! ```
//! use tool_runtime::{discover, wasm::ToolRegistry};
//! use wasm_bindgen::prelude::*;
//!
//! #[wasm_bindgen]
//! pub fn tools() -> Result<ToolRegistry, JsError> {
//!     Ok(discover!().build()?.into())
//! }
//! ```

use js_sys::{Function, JSON, Promise};
use serde_json::json;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};

use crate::frontend::{Answer, Question, Respondent};
use crate::{
    Approver, Call, Caller, Cancellation, ConsentRequest, Decision, Registry, ToolError,
    client_answer,
};

#[wasm_bindgen(typescript_custom_section)]
const CALL_OPTIONS: &str = r#"
export interface CallOptions {
    id?: string;
    user?: string;
    session?: string;
    idempotencyKey?: string;
    signal?: AbortSignal;
    /** Asked when a tool needs consent. Anything but `true` is a refusal. */
    approve?: (request: ConsentRequest) => boolean | Promise<boolean>;
    /** Asked when a tool has a form. Gives the fields' values, or nothing to decline. */
    fill?: (form: FormRequest) => object | null | undefined | Promise<object | null | undefined>;
    /** Asked when a tool sends the user to a web page. Anything but `true` is a refusal. */
    open?: (page: PageRequest) => boolean | Promise<boolean>;
}

export interface FormRequest {
    message: string;
    /** A flat JSON Schema. */
    schema: { [keyword: string]: any };
}

export interface PageRequest {
    message: string;
    url: string;
}

export interface ConsentRequest {
    tool: string;
    /** JSON text. */
    arguments: string;
    /** JSON text. */
    preview?: string;
    /** The whole request in words, to show as text. */
    question: string;
}
"#;

#[wasm_bindgen]
extern "C" {
    /// Who a call is for, how to cancel it and whom to ask for consent.
    #[wasm_bindgen(typescript_type = "CallOptions")]
    pub type CallOptions;
    #[wasm_bindgen(method, getter)]
    fn id(this: &CallOptions) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn user(this: &CallOptions) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn session(this: &CallOptions) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = idempotencyKey)]
    fn idempotency_key(this: &CallOptions) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn signal(this: &CallOptions) -> Option<AbortSignal>;
    #[wasm_bindgen(method, getter)]
    fn approve(this: &CallOptions) -> Option<Function>;
    #[wasm_bindgen(method, getter)]
    fn fill(this: &CallOptions) -> Option<Function>;
    #[wasm_bindgen(method, getter)]
    fn open(this: &CallOptions) -> Option<Function>;

    type AbortSignal;
    #[wasm_bindgen(method, getter)]
    fn aborted(this: &AbortSignal) -> bool;
    #[wasm_bindgen(method, js_name = addEventListener)]
    fn listen(this: &AbortSignal, event: &str, listener: &Closure<dyn FnMut()>);
    #[wasm_bindgen(method, js_name = removeEventListener)]
    fn stop_listening(this: &AbortSignal, event: &str, listener: &Closure<dyn FnMut()>);
}

/// A [`Registry`] as a JavaScript class. JSON crosses as text, which keeps every digit.
#[wasm_bindgen]
pub struct ToolRegistry(Registry, Caller);

impl From<Registry> for ToolRegistry {
    fn from(registry: Registry) -> Self {
        Self::for_caller(&registry, Caller::new())
    }
}

impl ToolRegistry {
    /// The tools that `caller` may use. A call's options add to `caller`, but grant no scopes.
    pub fn for_caller(registry: &Registry, caller: Caller) -> Self {
        Self(registry.seen_by(&caller), caller)
    }
}

#[wasm_bindgen]
impl ToolRegistry {
    /// The names of the tools that run here, sorted.
    pub fn names(&self) -> Vec<String> {
        self.0
            .list()
            .iter()
            .map(|tool| tool.name().to_owned())
            .collect()
    }

    /// Their definitions, as the JSON text of an array.
    pub fn definitions(&self) -> String {
        let tools = self.0.list();
        let definitions: Vec<_> = tools.iter().map(|tool| tool.definition()).collect();
        serde_json::to_string(&definitions).expect("a definition has only text keys")
    }

    /// Calls a tool with JSON text. Resolves to the JSON text of `{"output"}` or `{"error"}`, which
    /// is also what a server expects in answer to a pending call.
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn call(
        &self,
        #[wasm_bindgen(unchecked_param_type = "string")] name: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "string")] json: &JsValue,
        options: Option<CallOptions>,
    ) -> Promise {
        let options = options.unwrap_or_else(|| js_sys::Object::new().unchecked_into());
        let (registry, call) = (
            self.0.clone(),
            read_call(name, json, &options, self.1.clone()),
        );
        let abort = options.signal().map(Abort::follow);
        future_to_promise(async move {
            let result = match (call, &abort) {
                (Ok(call), Some(abort)) => {
                    registry
                        .run(call.cancellation(abort.cancellation.clone()))
                        .await
                }
                (Ok(call), None) => registry.run(call).await,
                (Err(error), _) => Err(error),
            };
            Ok(client_answer(&result).into())
        })
    }
}

fn read_call(
    name: &JsValue,
    json: &JsValue,
    options: &CallOptions,
    mut caller: Caller,
) -> Result<Call<'static>, ToolError> {
    let (Some(name), Some(json)) = (name.as_string(), json.as_string()) else {
        return Err(ToolError::invalid_argument(
            "",
            "give a tool's name and its arguments as JSON text",
        ));
    };
    if let Some(user) = text("user", &options.user())? {
        caller = caller.user(user);
    }
    if let Some(session) = text("session", &options.session())? {
        caller = caller.session(session);
    }
    if let Some(approve) = options.approve() {
        caller = caller.approver(JsApprover(approve));
    }
    let (fill, open) = (options.fill(), options.open());
    if fill.is_some() || open.is_some() {
        caller = caller.respondent(JsUser { fill, open });
    }
    let mut call = Call::new(name, json).caller(caller);
    if let Some(id) = text("id", &options.id())? {
        call = call.id(id);
    }
    if let Some(key) = text("idempotencyKey", &options.idempotency_key())? {
        call = call.idempotency_key(key);
    }
    Ok(call)
}

/// Ignoring a numeric `user` would put everyone's state under the default one.
fn text(option: &str, value: &JsValue) -> Result<Option<String>, ToolError> {
    match value.as_string() {
        None if !value.is_undefined() && !value.is_null() => Err(ToolError::failed(format!(
            "the option `{option}` must be a string"
        ))),
        text => Ok(text),
    }
}

/// Passes an `AbortSignal` on to a call, for as long as the call lasts.
struct Abort {
    signal: AbortSignal,
    listener: Closure<dyn FnMut()>,
    cancellation: Cancellation,
}

impl Abort {
    fn follow(signal: AbortSignal) -> Self {
        let cancellation = Cancellation::new();
        if signal.aborted() {
            cancellation.cancel();
        }
        let to_cancel = cancellation.clone();
        let listener = Closure::new(move || to_cancel.cancel());
        signal.listen("abort", &listener);
        Self {
            signal,
            listener,
            cancellation,
        }
    }
}

impl Drop for Abort {
    fn drop(&mut self) {
        self.signal.stop_listening("abort", &self.listener);
    }
}

struct JsApprover(Function);

impl JsApprover {
    async fn ask(&self, request: &ConsentRequest) -> Result<JsValue, JsValue> {
        let shown = js_sys::Object::new();
        for (key, value) in [
            ("tool", Some(request.tool())),
            ("arguments", Some(request.arguments())),
            ("preview", request.preview()),
            ("question", Some(&request.to_string())),
        ] {
            js_sys::Reflect::set(&shown, &key.into(), &value.into())?;
        }
        call_back(&self.0, &shown).await
    }
}

async fn call_back(callback: &Function, shown: &JsValue) -> Result<JsValue, JsValue> {
    let returned = callback.call1(&JsValue::UNDEFINED, shown)?;
    JsFuture::from(Promise::resolve(&returned)).await
}

impl Approver for JsApprover {
    async fn approve(&self, request: &ConsentRequest) -> Decision {
        match self.ask(request).await.map(|answer| answer.as_bool()) {
            Ok(Some(true)) => Decision::Approve,
            Ok(_) => Decision::Deny,
            Err(_) => Decision::CannotAsk("the `approve` callback failed"),
        }
    }
}

/// The callbacks for forms and pages.
struct JsUser {
    fill: Option<Function>,
    open: Option<Function>,
}

impl Respondent for JsUser {
    async fn answer(&self, question: &Question) -> Answer {
        let (name, callback, shown) = match question {
            Question::Form(form) => {
                let shown = json!({ "message": form.to_string(), "schema": form.schema() });
                ("fill", self.fill.as_ref(), shown)
            }
            Question::Page(page) => {
                let shown = json!({ "message": page.to_string(), "url": page.url() });
                ("open", self.open.as_ref(), shown)
            }
            _ => ("approve", None, json!({})),
        };
        let Some(callback) = callback else {
            return Answer::Unavailable(format!("the call has no `{name}` callback"));
        };
        let answer = async {
            let given = call_back(callback, &JSON::parse(&shown.to_string())?).await?;
            Ok::<_, JsValue>(match question {
                Question::Form(_) if given.is_object() => {
                    Answer::Accept(JSON::stringify(&given)?.as_string())
                }
                Question::Page(_) if given.as_bool() == Some(true) => Answer::Accept(None),
                _ => Answer::Decline,
            })
        };
        let failed = |_| Answer::Unavailable(format!("the `{name}` callback failed"));
        answer.await.unwrap_or_else(failed)
    }
}
