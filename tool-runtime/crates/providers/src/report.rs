//! What a dialect cannot say about a set of tools.

use std::fmt;

use serde::Serialize;

use super::Dialect;

/// What each tool loses or breaks in one dialect. See [`Dialect::check`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Report {
    pub(super) dialect: Dialect,
    pub(super) findings: Vec<Finding>,
}

/// One thing that a dialect cannot say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The tool; none when the finding is about the whole set.
    pub tool: Option<String>,
    /// A JSON pointer to the parameter, with `*` for every item; `""` is the whole tool.
    pub path: String,
    /// Whether the tools can still be declared.
    pub severity: Severity,
    /// What happens there.
    pub message: String,
}

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The provider's schema says less than the tool's own. Calls are still checked in full.
    Weakened,
    /// The provider would refuse the request, so the tools are not declared.
    Unsupported,
}

impl Report {
    /// Everything found, in the order of the tools.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether the tools can be declared.
    pub fn is_supported(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| finding.severity == Severity::Weakened)
    }

    /// For tests: prints what is weakened.
    ///
    /// # Panics
    /// With the report, if anything is unsupported.
    #[track_caller]
    pub fn assert_supported(&self) {
        assert!(self.is_supported(), "{self}");
        println!("{self}");
    }

    /// For tests.
    ///
    /// # Panics
    /// With the report, if anything is weakened or unsupported.
    #[track_caller]
    pub fn assert_lossless(&self) {
        assert!(self.findings.is_empty(), "{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dialect = self.dialect;
        match (self.findings.is_empty(), self.is_supported()) {
            (true, _) => write!(f, "{dialect} carries these tools in full")?,
            (_, true) => write!(
                f,
                "{dialect} carries these tools, and calls are still checked in full:"
            )?,
            (_, false) => write!(f, "{dialect} cannot carry these tools:")?,
        }
        for finding in &self.findings {
            write!(f, "\n  {finding}")?;
        }
        let breaks_a_tool =
            |found: &Finding| found.tool.is_some() && found.severity == Severity::Unsupported;
        if self.findings.iter().any(breaks_a_tool) {
            f.write_str("\nChange those parameters, leave those tools out, or use tool search")?;
            if let Some(lenient) = dialect.lenient() {
                write!(f, " or the {lenient} dialect")?;
            }
            f.write_str(".")?;
        }
        Ok(())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.severity {
            Severity::Weakened => "weakened: ",
            Severity::Unsupported => "unsupported: ",
        })?;
        match (&self.tool, self.path.as_str()) {
            (None, _) => {}
            (Some(tool), "") => write!(f, "{tool}: ")?,
            (Some(tool), path) => write!(f, "{tool} {path}: ")?,
        }
        f.write_str(&self.message)
    }
}
