//! A registry to call, with or without a person who approves, and servers for it to talk to.

mod mock;

use std::sync::{Arc, Mutex};

pub use mock::{Mock, Received, Reply};
use serde_json::Value;
use tool_runtime::{
    Call, Caller, ConsentRequest, Decision, ErrorKind, Output, Registry, RegistryBuilder, ToolError,
};

pub struct Agent {
    pub registry: Registry,
    caller: Caller,
    previews: Arc<Mutex<Vec<String>>>,
}

impl Agent {
    /// Nobody is there to give consent.
    pub fn alone(tools: RegistryBuilder) -> Self {
        Self {
            registry: tools.build().unwrap(),
            caller: Caller::new(),
            previews: Arc::default(),
        }
    }

    pub fn approved(tools: RegistryBuilder) -> Self {
        Self::approved_after(tools, || ())
    }

    /// `meanwhile` runs while the person is thinking.
    pub fn approved_after(
        tools: RegistryBuilder,
        meanwhile: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let mut agent = Self::alone(tools);
        let previews = agent.previews.clone();
        agent.caller = Caller::new().approver(move |request: &ConsentRequest| {
            previews
                .lock()
                .unwrap()
                .extend(request.preview().map(str::to_owned));
            meanwhile();
            Decision::Approve
        });
        agent
    }

    pub async fn run(&self, tool: &str, arguments: impl ToString) -> Result<Output, ToolError> {
        let arguments = arguments.to_string();
        self.registry
            .run(Call::new(tool, arguments.as_str()).caller(self.caller.clone()))
            .await
    }

    pub async fn ok(&self, tool: &str, arguments: Value) -> Value {
        match self.run(tool, &arguments).await {
            Ok(output) => output.parse().unwrap(),
            Err(error) => panic!("{tool} {arguments} failed: {error}"),
        }
    }

    /// Expects an error of this kind whose text holds `words`.
    pub async fn fails(
        &self,
        tool: &str,
        arguments: impl ToString,
        kind: ErrorKind,
        words: &str,
    ) -> ToolError {
        let arguments = arguments.to_string();
        match self.run(tool, &arguments).await {
            Ok(output) => panic!("{tool} {arguments} gave {}", output.json()),
            Err(error) => {
                assert!(
                    error.kind() == kind && error.to_string().contains(words),
                    "{tool} {arguments}: {:?}: {error}",
                    error.kind()
                );
                error
            }
        }
    }

    /// What the person has been shown.
    pub fn previews(&self) -> Vec<String> {
        self.previews.lock().unwrap().clone()
    }
}
