//! Writes one call's record, as often as there is news.
//!
//! Each user has two numbered series, and a new record removes the one that is `Retention::calls`
//! older. A call moves to the second once it may act, so that no flood of refusals, the user's own
//! included, pushes out the record of a payment.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Caller, Scope};
use crate::audit::{Consent, Outcome, RECORDS, Record, Retention, Verdict, time};
use crate::error::{ToolError, excerpt};
use crate::output::Output;
use crate::rewrite::replace_text;
use crate::secrets::SecretArguments;
use crate::store::{Change, Key, Kind, Store, failure};
use crate::sync::locked;

/// The name of the next number in each series.
const COUNTERS: &str = "next";

const MAX_JSON_CHARS: usize = 8 << 10;
const MAX_TEXT_CHARS: usize = 512;
const MAX_CONSENTS: usize = 100;

/// Where a registry's records go.
pub(crate) struct Auditor {
    pub(crate) store: Store,
    pub(crate) retention: Retention,
}

/// The record of a call in progress. Clones share it.
#[derive(Clone)]
pub(crate) struct Trail {
    auditor: Arc<Auditor>,
    caller: Caller,
    secrets: Option<Arc<SecretArguments>>,
    draft: Arc<Mutex<Draft>>,
}

/// A record and its place. A suspended call hands this to its repeat.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Draft {
    record: Record,
    may_act: bool,
    slot: Option<Slot>,
    /// The consents that this run has come to. A repeat comes to the earlier ones again.
    #[serde(skip)]
    reached: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Slot {
    may_act: bool,
    number: u64,
}

impl Draft {
    /// `arguments` is JSON without secrets.
    pub(crate) fn new(kind: &str, tool: &str, caller: &Caller, arguments: String) -> Self {
        let record = Record {
            time: time::now(),
            app: caller.app_id().to_owned(),
            user: caller.user_id().to_owned(),
            session: excerpt(caller.session_id(), MAX_TEXT_CHARS),
            agent: caller
                .agent_name()
                .map(|name| excerpt(name, MAX_TEXT_CHARS)),
            kind: kind.to_owned(),
            tool: tool.to_owned(),
            arguments: bounded(arguments),
            consents: Vec::new(),
            outcome: Outcome::Started,
            result: None,
            error: None,
        };
        Self {
            record,
            may_act: false,
            slot: None,
            reached: Vec::new(),
        }
    }

    /// The changes that store the record, given the user's counters.
    fn changes(
        &mut self,
        counters: Key,
        stored: Option<&[u8]>,
        retention: Retention,
    ) -> Result<Vec<Change>, serde_json::Error> {
        let key = |Slot { may_act, number }| {
            let series = if may_act { "acted" } else { "tried" };
            Key {
                name: format!("{RECORDS}{series}/{number:016}"),
                ..counters.clone()
            }
        };
        let mut next: [u64; 2] = stored.map_or(Ok([0; 2]), serde_json::from_slice)?;
        let (may_act, mut changes) = (self.may_act, Vec::new());
        let slot = match self.slot {
            Some(slot) if slot.may_act == may_act => slot,
            earlier => {
                let number = next[usize::from(may_act)];
                next[usize::from(may_act)] += 1;
                let oldest = number.checked_sub(retention.calls.max(1));
                let oldest = oldest.map(|number| Slot { may_act, number });
                changes.extend(
                    earlier
                        .into_iter()
                        .chain(oldest)
                        .map(key)
                        .map(Change::Remove),
                );
                Slot { may_act, number }
            }
        };
        self.slot = Some(slot);
        let put = |key, value| Change::put(key, value).expiring_in(retention.lifetime);
        changes.push(put(key(slot), serde_json::to_vec(&self.record)?));
        changes.push(put(counters, serde_json::to_vec(&next)?));
        Ok(changes)
    }
}

