//! Asking the user for a value.

mod fields;

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::consent::write_visibly;
use super::{Answer, Caller, Question, Respondent, ToolContext};
use crate::error::{ErrorKind, Issue, ToolError};
use crate::json::{Document, Node};
use crate::limits::Limits;
use crate::schema::generate::Generator;
use crate::schema::{Checker, Reading};

/// The one field of the form for a type that is not a struct.
const SOLE_FIELD: &str = "value";

/// A message, and the fields to fill in. Its `Display` text is safe to show in a terminal or a dialog.
#[derive(Clone, Debug)]
pub struct Form(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    tool: String,
    arguments: String,
    name: String,
    message: String,
    schema: Value,
    /// Has all of the type's rules, some of which a form cannot show.
    checker: Checker,
    is_sole_field: bool,
}

impl ToolContext {
    /// Asks the user to fill in a `T`: a struct whose fields are text, numbers, booleans, choices
    /// or lists of choices, or one such value. Approval in advance never answers.
    ///
    /// The call may be repeated once the answer has come, so the code before this must have no
    /// effects, and must arrive at the same message.
    ///
    /// # Errors
    /// [`ErrorKind::Denied`] if the user declines, [`ErrorKind::CannotAsk`] if nobody can be
    /// asked, and [`ErrorKind::InvalidAnswer`] if the answer breaks `T`'s rules.
    /// [`ErrorKind::Failed`] if `T` is not flat or has a secret field; for a secret, use
    /// [`ask_to_open`](Self::ask_to_open).
    pub async fn ask<T: DeserializeOwned + JsonSchema>(
        &self,
        message: impl Into<String>,
    ) -> Result<T, ToolError> {
        let form = {
            let mut generator = Generator::for_input();
            let derived = generator.schemars().subschema_for::<T>().into();
            Form::new(self, message.into(), &T::schema_name(), generator, derived)?
        };
        let content = self.inquire(Question::Form(form.clone())).await?;
        let absent = || vec![Issue::new("", "the form was not filled in")];
        let document = content.ok_or_else(absent).and_then(|text| form.read(text));
        let value = document.and_then(|document| {
            let root = document.root();
            let value = match form.0.is_sole_field {
                true => root.get(SOLE_FIELD).unwrap_or(document.view(Node::Null)),
                false => root,
            };
            value.decode().map_err(|issue| vec![issue])
        });
        value.map_err(|issues| {
            let message = format!("the user's answer to {} is not valid", form.tool());
            let error = ToolError::new(ErrorKind::InvalidAnswer, message).with_issues(issues);
            self.run.with_known_effect(error)
        })
    }

    /// Asks what only the user can answer, and gives what was filled in.
    pub(super) async fn inquire(&self, question: Question) -> Result<Option<String>, ToolError> {
        let (kind, reason) = match self.run.inquire(&self.caller, question).await {
            Answer::Accept(content) => return Ok(content),
            Answer::Decline => (ErrorKind::Denied, "the user declined".to_owned()),
            Answer::Later => (ErrorKind::CannotAsk, "none has come yet".to_owned()),
            Answer::Unavailable(advice) => (
                ErrorKind::CannotAsk,
                format!("there is nobody to ask: {advice}"),
            ),
        };
        let tool = self.run.tool();
        let message = format!("{tool} needs an answer from the user, and {reason}");
        Err(self.run.with_known_effect(ToolError::new(kind, message)))
    }
}

impl Form {
    fn new(
        context: &ToolContext,
        message: String,
        type_name: &str,
        generator: Generator,
        mut derived: Value,
    ) -> Result<Self, ToolError> {
        let (tool, arguments) = context.run.asker();
        let unfit = |why: String| {
            let message = format!("{tool} cannot ask for `{type_name}` in a form: {why}");
            context.run.with_known_effect(ToolError::failed(message))
        };
        let is_sole_field = derived["type"] != "object";
        if is_sole_field {
            let properties = json!({ SOLE_FIELD: derived });
            derived = json!({ "type": "object", "properties": properties });
        }
        let mut rules = generator.finish(derived.clone()).schema;
        if is_sole_field && !fields::is_optional(&rules["properties"][SOLE_FIELD]) {
            rules["required"] = json!([SOLE_FIELD]);
        }
        let schema = fields::of(&rules, &derived).map_err(unfit)?;
        fields::remove_choice_labels(&mut rules);
        let (checker, unchecked) = Checker::compile(&rules);
        if let Some(part) = unchecked.first() {
            return Err(unfit(format!("its schema {part}")));
        }
        Ok(Self(Arc::new(Parts {
            tool: tool.to_owned(),
            arguments,
            name: crate::secrets::snake_case(type_name),
            message: context.run.without_secrets(message),
            schema,
            checker,
            is_sole_field,
        })))
    }

    /// The tool that asks.
    pub fn tool(&self) -> &str {
        &self.0.tool
    }

    /// The name of the type that is asked for, in snake case.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What the tool says to the user.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The fields, as the flat JSON Schema of an MCP form. A type that is not a struct has the one
    /// field `value`.
    pub fn schema(&self) -> &Value {
        &self.0.schema
    }

    /// What is wrong with an answer's JSON text, for a front end that lets its user try again.
    pub fn issues(&self, answer: &str) -> Vec<Issue> {
        self.read(answer.to_owned()).err().unwrap_or_default()
    }

    fn read(&self, answer: String) -> Result<Document<'static>, Vec<Issue>> {
        let limits = Limits::default();
        let mut document = Document::parse(answer, limits.nesting)
            .map_err(|error| vec![Issue::new("", format!("it is not JSON: {error}"))])?;
        let checker = &self.0.checker;
        checker.check(&mut document, Reading::Tolerant, limits.of_checking())?;
        Ok(document)
    }

    pub(super) fn fingerprint(&self) -> String {
        let form = &self.0;
        json!([form.tool, form.arguments, form.message, form.schema]).to_string()
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_message(f, self.message())
    }
}

/// Keeps a message's lines, and spells out its other control characters.
pub(super) fn write_message(f: &mut fmt::Formatter<'_>, message: &str) -> fmt::Result {
    message.lines().enumerate().try_for_each(|(number, line)| {
        f.write_str(if number == 0 { "" } else { "\n" })?;
        write_visibly(f, line)
    })
}

impl Caller {
    /// Answers forms with a function, as in a test. `None` declines. This takes the place of a
    /// [`respondent`](Self::respondent), and gives no consent.
    ///
    /// ```
    /// # use serde_json::json;
    /// let caller = tool_runtime::Caller::new().form_filler(|_form| Some(json!({ "urgency": "high" })));
    /// ```
    #[must_use]
    pub fn form_filler(
        self,
        fill: impl Fn(&Form) -> Option<Value> + Send + Sync + 'static,
    ) -> Self {
        self.respondent(FormFiller(fill))
    }
}

struct FormFiller<F>(F);

impl<F: Fn(&Form) -> Option<Value> + Send + Sync + 'static> Respondent for FormFiller<F> {
    async fn answer(&self, question: &Question) -> Answer {
        let Question::Form(form) = question else {
            return question.nobody_to_ask();
        };
        self.0(form).map_or(Answer::Decline, |filled| {
            Answer::Accept(Some(filled.to_string()))
        })
    }
}
