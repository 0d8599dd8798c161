//! `tools/list`, from text that is serialised once for each change of the registry.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use tool_runtime_core::Registry;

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
    /// Each tool's name and place in `json`, sorted by name.
    tools: Vec<(String, Range<usize>)>,
}

pub(crate) struct Page {
    listing: Arc<Listing>,
    tools: Range<usize>,
}

impl Listings {
    pub(super) fn page(
        &self,
        registry: &Registry,
        revision: Revision,
        cursor: Option<&str>,
        size: usize,
    ) -> Result<Page, Fault> {
        let listing = self.current(registry, revision.is_modern());
        let start = match cursor.map(|cursor| cursor.strip_prefix(CURSOR_PREFIX)) {
            None => 0,
            Some(Some(last)) => listing
                .tools
                .partition_point(|(name, _)| name.as_str() <= last),
            Some(None) => {
                return Err(Fault::invalid_params(
                    "`cursor` is not one that this server gave out",
                ));
            }
        };
        let tools = start..listing.tools.len().min(start.saturating_add(size));
        Ok(Page { listing, tools })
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
            tools.push((tool.definition().name.to_string(), start..json.len()));
            json.push(b',');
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
        let Listing {
            modern,
            json,
            tools,
            ..
        } = &*self.listing;
        let page = &tools[self.tools.clone()];
        out.extend_from_slice(br#"{"tools":["#);
        if let Some(((_, first), (_, last))) = page.first().zip(page.last()) {
            // Room for the closing fields too, or they would copy the whole list again.
            out.reserve(last.end - first.start + 256);
            out.extend_from_slice(&json[first.start..last.end]);
        }
        out.push(b']');
        if let Some((last, _)) = page.last().filter(|_| self.tools.end < tools.len()) {
            out.extend_from_slice(br#","nextCursor":"#);
            put(out, &format!("{CURSOR_PREFIX}{last}"));
        }
        if *modern {
            // A tool can be registered at any moment, and the list may be behind authentication.
            out.extend_from_slice(br#","resultType":"complete","ttlMs":0,"cacheScope":"private""#);
        }
        out.push(b'}');
    }
}
