//! What a retry is recognised by: the user, the action and the call.

use alloy_primitives::{B256, keccak256};
use serde_json::json;

use super::Writer;
use super::plan::Plan;

/// Stores hold these hashes, so their text must never change.
#[derive(Clone, Copy)]
pub(super) struct Intent {
    pub hash: B256,
    /// Some builds of the first release wrote the call's two fields in the other order.
    older: B256,
}

impl Intent {
    pub fn is(self, stored: B256) -> bool {
        stored == self.hash || stored == self.older
    }
}

impl Writer<'_> {
    pub(super) fn intent(self, plan: &Plan) -> Intent {
        let caller = self.ctx.caller();
        let [app, user, action] =
            [caller.app_id(), caller.user_id(), plan.action].map(|text| json!(text));
        let (data, to) = (json!(plan.data), json!(plan.contract));
        let value = plan
            .call()
            .value
            .map(|value| format!(r#","value":{}"#, json!(value)));
        let value = value.unwrap_or_default();
        let hash =
            |fields: String| keccak256(format!("[{app},{user},{action},{{{fields}{value}}}]"));
        Intent {
            hash: hash(format!(r#""data":{data},"to":{to}"#)),
            older: hash(format!(r#""to":{to},"data":{data}"#)),
        }
    }
}
