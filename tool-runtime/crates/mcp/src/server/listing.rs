//! `tools/list`, from text that is serialised once for each change of the registry.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use tool_runtime_core::{Caller, Registry, Tool};

use super::fault::Fault;
use super::revision::Revision;
use super::write::put;
use crate::Declaration;

/// A cursor names the last tool seen, so it holds on any replica and across changes.
const CURSOR_PREFIX: &str = "after:";

/// The latest listing of each era.
#[derive(Default)]
pub(super) struct Listings([Mutex<Option<Arc<Listing>>>; 2]);

struct Listing {
    version: u64,
    modern: bool,
    /// Every declaration, each followed by a comma.
    json: Vec<u8>,
    /// Each tool and its place in `json`, sorted by name. A page has those that its caller may use.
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
        registry: &Registry,
        caller: &Caller,
        revision: Revision,
        cursor: Option<&str>,
        size: usize,
    ) -> Result<Page, Fault> {
        let listing = self.current(registry, revision.is_modern());
        let start = match cursor.map(|cursor| cursor.strip_prefix(CURSOR_PREFIX)) {
            None => 0,
            Some(Some(last)) => listing
                .tools
                .partition_point(|(tool, _)| tool.name() <= last),
            Some(None) => {
                return Err(Fault::invalid_params(
                    "`cursor` is not one that this server gave out",
                ));
            }
        };
        let mut seen = (listing.tools[start..].iter())
            .filter(|(tool, _)| registry.permits(caller, tool.definition()));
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
            .map(|last| format!("{CURSOR_PREFIX}{}", last.name()));
        Ok(Page {
            listing,
            stretches,
            next_cursor,
        })
    }

    fn current(&self, registry: &Registry, modern: bool) -> Arc<Listing> {
        // Read before the tools, so that a change in between makes the listing stale, not wrong.
        let version = *registry.version().borrow();
        let mut latest = self.0[usize::from(modern)].lock();
        latest.take_if(|listing| listing.version != version);
        latest
            .get_or_insert_with(|| Arc::new(Listing::new(registry, version, modern)))
            .clone()
    }
}

impl Listing {
    fn new(registry: &Registry, version: u64, modern: bool) -> Self {
        let declare = if modern {
            Declaration::new
        } else {
            Declaration::portable
        };
        let (mut json, mut tools) = (Vec::new(), Vec::new());
        let registered = registry.list();
        for tool in &registered {
            let start = json.len();
            put(&mut json, &declare(tool.definition()));
            json.push(b',');
            tools.push((tool.clone(), start..json.len()));
        }
        Self {
            version,
            modern,
            json,
            tools,
        }
    }
}

impl Page {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let Listing { modern, json, .. } = &*self.listing;
        out.extend_from_slice(br#"{"tools":["#);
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
            // A tool can be registered at any moment, and the list may be behind authentication.
            out.extend_from_slice(br#","resultType":"complete","ttlMs":0,"cacheScope":"private""#);
        }
        out.push(b'}');
    }
}
