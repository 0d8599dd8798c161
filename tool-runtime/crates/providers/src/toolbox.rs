//! A registry, offered to one provider on behalf of one caller.

use serde::Serialize;
use serde_json::Value;
use tool_runtime_core::frontend::PendingCall;
use tool_runtime_core::json::{Document, Json, MAX_NESTING};
use tool_runtime_core::text::excerpt;
use tool_runtime_core::{Call, Caller, ErrorKind, Input, Registry, ToolError};

use super::wire::{Requested, Stop, at, text_at};
use super::{Dialect, Message, ProviderError, ToolCall, Turn, schema, tool_search};

/// Writes a provider's requests and runs the calls in its responses. It holds no conversation.
#[derive(Clone)]
#[must_use]
pub struct Toolbox {
    registry: Registry,
    pub(super) dialect: Dialect,
    model: String,
    caller: Caller,
    search: Option<SearchMode>,
}

#[derive(Clone)]
struct SearchMode {
    /// The tools that are declared all the same.
    pinned: Vec<String>,
    searcher: Registry,
}

/// What to do about one of the model's calls.
enum Plan {
    Run(String, Input<'static>),
    Search(Registry, Input<'static>),
}

impl Toolbox {
    /// Offers the registry's tools that the caller may use, as they are at each request.
    pub fn new(registry: &Registry, dialect: Dialect) -> Self {
        Self {
            registry: registry.seen_by(&Caller::new()),
            dialect,
            model: String::new(),
            caller: Caller::new(),
            search: None,
        }
    }

    /// Makes the calls as this caller: its user, its session, its scopes and its approver.
    pub fn caller(mut self, caller: Caller) -> Self {
        self.registry = self.registry.seen_by(&caller);
        if let Some(search) = &mut self.search {
            search.searcher = tool_search::searcher(&self.registry);
        }
        self.caller = caller;
        self
    }

    /// Names the model by its id, where results depend on it. On Bedrock, only Claude and Nova take
    /// images and an error status, so results have neither until one of those is named.
    pub fn model(mut self, id: impl Into<String>) -> Self {
        self.model = id.into();
        self
    }

    /// Declares only `search_tools`, `call_tool` and the `pinned` tools. The model finds and calls
    /// the rest through the first two, so there can be any number of them.
    pub fn with_search(mut self, pinned: &[&str]) -> Self {
        self.search = Some(SearchMode {
            pinned: pinned.iter().map(|name| name.to_string()).collect(),
            searcher: tool_search::searcher(&self.registry),
        });
        self
    }

    /// A message from the user, in this dialect.
    pub fn user_message(&self, text: &str) -> Message {
        self.dialect.wire().user_message(text).into()
    }

    /// The request's list of tools: `tools`, or Bedrock's `toolConfig.tools`.
    ///
    /// # Errors
    /// As for [`Dialect::declare`], and when a pinned tool does not exist.
    pub fn tools(&self) -> Result<Vec<Value>, ProviderError> {
        let declarations = match &self.search {
            None => self.dialect.declare(&self.registry)?,
            Some(search) => self.declare_search(&search.pinned)?,
        };
        Ok(if declarations.is_empty() {
            declarations
        } else {
            self.dialect.wire().tools(declarations)
        })
    }

    fn declare_search(&self, pinned: &[String]) -> Result<Vec<Value>, ProviderError> {
        let own = tool_search::definitions(self.dialect);
        if let Some(taken) = own.iter().find(|tool| self.registry.has(&tool.name)) {
            let reason = format!(
                "tool search needs the name `{}`, which a tool has",
                taken.name
            );
            return Err(ProviderError::InvalidRequest(reason));
        }
        let pinned = self
            .registry
            .only(pinned)
            .map_err(|error| ProviderError::InvalidRequest(error.to_string()))?
            .list();
        self.dialect.declare_all(
            own.iter()
                .chain(pinned.iter().map(|tool| tool.definition())),
        )
    }

    /// A request's JSON body: `settings` (the model and so on), the conversation and the tools.
    ///
    /// Messages and tools that `settings` already lists come first.
    ///
    /// # Errors
    /// As for [`Toolbox::tools`], and when `settings` has no place for the messages or tools.
    pub fn request(&self, settings: &Value, history: &[Message]) -> Result<String, ProviderError> {
        #[derive(Serialize)]
        struct Request<'a> {
            #[serde(flatten)]
            settings: Value,
            #[serde(flatten)]
            history: std::collections::HashMap<&'a str, Vec<&'a Message>>,
        }
        let (wire, mut settings) = (self.dialect.wire(), settings.clone());
        let tools = self.tools()?;
        if !tools.is_empty() {
            list_at(&mut settings, wire.tools_field())?.extend(tools);
        }
        let field = wire.history_field();
        let opening: Vec<_> = list_at(&mut settings, &[field])?
            .drain(..)
            .map(Message::from)
            .collect();
        settings
            .as_object_mut()
            .map(|settings| settings.remove(field));
        let history = [(field, opening.iter().chain(history).collect())].into();
        serde_json::to_string(&Request { settings, history })
            .map_err(|error| ProviderError::InvalidRequest(error.to_string()))
    }

    /// Reads a response's body, or just the assistant's message, and runs its calls as one batch.
    ///
    /// A call that fails is no error here: the model is told in the turn's messages.
    ///
    /// # Errors
    /// When the text is the provider's own error, or not a response in this dialect.
    pub async fn run(&self, response: &str) -> Result<Turn, ProviderError> {
        let response =
            Document::parse(response, MAX_NESTING).map_err(|error| self.invalid(error))?;
        self.run_document(&response, |arguments| Ok(arguments.to_string().into()))
            .await
    }

    /// As [`Toolbox::run`], for a response that an SDK has already parsed. Prefer the text, since
    /// parsing rounds long numbers.
    ///
    /// # Errors
    /// As for [`Toolbox::run`].
    pub async fn run_parsed(&self, response: &Value) -> Result<Turn, ProviderError> {
        let response =
            Document::from_value(response, MAX_NESTING).map_err(|error| self.invalid(error))?;
        self.run_document(&response, |arguments| match arguments.to_exact_value() {
            Ok(value) => Ok(value.into()),
            Err(issue) => Err(ToolError::invalid_arguments(vec![issue])),
        })
        .await
    }

    /// Makes the client's answer the result of one of a turn's [`pending`](Turn::pending) calls.
    /// An answer that [`Registry::resume`] refuses reaches the model as that call's error.
    ///
    /// # Errors
    /// When the turn is not waiting for that call.
    pub async fn resume(
        &self,
        turn: &mut Turn,
        pending: &PendingCall,
        answer: &str,
    ) -> Result<(), ProviderError> {
        let Some(call) = turn
            .calls
            .iter_mut()
            .find(|call| call.pending() == Some(pending))
        else {
            let reason = "the turn has no such pending call, or it has already been answered";
            return Err(ProviderError::InvalidRequest(reason.into()));
        };
        call.result = self.registry.resume(pending, &self.caller, answer).await;
        Ok(())
    }

    pub(super) fn invalid(&self, reason: impl ToString) -> ProviderError {
        ProviderError::InvalidResponse {
            dialect: self.dialect,
            reason: reason.to_string(),
        }
    }

    async fn run_document(
        &self,
        response: &Document<'_>,
        to_input: fn(Json<'_>) -> Result<Input<'static>, ToolError>,
    ) -> Result<Turn, ProviderError> {
        check_for_error(response.root())?;
        let said = self.dialect.wire().read(response.root());
        let said = said.map_err(|expected| self.invalid(format!("expected {expected}")))?;
        if said.stop == Stop::Failed {
            let reason = said.stop_reason.unwrap_or_default();
            return Err(ProviderError::Refused(format!(
                "the turn ended with `{reason}`"
            )));
        }

        let (mut batch, mut planned) = (Vec::new(), Vec::new());
        for requested in &said.calls {
            // What is left of a turn that was cut short can be valid, and mean something else.
            let plan = match said.stop {
                Stop::Finished => self.plan(requested, to_input),
                _ => Err(not_run(said.stop)),
            };
            let call = |name: String, arguments| {
                let call = Call::new(name, arguments).caller(self.caller.clone());
                requested.id.into_iter().fold(call, |call, id| call.id(id))
            };
            let name = requested.name.to_owned();
            planned.push(match plan {
                Err(error) => (name, Some(Err(error))),
                Ok(Plan::Search(searcher, arguments)) => {
                    let found = searcher.run(call(name.clone(), arguments)).await;
                    (name, Some(found))
                }
                Ok(Plan::Run(name, arguments)) => {
                    batch.push(call(name.clone(), arguments));
                    (name, None)
                }
            });
        }
        let mut results = self.registry.run_batch(batch).await.into_iter();
        let calls = said
            .calls
            .into_iter()
            .zip(planned)
            .map(|(requested, (name, answer))| ToolCall {
                id: requested.id.map(str::to_owned),
                name,
                declared_name: requested.name.to_owned(),
                result_fields: requested.result_fields,
                result: answer
                    .or_else(|| results.next())
                    .expect("a batch answers every call"),
            });
        let calls = calls.collect();
        Ok(Turn {
            dialect: self.dialect,
            model: self.model.clone(),
            replay: said.replay,
            text: said.text,
            calls,
            stop: said.stop,
            stop_reason: said.stop_reason.map(str::to_owned),
        })
    }

    fn plan(
        &self,
        requested: &Requested<'_>,
        to_input: fn(Json<'_>) -> Result<Input<'static>, ToolError>,
    ) -> Result<Plan, ToolError> {
        if requested.is_foreign {
            let reason = "this kind of tool cannot be run here; call one of the functions";
            return Err(ToolError::new(ErrorKind::UnknownTool, reason));
        }
        let mut input = match requested
            .arguments
            .map(|arguments| (arguments, arguments.as_str()))
        {
            None | Some((_, Some(""))) => "{}".into(),
            Some((_, Some(text))) => text.to_owned().into(),
            Some((arguments, None)) => to_input(arguments)?,
        };
        let registry = &self.registry;
        match (requested.name, &self.search) {
            (tool_search::SEARCH, Some(search)) => {
                let arguments = tool_search::read_search(registry, input)?;
                return Ok(Plan::Search(search.searcher.clone(), arguments));
            }
            (tool_search::CALL, Some(_)) => {
                return tool_search::unwrap_call(registry, input)
                    .map(|(name, input)| Plan::Run(name, input));
            }
            _ => {}
        }
        if self.dialect.writes_null_for_absent()
            && let Ok(tool) = registry.get(requested.name)
        {
            let mut arguments = input.parse(registry.reading(), registry.limits())?;
            schema::drop_placeholder_nulls(&mut arguments, &tool.definition().input_schema);
            input = arguments.into();
        }
        Ok(Plan::Run(requested.name.to_owned(), input))
    }
}

/// The array at `path`, made if it is missing.
fn list_at<'a>(
    settings: &'a mut Value,
    path: &[&str],
) -> Result<&'a mut Vec<Value>, ProviderError> {
    let slot = path.iter().try_fold(settings, |parent, key| {
        (parent.is_object() || parent.is_null()).then(|| &mut parent[key])
    });
    let list = slot.and_then(|slot| {
        if slot.is_null() {
            *slot = Value::Array(Vec::new());
        }
        slot.as_array_mut()
    });
    list.ok_or_else(|| {
        let path = path.join(".");
        ProviderError::InvalidRequest(format!(
            "the settings must be an object whose `{path}`, if it has one, is an array"
        ))
    })
}

fn not_run(stop: Stop) -> ToolError {
    let reason = match stop {
        Stop::CutOff => "your turn was cut off, so this call was not run; send it again",
        Stop::Paused => "your turn was paused, so this call was not run; send it again",
        _ => "your turn was stopped, so this call was not run",
    };
    ToolError::invalid_argument("", reason)
}

/// Fails if a response, or an event of a streamed one, is an error in any provider's form.
pub(super) fn check_for_error(response: Json<'_>) -> Result<(), ProviderError> {
    let paths: [&[&str]; 4] = [
        &["error", "message"],
        &["error"],
        &["message"],
        &["promptFeedback", "blockReason"],
    ];
    // OpenRouter puts an error in the choice, and Google wraps one in an array.
    let first = at(response, &["choices"])
        .unwrap_or(response)
        .items()
        .next();
    let first =
        first.filter(|first| at(*first, &["error"]).is_some() && first.get("type").is_none());
    let holder = first.unwrap_or(response);
    let message = paths.into_iter().find_map(|path| text_at(holder, path));
    let message = message
        .map(str::to_owned)
        .or_else(|| Some(at(holder, &["error"])?.to_string()));
    message.map_or(Ok(()), |message| Err(refused(&message)))
}

pub(super) fn refused(message: &str) -> ProviderError {
    ProviderError::Refused(excerpt(message, 1_000))
}
