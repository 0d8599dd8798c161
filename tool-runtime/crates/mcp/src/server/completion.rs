//! `completion/complete`.

use std::collections::BTreeMap;

use serde_json::json;
use tool_runtime_core::frontend::Completable;
use tool_runtime_core::json::Json;

use super::fault::Fault;
use super::relay::{self, Topic};
use super::reply::{Outcome, Payload, Reply};
use super::routes::Incoming;

/// The protocol's limit.
const MAX_VALUES: usize = 100;

impl Incoming<'_> {
    pub(super) fn complete(self) -> Result<Outcome, Fault> {
        let text = |object: &str, key: &str| {
            let value = self
                .request
                .param(object)
                .and_then(|object| object.get(key));
            (value.and_then(Json::as_str).map(str::to_owned))
                .ok_or_else(|| Fault::invalid_params(format!("`{object}.{key}` must be a string")))
        };
        let (of, key): (fn(&str) -> Completable<'_>, _) = match text("ref", "type")?.as_str() {
            "ref/prompt" => (|name| Completable::Prompt(name), text("ref", "name")?),
            "ref/resource" => (|uri| Completable::Resource(uri), text("ref", "uri")?),
            _ => {
                return Err(Fault::invalid_params(
                    "`ref.type` must be `ref/prompt` or `ref/resource`",
                ));
            }
        };
        let argument = text("argument", "name")?;
        let known = self
            .request
            .param("context")
            .and_then(|it| it.get("arguments"));
        let mut arguments: Vec<(String, String)> = (known.into_iter().flat_map(Json::members))
            .filter_map(|(name, value)| Some((name.into(), value.as_str()?.into())))
            .collect();
        arguments.push((argument.clone(), text("argument", "value")?));

        let (dispatcher, id) = (self.dispatcher.clone(), self.id.clone());
        let (caller, revision) = (self.request.caller(self.peer), self.terms.revision);
        let cancelled =
            relay::cancellation(dispatcher.relay.expect(Topic::Cancellation, self.peer, &id));
        Ok(Outcome::later(async move {
            let arguments: BTreeMap<_, _> =
                (arguments.iter().map(|(name, value)| (&**name, &**value))).collect();
            let values = tokio::select! {
                biased;
                values = dispatcher.registry().complete(of(&key), &argument, &arguments, &caller) => values,
                () = cancelled => return None,
                _ = dispatcher.abandoned.wait() => return None,
            };
            let body = values.map(|values| {
                let mut result = json!({ "completion": {
                    "values": values[..values.len().min(MAX_VALUES)],
                    "total": values.len(),
                    "hasMore": values.len() > MAX_VALUES,
                } });
                if revision.is_modern() {
                    result["resultType"] = "complete".into();
                }
                Payload::Json(result)
            });
            Some(Reply::to(id, body.map_err(|error| Fault::of_call(&error))))
        }))
    }
}
