//! Sending the user to a web page, for what must not pass through the client.

use std::fmt;

use super::form::write_message;
use super::{Question, ToolContext};
use crate::error::ToolError;

/// A web page that the user is asked to open. Its `Display` text is safe to show in a terminal or
/// a dialog.
#[derive(Clone, Debug)]
pub struct PageRequest {
    tool: String,
    message: String,
    url: String,
}

impl ToolContext {
    /// Asks the user to open a page of yours, to enter a secret, log in or pay there. As with
    /// [`ask`](Self::ask), the code before this may run twice.
    ///
    /// Success means only that the user agreed to open it, so look for what the page was to store.
    /// The address must grant nothing by itself: the page has to check who its visitor is.
    ///
    /// # Errors
    /// As for [`ask`](Self::ask), and when `url` is not a plain web address or holds a secret argument.
    pub async fn ask_to_open(
        &self,
        message: impl Into<String>,
        url: impl Into<String>,
    ) -> Result<(), ToolError> {
        let request = PageRequest {
            tool: self.run.tool().to_owned(),
            message: self.run.without_secrets(message.into()),
            url: url.into(),
        };
        let has_secret = self.run.without_secrets(request.url.clone()) != request.url;
        if has_secret || !is_plain_web_address(&request.url) {
            let message = format!(
                "{} cannot send the user to that page: it takes an http(s) address in ASCII, without spaces, a login or a secret",
                request.tool
            );
            return Err(self.run.with_known_effect(ToolError::failed(message)));
        }
        self.inquire(Question::Page(request)).await.map(drop)
    }
}

/// Whether a browser would go to the host that a person reads in it.
fn is_plain_web_address(url: &str) -> bool {
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let host = rest.and_then(|rest| rest.split(['/', '?', '#']).next());
    host.is_some_and(|host| !host.is_empty() && !host.contains(['@', '\\']))
        && url.bytes().all(|byte| byte.is_ascii_graphic())
}

impl PageRequest {
    /// The tool that asks.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// Why the page is needed.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The page's address.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub(super) fn fingerprint(&self) -> String {
        format!("{}\n{}\n{}", self.tool, self.url, self.message)
    }
}

impl fmt::Display for PageRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_message(f, &self.message)?;
        write!(f, "\n{}", self.url)
    }
}