impl Trail {
    pub(crate) fn new(
        auditor: &Arc<Auditor>,
        caller: &Caller,
        secrets: Option<&Arc<SecretArguments>>,
        mut draft: Draft,
    ) -> Self {
        draft.reached.clear();
        Self {
            auditor: auditor.clone(),
            caller: caller.clone(),
            secrets: secrets.cloned(),
            draft: Arc::new(Mutex::new(draft)),
        }
    }

    pub(crate) fn draft(&self) -> Draft {
        locked(&self.draft).clone()
    }

    /// Whether it was given consent.
    pub(crate) fn may_act(&self) -> bool {
        locked(&self.draft).may_act
    }

    /// Notes a request for consent, and returns its number.
    pub(crate) fn asks(&self, terms: Option<&str>) -> usize {
        let terms = terms.map(|terms| self.recordable(terms));
        let Draft {
            record, reached, ..
        } = &mut *locked(&self.draft);
        let text =
            |terms: &Option<Box<RawValue>>| terms.as_ref().map(|terms| terms.get().to_owned());
        let earlier = (0..record.consents.len()).find(|number| {
            !reached.contains(number) && text(&record.consents[*number].terms) == text(&terms)
        });
        let number = earlier.unwrap_or_else(|| {
            record.consents.truncate(MAX_CONSENTS - 1);
            record.consents.push(Consent {
                terms,
                answer: Verdict::Asked,
                by: None,
            });
            record.consents.len() - 1
        });
        reached.push(number);
        number
    }

    pub(crate) fn answered(&self, number: usize, answer: Verdict, by: &str) {
        let draft = &mut *locked(&self.draft);
        draft.may_act |= answer == Verdict::Approved;
        let consent = &mut draft.record.consents[number];
        consent.answer = answer;
        consent.by = matches!(answer, Verdict::Approved | Verdict::Declined).then(|| by.to_owned());
    }

    /// Notes what the call ended with, and whether it may have changed something.
    pub(crate) fn ended(&self, result: Result<&Output, &ToolError>, has_acted: bool) {
        let output = result.ok().map(|output| self.recordable(&output.json()));
        let error = result.err().map(|error| {
            let error = error.clone().hiding(self.secrets.as_deref());
            bounded(serde_json::to_string(&error).unwrap_or_default())
        });
        let draft = &mut *locked(&self.draft);
        draft.may_act |= has_acted;
        (draft.record.result, draft.record.error) = (output, error);
    }

    /// Stores the record as it stands.
    pub(crate) async fn write(&self, outcome: Outcome) -> Result<(), ToolError> {
        let counters = Key::new(Kind::Audit, self.caller.owner(Scope::User)?, COUNTERS)?;
        let (draft, retention) = (self.draft.clone(), self.auditor.retention);
        let slot = {
            let mut draft = locked(&draft);
            draft.record.outcome = outcome;
            draft.slot
        };
        // The draft is read inside the transaction, so a write that was given up on cannot undo a later one.
        let keys = vec![counters.clone()];
        let plan = move |found: Vec<Option<Vec<u8>>>| {
            let changes = locked(&draft).changes(counters, found[0].as_deref(), retention);
            let damaged =
                |error| failure("the audit trail's counters are damaged").with_source(error);
            Ok((changes.map_err(damaged)?, ()))
        };
        let written = self.auditor.store.transact(keys, plan).await;
        written.inspect_err(|_| locked(&self.draft).slot = slot)
    }

    fn recordable(&self, json: &str) -> Box<RawValue> {
        bounded(match &self.secrets {
            Some(secrets) => secrets.hide_in_json(json),
            None => json.to_owned(),
        })
    }
}

/// Long strings are cut first, so that padding one value does not push the others off the record.
fn bounded(mut json: String) -> Box<RawValue> {
    if json.len() > MAX_JSON_CHARS {
        let cut = |text: &str| (text.len() > MAX_TEXT_CHARS).then(|| excerpt(text, MAX_TEXT_CHARS));
        json = replace_text(&json, &cut);
    }
    if json.len() > MAX_JSON_CHARS {
        json = Value::from(excerpt(&json, MAX_JSON_CHARS)).to_string();
    }
    RawValue::from_string(json).unwrap_or_default()
}
