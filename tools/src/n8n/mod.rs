//! n8n's workflows, executions and webhooks. Provide an [`N8n`] to the registry.

mod executions;
mod pages;
mod shorten;
mod webhooks;
mod workflows;

use crate::net::Service;
pub use crate::net::{Headers, Json, Method, SettingError};
pub use executions::{
    Execution, ExecutionDetail, Executions, NodeRun, Status, n8n_get_execution, n8n_list_executions,
};
pub use webhooks::{Run, WebhookReply, n8n_execute_workflow, n8n_trigger_webhook};
pub use workflows::{
    Node, Tag, Workflow, WorkflowDetail, Workflows, n8n_get_workflow, n8n_list_workflows,
    n8n_publish_workflow, n8n_unpublish_workflow,
};

/// An n8n instance, version 2 or later.
pub struct N8n {
    base_url: String,
    /// Its redactor, like that of `webhooks`, knows both keys.
    api: Service,
    /// Never given the API key: a workflow can read, store and forward its request's headers.
    webhooks: Service,
}

impl N8n {
    /// Uses the instance at `base_url`, such as `http://localhost:5678`.
    ///
    /// # Errors
    /// When the URL is not HTTP, or the key cannot be sent in a header.
    pub fn new(base_url: &str, api_key: &str) -> Result<Self, SettingError> {
        let base_url = base_url
            .trim()
            .trim_end_matches('/')
            .trim_end_matches("/api/v1");
        let api = Service::new("n8n", &format!("{base_url}/api/v1"))?
            .with_key("x-n8n-api-key", api_key)?;
        let mut webhooks = Service::new("n8n", base_url)?;
        webhooks.redactor = api.redactor.clone();
        Ok(Self {
            base_url: base_url.to_owned(),
            api,
            webhooks,
        })
    }

    /// Sends a header, written as `Name: value`, to webhooks that ask for authentication.
    ///
    /// # Errors
    /// When it is not a valid header.
    pub fn with_webhook_header(mut self, header: &str) -> Result<Self, SettingError> {
        let (name, value) = header.split_once(':').ok_or_else(|| {
            SettingError("n8n's webhook header must be written as `Name: value`".into())
        })?;
        self.webhooks = self.webhooks.with_key(name, value)?;
        self.api.redactor = self.webhooks.redactor.clone();
        Ok(self)
    }

    /// Makes data from n8n fit for a model.
    fn tidy(&self, value: &mut serde_json::Value) {
        // In this order, because half of a secret may not be recognised.
        self.api.redactor.redact_value(value);
        shorten::shorten(value);
    }

    fn redact(&self, text: &str) -> String {
        self.api.redactor.redact(text)
    }
}
