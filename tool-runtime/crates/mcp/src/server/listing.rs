//! The four lists, from text that is serialised once for each change of the registry.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tool_runtime_core::{Address, Caller, Definition, Registry, Tool};

use super::fault::Fault;
use super::revision::Revision;
use super::write::put;
use crate::Declaration;

/// A cursor names the last entry seen, so it holds on any replica and across changes.
const CURSOR_PREFIX: &str = "after:";

/// Room for this much is taken at once, since growing would copy the list several times.
const USUAL_ENTRY_BYTES: usize = 1024;

/// Anything can change at any moment, and may be behind authentication.
pub(super) const NOT_CACHEABLE: &[u8] =
    br#","resultType":"complete","ttlMs":0,"cacheScope":"private""#;

#[derive(Clone, Copy)]
pub(super) enum List {
    Tools,
    Resources,
    Templates,
    Prompts,
}

/// The latest listing of each list, in each era.
#[derive(Default)]
pub(super) struct Listings([[Mutex<Option<Arc<Listing>>>; 2]; 4]);

struct Listing {
    list: List,
    version: u64,
    modern: bool,
    /// Whether no entry has to be checked against the caller.
    is_for_everyone: bool,
    /// Every declaration, each followed by a comma.
    json: Vec<u8>,
    /// Each tool and its place in `json`, sorted by name or URI. A page has those that its caller may use.
    tools: Vec<(Tool, Range<usize>)>,
}

pub(crate) struct Page {
    listing: Arc<Listing>,
    /// Stretches of the listing's text: just one, if the caller may use everything.
    stretches: Vec<Range<usize>>,
    next_cursor: Option<String>,
}

impl Listings {
    pub(super) fn page(
        &self,
        list: List,
        registry: &Registry,
        caller: &Caller,
        revision: Revision,
        cursor: Option<&str>,
        size: usize,
    ) -> Result<Page, Fault> {
        let listing = self.current(list, registry, revision.is_modern());
        let start = match cursor.map(|cursor| cursor.strip_prefix(CURSOR_PREFIX)) {
            None => 0,
            Some(Some(last)) => listing
                .tools
                .partition_point(|(tool, _)| tool.definition().key() <= last),
            Some(None) => {
                return Err(Fault::invalid_params(
                    "`cursor` is not one that this server gave out",
                ));
            }
        };
        let mut seen = (listing.tools[start..].iter()).filter(|(tool, _)| {
            listing.is_for_everyone || registry.permits(caller, tool.definition())
        });
        let (mut stretches, mut last) = (Vec::<Range<usize>>::new(), None);
        for (tool, place) in seen.by_ref().take(size) {
            match stretches.last_mut() {
                Some(stretch) if stretch.end == place.start => stretch.end = place.end,
                _ => stretches.push(place.clone()),
            }
            last = Some(tool);
        }
        let next_cursor = seen
            .next()
            .and(last)
            .map(|last| format!("{CURSOR_PREFIX}{}", last.definition().key()));
        Ok(Page {
            listing,
            stretches,
            next_cursor,
        })
    }

    fn current(&self, list: List, registry: &Registry, modern: bool) -> Arc<Listing> {
        // Read before the tools, so that a change in between makes the listing stale, not wrong.
        let version = *registry.version().borrow();
        let mut latest = self.0[list as usize][usize::from(modern)].lock();
        latest.take_if(|listing| listing.version != version);
        latest
            .get_or_insert_with(|| Arc::new(Listing::new(list, registry, version, modern)))
            .clone()
    }
}

impl Listing {
    fn new(list: List, registry: &Registry, version: u64, modern: bool) -> Self {
        let declare = if modern {
            Declaration::new
        } else {
            Declaration::portable
        };
        let entries = list.entries(registry);
        let mut json = Vec::with_capacity(entries.len() * USUAL_ENTRY_BYTES);
        let mut tools = Vec::with_capacity(entries.len());
        for tool in &entries {
            let start = json.len();
            match list {
                List::Tools => put(&mut json, &declare(tool.definition())),
                _ => put(&mut json, &describe(tool.definition())),
            }
            json.push(b',');
            tools.push((tool.clone(), start..json.len()));
        }
        Self {
            list,
            version,
            modern,
            is_for_everyone: !registry.has_filters()
                && (tools.iter()).all(|(tool, _)| tool.definition().scopes.is_empty()),
            json,
            tools,
        }
    }
}

impl Page {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let Listing {
            list, modern, json, ..
        } = &*self.listing;
        out.extend_from_slice(list.opening());
        // Room for the closing fields too, or they would copy the whole list again.
        out.reserve(self.stretches.iter().map(Range::len).sum::<usize>() + 256);
        for stretch in &self.stretches {
            out.extend_from_slice(&json[stretch.clone()]);
        }
        out.pop_if(|last| *last == b',');
        out.push(b']');
        if let Some(cursor) = &self.next_cursor {
            out.extend_from_slice(br#","nextCursor":"#);
            put(out, cursor);
        }
        if *modern {
            out.extend_from_slice(NOT_CACHEABLE);
        }
        out.push(b'}');
    }
}

impl List {
    fn entries(self, registry: &Registry) -> Vec<Tool> {
        let resources = |are_templates: bool| {
            let mut all = registry.resources();
            all.retain(|tool| is_template(tool.definition()) == are_templates);
            all
        };
        match self {
            Self::Tools => registry.list(),
            Self::Resources => resources(false),
            Self::Templates => resources(true),
            Self::Prompts => registry.prompts(),
        }
    }

    fn opening(self) -> &'static [u8] {
        match self {
            Self::Tools => br#"{"tools":["#,
            Self::Resources => br#"{"resources":["#,
            Self::Templates => br#"{"resourceTemplates":["#,
            Self::Prompts => br#"{"prompts":["#,
        }
    }
}

fn is_template(resource: &Definition) -> bool {
    resource.key().contains('{')
}

/// MCP's `Resource`, `ResourceTemplate` or `Prompt`.
fn describe(definition: &Definition) -> Value {
    let mut entry = json!({
        "name": definition.name,
        "title": definition.title,
        "description": definition.description,
        "icons": definition.icon.as_ref().map(|src| [json!({ "src": src })]),
        "_meta": (!definition.meta.is_empty()).then_some(&definition.meta),
    });
    if let Address::Resource { uri, mime_type } = &definition.address {
        entry[if is_template(definition) {
            "uriTemplate"
        } else {
            "uri"
        }] = json!(uri);
        entry["mimeType"] = json!(mime_type);
    } else {
        let arguments = definition.arguments().map(|(name, schema, is_required)| {
            let description = &schema["description"];
            without_nulls(
                json!({ "name": name, "description": description, "required": is_required }),
            )
        });
        entry["arguments"] = arguments.collect();
    }
    without_nulls(entry)
}

fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(members) = &mut object {
        members.retain(|_, value| !value.is_null());
    }
    object
}
