//! Follows n8n's pages until a list is as long as was asked.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tool_runtime::ToolError;

use super::N8n;

const MAX_PAGE_SIZE: usize = 250;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    data: Vec<T>,
    next_cursor: Option<String>,
}

impl N8n {
    /// Up to `limit` items, and the cursor of the rest.
    ///
    /// n8n's cursor fixes its page's size, so a list can end in the middle of a page. Our cursor is
    /// therefore `<items to skip>.<n8n's cursor>`.
    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        collection: &str,
        filters: Vec<(&str, String)>,
        limit: usize,
        cursor: Option<String>,
    ) -> Result<(Vec<T>, Option<String>), ToolError> {
        let (mut skip, mut page_cursor) = match cursor.filter(|cursor| !cursor.is_empty()) {
            Some(cursor) => cursor
                .split_once('.')
                .and_then(|(skip, page)| Some((skip.parse::<usize>().ok()?, page.to_owned())))
                .ok_or_else(|| {
                    ToolError::invalid_argument(
                        "/cursor",
                        "this is not a `nextCursor` of this list",
                    )
                })?,
            None => (0, String::new()),
        };
        let mut items = Vec::new();
        loop {
            let mut query = filters.clone();
            query.push(("limit", limit.min(MAX_PAGE_SIZE).to_string()));
            query.extend((!page_cursor.is_empty()).then(|| ("cursor", page_cursor.clone())));
            let page: Page<T> = self.api.get(&[collection], &query).await?;

            let (size, room) = (page.data.len(), limit - items.len());
            items.extend(page.data.into_iter().skip(skip).take(room));
            if size.saturating_sub(skip) > room {
                return Ok((items, Some(format!("{}.{page_cursor}", skip + room))));
            }
            match page.next_cursor {
                Some(next) if items.len() < limit && size > 0 => (skip, page_cursor) = (0, next),
                next => return Ok((items, next.map(|next| format!("0.{next}")))),
            }
        }
    }
}
