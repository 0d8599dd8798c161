//! Keeps a call's secret arguments out of its error.

use super::{ToolError, chain};
use crate::secrets::SecretArguments;

impl ToolError {
    #[cold]
    pub(crate) fn hiding(mut self, secrets: Option<&SecretArguments>) -> Self {
        let Some(secrets) = secrets else { return self };
        let causes: Vec<_> = chain::links(&self).skip(1).collect();
        let mut forms = causes
            .iter()
            .flat_map(|cause| [cause.to_string(), format!("{cause:?}")]);
        if forms.any(|text| secrets.without(&text).is_some()) {
            // Another type's error cannot be edited, so its words take its place.
            let words = secrets.hide(&self.causes().join(": "));
            self.0.source = None;
            if !words.is_empty() {
                self = self.with_source(words);
            }
        }
        self.0.message = secrets.hide(&self.0.message);
        for issue in &mut self.0.issues {
            issue.message = secrets.hide(&issue.message);
            issue.path = secrets.hide_in_path(&issue.path);
        }
        self
    }
}
